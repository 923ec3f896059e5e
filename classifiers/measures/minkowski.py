"""Exact nearest neighbours under one or several Minkowski distances, in a single pass."""

from collections.abc import Callable
from functools import cache

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import FAST_OPTIONS, compiled, inlined
from fuzzybench.classifiers.core.simd import (
    LANES,
    allocate_on_stack,
    fast_max,
    find_lowest_bit,
    make_tiles,
    prefer_wide_vectors,
)
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE
from fuzzybench.classifiers.measures.kd_tree import (
    TileTree,
    build_tree,
    get_box_distance,
    get_next_node,
    should_build_tree,
)
from fuzzybench.classifiers.measures.top_k import (
    get_displacement_threshold,
    insert_if_nearer,
    make_top_k_buffers,
)

# The number of queries that are compared with a tile while it is in the cache.
_QUERY_BATCH_SIZE = 64
# Represents p = ∞, because fastmath assumes that no value is infinite.
_CHEBYSHEV_POWER = 0.0


class MinkowskiSearch:
    """Nearest-neighbour search among fixed `points` by (Σ|δ|ᵖ)^(1/p), for each p in `powers`."""

    def __init__(self, points: Array, *powers: float) -> None:
        self.points = points
        self.powers = tuple(_CHEBYSHEV_POWER if p == np.inf else float(p) for p in powers)
        n_points, n_features = points.shape
        self.order = np.arange(n_points)
        self.tree = None
        if should_build_tree(n_points, n_features):
            self.order, self.tree = build_tree(points, leaf_size=LANES, n_axes=n_features)
        self.tiles = make_tiles(points if self.tree is None else points[self.order])

    def nearest(self, queries: Array, k: int) -> tuple[Array, Array]:
        """Return distances and row indices under the first power, with shape (n_queries, k)."""
        distances, rows = self.query_all_powers(queries, k)
        return distances[0], rows[0]

    def query_all_powers(self, queries: Array, k: int) -> tuple[Array, Array]:
        """Return distances and row indices with shape (n_powers, n_queries, k)."""
        sums, rows = make_top_k_buffers(len(self.powers), len(queries), min(k, len(self.points)))
        kernel = _make_search_kernel(self.powers)
        kernel(
            queries=np.ascontiguousarray(queries),
            tiles=self.tiles,
            order=self.order,
            tree=self.tree,
            sums=sums,
            rows=rows,
        )
        for power_sums, power in zip(sums, self.powers, strict=True):
            if power > 1:
                power_sums **= 1 / power
        return sums, rows


# With "reassoc", the compiler would vectorise across features instead of across samples.
@compiled(forceinline=True, fastmath={"afn", "contract", "nnan", "ninf", "nsz"})
def _accumulate_term(total: float, difference: float, power: float) -> float:
    return fast_max(total, difference) if power == _CHEBYSHEV_POWER else total + difference**power


@inlined
def _get_entry_threshold(min_row: int, top_sums: Array, top_rows: Array) -> float:
    """Return the sum below which a row with index `min_row` or higher may enter a top-k buffer."""
    tolerance = TIE_TOLERANCE * top_sums[-1] + 1e-300
    return get_displacement_threshold(min_row, top_sums[-1], top_rows[-1], tolerance)


@cache
def _make_search_kernel(powers: tuple[float, ...]) -> Callable[..., None]:
    """Specialise the search for `powers`, so that integer powers become vectorised products."""
    n_powers = len(powers)
    n_totals = n_powers * LANES

    @compiled(**FAST_OPTIONS)
    def search_tiles(
        queries: Array, tiles: Array, order: Array, tree: TileTree | None, sums: Array, rows: Array
    ) -> None:
        prefer_wide_vectors()
        totals = allocate_on_stack(sums, n_totals)
        totals_copy = allocate_on_stack(sums, n_totals)
        batch_size = _QUERY_BATCH_SIZE if tree is None else 1
        first_leaf = 1 if tree is None else len(tree.split_values)
        for start in range(0, len(queries), batch_size):
            node = 1
            while node:
                should_enter = True
                min_row = (node - 1) * LANES
                if tree is not None:
                    should_enter = False
                    min_row = tree.min_rows[node]
                    for measure in range(n_powers):
                        lower_bound = 0.0
                        for feature in range(queries.shape[1]):
                            value = queries[start, feature]
                            difference = get_box_distance(tree, node, feature, value)
                            lower_bound = _accumulate_term(lower_bound, difference, powers[measure])
                        should_enter |= lower_bound < _get_entry_threshold(
                            min_row, sums[measure, start], rows[measure, start]
                        )
                if should_enter and node >= first_leaf:
                    tile = tiles[node - first_leaf]
                    tile_rows = order[(node - first_leaf) * LANES :][:LANES]
                    for query in range(start, min(start + batch_size, len(queries))):
                        for lane in range(n_totals):
                            totals[lane] = 0
                        for feature in range(len(tile)):
                            value = queries[query, feature]
                            for lane in range(LANES):
                                difference = abs(value - tile[feature, lane])
                                for measure in range(n_powers):
                                    index = measure * LANES + lane
                                    totals[index] = _accumulate_term(
                                        totals[index], difference, powers[measure]
                                    )
                        # Only the copy is indexed dynamically, so `totals` can stay in registers.
                        for lane in range(n_totals):
                            totals_copy[lane] = totals[lane]
                        for measure in range(n_powers):
                            _update_top_k(
                                totals=totals_copy,
                                offset=measure * LANES,
                                tile_rows=tile_rows,
                                min_row=min_row,
                                top_sums=sums[measure, query],
                                top_rows=rows[measure, query],
                            )
                if tree is None:
                    node = node + 1 if node < len(tiles) else 0
                else:
                    node = get_next_node(tree, node, should_enter, queries[start])

    return search_tiles


@inlined
def _update_top_k(
    totals: Array, offset: int, tile_rows: Array, min_row: int, top_sums: Array, top_rows: Array
) -> None:
    """Insert the rows of one tile, whose sums start at `totals[offset]`, into a top-k buffer."""
    prefer_wide_vectors()
    threshold = _get_entry_threshold(min_row, top_sums, top_rows)
    mask = 0
    for lane in range(LANES):
        mask |= int(totals[offset + lane] < threshold) << lane
    while mask and find_lowest_bit(mask) < len(tile_rows):
        lane = find_lowest_bit(mask)
        mask ^= 1 << lane
        total = totals[offset + lane]
        insert_if_nearer(total, tile_rows[lane], top_sums, top_rows, TIE_TOLERANCE * total + 1e-300)
