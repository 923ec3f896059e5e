"""IFPIFS-HC: the most similar training sample by the Hamming similarity of ifpifs-matrices."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.embedding import fuzzify
from fuzzybench.classifiers.core.parameters import Number, Ranges
from fuzzybench.classifiers.core.ties import settle
from fuzzybench.classifiers.measures.by_class import ClassSearch
from fuzzybench.classifiers.measures.minkowski import MinkowskiSearch
from fuzzybench.classifiers.soft_set.weighted import WeightedClassifier


class IFPIFSHC(WeightedClassifier):
    """Intuitionistic fuzzy parameterized intuitionistic fuzzy soft Hamming classifier (IFPIFS-HC).

    Samples become weighted intuitionistic fuzzy points, and the training sample with the highest
    Hamming similarity gives the class.

    Unlike in `IFPIFSC`, a value's ν is computed from its μ and not from the value itself. This
    follows the authors' program, which produced the published results. That program also uses the
    test samples for scaling, which this class never does.

    Parameters
    ----------
    lambda1 : float, default=5
        The exponent with which the feature weights are fuzzified, at least 0.
    lambda2 : float, default=0.5
        The exponent with which the feature values are fuzzified, at least 0.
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
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Memiş, Arslan, Aydın, Enginoğlu and Camcı, J. New Results in Science 10(2), 59–76, 2021.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> IFPIFSHC().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    ranges = Ranges(lambda1=Number(0), lambda2=Number(0))

    def __init__(
        self,
        lambda1: float = 5.0,
        lambda2: float = 0.5,
        correlation: str = "eta",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(correlation, n_jobs)
        self.lambda1 = lambda1
        self.lambda2 = lambda2

    def _embed_samples(self, scaled: Array) -> Array:
        complement = (1 - scaled) ** self.lambda2
        nu = complement ** (self.lambda2 * (self.lambda2 + 1))
        degrees = np.hstack([1 - complement, nu, complement - nu])
        return degrees * fuzzify(self.weights_, self.lambda1).ravel()

    def _fit_scaled(self, scaled: Array, y: Array) -> None:
        points = self._embed_samples(scaled)
        self.search_ = ClassSearch(points, y, lambda class_points: MinkowskiSearch(class_points, 1))

    def _score_scaled(self, scaled: Array) -> Array:
        distances, rows = self.search_.nearest(self._embed_samples(scaled), 1)
        return settle(1 - distances / (2 * self.n_features_in_), precedence=rows)
