"""GAFuzzyKNN: Keller's classifier with a tuned soft-label neighbourhood size and fuzzifier."""

from collections.abc import Sequence

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import POSITIVE_INTEGER, ListOf, Number, Ranges
from fuzzybench.classifiers.core.votes import fuzzy_vote, fuzzy_weights, soft_labels
from fuzzybench.classifiers.measures.search import Metric, nearest_others
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier
from fuzzybench.classifiers.neighbors.leave_one_out import count_correct, iter_held_out_labels


class GAFuzzyKNN(NeighborsClassifier):
    """Fuzzy k-nearest neighbours classifier that tunes `k_init` and m for leave-one-out accuracy.

    KEEL runs a genetic search, whereas this class evaluates every pair and selects the first best
    one. It also excludes a held-out sample from its neighbours' soft labels, whereas KEEL lets the
    sample vote for itself.

    Parameters
    ----------
    n_neighbors : int, default=3
        Number of neighbours that vote. It is limited to the number of training samples.
    k_max : int, default=32
        Every soft-label neighbourhood size from 1 to `k_max` is evaluated.
    fuzzifiers : list of float, default=(2, 1.5, 3, 1.25, 5)
        The values of m to evaluate, each greater than 1. Earlier values win ties.
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two scaled samples and returns their distance. Numba compiles it if possible.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    k_init_ : int
        The selected neighbourhood size of the soft labels.
    m_ : float
        The selected fuzzifier.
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
    - Hu and Xie, J. Computational Information Systems 1(2), 203–213, 2005.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> GAFuzzyKNN().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    ranges = Ranges(k_max=POSITIVE_INTEGER, fuzzifiers=ListOf(Number(1, above=True)))

    def __init__(
        self,
        n_neighbors: int = 3,
        k_max: int = 32,
        fuzzifiers: Sequence[float] = (2.0, 1.5, 3.0, 1.25, 5.0),
        metric: Metric = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_neighbors, metric, n_jobs)
        self.k_max = k_max
        self.fuzzifiers = fuzzifiers

    def _learn(self, y: Array) -> None:
        k = self.n_neighbors
        k_max = min(self.k_max, len(y))
        distances, neighbors = nearest_others(self.search_, max(k, k_max + 1))
        weights = np.stack([fuzzy_weights(distances[:, :k], m).T for m in self.fuzzifiers])
        n_correct = np.zeros((len(weights), k_max), int)
        for batch, labels in iter_held_out_labels(y, neighbors, k, k_max):
            scores = np.einsum("mkr,sckr->mscr", weights[..., batch], labels)
            n_correct += count_correct(scores, y[batch])
        fuzzifier_index, size_index = divmod(int(n_correct.argmax()), k_max)
        self.m_ = self.fuzzifiers[fuzzifier_index]
        self.k_init_ = size_index + 1
        self.memberships_ = soft_labels(y, neighbors[:, : self.k_init_])

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        return fuzzy_vote(distances, rows, self.memberships_, self.m_)
