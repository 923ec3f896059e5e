"""Several distances from each query to every training sample, with their means and deviations.

The kernel reads three features per iteration, so that it stores each running sum a third as often.
"""

from collections.abc import Iterator

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import FAST_OPTIONS, compiled, inlined
from fuzzybench.classifiers.core.simd import (
    LANES,
    allocate_on_stack,
    fast_max,
    make_tiles,
    prefer_wide_vectors,
)
from fuzzybench.classifiers.measures.fast_math import fast_arctan, fast_cbrt

# The measures: the 1-, 2-, 3- and maximum norms of x − y, and arctan Σ|1 − x / y|.
L1, L2, L3, L_INF, ARCTAN = range(5)
_N_SUMS = 4 * LANES


class AllPairs:
    """Training samples, sorted by class and tiled for the distance kernels.

    `divisors` holds the same samples as the ARCTAN measure uses them. Without it, that measure is
    not computed.
    """

    def __init__(self, X: Array, y: Array, divisors: Array | None = None) -> None:
        self.order = y.argsort(kind="stable")
        self.class_offsets = np.append(0, np.bincount(y).cumsum())
        self.tiles = make_tiles(_pad_features(X[self.order]))
        self.reciprocals = None if divisors is None else make_tiles(1 / divisors[self.order])

    def iter_distances(
        self, queries: Array, dividends: Array | None = None
    ) -> Iterator[tuple[slice, Array, Array, Array]]:
        """Yield each batch's slice, distances, and their means and standard deviations.

        The distances have shape (queries, measures, padded samples), and the next batch overwrites
        them. The means and deviations have shape (queries, measures).
        """
        n_samples = len(self.order)
        n_measures = 4 if dividends is None else 5
        # Large enough to amortise reading the tiles, and small enough for the CPU cache.
        batch_size = min(len(queries), max(16_384 // n_samples, 4 + queries.shape[1] // 16))
        distances = np.empty((batch_size, n_measures, len(self.tiles) * LANES))
        queries = _pad_features(queries)
        for start in range(0, len(queries), batch_size):
            batch = slice(start, start + batch_size)
            n_queries = len(queries[batch])
            _sum_powers(queries[batch], self.tiles, distances)
            if dividends is not None and self.reciprocals is not None:
                _sum_ratios(dividends[batch], self.reciprocals, distances)
            means, deviations = np.empty((2, n_queries, n_measures))
            _finalize_distances(distances, n_samples, means, deviations)
            yield batch, distances[:n_queries], means, deviations


def _pad_features(X: Array) -> Array:
    """Append columns of zeros until the number of features is a multiple of 3."""
    padded = np.zeros((len(X), X.shape[1] + -X.shape[1] % 3))
    padded[:, : X.shape[1]] = X
    return padded


@compiled(**FAST_OPTIONS)
def _sum_powers(queries: Array, tiles: Array, out: Array) -> None:
    prefer_wide_vectors()
    sums = allocate_on_stack(out, _N_SUMS)
    for tile in range(len(tiles)):
        start = tile * LANES
        for query in range(len(queries)):
            for lane in range(_N_SUMS):
                sums[lane] = 0
            for feature in range(0, queries.shape[1], 3):
                for lane in range(LANES):
                    a = abs(queries[query, feature] - tiles[tile, feature, lane])
                    b = abs(queries[query, feature + 1] - tiles[tile, feature + 1, lane])
                    c = abs(queries[query, feature + 2] - tiles[tile, feature + 2, lane])
                    sums[L1 * LANES + lane] += a + b + c
                    sums[L2 * LANES + lane] += a * a + b * b + c * c
                    sums[L3 * LANES + lane] += a * a * a + b * b * b + c * c * c
                    largest = fast_max(fast_max(a, b), c)
                    sums[L_INF * LANES + lane] = fast_max(sums[L_INF * LANES + lane], largest)
            for measure in range(4):
                for lane in range(LANES):
                    # An unsigned index needs no wraparound check, so this loop vectorises.
                    out[query, measure, np.uint64(start + lane)] = sums[measure * LANES + lane]


@compiled(**FAST_OPTIONS)
def _sum_ratios(dividends: Array, reciprocals: Array, out: Array) -> None:
    prefer_wide_vectors()
    sums = allocate_on_stack(out, LANES)
    for tile in range(len(reciprocals)):
        for query in range(len(dividends)):
            for lane in range(LANES):
                sums[lane] = 0
            for feature in range(dividends.shape[1]):
                for lane in range(LANES):
                    ratio = dividends[query, feature] * reciprocals[tile, feature, lane]
                    sums[lane] += abs(1 - ratio)
            for lane in range(LANES):
                out[query, ARCTAN, np.uint64(tile * LANES + lane)] = sums[lane]


@inlined
def _convert_to_distance(total: float, measure: int) -> float:
    if measure == L2:
        return np.sqrt(total)
    if measure == L3:
        return fast_cbrt(total)
    return fast_arctan(total) if measure == ARCTAN else total


@inlined
def _finalize_measure(values: Array, measure: int) -> tuple[float, float]:
    """Convert sums to distances in place, and return their mean and standard deviation."""
    prefer_wide_vectors()
    # Shifting by one of the values makes the single-pass variance accurate enough.
    shift = _convert_to_distance(values[0], measure)
    total = 0.0
    square_sum = 0.0
    for row in range(len(values)):
        distance = _convert_to_distance(values[row], measure)
        values[row] = distance
        total += distance - shift
        square_sum += (distance - shift) ** 2
    mean = total / len(values)
    return shift + mean, np.sqrt(fast_max(square_sum / len(values) - mean**2, 0.0))


@compiled(**FAST_OPTIONS)
def _finalize_distances(sums: Array, n_samples: int, means: Array, deviations: Array) -> None:
    """Take the roots and arctangents. Each branch passes a constant, so its loop vectorises."""
    prefer_wide_vectors()
    for query in range(len(means)):
        for measure in range(sums.shape[1]):
            values = sums[query, measure, :n_samples]
            if measure == L2:
                moments = _finalize_measure(values, L2)
            elif measure == L3:
                moments = _finalize_measure(values, L3)
            elif measure == ARCTAN:
                moments = _finalize_measure(values, ARCTAN)
            else:
                moments = _finalize_measure(values, L1)
            means[query, measure], deviations[query, measure] = moments
