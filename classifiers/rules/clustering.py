"""One-dimensional clustering. Each algorithm takes sorted unique values and their counts."""

import heapq
from collections.abc import Callable

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled

_MAX_ITERATIONS = 100


def assign_clusters(values: Array, centres: Array) -> Array:
    """Return the index of each value's nearest sorted centre. The lower centre wins a tie."""
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, values)


@compiled()
def cluster_ward(values: Array, counts: Array, n_clusters: int) -> Array:
    """Return the centres from Ward's linkage, in O(n log n) since only adjacent clusters merge."""
    n_values = len(values)
    means = values.copy()
    sizes = counts.astype(np.float64)
    # The clusters form a doubly linked list.
    predecessors = np.arange(-1, n_values - 1)
    successors = np.arange(1, n_values + 1)

    def compute_merge_cost(left: int) -> float:
        right = successors[left]
        squared_distance = (means[left] - means[right]) ** 2
        return sizes[left] * sizes[right] / (sizes[left] + sizes[right]) * squared_distance

    heap = [(compute_merge_cost(left), left) for left in range(n_values - 1)]
    heapq.heapify(heap)
    for _ in range(n_values - n_clusters):
        cost, left = heapq.heappop(heap)
        # Entries from before an adjacent merge are stale.
        while sizes[left] == 0 or successors[left] == n_values or cost != compute_merge_cost(left):
            cost, left = heapq.heappop(heap)
        right = successors[left]
        merged_size = sizes[left] + sizes[right]
        means[left] = (sizes[left] * means[left] + sizes[right] * means[right]) / merged_size
        sizes[left] = merged_size
        sizes[right] = 0
        successors[left] = successors[right]
        if successors[left] < n_values:
            predecessors[successors[left]] = left
            heapq.heappush(heap, (compute_merge_cost(left), left))
        if predecessors[left] >= 0:
            heapq.heappush(heap, (compute_merge_cost(predecessors[left]), predecessors[left]))
    return means[sizes > 0]


def cluster_kmeans(values: Array, counts: Array, n_clusters: int) -> Array:
    """Run Lloyd's algorithm from Ward's centres, and remove clusters that become empty."""
    centres = cluster_ward(values, counts, n_clusters)
    for _ in range(_MAX_ITERATIONS):
        assignments = assign_clusters(values, centres)
        sizes = np.bincount(assignments, counts)
        sums = np.bincount(assignments, counts * values)
        previous_centres = centres
        centres = sums[sizes > 0] / sizes[sizes > 0]
        if np.array_equal(previous_centres, centres):
            break
    return centres


@compiled()
def cluster_fuzzy_c_means(values: Array, counts: Array, n_clusters: int) -> Array:
    """Run fuzzy c-means with exponent 2 from Ward's centres."""
    centres = cluster_ward(values, counts, n_clusters)
    span = values[-1] - values[0]
    inverse_squares = np.empty(n_clusters)
    for _ in range(_MAX_ITERATIONS):
        weight_sums = np.zeros(n_clusters)
        weighted_sums = np.zeros(n_clusters)
        for index, value in enumerate(values):
            for cluster in range(n_clusters):
                inverse_squares[cluster] = max(abs(value - centres[cluster]) / span, 1e-12) ** -2
            total = inverse_squares.sum()
            for cluster in range(n_clusters):
                weight = counts[index] * (inverse_squares[cluster] / total) ** 2
                weight_sums[cluster] += weight
                weighted_sums[cluster] += weight * value
        previous_centres = centres
        centres = weighted_sums / weight_sums
        if np.abs(centres - previous_centres).max() < 1e-5 * span:
            break
    return np.unique(centres)


CLUSTERINGS: dict[str, Callable[[Array, Array, int], Array]] = {
    "ward": cluster_ward,
    "kmeans": cluster_kmeans,
    "fcm": cluster_fuzzy_c_means,
}


def find_centres(column: Array, n_clusters: int, clustering: str) -> Array:
    """Return at most `n_clusters` sorted cluster centres of one feature."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) <= n_clusters:
        return values
    return CLUSTERINGS[clustering](values, counts, n_clusters)
