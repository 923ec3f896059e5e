"""A file of scores, parsed into the inputs of the statistical tests and the audit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.compare.axes import Layout
from fuzzybench.benchmarks.compare.columns import ATTRIBUTE_COLUMNS, classify_columns
from fuzzybench.benchmarks.compare.layout import melt_table
from fuzzybench.benchmarks.compare.numeric_values import parse_values, reject_cells
from fuzzybench.benchmarks.compare.published_table import build_published_table
from fuzzybench.benchmarks.compare.readers import read_raw_tables
from fuzzybench.benchmarks.compare.summary_rows import find_summary_rows, find_trailing_summaries
from fuzzybench.benchmarks.compare.table_selection import select_table
from fuzzybench.benchmarks.compare.vocabulary import (
    MetricInfo,
    find_direction_hints,
    infer_bold_meaning,
    infer_metric_from_caption,
)
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.errors import UserError, suggest_choice
from fuzzybench.stats.audit.claims import PublishedTable

MAX_METHODS = 200
UNNAMED_METRIC = "Score"
_SCORE_KEYS = ["dataset", "classifier", "metric"]
_RUN_KEYS = ["repeat", "fold"]
_NAME_KEYS = ["column", *_SCORE_KEYS, *_RUN_KEYS]


@dataclass
class ScoreFile:
    """The parsed content of a file of scores.

    Attributes
    ----------
    scores : DataFrame
        One row per data set, classifier and metric, with `mean` and `sd`. If `has_folds`, one row
        per fold or run instead, with one column per metric.
    metrics : list of str
        The metric names, as written in the file.
    published_tables : dict
        The audit's input, by metric. It is empty if the file lists runs on several data sets.
    caption_metric : MetricInfo
        What the caption and the footer state about an unnamed metric.
    direction_hints : dict of str to bool
        Whether the nearby text and the file name suggest that lower scores are better.
    layout : Layout
        The evidence for the data set and method axes.
    is_run_output : bool
        Whether `fuzzybench run` wrote the file, as its metric convention shows.
    location : str
        The name of the table in error messages.
    notes : list of str
        The decisions and warnings to report to the user.
    """

    scores: pd.DataFrame
    metrics: list[str]
    published_tables: dict[str, PublishedTable]
    caption_metric: MetricInfo
    direction_hints: dict[str, bool]
    layout: Layout
    is_run_output: bool
    location: str
    notes: list[str]

    @property
    def has_folds(self) -> bool:
        """Whether `scores` has one row per fold or run."""
        return "fold" in self.scores

    def get_table(self, metric: str) -> PublishedTable:
        """Return the scores of `metric` by row and method, averaging any runs on data sets."""
        if metric in self.published_tables:
            return self.published_tables[metric]
        scores = self.scores.groupby(["dataset", "classifier"])[metric].mean().unstack()
        return PublishedTable(metric, scores, margins=0 * scores)


def read_scores(
    path: Path,
    *,
    decimal_mark: str | None = None,
    sheet: str | None = None,
    table: str | None = None,
    transpose: bool = False,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> ScoreFile:
    """Read a table of scores in any supported format and layout.

    Parameters
    ----------
    path : Path
        A delimited text, workbook, Parquet, Markdown or LaTeX file.
    decimal_mark : {".", ","}, default=None
        The decimal mark. None infers it.
    sheet : str, default=None
        The worksheet, if there are several.
    table : str, default=None
        A table's number or LaTeX label. None selects the table with the most scores.
    transpose : bool, default=False
        Whether to swap the inferred data set and method axes.
    drop, keep : sequence of str, default=()
        The columns or rows to exclude, and those to read as scores whatever their names suggest.

    Returns
    -------
    ScoreFile
        The scores, the claims about them, and notes on how the file was interpreted.
    """
    panels = select_table(read_raw_tables(path, sheet), table)
    dropped_names = {name.casefold() for name in drop}
    kept_names = {name.casefold() for name in keep}
    panel_cells, layouts = zip(
        *(
            melt_table(
                panel,
                path.stem,
                transpose=transpose,
                dropped_names=dropped_names,
                kept_names=kept_names,
            )
            for panel in panels
        ),
        strict=True,
    )
    raw_table = panels[0]
    raw_table.notes = [note for panel in panels for note in panel.notes]
    cells = pd.concat(panel_cells, keys=range(len(panels)), names=["panel"]).reset_index("panel")
    _validate_names(drop, keep, cells, raw_table)
    cells = _drop_cells(cells.reset_index(drop=True), raw_table, drop=drop, kept_names=kept_names)
    n_methods = cells["classifier"].nunique()
    if n_methods > MAX_METHODS:
        raise UserError(
            f"{raw_table.location}: found {n_methods} methods, but the limit is {MAX_METHODS} "
            "methods. If these are the data sets, add --transpose."
        )
    cells = parse_values(cells, raw_table, decimal_mark)
    cells = _assign_runs(
        cells.assign(metric=cells["metric"].replace("", UNNAMED_METRIC)), raw_table
    )

    has_runs = cells["fold"].any() or cells["repeat"].any()
    is_auditable = not has_runs or cells["dataset"].nunique() == 1
    if has_runs and is_auditable:
        # The folds of one data set are the rows of a table, often followed by their mean.
        cells["row"] = (cells["repeat"] + " " + cells["fold"]).str.strip()
    else:
        cells["row"] = cells["dataset"]
    row_keys = ["row"] if is_auditable else ["dataset", *_RUN_KEYS]
    summary_kinds = {
        name: kind
        for name, kind in find_summary_rows(cells, row_keys).items()
        if name.casefold() not in kept_names
    }
    is_summary = cells[row_keys].isin(list(summary_kinds)).any(axis=1)
    if is_summary.all():
        # A paper may publish only its means, which are then the scores.
        summary_kinds = {}
        is_summary = pd.Series(False, index=cells.index)
    if summary_kinds:
        raw_table.notes.append(
            f"excluded as summaries of the other rows: {', '.join(summary_kinds)}"
        )
    score_cells = cells[~is_summary].copy()
    _validate_cells(score_cells, raw_table)

    metrics = list(score_cells["metric"].unique())
    published_tables = {}
    if is_auditable:
        if len(metrics) == 1:
            cells["metric"] = cells["metric"].mask(is_summary, metrics[0])
        bold_meaning = infer_bold_meaning(f"{raw_table.caption}. {raw_table.footer}")
        for metric in metrics:
            published_table, deviations = build_published_table(
                cells[cells["metric"] == metric], summary_kinds, raw_table.notes
            )
            published_tables[metric] = replace(published_table, meaning_of_bold=bold_meaning)
            score_cells.loc[deviations.index, "sd"] = deviations
    if has_runs:
        scores = _build_fold_frame(score_cells, metrics, raw_table)
    else:
        scores = _build_mean_frame(score_cells)
    caption_metric = infer_metric_from_caption(raw_table.caption, raw_table.footer)
    nearby_text = raw_table.footer
    if not caption_metric.has_direction:
        nearby_text += f". {raw_table.caption}"
    return ScoreFile(
        scores=scores,
        metrics=metrics,
        published_tables=published_tables,
        caption_metric=caption_metric,
        direction_hints=find_direction_hints(nearby_text, path.stem),
        layout=layouts[0],
        is_run_output="convention" in cells or "metric convention" in nearby_text.casefold(),
        location=raw_table.location,
        notes=list(dict.fromkeys(raw_table.notes)),
    )


def _validate_names(
    drop: Sequence[str], keep: Sequence[str], cells: pd.DataFrame, table: RawTable
) -> None:
    if not drop and not keep:
        return
    names = [name for key in _NAME_KEYS for name in cells[key].unique() if name]
    columns = classify_columns(replace(table, notes=[]))
    names += [column.name for column in (*columns.label_columns, *columns.score_columns)]
    known_names = {name.casefold() for name in names}
    for option, requested_names in (("--drop", drop), ("--keep", keep)):
        for name in requested_names:
            if name.casefold() not in known_names:
                raise UserError(
                    f"{option}: {table.location} has no column or row '{name}'. "
                    f"{suggest_choice(name, names)}"
                )


def _drop_cells(
    cells: pd.DataFrame, table: RawTable, *, drop: Sequence[str], kept_names: Collection[str]
) -> pd.DataFrame:
    """Remove the columns and rows named in `drop`, and the final columns of summaries."""
    if drop:
        labels = cells[_NAME_KEYS].map(str.casefold)
        cells = cells[~labels.isin([name.casefold() for name in drop]).any(axis=1)]
        table.notes.append(f"excluded by --drop: {', '.join(drop)}")
    summary_names = [
        name
        for name in find_trailing_summaries(list(cells["classifier"].unique()))
        if len(name.encode()) > 2 and name.casefold() not in kept_names
    ]
    if summary_names:
        table.notes.append(f"excluded as summaries of the methods: {', '.join(summary_names)}")
    cells = cells[~cells["classifier"].isin([*summary_names, ""])]
    if cells.empty:
        raise UserError(f"{table.location}: found no scores.")
    return cells


def _assign_runs(cells: pd.DataFrame, table: RawTable) -> pd.DataFrame:
    """Fill `repeat` and `fold` only if some method has several scores on one data set."""
    occurrences = cells.groupby(_SCORE_KEYS, sort=False).cumcount()
    if not occurrences.any():
        return cells.assign(repeat="", fold="")
    if cells["fold"].any():
        return cells
    run_counts = cells.groupby(_SCORE_KEYS).size()
    is_balanced = run_counts.min() == run_counts.max()
    if cells["repeat"].any():
        if not is_balanced:
            table.notes.append(
                f"the means cover from {run_counts.min()} to {run_counts.max()} runs"
            )
        return cells
    is_long_format = not cells.duplicated(["line", "metric"]).any()
    keys = [*_SCORE_KEYS, "panel", *cells.columns.intersection(ATTRIBUTE_COLUMNS)]
    has_equal_attributes = len(cells.drop_duplicates(keys)) == len(run_counts)
    if is_long_format and is_balanced and has_equal_attributes:
        table.notes.append(f"each score appears {run_counts.max()} times; these were read as runs")
        return cells.assign(repeat=(occurrences + 1).astype(str))
    return cells


def _validate_cells(cells: pd.DataFrame, table: RawTable) -> None:
    reject_cells(table, cells, ~cells["is_valid"], "'{text}' is not a number.")
    if cells["value"].isna().all():
        raise UserError(f"{table.location}: found no scores.")
    keys = [*_SCORE_KEYS, *_RUN_KEYS]
    is_duplicate = cells.duplicated(keys)
    if is_duplicate.any():
        if not cells.duplicated([*keys, "panel"]).any():
            number = table.identifiers[0]
            raise UserError(
                f"{table.location}: the panels of table {number} contain duplicate cells. Select "
                f"one with --table {number}a or --table {number}b."
            )
        is_duplicate_column = cells.duplicated([*keys, "line"])
        if is_duplicate_column.any():
            name = cells.loc[is_duplicate_column.idxmax(), "column"]
            raise UserError(f"{table.location}: two columns are named '{name}'.")
        reject_cells(table, cells, is_duplicate, "a duplicate row for {dataset}, {classifier}.")
    for key in ("dataset", "classifier"):
        is_case_variant = cells[key].drop_duplicates().str.casefold().duplicated()
        reject_cells(
            table, cells, is_case_variant, f"'{{{key}}}' also occurs in another letter case."
        )
    has_percentages = cells["is_percent"].groupby(cells["metric"]).transform("any")
    is_fraction = ~cells["is_percent"] & cells["value"].between(0, 1, inclusive="right")
    reject_cells(
        table,
        cells,
        is_invalid=has_percentages & is_fraction,
        message_template="'{text}' is a fraction, but other cells are percentages.",
    )


def _build_mean_frame(cells: pd.DataFrame) -> pd.DataFrame:
    attributes = [name for name in ATTRIBUTE_COLUMNS if name in cells and name != "test_share"]
    scores = cells[[*_SCORE_KEYS, "value", "sd", *attributes]].rename(columns={"value": "mean"})
    return scores.reset_index(drop=True)


def _build_fold_frame(cells: pd.DataFrame, metrics: list[str], table: RawTable) -> pd.DataFrame:
    keys = ["dataset", "classifier", *_RUN_KEYS]
    cells = cells.assign(**{key: cells[key].replace("", "1") for key in _RUN_KEYS})
    runs = cells.drop_duplicates(keys)
    folds = runs[[*keys, *(name for name in ATTRIBUTE_COLUMNS if name in cells)]].copy()
    if "test_share" in folds:
        fractions = pd.to_numeric(folds["test_share"].str.replace(",", "."), errors="coerce")
        is_invalid = ~fractions.between(0, 1, inclusive="right") & (folds["test_share"] != "")
        if is_invalid.any():
            run = runs.loc[is_invalid.idxmax()]
            message = f"'{run['test_share']}' is not a fraction between 0 and 1."
            raise table.make_error(run["line"], "test_share", message)
        folds["test_share"] = fractions
    if "subjects" in folds:
        folds["subjects"] = pd.to_numeric(folds["subjects"], errors="coerce")
    run_indices = cells.groupby(keys, sort=False).ngroup()
    metric_indices = pd.factorize(cells["metric"])[0]
    values = np.full((len(runs), len(metrics)), np.nan)
    values[run_indices, metric_indices] = cells["value"]
    return folds.reset_index(drop=True).join(pd.DataFrame(values, columns=metrics))
