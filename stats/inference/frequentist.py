"""Ranks and rank tests (Demšar, JMLR 7, 2006). Rows are data sets, and columns are methods."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

# Importing scipy.stats takes longer than all the tests of a small report.
from scipy import special

from fuzzybench.stats.inference.corrections import holm

type Array = NDArray[Any]


class OmnibusResult(NamedTuple):
    """The χ² statistic and the p-value of an omnibus test."""

    statistic: float
    p_value: float


class FriedmanResult(NamedTuple):
    """The result of the Friedman test, with Iman and Davenport's F and its p-value."""

    statistic: float
    p_value: float
    critical_value: float
    iman_davenport: float
    iman_davenport_p: float


def round_to_scale(values: ArrayLike, scale: ArrayLike) -> Array:
    """Round `values` to 11 digits of `scale`, so that floating-point error never breaks a tie."""
    magnitude = np.abs(np.asarray(scale, dtype=float))
    if not (np.isfinite(magnitude).all() and np.isfinite(values).all()):
        raise ValueError(
            "The scores contain a missing or infinite value. Use `compare`, which excludes such "
            "rows and reports them."
        )
    resolution = 10.0 ** (np.floor(np.log10(np.where(magnitude > 0, magnitude, 1))) - 10)
    return np.round(np.asarray(values, dtype=float) / resolution) * resolution


def compute_differences(a: ArrayLike, b: ArrayLike) -> Array:
    """Return `a - b`, rounded so that floating-point error never breaks a tie."""
    first = np.asarray(a, dtype=float)
    second = np.asarray(b, dtype=float)
    scale = np.maximum(np.abs(first), np.abs(second)).max(axis=-1, keepdims=True)
    return round_to_scale(first - second, scale)


def orient_scores[T: (pd.DataFrame, pd.Series, Array)](scores: T, lower_is_better: bool) -> T:
    """Negate `scores` if `lower_is_better`, so that a higher value is always better."""
    return -scores if lower_is_better else scores


def _orient_and_round(scores: pd.DataFrame, lower_is_better: bool) -> Array:
    values = scores.to_numpy(float)
    row_scales = np.abs(values).max(axis=1, keepdims=True)
    return round_to_scale(orient_scores(values, lower_is_better), row_scales)


def compute_ranks(scores: pd.DataFrame, lower_is_better: bool = False) -> pd.DataFrame:
    """Rank the methods on each data set, 1 for the best. Ties get their average rank."""
    oriented = _orient_and_round(scores, lower_is_better)
    return pd.DataFrame(oriented, scores.index, scores.columns).rank(axis=1, ascending=False)


def compute_aligned_ranks(scores: pd.DataFrame, lower_is_better: bool = False) -> pd.DataFrame:
    """Subtract each data set's mean, and rank over the whole table, 1 for the best."""
    values = scores.to_numpy(float)
    centered = round_to_scale(values - values.mean(axis=1, keepdims=True), np.abs(values).max())
    ranks = pd.Series(centered.ravel()).rank(ascending=lower_is_better).to_numpy()
    return pd.DataFrame(ranks.reshape(scores.shape), scores.index, scores.columns)


def mean_ranks(scores: pd.DataFrame, lower_is_better: bool = False) -> pd.Series:
    """Compute each method's mean rank over the data sets.

    The best method on a data set has rank 1. Scores that agree to 11 digits are tied, and get
    their average rank.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        The scores, without missing values.
    lower_is_better : bool, default=False
        Whether a lower score is better.

    Returns
    -------
    Series
        The mean ranks, indexed by method.
    """
    return compute_ranks(scores, lower_is_better).mean()


def best_counts(scores: pd.DataFrame, lower_is_better: bool = False) -> pd.Series:
    """Count the data sets on which each method is best, ties included.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        The scores, without missing values.
    lower_is_better : bool, default=False
        Whether a lower score is better.

    Returns
    -------
    Series
        The counts, indexed by method.
    """
    oriented = _orient_and_round(scores, lower_is_better)
    is_best = oriented == oriented.max(axis=1, keepdims=True)
    return pd.Series(is_best.sum(axis=0), scores.columns)


def wins_ties_losses(
    scores: pd.DataFrame, method: str, lower_is_better: bool = False
) -> pd.DataFrame:
    """Count the wins, ties and losses of one method against each other method.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        The scores, without missing values.
    method : str
        The column whose wins are counted.
    lower_is_better : bool, default=False
        Whether a lower score is better.

    Returns
    -------
    DataFrame
        A row for each other method, with the columns `wins`, `ties` and `losses`.
    """
    oriented = _orient_and_round(scores, lower_is_better)
    method_scores = oriented[:, [scores.columns.get_loc(method)]]
    counts = {
        "wins": (method_scores > oriented).sum(axis=0),
        "ties": (method_scores == oriented).sum(axis=0),
        "losses": (method_scores < oriented).sum(axis=0),
    }
    return pd.DataFrame(counts, scores.columns).drop(method)


def _compute_permutation_variance(ranks: pd.DataFrame) -> float:
    """Return the variance of a difference of mean ranks, under random permutation of each row."""
    return float(2 * ranks.to_numpy().var(axis=1, ddof=1).mean() / len(ranks))


def _compute_standard_error(n_methods: int, n_datasets: int) -> float:
    """Return the standard error of a difference of mean ranks, for ranks without ties."""
    return float(np.sqrt(n_methods * (n_methods + 1) / (6 * n_datasets)))


def _run_omnibus_test(ranks: pd.DataFrame, variance: float) -> OmnibusResult:
    n_datasets, n_methods = ranks.shape
    if n_datasets < 2 or n_methods < 3:
        raise ValueError(
            f"scores has shape {ranks.shape}, but the Friedman test needs at least 2 data sets "
            "(rows) and 3 methods (columns)."
        )
    statistic = 0.0
    if variance:
        statistic = float(2 * n_methods * ranks.to_numpy().mean(axis=0).var() / variance)
    return OmnibusResult(statistic, float(special.chdtrc(n_methods - 1, statistic)))


def friedman(
    scores: pd.DataFrame, alpha: float = 0.05, tie_correction: bool = True
) -> FriedmanResult:
    """Apply the Friedman test, and Iman and Davenport's F test.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        The scores of at least 3 methods on at least 2 data sets, without missing values.
    alpha : float, default=0.05
        The significance level of the critical value.
    tie_correction : bool, default=True
        Whether to correct the statistic for tied ranks.

    Returns
    -------
    FriedmanResult
        A named tuple of the χ² `statistic`, its `p_value` and `critical_value`, the F statistic
        `iman_davenport`, and its p-value `iman_davenport_p`.

    Raises
    ------
    ValueError
        If `scores` is too small, or has a missing or infinite value.

    References
    ----------
    - Demšar, JMLR 7, 2006.
    """
    n_datasets, n_methods = scores.shape
    ranks = compute_ranks(scores)
    if tie_correction:
        variance = _compute_permutation_variance(ranks)
    else:
        variance = _compute_standard_error(n_methods, n_datasets) ** 2
    statistic, p_value = _run_omnibus_test(ranks, variance)
    dof = n_methods - 1
    denominator = n_datasets * dof - statistic
    f_statistic = (n_datasets - 1) * statistic / denominator if denominator > 1e-9 else np.inf
    return FriedmanResult(
        statistic=statistic,
        p_value=p_value,
        critical_value=float(special.chdtri(dof, alpha)),
        iman_davenport=f_statistic,
        iman_davenport_p=float(special.fdtrc(dof, dof * (n_datasets - 1), f_statistic)),
    )


def aligned_friedman(scores: pd.DataFrame) -> OmnibusResult:
    """Apply Hodges and Lehmann's aligned-ranks test, corrected for ties.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        The scores of at least 3 methods on at least 2 data sets, without missing values.

    Returns
    -------
    OmnibusResult
        The named tuple `(statistic, p_value)` of the χ² test.

    Raises
    ------
    ValueError
        If `scores` is too small, or has a missing or infinite value.

    References
    ----------
    - García et al., Information Sciences 180, 2010.
    """
    ranks = compute_aligned_ranks(scores)
    return _run_omnibus_test(ranks, _compute_permutation_variance(ranks))


def _compute_range_sf(q: ArrayLike, k: int) -> Array:
    """Return the probability that the range of `k` standard normal values exceeds `q`.

    SciPy's `studentized_range` integrates separately for each `q`; this uses one grid for all.
    """
    maximum = np.linspace(-8, 16, 385)
    cdf = special.ndtr(maximum)
    p_outside = special.ndtr(maximum - np.asarray(q)[..., None]) / cdf
    with np.errstate(divide="ignore"):
        p_any_outside = -np.expm1((k - 1) * np.log1p(-p_outside))
    density = cdf ** (k - 1) * np.exp(-(maximum**2) / 2)
    return np.minimum((p_any_outside * density).sum(axis=-1) / density.sum(), 1)


def critical_distance(k: int, n: int, alpha: float = 0.05) -> float:
    """Compute the critical difference (CD) of the Nemenyi test.

    Parameters
    ----------
    k : int
        The number of methods.
    n : int
        The number of data sets.
    alpha : float, default=0.05
        The significance level.

    Returns
    -------
    float
        The difference in mean rank above which two methods differ significantly.

    References
    ----------
    - Demšar, JMLR 7, 2006.
    """
    low = 0.0
    high = 20.0
    while high - low > 1e-13:
        middle = (low + high) / 2
        if _compute_range_sf(middle, k) > alpha:
            low = middle
        else:
            high = middle
    return float(high / np.sqrt(2) * _compute_standard_error(k, n))


def _compute_absolute_differences(means: pd.Series) -> Array:
    return np.abs(np.subtract.outer(means.to_numpy(), means.to_numpy()))


def nemenyi(scores: pd.DataFrame) -> pd.DataFrame:
    """Apply the Nemenyi post-hoc test to every pair of methods.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        The scores, without missing values.

    Returns
    -------
    DataFrame of shape (n_methods, n_methods)
        The symmetric matrix of p-values, which account for all pairs.

    References
    ----------
    - Demšar, JMLR 7, 2006.
    """
    n_datasets, n_methods = scores.shape
    differences = _compute_absolute_differences(mean_ranks(scores)).round(12)
    unique_differences, inverse = np.unique(differences, return_inverse=True)
    q = unique_differences * np.sqrt(2) / _compute_standard_error(n_methods, n_datasets)
    p_values = np.where(unique_differences > 0, _compute_range_sf(q, n_methods), 1)
    return pd.DataFrame(
        p_values[inverse].reshape(n_methods, n_methods), scores.columns, scores.columns
    )


def run_rank_z_tests(scores: pd.DataFrame, aligned: bool = False) -> pd.DataFrame:
    """Return the unadjusted two-sided p-value of every difference in mean (aligned) rank."""
    n_datasets, n_methods = scores.shape
    if aligned:
        ranks = compute_aligned_ranks(scores)
        # The textbook variance k(kn + 1)/6 is too small: the ranks in a row are not independent.
        standard_error = np.sqrt(_compute_permutation_variance(ranks)) or 1
    else:
        ranks = compute_ranks(scores)
        standard_error = _compute_standard_error(n_methods, n_datasets)
    p_values = 2 * special.ndtr(-_compute_absolute_differences(ranks.mean()) / standard_error)
    return pd.DataFrame(p_values, scores.columns, scores.columns)


def holm_against_control(scores: pd.DataFrame, control: str) -> pd.Series:
    """Test each method's mean rank against a control's, with Holm's correction.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        The scores, without missing values.
    control : str
        The column of the control method. It must be chosen before the scores are seen.

    Returns
    -------
    Series
        The adjusted two-sided p-values of the z tests, indexed by the other methods.

    References
    ----------
    - Demšar, JMLR 7, 2006.
    """
    raw = run_rank_z_tests(scores)[control].drop(control)
    return pd.Series(holm(raw), raw.index)
