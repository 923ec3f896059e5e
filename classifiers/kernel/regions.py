"""Overlapping fuzzy regions, which are the antecedents of the local rules."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from fuzzybench.classifiers.core.base import Array

# Far above rounding error, so that a sample on a split is always in the regions on both sides.
_MIN_RADIUS = 1e-6
# An internal node retains at most this multiple of its own samples, so the cost is O(n log n).
_MAX_SUPPORT_RATIO = 4
_N_POWER_ITERATIONS = 20


class _PartitionData(NamedTuple):
    points: Array
    # The factor by which each sample's distances are multiplied.
    distance_factors: Array
    support_size: int


class FuzzyRegion:
    """A node of a tree that splits the samples at the median of their principal axis.

    Splitting continues until each leaf contains at most `support_size` / 2 samples. A point's
    distance to a region is the Euclidean norm of how far it lies beyond each of the region's
    splits. A leaf's support is the `support_size` nearest samples. Its membership function,
    (1 − distance / radius)², is 1 inside the region and decreases to 0 at the end of its support.
    """

    def __init__(
        self,
        data: _PartitionData,
        core_rows: Array,
        support_rows: Array,
        distances: Array,
        radius: float,
    ) -> None:
        n_leaves = math.ceil(len(core_rows) / (data.support_size // 2))
        max_support = data.support_size if n_leaves == 1 else _MAX_SUPPORT_RATIO * len(core_rows)
        if len(support_rows) > max_support:
            # The core samples sort before other samples at distance 0.
            order = np.where(np.isin(support_rows, core_rows), -1, distances).argsort(kind="stable")
            radius = min(radius, distances[order[max_support]] + _MIN_RADIUS)
            support_rows = support_rows[order[:max_support]]
            distances = distances[order[:max_support]]
        self.radius = radius
        self.children: list[FuzzyRegion] = []
        if n_leaves == 1:
            self.support = support_rows
            self.memberships = self._compute_memberships(distances)
            return

        self.axis = _estimate_principal_axis(data.points[core_rows])
        projections = data.points[core_rows] @ self.axis
        order = projections.argsort(kind="stable")
        split_index = len(core_rows) * (n_leaves // 2) // n_leaves
        self.threshold = projections[order[split_index - 1 : split_index + 1]].mean()
        child_rows = np.split(core_rows[order], [split_index])
        distances_by_child = self._compute_child_distances(
            data.points[support_rows], distances, factors=data.distance_factors[support_rows]
        )
        for rows, child_distances in zip(child_rows, distances_by_child, strict=True):
            is_inside = child_distances < radius
            child = FuzzyRegion(
                data,
                core_rows=rows,
                support_rows=support_rows[is_inside],
                distances=child_distances[is_inside],
                radius=radius,
            )
            self.children.append(child)

    @classmethod
    def build_tree(cls, points: Array, y: Array, support_size: int) -> Self:
        """Return the root. Rare classes have reduced distances, so that no split divides them."""
        class_counts = np.minimum(np.bincount(y), support_size)
        distance_factors = np.sqrt(class_counts / class_counts.max())[y]
        data = _PartitionData(points, distance_factors, support_size)
        rows = np.arange(len(y))
        return cls(
            data, core_rows=rows, support_rows=rows, distances=np.zeros(len(y)), radius=np.inf
        )

    def get_leaves(self) -> list[FuzzyRegion]:
        """Return the leaves of this subtree."""
        if not self.children:
            return [self]
        return [leaf for child in self.children for leaf in child.get_leaves()]

    def locate_points(self, points: Array) -> Iterator[tuple[FuzzyRegion, Array, Array]]:
        """Yield each leaf that contains any of `points`, with their indices and memberships."""
        return self._locate_rows(points, np.arange(len(points)), np.zeros(len(points)))

    def _locate_rows(
        self, points: Array, rows: Array, distances: Array
    ) -> Iterator[tuple[FuzzyRegion, Array, Array]]:
        if not self.children:
            yield self, rows, self._compute_memberships(distances)
            return
        distances_by_child = self._compute_child_distances(points[rows], distances)
        for child, child_distances in zip(self.children, distances_by_child, strict=True):
            is_inside = child_distances < child.radius
            if is_inside.any():
                yield from child._locate_rows(points, rows[is_inside], child_distances[is_inside])

    def _compute_child_distances(
        self, points: Array, distances: Array, factors: Array | float = 1
    ) -> list[Array]:
        offsets = factors * (points @ self.axis - self.threshold)
        return [np.hypot(distances, np.maximum(sign * offsets, 0)) for sign in (1, -1)]

    def _compute_memberships(self, distances: Array) -> Array:
        return (1 - distances / self.radius) ** 2


def _estimate_principal_axis(points: Array) -> Array:
    """Estimate the direction of maximum variance, by power iteration from the farthest point."""
    centered = points - points.mean(axis=0)
    axis = centered[np.einsum("ij,ij->i", centered, centered).argmax()]
    for _ in range(_N_POWER_ITERATIONS):
        axis = centered @ axis @ centered
        axis /= np.linalg.norm(axis) or 1.0
    return axis
