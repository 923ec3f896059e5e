"""IF-KNN: each neighbour votes for a class, votes against it, or abstains."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import POSITIVE_INTEGER, Number, Ranges, check_parameter
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE, settle
from fuzzybench.classifiers.core.votes import soft_labels
from fuzzybench.classifiers.measures.search import Metric, nearest_others
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier


class IFKNN(NeighborsClassifier):
    """Intuitionistic fuzzy k-nearest neighbours classifier, following KEEL's implementation.

    A neighbour with membership u in a class votes u if u ≥ `accept`, u − 1 if u < `reject`, and 0
    otherwise. Votes are not weighted by distance. KEEL's two further thresholds, on 1 − u, are
    redundant with these.

    Parameters
    ----------
    n_neighbors : int, default=3
        Number of neighbours that vote. It is limited to the number of training samples.
    k_init : int, default=5
        Number of neighbours from which each soft label is computed.
    accept : float, default=0.6
        The minimum membership for a positive vote, from 0 to 1.
    reject : float, default=0.3
        The membership below which the vote is negative, from 0 to `accept`.
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two scaled samples and returns their distance. Numba compiles it if possible.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    votes_ : ndarray of shape (n_samples, n_classes)
        The vote of each training sample for each class.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Kuncheva, Notes on Intuitionistic Fuzzy Sets 1, 56–60, 1995.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> IFKNN(k_init=2).fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    ranges = Ranges(k_init=POSITIVE_INTEGER, accept=Number(0, 1), reject=Number(0, 1))

    def __init__(
        self,
        n_neighbors: int = 3,
        k_init: int = 5,
        accept: float = 0.6,
        reject: float = 0.3,
        metric: Metric = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_neighbors, metric, n_jobs)
        self.k_init = k_init
        self.accept = accept
        self.reject = reject

    def check_parameters(self) -> None:
        """Check every parameter against its range, and that `reject` is at most `accept`.

        Raises
        ------
        ValueError
            If a parameter is out of range.
        """
        super().check_parameters()
        check_parameter("reject", self.reject, Number(0, self.accept))

    def _learn(self, y: Array) -> None:
        _, neighbors = nearest_others(self.search_, self.k_init)
        memberships = soft_labels(y, neighbors)
        is_accepted = memberships >= self.accept - TIE_TOLERANCE
        is_rejected = memberships < self.reject - TIE_TOLERANCE
        self.votes_ = np.select([is_accepted, is_rejected], [memberships, memberships - 1])

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        return settle((1 + self.votes_[rows].mean(axis=1)) / 2)
