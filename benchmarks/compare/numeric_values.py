"""Conversion of labelled cells to numbers: one row per score, with its deviation and rank."""

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.compare.cell_parser import (
    ScoreCell,
    clean_label,
    parse_cell,
    parse_table_numbers,
)
from fuzzybench.benchmarks.compare.layout import CELL_KEYS
from fuzzybench.benchmarks.compare.precision import count_decimals
from fuzzybench.benchmarks.compare.vocabulary import Statistic, classify_summary
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.errors import UserError

_SCORE_KEYS = [key for key in CELL_KEYS if key != "statistic"]
_NUMERIC_FIELDS = ["value", "sd", "bracketed"]


def reject_cells(
    table: RawTable, cells: pd.DataFrame, is_invalid: pd.Series, message_template: str
) -> None:
    """Raise an error that locates the first invalid cell, if there is one.

    `message_template` may refer to any column of `cells`, such as {text}.
    """
    if is_invalid.any():
        cell = cells.loc[is_invalid.idxmax()].to_dict()
        cell["text"] = clean_label(cell["text"])
        raise table.make_error(cell["line"], cell["column"], message_template.format(**cell))


def parse_values(cells: pd.DataFrame, table: RawTable, decimal_mark: str | None) -> pd.DataFrame:
    """Parse the `text` of each cell, and attach separate deviations and ranks to their scores.

    Parameters
    ----------
    cells : DataFrame
        The result of `melt_table`.
    table : RawTable
        The source of `cells`, for errors and notes.
    decimal_mark : {".", ","} or None
        The decimal mark, or None to infer it.

    Returns
    -------
    DataFrame
        One row per score. It adds the flags of `ScoreCell`, and the floats `value`, `sd`,
        `bracketed` and `rank`, each with its number of decimals, as in `value_decimals`.
    """
    codes, distinct_texts = pd.factorize(cells["text"])
    parsed = pd.DataFrame(map(parse_cell, distinct_texts), columns=ScoreCell._fields).take(codes)
    cells = cells.join(parsed.set_axis(cells.index))
    strings = cells[_NUMERIC_FIELDS].stack().astype("string")
    strings = strings[strings != ""]
    if strings.empty:
        raise UserError(f"{table.location}: found no scores.")
    locations = cells.loc[strings.index.get_level_values(0), ["line", "column"]]
    numbers = parse_table_numbers(table, strings, locations, decimal_mark)
    for suffix, values in {"": numbers, "_decimals": count_decimals(strings, numbers)}.items():
        values_by_field = values.unstack()
        for name in _NUMERIC_FIELDS:
            cells[name + suffix] = values_by_field.get(name, np.nan)
    if not (cells["statistic"] == Statistic.VALUE).any():
        raise UserError(f"{table.location}: found no scores, only standard deviations or ranks.")
    return _attach_statistics(_fill_metric_names(cells, table), table)


def _fill_metric_names(cells: pd.DataFrame, table: RawTable) -> pd.DataFrame:
    """Assign a deviation or rank that names no metric to the preceding metric."""
    is_score = cells["statistic"] == Statistic.VALUE
    metrics = cells.loc[is_score, "metric"].unique()
    is_unassigned = ~is_score & (cells["metric"] == "")
    if not (is_unassigned.any() and any(metrics)):
        return cells
    keys = [cells[key] for key in _SCORE_KEYS if key != "metric"]
    cells["metric"] = cells["metric"].mask(is_unassigned).groupby(keys).ffill().fillna("")
    is_unassigned_rank = is_unassigned & (cells["statistic"] == Statistic.RANK)
    ranked_metrics = set(cells.loc[is_unassigned_rank, "metric"]) - {""}
    if ranked_metrics and ranked_metrics not in ({metrics[0]}, set(metrics)):
        table.notes.append("the ranks were ignored, because the metric that they rank is ambiguous")
        return cells[~is_unassigned_rank]
    return cells


def _attach_statistics(cells: pd.DataFrame, table: RawTable) -> pd.DataFrame:
    """Move each deviation or rank that has its own cell to the row of its score."""
    summary_names = [name for name in cells["dataset"].unique() if classify_summary(name).kind]
    is_score = cells["statistic"] == Statistic.VALUE
    auxiliary_cells = cells[~is_score & ~cells["dataset"].isin(summary_names)]
    reject_cells(table, auxiliary_cells, ~auxiliary_cells["is_valid"], "'{text}' is not a number.")
    scores = cells[is_score].assign(rank=np.nan, rank_decimals=0.0)
    for statistic, name in {Statistic.SD: "sd", Statistic.RANK: "rank"}.items():
        sources = cells[cells["statistic"] == statistic]
        if sources.empty:
            continue
        # A summary row may have a rank and no score, and then needs an empty score to attach to.
        has_score = sources.set_index(_SCORE_KEYS).index.isin(scores.set_index(_SCORE_KEYS).index)
        unmatched = sources[~has_score & sources["dataset"].isin(summary_names)]
        scores = pd.concat([scores, unmatched.assign(value=np.nan, text="")]).sort_index()
        sources = sources.assign(occurrence=sources.groupby(_SCORE_KEYS).cumcount())
        scores = scores.assign(occurrence=scores.groupby(_SCORE_KEYS).cumcount())
        keys = [*_SCORE_KEYS, "occurrence"]
        aligned = sources.set_index(keys).reindex(scores.set_index(keys).index)
        for suffix in ("", "_decimals"):
            values = pd.Series(aligned[f"value{suffix}"].to_numpy(), scores.index)
            scores[name + suffix] = values.fillna(scores[name + suffix])
    return scores
