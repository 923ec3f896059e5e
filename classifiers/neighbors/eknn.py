"""EkNN: each neighbour is an item of evidence, and Dempster's rule combines them."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import BOOLEAN, Number, Ranges
from fuzzybench.classifiers.core.scaling import MAX_MAGNITUDE
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE, argmax_with_ties, enforce_argmax, tally
from fuzzybench.classifiers.measures.search import (
    Metric,
    compute_pairwise_distances,
    nearest_others,
)
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier

_BATCH_SIZE = 128
_MAX_ITERATIONS = 301


class EKNN(NeighborsClassifier):
    """Evidential k-nearest neighbours classifier (EkNN).

    A neighbour of class c at distance d supports c by α·exp(−γ_c·d²). The probabilities are
    pignistic: the unassigned mass is divided equally among the classes.

    This follows the author's R package, evclass, and not KEEL's D-SKNN, whose γ is so small that
    it reduces to a majority vote. Our addition: a class without two distinct samples takes its
    initial γ from the mean distance of the other classes.

    Parameters
    ----------
    n_neighbors : int, default=5
        Number of neighbours that vote. It is limited to the number of training samples.
    alpha : float, default=0.95
        The maximum support that one neighbour gives its class, strictly between 0 and 1.
    learn_gamma : bool, default=True
        Optimise γ for the leave-one-out squared error (Zouhal and Denœux, 1998). The initial
        value, which False keeps, is γ_c = 1 / (the mean distance within class c).
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two scaled samples and returns their distance. Numba compiles it if possible.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    gamma_ : ndarray of shape (n_classes,)
        The γ of each class.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Denœux, IEEE Trans. SMC 25(5), 804–813, 1995.
    - Zouhal and Denœux, IEEE Trans. SMC-C 28(2), 1998.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> EKNN().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    ranges = Ranges(alpha=Number(0, 0.999999, above=True), learn_gamma=BOOLEAN)

    def __init__(
        self,
        n_neighbors: int = 5,
        alpha: float = 0.95,
        learn_gamma: bool = True,
        metric: Metric = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_neighbors, metric, n_jobs)
        self.alpha = alpha
        self.learn_gamma = learn_gamma

    def _learn(self, y: Array) -> None:
        n_classes = len(self.classes_)
        points = self.search_.points
        mean_distances = np.array(
            [self._compute_mean_distance(points[y == label]) for label in range(n_classes)]
        )
        is_valid = (mean_distances > TIE_TOLERANCE) & (mean_distances < MAX_MAGNITUDE)
        default_distance = mean_distances[is_valid].mean() if is_valid.any() else 1
        self.gamma_ = 1 / np.where(is_valid, mean_distances, default_distance)
        if self.learn_gamma and len(y) > 1:
            distances, neighbors = nearest_others(self.search_, self.n_neighbors)
            evidence = self._collect_evidence(distances, neighbors)
            targets = np.ascontiguousarray(tally(y[:, None], n_classes).T)
            compute_loss = partial(evidence.compute_loss, targets)
            self.gamma_ = _minimize_loss(compute_loss, np.sqrt(self.gamma_)) ** 2

    def _compute_mean_distance(self, points: Array) -> float:
        total = 0.0
        for start in range(0, len(points), _BATCH_SIZE):
            batch = points[start : start + _BATCH_SIZE]
            distances = compute_pairwise_distances(batch, points[start:], self.metric)
            total += np.triu(distances[:, :_BATCH_SIZE], 1).sum() + distances[:, _BATCH_SIZE:].sum()
        return total / max(len(points) * (len(points) - 1) / 2, 1)

    def _collect_evidence(self, distances: Array, rows: Array) -> _Evidence:
        return _Evidence(distances, self.labels_[rows], len(self.classes_), self.alpha)

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        combined = self._collect_evidence(distances, rows).combine_masses(self.gamma_)
        # Far from all samples every mass is tiny, and only their ratios separate the classes.
        relative_weights = combined.weights / np.maximum(combined.weights.max(axis=0), 1e-300)
        return enforce_argmax(combined.probabilities.T, argmax_with_ties(relative_weights.T))


class _CombinedMasses(NamedTuple):
    """The result of Dempster's rule. All but `supports` have shape (n_classes, n_queries)."""

    # The support e of each neighbour.
    supports: Array
    # The weight of evidence for each class, −ln Π(1 − e).
    weights: Array
    probabilities: Array
    plausibilities: Array


class _Evidence:
    """The neighbours of a set of queries, sorted by class and then by query."""

    def __init__(self, distances: Array, labels: Array, n_classes: int, alpha: float) -> None:
        n_queries = len(labels)
        self.alpha = alpha
        self.shape = (n_classes, n_queries)
        flat_indices = (labels * n_queries + np.arange(n_queries)[:, None]).ravel()
        order = flat_indices.argsort(kind="stable")
        self.flat_indices = flat_indices[order]
        self.squared_distances = np.minimum(distances.ravel()[order], MAX_MAGNITUDE) ** 2
        self.class_counts = np.bincount(labels.ravel(), minlength=n_classes)

    def _sum_by_class(self, values: Array) -> Array:
        sums = np.bincount(self.flat_indices, weights=values, minlength=math.prod(self.shape))
        return sums.reshape(self.shape)

    def combine_masses(self, gamma: Array) -> _CombinedMasses:
        """Combine the neighbours' mass functions by Dempster's rule."""
        n_classes = len(gamma)
        exponents = np.repeat(-gamma, self.class_counts) * self.squared_distances
        supports = self.alpha * np.exp(exponents)
        weights = -self._sum_by_class(np.log1p(-supports))
        # Relative to the maximum, the products cannot underflow however many neighbours agree.
        max_weights = weights.max(axis=0)
        plausibilities = np.exp(weights - max_weights)
        unassigned_mass = np.exp(-max_weights)
        total_mass = plausibilities.sum(axis=0) - (n_classes - 1) * unassigned_mass
        plausibilities /= total_mass
        probabilities = plausibilities - (1 - 1 / n_classes) * unassigned_mass / total_mass
        return _CombinedMasses(supports, weights, probabilities, plausibilities)

    def compute_loss(self, targets: Array, sqrt_gamma: Array) -> tuple[float, Array]:
        """Return half the mean squared error, and its gradient with respect to `sqrt_gamma`."""
        n_queries = self.shape[1]
        supports, _, probabilities, plausibilities = self.combine_masses(sqrt_gamma**2)
        residuals = probabilities - targets
        loss_by_weight = (residuals - (residuals * probabilities).sum(axis=0)) * plausibilities
        weight_by_gamma = self._sum_by_class(self.squared_distances * supports / (supports - 1))
        gradient = 2 * sqrt_gamma * np.einsum("cr,cr->c", loss_by_weight, weight_by_gamma)
        return np.vdot(residuals, residuals) / 2 / n_queries, gradient / n_queries


def _minimize_loss(compute_loss: Callable[[Array], tuple[float, Array]], point: Array) -> Array:
    """Run gradient descent with per-coordinate step sizes that grow until the sign changes."""
    step_sizes = np.full(len(point), 0.1)
    mean_improvement = 1.0
    initial_loss, best_gradient = compute_loss(point)
    best_point = point
    best_loss = initial_loss + 1
    for _ in range(_MAX_ITERATIONS):
        loss, gradient = compute_loss(point)
        if loss > best_loss:
            step_sizes /= 2
        else:
            mean_improvement = 0.9 * mean_improvement + 0.1 * (best_loss - loss)
            step_factors = np.where(gradient * best_gradient < 0, 0.8, 1.2)
            step_sizes = (step_sizes * step_factors).clip(1e-4, 1e6)
            best_point = point
            best_loss = loss
            best_gradient = gradient
        point = best_point - step_sizes * best_gradient
        if mean_improvement < 1e-6:
            break
    return point
