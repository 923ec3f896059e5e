"""Adjustment of p-values for multiple comparisons."""

from math import comb, isqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray


def _apply_step_down(raw: NDArray[np.float64], sorted_adjusted: ArrayLike) -> NDArray[np.float64]:
    """Make `sorted_adjusted` monotonic, clip it to 1, and restore the order of `raw`."""
    adjusted = np.empty(len(raw))
    adjusted[raw.argsort(kind="stable")] = np.maximum.accumulate(sorted_adjusted)
    return np.minimum(adjusted, 1)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjust p-values with Holm's step-down procedure.

    Parameters
    ----------
    p_values : array-like of shape (n_hypotheses,)
        The unadjusted p-values.

    Returns
    -------
    ndarray of shape (n_hypotheses,)
        The adjusted p-values, in the order of `p_values`.

    References
    ----------
    - Demšar, JMLR 7, 2006.
    """
    raw = np.asarray(p_values, dtype=float)
    return _apply_step_down(raw, np.sort(raw) * np.arange(len(raw), 0, -1))


def finner(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjust p-values with Finner's step-down procedure.

    It controls the family-wise error rate only if every null hypothesis is true.

    Parameters
    ----------
    p_values : array-like of shape (n_hypotheses,)
        The unadjusted p-values.

    Returns
    -------
    ndarray of shape (n_hypotheses,)
        The adjusted p-values, in the order of `p_values`.

    References
    ----------
    - García et al., Information Sciences 180, 2010.
    """
    raw = np.asarray(p_values, dtype=float)
    with np.errstate(divide="ignore"):
        log_complements = np.log1p(-np.sort(raw))
    return _apply_step_down(raw, -np.expm1(log_complements * len(raw) / np.arange(1, len(raw) + 1)))


def shaffer(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjust the p-values of all pairwise comparisons with Shaffer's static procedure.

    Parameters
    ----------
    p_values : array-like of shape (n_methods * (n_methods - 1) / 2,)
        The unadjusted p-value of every pair of methods, in any order.

    Returns
    -------
    ndarray
        The adjusted p-values, in the order of `p_values`.

    Raises
    ------
    ValueError
        If the length of `p_values` is not a possible number of pairs.

    References
    ----------
    - García and Herrera, 2008.
    """
    raw = np.asarray(p_values, dtype=float)
    n_methods = (1 + isqrt(1 + 8 * len(raw))) // 2
    if comb(n_methods, 2) != len(raw):
        raise ValueError(
            f"p_values has length {len(raw)}, but Shaffer's procedure needs one p-value for each "
            "of the k(k - 1)/2 pairs of k methods."
        )
    # Bit t of bitsets[n] is set if exactly t pairs of n methods can be equal at the same time.
    bitsets = [1]
    for n in range(1, n_methods + 1):
        bitsets.append(0)
        for n_equal in range(1, n + 1):
            bitsets[n] |= bitsets[n - n_equal] << comb(n_equal, 2)
    possible_counts = np.flatnonzero([bit == "1" for bit in reversed(f"{bitsets[n_methods]:b}")])
    n_remaining = np.arange(len(raw), 0, -1)
    max_true_counts = possible_counts[possible_counts.searchsorted(n_remaining, "right") - 1]
    return _apply_step_down(raw, np.sort(raw) * max_true_counts)
