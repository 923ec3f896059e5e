"""Nearest-neighbour search within each class."""

from collections.abc import Callable

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.measures.top_k import Search


class ClassSearch:
    """One search per class, each built by `search_factory` from that class's points."""

    def __init__(self, points: Array, y: Array, search_factory: Callable[[Array], Search]) -> None:
        self.points = points
        self.class_rows = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
        self.searches = [search_factory(points[rows]) for rows in self.class_rows]

    def nearest(self, queries: Array, k: int) -> tuple[Array, Array]:
        """Return the distances and row indices of up to `k` neighbours per class, by class."""
        distances = []
        rows = []
        for class_rows, search in zip(self.class_rows, self.searches, strict=True):
            class_distances, indices = search.nearest(queries, k)
            distances.append(class_distances)
            rows.append(class_rows[indices])
        return np.hstack(distances), np.hstack(rows)
