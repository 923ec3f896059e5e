"""The nearest samples under each of IFPIFSC's six measures, found in one pass.

Bounding boxes and a single-precision prefilter exclude most samples. The rest are measured in
double precision, and only those distances decide.
"""

from functools import cached_property

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import FAST_OPTIONS, compiled, inlined
from fuzzybench.classifiers.core.simd import LANES, fast_max, find_lowest_bit, prefer_wide_vectors
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE
from fuzzybench.classifiers.measures.definitions import EPSILON
from fuzzybench.classifiers.measures.kd_tree import (
    TileTree,
    argsort_by_leaf,
    build_tree,
    get_box_distance,
    get_next_node,
    should_build_tree,
)
from fuzzybench.classifiers.measures.prefilter import (
    COSINE,
    HAUSDORFF,
    JACCARD,
    L1,
    L2,
    L3,
    N_SUMS,
    compute_cosine_ratio,
    compute_feature_terms,
    compute_jaccard_ratio,
    compute_prefilter_sums,
    compute_thresholds,
    initialize_upper_bounds,
    make_quantized_tiles,
    passes_prefilter,
    quantize_points,
)
from fuzzybench.classifiers.measures.top_k import get_displacement_threshold, insert_if_nearer

# The queries and tiles that are prefiltered together, so that their sums stay in the cache.
_QUERY_BATCH_SIZE = 32
_TILE_BATCH_SIZE = 24


class SixMeasureSearch:
    """Nearest-neighbour search among fixed `points` of shape (n, 3, n_features), all in [0, 1]."""

    def __init__(self, points: Array) -> None:
        self.points = points
        self.order = np.arange(len(points))
        self.tree = None
        norms = _compute_norms(points)
        if should_build_tree(len(points), points.shape[2]):
            coordinates = _make_tree_coordinates(points, norms)
            self.order, self.tree = build_tree(coordinates, leaf_size=LANES, n_axes=points[0].size)
        self.tiles = make_quantized_tiles(points, self.order)
        self.norms = norms[self.order]

    def nearest(self, queries: Array, k: int) -> Array:
        """Return row indices of shape (n_queries, 6, k), in the order of `SIX_MEASURES`."""
        if self.tree is None:
            return self._scan_tiles(queries, k, self.tiles, self.norms, self.order)
        query_norms = _compute_norms(queries)
        top_distances, top_rows = _make_buffers(queries, k)
        coordinates = _make_tree_coordinates(queries, query_norms)
        is_ambiguous = np.zeros(len(queries), bool)
        _search_tree(
            tree=self.tree,
            query_order=argsort_by_leaf(self.tree, coordinates),
            coordinates=coordinates,
            is_ambiguous=is_ambiguous,
            quantized_queries=quantize_points(queries),
            tiles=self.tiles,
            sums=np.empty((1, 1, N_SUMS), np.float32),
            queries=queries,
            query_norms=query_norms,
            top_distances=top_distances,
            top_rows=top_rows,
            points=self.points,
            norms=self.norms,
            order=self.order,
        )
        if is_ambiguous.any():
            tiles, norms, order = self._unsorted_layout
            top_rows[is_ambiguous] = self._scan_tiles(queries[is_ambiguous], k, tiles, norms, order)
        return top_rows

    @cached_property
    def _unsorted_layout(self) -> tuple[Array, Array, Array]:
        """The tiles, norms and row indices in the original row order."""
        order = np.arange(len(self.points))
        return make_quantized_tiles(self.points, order), _compute_norms(self.points), order

    def _scan_tiles(
        self, queries: Array, k: int, tiles: Array, norms: Array, order: Array
    ) -> Array:
        top_distances, top_rows = _make_buffers(queries, k)
        sums = np.empty((_QUERY_BATCH_SIZE, min(_TILE_BATCH_SIZE, len(tiles)), N_SUMS), np.float32)
        for first_query in range(0, len(queries), _QUERY_BATCH_SIZE):
            batch = slice(first_query, first_query + _QUERY_BATCH_SIZE)
            batch_queries = queries[batch]
            batch_distances = top_distances[batch]
            batch_rows = top_rows[batch]
            quantized_queries = quantize_points(batch_queries)
            query_norms = _compute_norms(batch_queries)
            for start in range(0, len(tiles), _TILE_BATCH_SIZE):
                stop = start + _TILE_BATCH_SIZE
                rows = slice(start * LANES, stop * LANES)
                compute_prefilter_sums(quantized_queries, tiles[start:stop], sums)
                if start == 0 and k == 1:
                    initialize_upper_bounds(
                        sums, query_norms, norms[rows], queries.shape[2], batch_distances
                    )
                _update_top_k(
                    sums=sums,
                    queries=batch_queries,
                    query_norms=query_norms,
                    top_distances=batch_distances,
                    top_rows=batch_rows,
                    points=self.points,
                    norms=norms[rows],
                    order=order[rows],
                )
        return top_rows


def _make_buffers(queries: Array, k: int) -> tuple[Array, Array]:
    # No measure can reach 3 × n_features, so that value marks an empty slot.
    top_distances = np.full((len(queries), 6, k), float(queries[0].size))
    return top_distances, np.zeros(top_distances.shape, np.int64)


def _compute_norms(points: Array) -> Array:
    flat_points = points.reshape(len(points), -1)
    return np.sqrt(np.vecdot(flat_points, flat_points))


def _make_tree_coordinates(points: Array, norms: Array) -> Array:
    """Return each point's coordinates, then its direction and norm, which bound the cosine."""
    flat_points = points.reshape(len(points), -1)
    directions = flat_points / np.maximum(norms, 1e-100)[:, None]
    return np.column_stack([flat_points, directions, norms])


@compiled(**FAST_OPTIONS)
def _search_tree(
    tree: TileTree,
    query_order: Array,
    coordinates: Array,
    is_ambiguous: Array,
    quantized_queries: Array,
    tiles: Array,
    sums: Array,
    queries: Array,
    query_norms: Array,
    top_distances: Array,
    top_rows: Array,
    points: Array,
    norms: Array,
    order: Array,
) -> None:
    """Fill the top-k buffers by a tree traversal, and flag order-dependent results as ambiguous."""
    for query in query_order:
        batch = slice(query, query + 1)
        node = 1
        is_first_leaf = True
        while node:
            should_enter = is_first_leaf or _should_enter_node(
                tree, node, coordinates[query], top_distances[query], top_rows[query]
            )
            if should_enter and node >= len(tree.split_values):
                tile = node - len(tree.split_values)
                rows = slice(tile * LANES, (tile + 1) * LANES)
                compute_prefilter_sums(quantized_queries[batch], tiles[tile : tile + 1], sums)
                if is_first_leaf and top_distances.shape[2] == 1:
                    initialize_upper_bounds(
                        sums,
                        query_norms[batch],
                        norms[rows],
                        queries.shape[2],
                        top_distances[batch],
                    )
                is_ambiguous[query] |= _update_top_k(
                    sums=sums,
                    queries=queries[batch],
                    query_norms=query_norms[batch],
                    top_distances=top_distances[batch],
                    top_rows=top_rows[batch],
                    points=points,
                    norms=norms[rows],
                    order=order[rows],
                )
                is_first_leaf = False
            node = get_next_node(tree, node, should_enter, coordinates[query])


@inlined
def _should_enter_node(
    tree: TileTree, node: int, query: Array, distances: Array, rows: Array
) -> bool:
    """Return whether any point in the bounding box of `node` could enter any top-k buffer."""
    n_features = len(query) // 6
    # The lower bound of each measure over the box.
    l1 = 0.0
    l2 = 0.0
    l3 = 0.0
    hausdorff = 0.0
    for feature in range(n_features):
        nu_axis = n_features + feature
        pi_axis = 2 * n_features + feature
        l1_term, l2_term, l3_term = compute_feature_terms(
            get_box_distance(tree, node, feature, query[feature]),
            get_box_distance(tree, node, nu_axis, query[nu_axis]),
            get_box_distance(tree, node, pi_axis, query[pi_axis]),
        )
        l1 += l1_term
        l2 += l2_term
        l3 += l3_term
        hausdorff = max(hausdorff, l1_term)

    def get_threshold(measure: int) -> float:
        return get_displacement_threshold(
            tree.min_rows[node], distances[measure, -1], rows[measure, -1], TIE_TOLERANCE
        )

    if (
        l1 < get_threshold(L1)
        or np.sqrt(l2) < get_threshold(L2)
        or l3 < get_threshold(L3) ** 3
        or hausdorff < get_threshold(HAUSDORFF)
    ):
        return True
    numerator, denominator = compute_jaccard_ratio(l2, query[-1], tree.high[node, -1])
    if numerator < get_threshold(JACCARD) * denominator:
        return True
    direction_bound = 0.0
    for axis in range(3 * n_features, 6 * n_features):
        direction_bound += get_box_distance(tree, node, axis, query[axis]) ** 2
    # With directions u and v and norms a and b, 1 − cosine is ½‖u − v‖² · ab / (ε + ab).
    norm_product = query[-1] * tree.low[node, -1]
    return 0.5 * direction_bound * norm_product < get_threshold(COSINE) * (EPSILON + norm_product)


@compiled(**FAST_OPTIONS)
def _update_top_k(
    sums: Array,
    queries: Array,
    query_norms: Array,
    top_distances: Array,
    top_rows: Array,
    points: Array,
    norms: Array,
    order: Array,
) -> bool:
    """Measure the rows in `order` that pass the prefilter, and insert them into the top-k buffers.

    Return whether two distances were nearly but not exactly equal. Such ties can form a chain
    whose winner depends on the insertion order, so the caller must then scan in row order.
    """
    prefer_wide_vectors()
    is_ambiguous = False
    for query in range(len(queries)):
        point = queries[query]
        norm = query_norms[query]
        distances = top_distances[query]
        rows = top_rows[query]
        thresholds = compute_thresholds(distances, point.shape[1])
        feature_hint = point.shape[1] - 1
        for start in range(0, len(order), LANES):
            tile_sums = sums[query, start // LANES]
            tile_norms = norms[start : start + LANES]
            mask = 0
            for lane in range(len(tile_norms)):
                passes = tile_sums[HAUSDORFF * LANES + lane] <= np.float32(thresholds[HAUSDORFF])
                passes |= passes_prefilter(tile_sums, lane, norm, tile_norms[lane], thresholds)
                mask |= int(passes) << lane
            while mask:
                lane = find_lowest_bit(mask)
                mask ^= 1 << lane
                row = order[start + lane]
                # The thresholds may have decreased since the mask was computed.
                if not passes_prefilter(tile_sums, lane, norm, tile_norms[lane], thresholds):
                    if tile_sums[HAUSDORFF * LANES + lane] > np.float32(thresholds[HAUSDORFF]):
                        continue
                    threshold = get_displacement_threshold(
                        row, distances[HAUSDORFF, -1], rows[HAUSDORFF, -1], TIE_TOLERANCE
                    )
                    feature = _find_distant_feature(point, points[row], threshold, feature_hint)
                    if feature >= 0:
                        feature_hint = feature
                        continue
                exact = _compute_exact_distances(point, points[row], norm, tile_norms[lane])
                for measure in range(6):
                    threshold = get_displacement_threshold(
                        row, distances[measure, -1], rows[measure, -1], TIE_TOLERANCE
                    )
                    if exact[measure] < threshold:
                        for rank in range(distances.shape[1]):
                            difference = abs(exact[measure] - distances[measure, rank])
                            is_ambiguous |= 1e-14 < difference < 2 * TIE_TOLERANCE
                        insert_if_nearer(
                            exact[measure], row, distances[measure], rows[measure], TIE_TOLERANCE
                        )
                thresholds = compute_thresholds(distances, point.shape[1])
    return is_ambiguous


@inlined
def _compare_feature(a: Array, b: Array, feature: int) -> tuple[float, float, float]:
    return compute_feature_terms(
        a[0, feature] - b[0, feature], a[1, feature] - b[1, feature], a[2, feature] - b[2, feature]
    )


@inlined
def _compute_exact_distances(a: Array, b: Array, norm_a: float, norm_b: float) -> tuple[float, ...]:
    prefer_wide_vectors()
    l1 = 0.0
    l2 = 0.0
    l3 = 0.0
    hausdorff = 0.0
    for feature in range(a.shape[1]):
        l1_term, l2_term, l3_term = _compare_feature(a, b, feature)
        l1 += l1_term
        l2 += l2_term
        l3 += l3_term
        hausdorff = fast_max(hausdorff, l1_term)
    jaccard_numerator, jaccard_denominator = compute_jaccard_ratio(l2, norm_a, norm_b)
    cosine_numerator, cosine_denominator = compute_cosine_ratio(l2, norm_a, norm_b)
    return (
        l1,
        np.sqrt(l2),
        l3 ** (1 / 3),
        hausdorff,
        jaccard_numerator / jaccard_denominator,
        cosine_numerator / cosine_denominator,
    )


@inlined
def _find_distant_feature(a: Array, b: Array, threshold: float, hint: int) -> int:
    """Return a feature in which `a` and `b` differ by `threshold` or more, or -1. Try `hint` first.

    On discrete data many samples tie on the Hausdorff distance, which the prefilter cannot
    resolve, and the same feature nearly always causes the tie.
    """
    for index in range(-1, a.shape[1]):
        feature = hint if index < 0 else index
        if _compare_feature(a, b, feature)[0] >= threshold:
            return feature
    return -1
