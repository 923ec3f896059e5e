"""FPFS-EC: the nearest training sample by weighted Euclidean distance."""

from functools import partial

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.ties import settle
from fuzzybench.classifiers.measures.by_class import ClassSearch
from fuzzybench.classifiers.measures.euclidean import EuclideanSearch
from fuzzybench.classifiers.soft_set.weighted import WeightedClassifier


class FPFSEC(WeightedClassifier):
    """Fuzzy parameterized fuzzy soft Euclidean classifier (FPFS-EC).

    Features are min-max scaled and weighted by their correlation with the class. The nearest
    training sample by Euclidean distance gives the class.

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
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - FPFS-EC, doi:10.1109/ACCESS.2021.3089849.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> FPFSEC().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    def _fit_scaled(self, scaled: Array, y: Array) -> None:
        scaled *= self.weights_
        self.search_ = ClassSearch(scaled, y, partial(EuclideanSearch, scale=1.0))

    def _score_scaled(self, scaled: Array) -> Array:
        scaled *= self.weights_
        distances, rows = self.search_.nearest(scaled, 1)
        return settle(1 - distances / np.sqrt(self.n_features_in_), precedence=rows)
