"""Tie-breaking: values that differ only by rounding error are equal, and the lowest index wins."""

import numpy as np

from fuzzybench.classifiers.core.base import Array

TIE_TOLERANCE = 1e-11
# The relative margin by which a selected class must exceed the others.
_ARGMAX_MARGIN = 1e-9


def argmax_with_ties(scores: Array, precedence: Array | None = None) -> Array:
    """Return each row's argmax. Ties go to the lowest `precedence`, or else the lowest index."""
    is_tied = scores >= scores.max(axis=1, keepdims=True) - TIE_TOLERANCE
    if precedence is None:
        return is_tied.argmax(axis=1)
    return np.where(is_tied, precedence, np.inf).argmin(axis=1)


def enforce_argmax(scores: Array, class_indices: Array) -> Array:
    """Shift `scores` to be non-negative, and make each row's argmax equal `class_indices`."""
    scores = scores - np.minimum(scores.min(axis=1, keepdims=True), 0.0)
    rows = np.arange(len(scores))
    selected_scores = scores[rows, class_indices]
    scores[rows, class_indices] = 0
    required_scores = scores.max(axis=1) * (1 + _ARGMAX_MARGIN) + _ARGMAX_MARGIN**2
    scores[rows, class_indices] = np.maximum(selected_scores, required_scores)
    return scores


def settle(scores: Array, precedence: Array | None = None) -> Array:
    """Break ties between class scores, so that rounding error cannot decide the argmax.

    Scores within 1e-11 of a row's maximum are tied. The winner's score is raised to a relative
    margin of 1e-9 above the others, and a row with negative scores is shifted to start at 0.

    Parameters
    ----------
    scores : ndarray of shape (n_samples, n_classes)
        The class scores.
    precedence : ndarray or None, default=None
        Values that broadcast to `scores`. The tied class with the lowest value wins. None means
        that the first tied class wins.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)
        Non-negative scores whose argmax is the winning class.

    Examples
    --------
    >>> settle(np.array([[0.3, 0.1 + 0.2]])).argmax(axis=1).tolist()
    [0]
    """
    return enforce_argmax(scores, argmax_with_ties(scores, precedence))


def tally(voters: Array, n_classes: int, weights: Array | float = 1.0) -> Array:
    """Sum the votes for each class.

    Parameters
    ----------
    voters : ndarray of shape (n_samples, n_voters)
        The class index that each voter votes for.
    n_classes : int
        Number of classes.
    weights : ndarray or float, default=1.0
        The weight of each vote. It must broadcast to the shape of `voters`.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)
        The total weight of the votes for each class.

    Examples
    --------
    >>> tally(np.array([[0, 2, 2]]), 3).tolist()
    [[1.0, 0.0, 2.0]]
    """
    flat_indices = voters + n_classes * np.arange(len(voters))[:, None]
    totals = np.bincount(
        flat_indices.ravel(),
        weights=np.broadcast_to(weights, flat_indices.shape).ravel(),
        minlength=len(voters) * n_classes,
    )
    return totals.reshape(-1, n_classes)
