"""EF-kNN-IVFS: interval-valued memberships and weights, tuned by random search."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils import check_random_state

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import (
    NONE,
    POSITIVE_INTEGER,
    AnyOf,
    ListOf,
    Number,
    Ranges,
)
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE, argmax_with_ties, enforce_argmax
from fuzzybench.classifiers.core.votes import fuzzy_weights, soft_labels
from fuzzybench.classifiers.measures.search import Metric, nearest_others
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier
from fuzzybench.classifiers.neighbors.leave_one_out import iter_held_out_labels

_MAX_K_INIT = 32


class EFKNNIVFS(NeighborsClassifier):
    """Evolutionary fuzzy k-nearest neighbours with interval-valued fuzzy sets (EF-kNN-IVFS).

    A membership interval spans a sample's soft labels for several neighbourhood sizes, and a
    weight interval spans two fuzzifiers. The class whose vote interval has the highest lower bound
    wins, and the upper bound breaks ties. The sizes and fuzzifiers are those of the random
    candidate with the best leave-one-out accuracy, to which KEEL's evolutionary search reduces.

    Unlike KEEL, this class gives a soft label's 0.51 to the sample's own class, normalises each
    fuzzifier's weights to sum to 1, and excludes a held-out sample from its neighbours' labels.

    Parameters
    ----------
    n_neighbors : int, default=3
        Number of neighbours that vote. It is limited to the number of training samples.
    k_inits : list of int or None, default=None
        The neighbourhood sizes of the soft labels. None searches the subsets of 1 to 32.
    fuzzifiers : list of float or None, default=None
        The two values of m, each greater than 1. None searches from 1 to 4.
    n_candidates : int, default=50
        Number of random candidates to evaluate.
    random_state : int, RandomState or None, default=0
        Seeds the random search.
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two scaled samples and returns their distance. Numba compiles it if possible.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    k_inits_ : ndarray
        The selected neighbourhood sizes.
    fuzzifiers_ : ndarray
        The selected fuzzifiers.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Derrac, Chiclana, García and Herrera, Information Sciences 329, 144–163, 2016,
      doi:10.1016/j.ins.2015.09.007.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> EFKNNIVFS().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    ranges = Ranges(
        k_inits=AnyOf(ListOf(POSITIVE_INTEGER), NONE),
        fuzzifiers=AnyOf(ListOf(Number(1, above=True)), NONE),
        n_candidates=POSITIVE_INTEGER,
    )

    def __init__(
        self,
        n_neighbors: int = 3,
        k_inits: Sequence[int] | None = None,
        fuzzifiers: Sequence[float] | None = None,
        n_candidates: int = 50,
        random_state: int | np.random.RandomState | None = 0,
        metric: Metric = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_neighbors, metric, n_jobs)
        self.k_inits = k_inits
        self.fuzzifiers = fuzzifiers
        self.n_candidates = n_candidates
        self.random_state = random_state

    def _learn(self, y: Array) -> None:
        candidates = self._draw_candidates()
        k_max = max(k_inits.max() for k_inits, _ in candidates)
        distances, neighbors = nearest_others(self.search_, max(self.n_neighbors, k_max + 1))
        best_index = 0
        if len(candidates) > 1:
            weights = [
                _compute_weight_intervals(distances[:, : self.n_neighbors], fuzzifiers)
                for _, fuzzifiers in candidates
            ]
            n_correct = np.zeros(len(candidates), int)
            for batch, labels in iter_held_out_labels(y, neighbors, self.n_neighbors, k_max):
                for index, (k_inits, _) in enumerate(candidates):
                    _, predictions = _vote_intervals(
                        labels[k_inits - 1], weights[index][..., batch]
                    )
                    n_correct[index] += np.count_nonzero(predictions == y[batch])
            best_index = int(n_correct.argmax())
        self.k_inits_, self.fuzzifiers_ = candidates[best_index]

        lower = soft_labels(y, neighbors[:, : self.k_inits_[0]])
        upper = lower
        for k_init in self.k_inits_[1:]:
            labels = soft_labels(y, neighbors[:, :k_init])
            lower = np.minimum(lower, labels)
            upper = np.maximum(upper, labels)
        self.memberships_ = np.stack([lower.T, upper.T])

    def _draw_candidates(self) -> list[tuple[Array, Array]]:
        """Return (k_inits, fuzzifiers) pairs, which are random where the parameter is None."""
        is_fixed = self.k_inits is not None and self.fuzzifiers is not None
        n_candidates = 1 if is_fixed else self.n_candidates
        rng = check_random_state(self.random_state)
        candidates = []
        for draws in rng.random_sample((n_candidates, _MAX_K_INIT + 2)):
            size_draws, fuzzifier_draws = np.split(draws, [_MAX_K_INIT])
            if self.k_inits is None:
                # Each size has probability ½, and at least one is selected.
                k_inits = 1 + np.flatnonzero(size_draws >= min(0.5, size_draws.max()))
            else:
                k_inits = np.array(self.k_inits)
            if self.fuzzifiers is None:
                fuzzifiers = 1 + 3 * fuzzifier_draws
            else:
                fuzzifiers = np.array(self.fuzzifiers)
            candidates.append((k_inits, fuzzifiers))
        return candidates

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        weights = _compute_weight_intervals(distances, self.fuzzifiers_)
        lower_votes, predictions = _vote_intervals(self.memberships_[..., rows.T], weights)
        return enforce_argmax(lower_votes, predictions)


def _compute_weight_intervals(distances: Array, fuzzifiers: Array) -> Array:
    """Return each neighbour's minimum and maximum weight, with shape (2, k, n_queries)."""
    # NumPy sums along short rows slowly, unless the columns are contiguous.
    weights = np.stack([fuzzy_weights(np.asfortranarray(distances), m).T for m in fuzzifiers])
    return np.stack([weights.min(axis=0), weights.max(axis=0)])


def _vote_intervals(labels: Array, weights: Array) -> tuple[Array, Array]:
    """Return the lower bounds of the votes, and the predicted class indices.

    `labels` has shape (n_sizes, n_classes, k, n_queries).
    """
    lower = (labels.min(axis=0) * weights[0]).sum(axis=1).T
    is_best = lower >= lower.max(axis=1, keepdims=True) - TIE_TOLERANCE
    if np.count_nonzero(is_best) == len(lower):
        return lower, is_best.argmax(axis=1)
    upper = (labels.max(axis=0) * weights[1]).sum(axis=1).T
    return lower, argmax_with_ties(np.where(is_best, upper, -1))
