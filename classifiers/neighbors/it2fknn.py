"""IT2FKNN: the fuzzy vote on soft labels that are averaged over several neighbourhood sizes."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import POSITIVE_INTEGER, Number, Ranges
from fuzzybench.classifiers.core.votes import fuzzy_vote, soft_labels
from fuzzybench.classifiers.measures.search import Metric, nearest_others
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier


class IT2FKNN(NeighborsClassifier):
    """Interval type-2 fuzzy k-nearest neighbours classifier, following KEEL's implementation.

    A training sample's membership is the mean of its soft labels for the neighbourhood sizes 1, 3,
    5 and so on. KEEL caps a neighbour's weight at 10⁸, which equalises the weights when m is near
    1. This class has no cap.

    Parameters
    ----------
    n_neighbors : int, default=3
        Number of neighbours that vote. It is limited to the number of training samples.
    m : float, default=2
        The fuzzifier, greater than 1. A neighbour at distance d has weight d^(−2 / (m − 1)).
    k_max : int, default=9
        The maximum neighbourhood size of the soft labels.
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two scaled samples and returns their distance. Numba compiles it if possible.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    memberships_ : ndarray of shape (n_samples, n_classes)
        The membership degree of each training sample in each class.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Rhee and Hwang, FUZZ-IEEE 2003, 802–807.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> IT2FKNN().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    ranges = Ranges(m=Number(1, above=True), k_max=POSITIVE_INTEGER)

    def __init__(
        self,
        n_neighbors: int = 3,
        m: float = 2.0,
        k_max: int = 9,
        metric: Metric = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_neighbors, metric, n_jobs)
        self.m = m
        self.k_max = k_max

    def _learn(self, y: Array) -> None:
        _, neighbors = nearest_others(self.search_, self.k_max)
        labels = [soft_labels(y, neighbors[:, :size]) for size in range(1, self.k_max + 1, 2)]
        self.memberships_ = np.mean(labels, axis=0)

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        return fuzzy_vote(distances, rows, self.memberships_, self.m)
