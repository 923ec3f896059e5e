"""The five classifiers that assign a sample to the most similar class mean."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from fuzzybench.classifiers.core.base import Array, ScoringClassifier
from fuzzybench.classifiers.core.feature_weights import compute_class_means
from fuzzybench.classifiers.core.parameters import Choice, Ranges
from fuzzybench.classifiers.core.scaling import MaxScaler, MinMax, Scaler
from fuzzybench.classifiers.core.ties import settle
from fuzzybench.classifiers.soft_set.weighted import WeightedClassifier

_SCALERS: dict[str, Callable[[Array], Scaler]] = {"minmax": MinMax, "max": MaxScaler}


class _UnweightedMeanClassifier(ScoringClassifier):
    ranges = Ranges(scaling=Choice(*_SCALERS))

    def __init__(self, scaling: str = "minmax") -> None:
        self.scaling = scaling

    def _fit(self, X: Array, y: Array) -> None:
        self.scale_ = _SCALERS[self.scaling](X)
        self.means_ = compute_class_means(self.scale_(X), y)

    def _class_scores(self, X: Array) -> Array:
        return settle(self._compute_similarities(self.scale_(X)))

    @abstractmethod
    def _compute_similarities(self, scaled: Array) -> Array:
        """Return the similarity of each scaled sample to each class mean."""


class FSSC(_UnweightedMeanClassifier):
    """Fuzzy soft set classifier with similarity 1 − Σ|x − c| / Σ(x + c) to each class mean c.

    The formula is our interpretation: the one that reproduces Table 2 of Memiş et al. (2023).

    Parameters
    ----------
    scaling : {"minmax", "max"}, default="minmax"
        The feature scaling. "max" divides by each feature's maximum, as published, and is
        unsuitable for features of mixed sign.

    Attributes
    ----------
    means_ : ndarray of shape (n_classes, n_features)
        The class means of the scaled features.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Handaga, Herawan and Deris, 2012.
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Table 2.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> FSSC().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    def _compute_similarities(self, scaled: Array) -> Array:
        totals = scaled.sum(axis=1, keepdims=True) + self.means_.sum(axis=1)
        return 1 - cdist(scaled, self.means_, "cityblock") / np.where(totals == 0, 1, totals)


class FussCyier(_UnweightedMeanClassifier):
    """Fuzzy soft set classifier with similarity 1 / (1 + mean|x − c|) to each class mean c.

    The formula is our interpretation of the method.

    Parameters
    ----------
    scaling : {"minmax", "max"}, default="minmax"
        The feature scaling. "max" divides by each feature's maximum, as published, and is
        unsuitable for features of mixed sign.

    Attributes
    ----------
    means_ : ndarray of shape (n_classes, n_features)
        The class means of the scaled features.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Lashari, Ibrahim and Senan, 2017.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> FussCyier().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    def _compute_similarities(self, scaled: Array) -> Array:
        return 1 / (1 + cdist(scaled, self.means_, "cityblock") / self.n_features_in_)


class HDFSSC(_UnweightedMeanClassifier):
    """Fuzzy soft set classifier with similarity 1 − mean (x − c)² to each class mean c.

    The name refers to the Hamming distance, but only the squared difference reproduces Table 2 of
    Memiş et al. (2023), so that is our interpretation.

    Parameters
    ----------
    scaling : {"minmax", "max"}, default="minmax"
        The feature scaling. "max" divides by each feature's maximum, as published, and is
        unsuitable for features of mixed sign.

    Attributes
    ----------
    means_ : ndarray of shape (n_classes, n_features)
        The class means of the scaled features.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Yanto et al., 2018.
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Table 2.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> HDFSSC().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    def _compute_similarities(self, scaled: Array) -> Array:
        return 1 - cdist(scaled, self.means_, "sqeuclidean") / self.n_features_in_


class _WeightedMeanClassifier(WeightedClassifier):
    def _fit_scaled(self, scaled: Array, y: Array) -> None:
        self.means_ = compute_class_means(scaled, y) * self.weights_

    def _score_scaled(self, scaled: Array) -> Array:
        return settle(1 - self._compute_distances(scaled * self.weights_))

    @abstractmethod
    def _compute_distances(self, weighted: Array) -> Array:
        """Return the distance from each weighted sample to each class mean."""


class FPFSCC(_WeightedMeanClassifier):
    """Nearest class mean classifier with the weighted Chebyshev distance.

    The formula is our interpretation of the method of Memiş and Enginoğlu.

    Parameters
    ----------
    correlation : {"eta", "pearson", "spearman", "kendall"}, default="eta"
        The statistic that gives the feature weights. The paper uses Pearson's r, which with three
        or more classes depends on their order. The correlation ratio η is our addition: it does
        not depend on the order, and it equals |r| for two classes.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    weights_ : ndarray of shape (n_features,)
        The weight of each feature, in [0, 1].
    means_ : ndarray of shape (n_classes, n_features)
        The class means of the min-max scaled and weighted features.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Table 2.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> FPFSCC().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    def _compute_distances(self, weighted: Array) -> Array:
        return cdist(weighted, self.means_, "chebyshev")


class FPFSNHC(_WeightedMeanClassifier):
    """Nearest class mean classifier with the weighted, normalised Hamming distance.

    The formula is our interpretation of the method of Memiş et al.

    Parameters
    ----------
    correlation : {"eta", "pearson", "spearman", "kendall"}, default="eta"
        The statistic that gives the feature weights. The paper uses Pearson's r, which with three
        or more classes depends on their order. The correlation ratio η is our addition: it does
        not depend on the order, and it equals |r| for two classes.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    weights_ : ndarray of shape (n_features,)
        The weight of each feature, in [0, 1].
    means_ : ndarray of shape (n_classes, n_features)
        The class means of the min-max scaled and weighted features.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Table 2.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> FPFSNHC().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    def _compute_distances(self, weighted: Array) -> Array:
        return cdist(weighted, self.means_, "cityblock") / self.n_features_in_
