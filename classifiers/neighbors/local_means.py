"""The base class of BM-FKNN and MLPM-FKNN, which average the neighbours of each class."""

from abc import abstractmethod

import numpy as np
from scipy.sparse import csr_array

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import Number, Ranges
from fuzzybench.classifiers.core.scaling import MAX_MAGNITUDE
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE, settle
from fuzzybench.classifiers.core.votes import fuzzy_weights
from fuzzybench.classifiers.measures.search import compute_grouped_distances
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier


class NeighborGroups:
    """The neighbours of a batch of queries, in one group per (query, class) pair that occurs."""

    def __init__(self, labels: Array, n_classes: int) -> None:
        keys = (labels + n_classes * np.arange(len(labels))[:, None]).ravel()
        unique_keys, self.group_indices, sizes = np.unique(
            keys, return_inverse=True, return_counts=True
        )
        self.query_indices, self.class_indices = np.divmod(unique_keys, n_classes)
        self.sizes = sizes[:, None]
        self._indicator = csr_array(
            (np.ones(keys.size), (self.group_indices, np.arange(keys.size)))
        )

    def sum_by_group(self, values: Array) -> Array:
        """Reduce `values` from one row per neighbour to one row per group."""
        return self._indicator @ values


class LocalMeanClassifier(NeighborsClassifier):
    """Base class in which a class's score decreases with the distance to its local mean.

    A class without a neighbour scores 0. A mean that equals the query takes all the weight. The
    authors' programs give it the weight 1, so that any class within distance 1 outweighs it.
    """

    m: float
    ranges = Ranges(m=Number(1, above=True))

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        groups = NeighborGroups(self.labels_[rows], len(self.classes_))
        means = self._compute_local_means(self.search_.points[rows.ravel()], groups)
        group_distances = compute_grouped_distances(
            queries[groups.query_indices], means[:, None], self.metric
        )[:, 0]
        class_distances = np.full((len(queries), len(self.classes_)), np.inf)
        # The mean of identical samples equals them only up to rounding error.
        class_distances[groups.query_indices, groups.class_indices] = np.where(
            group_distances < TIE_TOLERANCE, 0, np.minimum(group_distances, MAX_MAGNITUDE)
        )
        return settle(fuzzy_weights(class_distances, self.m))

    @abstractmethod
    def _compute_local_means(self, neighbors: Array, groups: NeighborGroups) -> Array:
        """Return the mean of each group, with shape (n_groups, n_features)."""
