"""Neighbour voting: by majority, or with soft labels and inverse-distance weights."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.ties import settle, tally

# The weights in Keller's soft label: of the sample's own class, and of its neighbours' classes.
OWN_CLASS_WEIGHT = 0.51
NEIGHBOR_WEIGHT = 0.49


def soft_labels(y: Array, neighbours: Array) -> Array:
    """Compute Keller's class memberships of the training samples.

    A sample has 0.51 in its own class, plus 0.49 divided among the classes of its neighbours.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        The class index of each sample.
    neighbours : ndarray of shape (n_samples, k)
        The indices of each sample's nearest neighbours, as `nearest_others` returns them.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)
        The membership degrees.

    References
    ----------
    - Keller, Gray and Givens, 1985.
    """
    neighbor_counts = tally(y[neighbours], y.max() + 1)
    memberships = NEIGHBOR_WEIGHT * neighbor_counts / max(neighbours.shape[1], 1)
    memberships[np.arange(len(y)), y] += OWN_CLASS_WEIGHT
    return memberships


def fuzzy_weights(distances: Array, m: float) -> Array:
    """Compute the inverse-distance weights d^(−2 / (m − 1)), normalised to sum to 1.

    Parameters
    ----------
    distances : ndarray of shape (n_queries, k)
        The distance from each query to each of its neighbours.
    m : float
        The fuzzifier, greater than 1.

    Returns
    -------
    ndarray of shape (n_queries, k)
        The weights. If some neighbours are at distance 0, they share all the weight.

    References
    ----------
    - Keller, Gray and Givens, 1985.

    Examples
    --------
    >>> fuzzy_weights(np.array([[1.0, 2.0]]), m=2).tolist()
    [[0.8, 0.2]]
    """
    # Relative to the smallest distance, weights cannot overflow and 0 needs no special case.
    min_distances = distances.min(axis=1, keepdims=True, initial=np.inf)
    ratios = np.divide(
        min_distances, distances, out=np.ones_like(distances), where=distances > min_distances
    )
    weights = ratios ** (2 / (m - 1))
    return weights / weights.sum(axis=1, keepdims=True)


def fuzzy_vote(distances: Array, rows: Array, labels: Array, m: float) -> Array:
    """Average the neighbours' soft labels with inverse-distance weights.

    Parameters
    ----------
    distances : ndarray of shape (n_queries, k)
        The distance from each query to each of its neighbours.
    rows : ndarray of shape (n_queries, k)
        The indices of those neighbours.
    labels : ndarray of shape (n_samples, n_classes)
        The class memberships of the training samples.
    m : float
        The fuzzifier, greater than 1.

    Returns
    -------
    ndarray of shape (n_queries, n_classes)
        The class scores. A tie goes to the first class.

    References
    ----------
    - Keller, Gray and Givens, 1985.
    """
    return settle(np.einsum("qk,qkc->qc", fuzzy_weights(distances, m), labels[rows]))


def majority_vote(voters: Array, n_classes: int) -> Array:
    """Count the neighbours of each class.

    Parameters
    ----------
    voters : ndarray of shape (n_queries, k)
        The class indices of each query's neighbours, nearest first.
    n_classes : int
        Number of classes.

    Returns
    -------
    ndarray of shape (n_queries, n_classes)
        The vote counts. A tie goes to the class with the nearest neighbour.
    """
    first_ranks = (voters[:, :, None] == np.arange(n_classes)).argmax(axis=1)
    return settle(tally(voters, n_classes), precedence=first_ranks)
