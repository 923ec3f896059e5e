"""Leave-one-out evaluation with soft labels that exclude the held-out sample."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils import gen_batches

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE
from fuzzybench.classifiers.core.votes import NEIGHBOR_WEIGHT, OWN_CLASS_WEIGHT

_BATCH_ELEMENTS = 100_000


def iter_held_out_labels(
    y: Array, neighbors: Array, k: int, k_max: int
) -> Iterator[tuple[slice, Array]]:
    """Yield batches of samples, with their `k` neighbours' soft labels computed without them.

    `neighbors` holds at least max(k, k_max + 1) neighbours of each sample, or all that exist. The
    labels have shape (k_max, n_classes, k, batch_size), for the neighbourhood sizes 1 to `k_max`.
    """
    classes = np.arange(y.max() + 1)[:, None, None]
    k = min(k, neighbors.shape[1])
    max_size = max(min(k_max, neighbors.shape[1] - 1), 0)
    sizes = np.minimum(np.arange(1, k_max + 1), max_size)
    neighbors_by_rank = np.ascontiguousarray(neighbors[:, : max_size + 1].T)
    batch_size = max(16, _BATCH_ELEMENTS // (k_max * len(classes) * max(k, 1)))
    for batch in gen_batches(len(y), batch_size):
        voters = neighbors[batch, :k].T
        voter_neighbors = neighbors_by_rank[:, voters]
        # From the rank of the held-out sample onwards, the next neighbour replaces each one.
        is_held_out = voter_neighbors[:-1] == np.arange(batch.start, batch.stop)
        is_shifted = np.logical_or.accumulate(is_held_out)
        neighbor_classes = y[np.where(is_shifted, voter_neighbors[1:], voter_neighbors[:-1])]
        base_memberships = OWN_CLASS_WEIGHT * (y[voters] == classes)
        labels = np.empty((k_max, *base_memberships.shape))
        class_counts = np.zeros(base_memberships.shape)
        for rank, size in enumerate(sizes):
            if rank < max_size:
                class_counts += neighbor_classes[rank] == classes
            labels[rank] = base_memberships + NEIGHBOR_WEIGHT / max(size, 1) * class_counts
        yield batch, labels


def count_correct(scores: Array, y: Array) -> Array:
    """Count the correct predictions, given `scores` of shape (..., n_classes, n_samples)."""
    true_class_scores = scores[..., y, np.arange(len(y))][..., None, :]
    # The first tied class wins, so the true class must exceed earlier ones and equal later ones.
    is_earlier_class = np.arange(scores.shape[-2])[:, None] < y
    margins = np.where(is_earlier_class, -TIE_TOLERANCE, TIE_TOLERANCE)
    return (scores - true_class_scores < margins).all(axis=-2).sum(axis=-1)
