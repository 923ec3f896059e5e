"""Neighbour search and distance computation for a metric given by name or as a function."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import AnyOf, Choice
from fuzzybench.classifiers.measures.definitions import METRICS, Measure
from fuzzybench.classifiers.measures.euclidean import EuclideanSearch
from fuzzybench.classifiers.measures.functions import (
    FUNCTION,
    FunctionSearch,
    make_distance_function,
)
from fuzzybench.classifiers.measures.minkowski import MinkowskiSearch
from fuzzybench.classifiers.measures.top_k import Search

type Metric = str | Measure
METRIC = AnyOf(Choice(*METRICS), FUNCTION)
# The metrics that have optimised searches.
_MINKOWSKI_POWERS = {"manhattan": 1, "euclidean": 2, "chebyshev": np.inf}


def make_search(points: Any, metric: Metric = "euclidean") -> Search:
    """Build an exact nearest-neighbour search.

    Parameters
    ----------
    points : array-like of shape (n_points, n_features)
        The points to search.
    metric : str or callable, default="euclidean"
        A key of `METRICS`, or a function that takes two points and returns their distance.

    Returns
    -------
    Search
        An object whose `nearest(queries, k)` returns distances and row indices, both of shape
        (n_queries, min(k, n_points)), nearest first. Of tied points, the lowest index is first.

    Examples
    --------
    >>> distances, rows = make_search([[0], [3], [5]]).nearest(np.array([[4.5]]), k=2)
    >>> distances.tolist(), rows.tolist()
    ([[0.5, 1.5]], [[2, 1]])
    """
    points = np.ascontiguousarray(points, dtype=float)
    if metric == "euclidean":
        return EuclideanSearch(points)
    if isinstance(metric, str) and metric in _MINKOWSKI_POWERS:
        return MinkowskiSearch(points, _MINKOWSKI_POWERS[metric])
    return FunctionSearch(points, _resolve_metric(metric))


def nearest_others(search: Search, k: int) -> tuple[Array, Array]:
    """Find the nearest neighbours of each point of a search, excluding the point itself.

    Parameters
    ----------
    search : Search
        A search from `make_search`.
    k : int
        Number of neighbours.

    Returns
    -------
    distances : ndarray of shape (n_points, min(k, n_points - 1))
        The distances, nearest first.
    rows : ndarray of shape (n_points, min(k, n_points - 1))
        The indices of the neighbours.

    Examples
    --------
    >>> nearest_others(make_search([[0], [3], [5]]), k=1)[1].tolist()
    [[1], [2], [1]]
    """
    distances, rows = search.nearest(search.points, k + 1)
    is_excluded = rows == np.arange(len(rows))[:, None]
    # Earlier duplicates can displace a point from its own list. Then the last entry is excluded.
    is_excluded[:, -1] |= ~is_excluded.any(axis=1)
    return distances[~is_excluded].reshape(len(rows), -1), rows[~is_excluded].reshape(len(rows), -1)


def compute_pairwise_distances(queries: Array, points: Array, metric: Metric) -> Array:
    """Return the distance of every pair, with shape (n_queries, n_points)."""
    if isinstance(metric, str) and metric in _MINKOWSKI_POWERS:
        return cdist(queries, points, "minkowski", p=_MINKOWSKI_POWERS[metric])
    return make_distance_function(_resolve_metric(metric), queries, points)(queries)


def compute_grouped_distances(queries: Array, points: Array, metric: Metric) -> Array:
    """Return the distances from `queries[i]` to each of `points[i]`, for every i."""
    if isinstance(metric, str) and metric in _MINKOWSKI_POWERS:
        return np.linalg.norm(points - queries[:, None], _MINKOWSKI_POWERS[metric], axis=2)
    flat_points = points.reshape(-1, queries.shape[1])
    compute_distances = make_distance_function(
        _resolve_metric(metric), queries, flat_points, group_size=points.shape[1]
    )
    return compute_distances(queries)


def _resolve_metric(metric: Metric) -> Measure:
    return METRICS[metric] if isinstance(metric, str) else metric
