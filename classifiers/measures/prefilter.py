"""IFPIFSC's measures in single precision, with bounds on their error.

Points are quantised to an integer grid and compared with 64 samples at a time, which is twice as
fast as double precision and has a known maximum error.
"""

import math

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import FAST_OPTIONS, compiled, inlined
from fuzzybench.classifiers.core.simd import (
    LANES,
    allocate_on_stack,
    fast_max,
    fast_min,
    prefer_wide_vectors,
)
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE
from fuzzybench.classifiers.measures.definitions import EPSILON

# Indices of the measures. The prefilter computes the first four: Σ|δ|, Σδ², Σ|δ|³ and max δ.
L1, L2, L3, HAUSDORFF, JACCARD, COSINE = range(6)
# Indices of the further values that `compute_thresholds` returns.
_SQUARE_FACTOR = 6
_SQUARE_OFFSET = 7
N_SUMS = 4 * LANES
# Coordinates are in [0, 1]. As integers they subtract exactly and never become subnormal.
_GRID_SCALE = 2.0**23
# The relative slack on a squared distance that bounds its quantisation error without a square root.
_SLACK = 1e-3
_LARGE_FLOAT32 = np.float32(3e38)


def quantize_points(points: Array) -> Array:
    """Round `points` to the integer grid, in single precision."""
    return np.rint(points * _GRID_SCALE).astype(np.float32)


def make_quantized_tiles(points: Array, order: Array) -> Array:
    """Quantise `points[order]`, and rearrange them to shape (n_tiles, n_features, 3 * LANES)."""
    tiles = np.zeros((math.ceil(len(points) / LANES), points.shape[2], 3 * LANES), np.float32)
    _fill_tiles(points, order, tiles)
    return tiles


@compiled(**FAST_OPTIONS)
def _fill_tiles(points: Array, order: Array, tiles: Array) -> None:
    # 16 features at a time, so that both the source and the destination stay in the cache.
    for tile in range(len(tiles)):
        tile_rows = order[tile * LANES :][:LANES]
        for start in range(0, points.shape[2], 16):
            for degree in range(3):
                for lane in range(len(tile_rows)):
                    values = points[tile_rows[lane], degree, start:][:16]
                    for index in range(len(values)):
                        quantized = np.rint(values[index] * _GRID_SCALE)
                        tiles[tile, start + index, degree * LANES + lane] = quantized


@inlined
def compute_feature_terms(
    mu_difference: float, nu_difference: float, pi_difference: float
) -> tuple[float, float, float]:
    """Return one feature's contributions to Σ|δ|, Σδ² and Σ|δ|³."""
    a = abs(mu_difference)
    b = abs(nu_difference)
    c = abs(pi_difference)
    a2 = a * a
    b2 = b * b
    c2 = c * c
    return a + b + c, a2 + b2 + c2, a2 * a + b2 * b + c2 * c


@inlined
def compute_jaccard_ratio(
    squared_distance: float, norm_a: float, norm_b: float
) -> tuple[float, float]:
    """Return the numerator and denominator of 1 − Jaccard similarity."""
    return squared_distance, EPSILON + 0.5 * (norm_a * norm_a + norm_b * norm_b + squared_distance)


@inlined
def compute_cosine_ratio(
    squared_distance: float, norm_a: float, norm_b: float
) -> tuple[float, float]:
    """Return the numerator and denominator of 1 − cosine similarity."""
    numerator = 0.5 * (squared_distance - (norm_a - norm_b) * (norm_a - norm_b))
    return numerator, EPSILON + norm_a * norm_b


@compiled(**FAST_OPTIONS)
def compute_prefilter_sums(queries: Array, tiles: Array, out: Array) -> None:
    """Fill `out[query, tile]` with the N_SUMS sums of each quantised query against each tile."""
    prefer_wide_vectors()
    sums = allocate_on_stack(out, N_SUMS)
    for tile in range(len(tiles)):
        for query in range(len(queries)):
            for lane in range(N_SUMS):
                sums[lane] = 0
            for feature in range(queries.shape[2]):
                for lane in range(LANES):
                    l1, l2, l3 = compute_feature_terms(
                        queries[query, 0, feature] - tiles[tile, feature, lane],
                        queries[query, 1, feature] - tiles[tile, feature, LANES + lane],
                        queries[query, 2, feature] - tiles[tile, feature, 2 * LANES + lane],
                    )
                    sums[L1 * LANES + lane] += l1
                    sums[L2 * LANES + lane] += l2
                    sums[L3 * LANES + lane] += l3
                    sums[HAUSDORFF * LANES + lane] = fast_max(sums[HAUSDORFF * LANES + lane], l1)
            for lane in range(N_SUMS):
                out[query, tile, lane] = sums[lane]


@inlined
def _get_error_bounds(n_features: int) -> tuple[float, float]:
    """Return a norm's maximum quantisation error in grid steps, and its rounding error factor."""
    return 3.0 * n_features, 1 + (n_features + 8) * 2.0**-22


@inlined
def compute_thresholds(top_distances: Array, n_features: int) -> tuple[float, ...]:
    """Return the largest prefilter value at which a sample could enter each top-k buffer.

    Two further values, a factor and an offset, convert Σδ² to a lower bound on its exact value.
    """
    grid_error, rounding_factor = _get_error_bounds(n_features)
    return (
        ((top_distances[L1, -1] + TIE_TOLERANCE) * _GRID_SCALE + grid_error) * rounding_factor,
        ((top_distances[L2, -1] + TIE_TOLERANCE) * _GRID_SCALE + grid_error) ** 2 * rounding_factor,
        ((top_distances[L3, -1] + TIE_TOLERANCE) * _GRID_SCALE + grid_error) ** 3 * rounding_factor,
        ((top_distances[HAUSDORFF, -1] + TIE_TOLERANCE) * _GRID_SCALE + 3) * rounding_factor,
        top_distances[JACCARD, -1] + TIE_TOLERANCE,
        top_distances[COSINE, -1] + TIE_TOLERANCE,
        (1 - _SLACK) / rounding_factor / _GRID_SCALE**2,
        grid_error / _SLACK / _GRID_SCALE**2,
    )


@inlined
def passes_prefilter(
    sums: Array, lane: int, norm_a: float, norm_b: float, thresholds: tuple[float, ...]
) -> bool:
    """Return whether a sample could enter the top-k buffer of any measure except Hausdorff."""
    min_square = sums[L2 * LANES + lane] * thresholds[_SQUARE_FACTOR] - thresholds[_SQUARE_OFFSET]
    jaccard_numerator, jaccard_denominator = compute_jaccard_ratio(min_square, norm_a, norm_b)
    cosine_numerator, cosine_denominator = compute_cosine_ratio(min_square, norm_a, norm_b)
    return (
        (sums[L1 * LANES + lane] <= np.float32(thresholds[L1]))
        | (sums[L2 * LANES + lane] <= np.float32(thresholds[L2]))
        | (sums[L3 * LANES + lane] <= np.float32(thresholds[L3]))
        | (jaccard_numerator <= thresholds[JACCARD] * jaccard_denominator)
        | (cosine_numerator <= thresholds[COSINE] * cosine_denominator)
    )


@compiled(**FAST_OPTIONS)
def initialize_upper_bounds(
    sums: Array, query_norms: Array, norms: Array, n_features: int, top_distances: Array
) -> None:
    """Start each top-1 buffer at an upper bound on the nearest prefiltered sample's distance.

    This avoids exact measurement of samples that would be the nearest only temporarily.
    """
    prefer_wide_vectors()
    grid_error, rounding_factor = _get_error_bounds(n_features)
    square_factor = (1 + _SLACK) * rounding_factor / _GRID_SCALE**2
    square_offset = (1 + 1 / _SLACK) * grid_error / _GRID_SCALE**2
    for query in range(len(query_norms)):
        # The running minimum of each measure.
        l1 = _LARGE_FLOAT32
        l2 = _LARGE_FLOAT32
        l3 = _LARGE_FLOAT32
        hausdorff = _LARGE_FLOAT32
        jaccard = _LARGE_FLOAT32
        cosine = _LARGE_FLOAT32
        for tile in range(-(-len(norms) // LANES)):
            for lane in range(min(LANES, len(norms) - tile * LANES)):
                l1 = fast_min(l1, sums[query, tile, L1 * LANES + lane])
                l2 = fast_min(l2, sums[query, tile, L2 * LANES + lane])
                l3 = fast_min(l3, sums[query, tile, L3 * LANES + lane])
                hausdorff = fast_min(hausdorff, sums[query, tile, HAUSDORFF * LANES + lane])
                max_square = sums[query, tile, L2 * LANES + lane] * square_factor + square_offset
                query_norm = query_norms[query]
                norm = norms[np.uint64(tile * LANES + lane)]
                numerator, denominator = compute_jaccard_ratio(max_square, query_norm, norm)
                jaccard = fast_min(jaccard, np.float32(numerator) / np.float32(denominator))
                numerator, denominator = compute_cosine_ratio(max_square, query_norm, norm)
                cosine = fast_min(cosine, np.float32(numerator) / np.float32(denominator))
        # One extra grid step is a margin far wider than any chain of ties.
        bounds = top_distances[query]
        bounds[L1, 0] = (l1 * rounding_factor + grid_error + 1) / _GRID_SCALE
        bounds[L2, 0] = (np.sqrt(l2 * rounding_factor) + grid_error + 1) / _GRID_SCALE
        bounds[L3, 0] = ((l3 * rounding_factor) ** (1 / 3) + grid_error + 1) / _GRID_SCALE
        bounds[HAUSDORFF, 0] = (hausdorff * rounding_factor + 3 + 1) / _GRID_SCALE
        bounds[JACCARD, 0] = jaccard * rounding_factor + 1 / _GRID_SCALE
        bounds[COSINE, 0] = cosine * rounding_factor + 1 / _GRID_SCALE
