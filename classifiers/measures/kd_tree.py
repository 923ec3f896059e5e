"""A k-d tree whose leaves are tiles of samples, so that a search can prune many tiles at once.

The root is node 1, the children of node i are 2i and 2i + 1, and the leaves come last.
"""

from typing import NamedTuple

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import inlined

_NO_ROW = np.iinfo(np.int64).max


class TileTree(NamedTuple):
    """Each node's bounding box and lowest row index, and each internal node's split."""

    low: Array
    high: Array
    min_rows: Array
    split_axes: Array
    split_values: Array


def should_build_tree(n_samples: int, n_features: int) -> bool:
    """Return whether there are enough samples per orthant for pruning to save time."""
    return n_samples >= max(4096, 16 * 2 ** min(n_features, 60))


def build_tree(points: Array, leaf_size: int, n_axes: int) -> tuple[Array, TileTree]:
    """Return the row order that fills the leaves, and the tree split on the first `n_axes` axes."""
    n_leaves = 1 << ((len(points) - 1) // leaf_size).bit_length()
    order = np.arange(len(points))
    columns = np.ascontiguousarray(points[:, :n_axes].T)
    split_axes = np.zeros(n_leaves, np.int64)
    split_values = np.full(n_leaves, np.finfo(float).max)
    for node in range(1, n_leaves):
        level_start = 1 << (node.bit_length() - 1)
        child_size = n_leaves // level_start * leaf_size // 2
        rows = order[2 * child_size * (node - level_start) :][: 2 * child_size]
        if len(rows) > child_size:
            sample = columns[:, rows[:: 1 + len(rows) // 32]]
            axis = (sample.max(axis=1) - sample.min(axis=1)).argmax()
            rows[:] = rows[columns[axis][rows].argpartition(child_size)]
            split_axes[node] = axis
            split_values[node] = columns[axis, rows[child_size]]

    def reduce_by_node(combine: np.ufunc, values: Array, identity: float) -> Array:
        leaves = combine.reduceat(values, np.arange(0, len(values), leaf_size))
        nodes = np.full((2 * n_leaves, *values.shape[1:]), identity)
        nodes[n_leaves:][: len(leaves)] = leaves
        for level_start in n_leaves >> np.arange(n_leaves.bit_length() - 1):
            children = nodes[level_start : 2 * level_start]
            nodes[level_start // 2 : level_start] = combine(children[::2], children[1::2])
        return nodes

    ordered_points = points[order]
    return order, TileTree(
        low=reduce_by_node(np.minimum, ordered_points, np.inf),
        high=reduce_by_node(np.maximum, ordered_points, -np.inf),
        min_rows=reduce_by_node(np.minimum, order, _NO_ROW),
        split_axes=split_axes,
        split_values=split_values,
    )


def argsort_by_leaf(tree: TileTree, queries: Array) -> Array:
    """Order the queries by the leaf that contains them, for cache locality."""
    nodes = np.ones(len(queries), np.int64)
    rows = np.arange(len(queries))
    for _ in range(len(tree.split_values).bit_length() - 1):
        nodes = 2 * nodes + (queries[rows, tree.split_axes[nodes]] > tree.split_values[nodes])
    return nodes.argsort()


@inlined
def get_box_distance(tree: TileTree, node: int, axis: int, value: float) -> float:
    """Return the distance along `axis` from `value` to the bounding box of `node`."""
    return max(tree.low[node, axis] - value, value - tree.high[node, axis], 0.0)


@inlined
def _get_nearer_child(tree: TileTree, node: int, query: Array) -> int:
    return 2 * node + (query[tree.split_axes[node]] > tree.split_values[node])


@inlined
def get_next_node(tree: TileTree, node: int, should_enter: bool, query: Array) -> int:
    """Return the next node of a depth-first traversal, nearer child first, or 0 at its end."""
    if should_enter and node < len(tree.split_values):
        return _get_nearer_child(tree, node, query)
    while node > 1:
        sibling = node ^ 1
        if node == _get_nearer_child(tree, node >> 1, query) and tree.min_rows[sibling] != _NO_ROW:
            return sibling
        node >>= 1
    return 0
