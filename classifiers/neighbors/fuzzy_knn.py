"""Keller's fuzzy k-nearest neighbours classifier, on unscaled features."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.feature_weights import get_class_codes
from fuzzybench.classifiers.core.parameters import (
    NONE,
    POSITIVE_INTEGER,
    AnyOf,
    Choice,
    Number,
    Ranges,
)
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE, tally
from fuzzybench.classifiers.core.votes import fuzzy_vote, soft_labels
from fuzzybench.classifiers.measures.search import Metric, nearest_others
from fuzzybench.classifiers.neighbors.crisp_knn import CrispKNN


class FuzzyKNN(CrispKNN):
    """Keller's fuzzy k-nearest neighbours classifier.

    The scores are the distance-weighted mean of the neighbours' class memberships. Neighbours at
    distance 0 take all the weight. Features are not scaled, so add a scaler if their units differ.

    Parameters
    ----------
    n_neighbors : int, default=3
        Number of neighbours that vote. It is limited to the number of training samples.
    m : float, default=2
        The fuzzifier, greater than 1. A neighbour at distance d has weight d^(−2 / (m − 1)).
    memberships : {"auto", "crisp", "keller"}, default="auto"
        "crisp" uses the training labels. "keller" uses soft labels, which are computed from each
        training sample's neighbours. "auto" means "keller" if `k_init` is set, and else "crisp".
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.
    k_init : int or None, default=None
        Number of neighbours from which each soft label is computed. None means `n_neighbors`.
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two samples and returns their distance. Numba compiles it if possible.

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
    - Keller, Gray and Givens, 1985.

    Examples
    --------
    >>> FuzzyKNN().fit([[0], [1], [3]], list("aab")).predict_proba([[2]]).round(2).tolist()
    [[0.56, 0.44]]
    """

    ranges = Ranges(
        m=Number(1, above=True),
        memberships=Choice("auto", "crisp", "keller"),
        k_init=AnyOf(POSITIVE_INTEGER, NONE),
    )

    def __init__(
        self,
        n_neighbors: int = 3,
        m: float = 2.0,
        memberships: str = "auto",
        n_jobs: int | None = None,
        k_init: int | None = None,
        metric: Metric = "euclidean",
    ) -> None:
        super().__init__(n_neighbors, n_jobs, metric)
        self.m = m
        self.memberships = memberships
        self.k_init = k_init

    def _learn(self, y: Array) -> None:
        if self.memberships == "auto":
            use_soft_labels = self.k_init is not None
        else:
            use_soft_labels = self.memberships == "keller"
        if use_soft_labels:
            _, neighbors = nearest_others(self.search_, self.k_init or self.n_neighbors)
            self.memberships_ = soft_labels(y, neighbors)
        else:
            self.memberships_ = tally(y[:, None], len(self.classes_))

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        return fuzzy_vote(distances, rows, self.memberships_, self.m)


class CodeAveragingFuzzyKNN(FuzzyKNN):
    """Fuzzy k-nearest neighbours that averages the class codes and rounds half up.

    This is our interpretation of the "Fuzzy 3NN" results of Memiş et al. (2023). With three or more
    classes it can predict a class that no neighbour has, so use it only to check those results. A
    mean between non-consecutive codes goes to the nearest code. Features are not scaled.

    Parameters
    ----------
    n_neighbors : int, default=3
        Number of neighbours that vote. It is limited to the number of training samples.
    m : float, default=2
        The fuzzifier, greater than 1. A neighbour at distance d has weight d^(−2 / (m − 1)).
    memberships : {"auto", "crisp", "keller"}, default="auto"
        "crisp" uses the training labels. "keller" uses soft labels, which are computed from each
        training sample's neighbours. "auto" means "keller" if `k_init` is set, and else "crisp".
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.
    k_init : int or None, default=None
        Number of neighbours from which each soft label is computed. None means `n_neighbors`.
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two samples and returns their distance. Numba compiles it if possible.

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
    - Keller, Gray and Givens, 1985.
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Table 2.

    Examples
    --------
    >>> CodeAveragingFuzzyKNN(2).fit([[0], [2], [50]], [1, 3, 2]).predict([[1]]).tolist()
    [2]
    """

    def _class_scores(self, X: Array) -> Array:
        codes = get_class_codes(self.classes_)
        scores = super()._class_scores(X)
        mean_codes = scores @ codes / scores.sum(axis=1)
        midpoints = (codes[1:] + codes[:-1]) / 2
        # The offset rounds half up, and exceeds the margin that tie-breaking gives the lower class.
        class_indices = np.searchsorted(midpoints, mean_codes + np.sqrt(TIE_TOLERANCE))
        return tally(class_indices[:, None], len(codes))
