"""Detection of rows that are consecutive samples of a time series."""

import re
import warnings
from collections.abc import Iterator
from statistics import median_low

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.data.dataset import Array, Dataset
from fuzzybench.benchmarks.data.leakage.findings import Finding, FindingKind
from fuzzybench.benchmarks.data.leakage.identifiers import split_column_name
from fuzzybench.benchmarks.data.leakage.statistics import (
    FAMILYWISE_ERROR_RATE,
    compute_chance_agreement,
    compute_kappa,
    compute_log_p_value,
    sample_row_blocks,
    select_independent_rows,
)
from fuzzybench.benchmarks.data.readers.raw_table import RawColumn, RawTable, to_string_array

_TIME_NAME = re.compile(
    r"(.+ )?(time ?stamp|date ?time|time|date|zeit|tarih|zaman|fecha|时间)( .+)?"
    r"|t|ts|epoch|frame|step|tick|(milli)?seconds?|sec|ms|minute|hour|day"
)
_DATE_OR_TIME = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?:\d\d")
_MAX_SAMPLED_ROWS = 5000
_MAX_SAMPLED_CELLS = 2_000_000
_MAX_TIME_COLUMNS = 5
_MIN_TIME_VALUES = 10
# The minimum fraction of steps in one direction. The time may restart for each recording.
_MIN_MONOTONIC_FRACTION = 0.9
_MIN_KAPPA = 0.5
# In the order of a time column, one feature must reach this lag-1 autocorrelation.
_MIN_AUTOCORRELATION = 0.7
# Without a time column, the median feature must reach this one, because sorting a file by some
# features also makes those autocorrelated.
_MIN_MEDIAN_AUTOCORRELATION = 0.9


def check_time_series(dataset: Dataset, table: RawTable) -> Iterator[Finding]:
    """Yield a finding if consecutive rows have both the same class and similar features.

    `table` has the same rows as `dataset`. Its time columns count even if they are under `drop`,
    because dropping them does not make the rows independent.
    """
    max_rows = min(_MAX_SAMPLED_ROWS, max(200, _MAX_SAMPLED_CELLS // dataset.X.shape[1]))
    rows = sample_row_blocks(select_independent_rows(dataset), max_rows)
    for column_index in _find_time_columns(table)[:_MAX_TIME_COLUMNS]:
        ordered_rows = _order_by_time(table.columns[column_index], rows)
        if ordered_rows is None or not _has_class_runs(dataset.y_encoded[ordered_rows]):
            continue
        if (_compute_autocorrelations(dataset, ordered_rows) >= _MIN_AUTOCORRELATION).any():
            order = f"column '{table.get_column_name(column_index)}'"
            yield Finding(FindingKind.TIME_SERIES, {"order": order})
            return
    if _has_class_runs(dataset.y_encoded[rows]):
        autocorrelations = _compute_autocorrelations(dataset, rows)
        has_several_features = len(autocorrelations) > 1
        if has_several_features and median_low(autocorrelations) >= _MIN_MEDIAN_AUTOCORRELATION:
            yield Finding(FindingKind.TIME_SERIES, {"order": "the file"})


def _find_time_columns(table: RawTable) -> list[int]:
    return [
        index
        for index, column in enumerate(table.columns)
        if _has_date_format(column)
        or _TIME_NAME.fullmatch(split_column_name(table.get_column_name(index)))
    ]


def _has_date_format(column: RawColumn) -> bool:
    if isinstance(column, np.ndarray):
        return False
    return any(_DATE_OR_TIME.match((cell or "").strip()) for cell in column[:3].to_pylist())


def _order_by_time(column: RawColumn, rows: Array) -> Array | None:
    """Return `rows` in time order, or None if `column` is not evidently their time."""
    cells = to_string_array(column).take(rows).to_pandas().str.strip()
    is_date = _has_date_format(column)
    times = _parse_dates(cells) if is_date else pd.to_numeric(cells.str.replace(",", "."), "coerce")
    if times.nunique() < _MIN_TIME_VALUES:
        return None
    steps = times.dropna().rank(method="dense").diff().dropna()
    increasing_fraction = (steps > 0).sum() / (steps != 0).sum()
    if max(increasing_fraction, 1 - increasing_fraction) >= _MIN_MONOTONIC_FRACTION:
        return rows
    # An unsorted numeric column may be a duration, which is an ordinary feature.
    return rows[times.dropna().sort_values(kind="stable").index] if is_date else None


def _parse_dates(cells: pd.Series) -> pd.Series:
    """Parse `cells` with the order of day and month that leaves the fewest invalid."""
    # pandas warns when it infers a format.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        attempts = [
            pd.to_datetime(cells, errors="coerce", dayfirst=is_day_first, utc=True)
            for is_day_first in (False, True)
        ]
    return max(attempts, key=pd.Series.count)


def _has_class_runs(y: Array) -> bool:
    """Return whether consecutive labels are equal far more often than chance explains."""
    chance_agreement = compute_chance_agreement(y)
    if chance_agreement == 1:
        return False
    agreement = (y[1:] == y[:-1]).mean()
    return bool(
        compute_kappa(agreement, chance_agreement) >= _MIN_KAPPA
        and compute_log_p_value(agreement, chance_agreement, len(y) - 1)
        < np.log(FAMILYWISE_ERROR_RATE)
    )


def _compute_autocorrelations(dataset: Dataset, rows: Array) -> Array:
    """Return the lag-1 autocorrelation within classes of each numeric feature with many values.

    Ranks make it robust to outliers, and centring each class removes the effect of sorting the
    file by class.
    """
    features = pd.DataFrame(np.delete(dataset.X[rows], dataset.text_features, axis=1))
    ranks = features.rank(method="dense")
    ranks = ranks.loc[:, ranks.max() >= _MIN_TIME_VALUES]
    if ranks.empty:
        return np.empty(0)
    y = dataset.y_encoded[rows]
    residuals = np.nan_to_num((ranks - ranks.groupby(y).transform("mean")).to_numpy())
    is_same_class = y[1:] == y[:-1]
    previous = residuals[:-1][is_same_class]
    current = residuals[1:][is_same_class]
    variances = (previous**2 + current**2).sum(axis=0) / 2
    return (previous * current).sum(axis=0) / np.maximum(variances, 1)
