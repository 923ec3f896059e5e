"""The rounding margins of published values. An ambiguous precision gets the wider margin."""

import numpy as np
import pandas as pd


def count_decimals(strings: pd.Series, values: pd.Series) -> pd.Series:
    """Return the decimal place of each string's last digit: 2 for 94.50, and 4 for 1.2e-3."""
    significands = strings.str.replace(r"[eE].*|\D", "", regex=True).astype(float)
    with np.errstate(all="ignore"):
        decimals = np.round(np.log10(significands / values.abs()))
    fraction_lengths = strings.str.replace(r"^[^.,]*[.,]?|\D.*", "", regex=True).str.len()
    return decimals.where(np.isfinite(decimals), fraction_lengths).astype(float)


def compute_margins(scores: pd.DataFrame, decimals: pd.DataFrame) -> pd.DataFrame:
    """Return the maximum rounding error of each score: half a unit of its last digit."""
    significant = _count_significant_decimals(scores, decimals).mask(_is_boundary_score(scores))
    # A column of 84.10, 73.50 and 90.20 was rounded to one decimal and then padded with zeros.
    max_decimals = significant.max().where(significant.count() > 2, significant.max(axis=None))
    unpadded = decimals.clip(upper=max_decimals.fillna(np.inf), axis=1)
    effective_decimals = _restore_trailing_zeros(scores, unpadded, limit_by_row=True)
    return (0.5 * 10.0**-effective_decimals).where(scores.notna())


def compute_summary_margins(
    values: pd.Series, decimals: pd.Series, score_margins: pd.Series | None = None
) -> pd.Series:
    """Return the maximum rounding error of each value in a summary row.

    A zero-padded mean may be as imprecise as `score_margins`, the margin of each method's scores.
    """
    value_frame = values.to_frame(0)
    decimal_frame = decimals.to_frame(0)
    effective_decimals = _restore_trailing_zeros(value_frame, decimal_frame, limit_by_row=False)
    margins = 0.5 * 10.0 ** -effective_decimals[0]
    if score_margins is None:
        return margins
    unpadded_margins = 0.5 * 10.0 ** -_count_significant_decimals(value_frame, decimal_frame)[0]
    return np.fmax(margins, np.fmin(unpadded_margins, score_margins[values.index]))


def _is_boundary_score(scores: pd.DataFrame) -> pd.DataFrame:
    """Mask the scores of 0 and of 1 or 100, which often have fewer decimals than the others."""
    maximum = 1 if scores.max(axis=None) <= 1 else 100
    return (scores == 0) | (scores == maximum)


def _count_significant_decimals(scores: pd.DataFrame, decimals: pd.DataFrame) -> pd.DataFrame:
    """Return each score's number of decimals without trailing zeros."""
    with np.errstate(all="ignore"):
        significands = np.round(scores.abs().to_numpy() * 10 ** decimals.to_numpy())
        n_zeros = sum((significands % 10.0**power == 0).astype(int) for power in range(1, 16))
    return np.minimum(decimals, (decimals - n_zeros).clip(lower=0))


def _restore_trailing_zeros(
    scores: pd.DataFrame, decimals: pd.DataFrame, *, limit_by_row: bool
) -> pd.DataFrame:
    """Return the decimals including omitted zeros: 92 among 91.72 and 88.27 means 92.00."""
    is_boundary = _is_boundary_score(scores)
    informative = decimals.mask(is_boundary)
    n_integer_digits = np.floor(np.log10(scores.abs().mask(is_boundary))) + 1
    row_maxima = informative.max(axis=1).to_numpy()[:, None] if limit_by_row else np.nan
    implied = np.fmin(informative.max().to_numpy(), row_maxima)
    # With a fixed number of significant digits, larger scores have fewer decimals.
    max_significant_digits = (informative + n_integer_digits).max(axis=None)
    implied = np.fmin(implied, (max_significant_digits - n_integer_digits).to_numpy())
    # Python writes 92.0 at any precision, so only a later zero shows that zeros are retained.
    has_trailing_zero = _count_significant_decimals(scores, decimals) < informative
    retains_zeros = (has_trailing_zero & (informative > 1)).any(axis=None)
    # About one score in ten ends in zero, so a column of mostly short cells is less precise.
    is_mostly_short = ((informative < implied).sum() > informative.count() / 2).to_numpy()
    is_literal = ~is_boundary & (retains_zeros | is_mostly_short)
    return decimals.where(is_literal, np.fmax(decimals.to_numpy(), implied))
