"""Separation of a raw table into header rows, label columns and score columns."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd

from fuzzybench.benchmarks.compare.cell_parser import (
    ScoreCell,
    clean_label,
    is_score_suffix,
    parse_cell,
)
from fuzzybench.benchmarks.compare.vocabulary import (
    AxisRole,
    Statistic,
    infer_metric_info,
    infer_role,
    split_statistic,
)
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.errors import UserError

# The columns of a run's output files that describe a score.
ATTRIBUTE_COLUMNS = (
    "test_share", "subjects", "split", "protocol", "convention", "optimistic", "note", "reason",
    "shipped",
)  # fmt: skip
_SUBSET_NAMES = ("train", "test", "Train", "Test")
_MAX_HEADER_ROWS = 4
_MAX_SAMPLED_CELLS = 400


@dataclass
class TableColumn:
    """One column of a score table.

    Attributes
    ----------
    number : int
        The column number, from 1.
    headings : list of str
        Its cell in each header row.
    cells : Series of str
        Its cell in each body row.
    has_scores : bool
        Whether it contains scores, as opposed to row labels.
    role : AxisRole or None
        What its labels denote, if that is known.
    """

    number: int
    headings: list[str]
    cells: pd.Series
    has_scores: bool = False
    role: AxisRole | None = None

    @property
    def name(self) -> str:
        """The distinct headings, joined by spaces."""
        return " ".join(dict.fromkeys(filter(None, self.headings)))


@dataclass
class ClassifiedColumns:
    """The body of a score table, with its columns grouped by content.

    Attributes
    ----------
    line_numbers : list of int
        The line of each body row.
    sections : Series of str
        For each body row, the most recent heading that spans the table.
    score_columns, label_columns : list of TableColumn
        The columns of scores, and those that label the rows.
    attributes : dict of str to Series
        The cells of the `ATTRIBUTE_COLUMNS` that are present.
    """

    line_numbers: list[int]
    sections: pd.Series
    score_columns: list[TableColumn] = field(default_factory=list)
    label_columns: list[TableColumn] = field(default_factory=list)
    attributes: dict[str, pd.Series] = field(default_factory=dict)


def classify_columns(table: RawTable, kept_names: Collection[str] = ()) -> ClassifiedColumns:
    """Classify the columns of `table`, moving its titles and footnotes to its metadata.

    A numeric column whose case-folded name is in `kept_names` always holds scores.
    """
    rows = [row + [""] * (len(table.columns) - len(row)) for row in table.to_rows()]
    header_start = next((index for index, row in enumerate(rows) if any(row[1:])), 0)
    titles = [clean_label(row[0]) for row in rows[:header_start]]
    table.caption = " ".join([table.caption, *titles]).strip()
    header_stop = _find_header_stop(rows, header_start, table)
    header = rows[header_start:header_stop]
    body, line_numbers, sections = _extract_body(
        rows[header_stop:], table.line_numbers[header_stop:].tolist(), header, table
    )
    if not body:
        raise UserError(f"{table.location}: found no scores.")
    frame = pd.DataFrame(body, dtype=object)
    columns = _merge_suffix_columns(
        [
            TableColumn(index + 1, [clean_label(row[index]) for row in header], frame[index])
            for index in frame
        ]
    )
    for column in columns:
        column.has_scores = _contains_scores(column.cells)
    _fill_merged_headings(columns)
    for column in columns:
        if not (column.has_scores and column.name.casefold() in kept_names):
            column.role = _infer_column_role(column)
        column.has_scores &= column.role is None

    result = ClassifiedColumns(line_numbers, pd.Series(sections, dtype=object))
    roles = {column.role for column in columns}
    for column in columns:
        name = column.name.casefold()
        # Outside a run's own files, `split` is a fold number or a subset, such as "train".
        if name == "split" and (
            AxisRole.FOLD not in roles or column.cells.isin(_SUBSET_NAMES).any()
        ):
            column.role = AxisRole.FOLD if column.has_scores else None
            column.has_scores = False
            result.label_columns.append(column)
        elif AxisRole.METHOD in roles and name in ATTRIBUTE_COLUMNS:
            result.attributes[name] = column.cells
        elif column.has_scores:
            result.score_columns.append(column)
        else:
            result.label_columns.append(column)
    _reclassify_numeric_labels(result, table)
    if not result.score_columns:
        raise UserError(f"{table.location}: found no scores.")
    return result


def _is_score(text: str) -> bool:
    return bool(parse_cell(text).value)


def _is_decimal_score(text: str) -> bool:
    return _is_score(text) and bool(re.search("[.,±%]", text))


def _find_header_stop(rows: list[list[str]], start: int, table: RawTable) -> int:
    """Return the index of the first body row, given that of the first header row."""
    first_row = rows[start]
    n_value_cells = len(first_row) - 1
    is_numeric = n_value_cells > 0 and 2 * sum(map(_is_decimal_score, first_row)) >= n_value_cells
    if is_numeric and not infer_role(clean_label(first_row[0])):
        raise UserError(
            f"{table.location}, {table.row_unit} {table.line_numbers[start]}: expected the "
            "method names, but found scores."
        )
    max_stop = min(start + _MAX_HEADER_ROWS, len(rows) - 1)
    stop = start + 1
    while (
        stop < max_stop
        and rows[stop] not in rows[start:stop]
        and _is_header_continuation(rows[stop], previous_row=rows[stop - 1])
    ):
        stop += 1
    return stop


def _is_header_continuation(row: list[str], previous_row: list[str]) -> bool:
    label, *cells = row
    is_below_merged_cells = len(set(previous_row[1:]) - {""}) < len(cells)
    if any(map(_is_score, cells)):
        return is_below_merged_cells and not label and not any(map(_is_decimal_score, cells))
    if infer_role(clean_label(label)) in (AxisRole.DATASET, AxisRole.METHOD):
        return True
    if all(parse_cell(text).is_valid for text in cells):
        return False
    return not label or (is_below_merged_cells and previous_row[0] in ("", label))


def _extract_body(
    rows: list[list[str]], line_numbers: list[int], header: list[list[str]], table: RawTable
) -> tuple[list[list[str]], list[int], list[str]]:
    """Return the rows that contain scores, their line numbers, and their section headings."""
    body: list[list[str]] = []
    body_line_numbers = []
    sections = []
    section = ""
    pending_headings: list[str] = []
    for row, line_number in zip(rows, line_numbers, strict=True):
        if row in header or re.search(r"(?i)\bcontinued\b", row[0]):
            continue
        if not row[0] and all(parse_cell(text) == ScoreCell() for text in row):
            continue
        filled_cells = list(filter(None, row))
        if len(filled_cells) == 1 and len(row) > 2 and not _is_score(filled_cells[0]):
            pending_headings.append(clean_label(filled_cells[0]))
        elif body and not row[0] and all(text[0] in "(±" for text in filled_cells):
            # Standard deviations or ranks, on a separate row below their scores.
            body[-1] = [
                f"{score} {suffix}".strip() for score, suffix in zip(body[-1], row, strict=True)
            ]
        else:
            if len(pending_headings) > 1:
                table.notes.append(
                    f"rows without a score were excluded: {', '.join(pending_headings)}"
                )
            if pending_headings:
                section = pending_headings[-1]
                pending_headings = []
            body.append(row)
            body_line_numbers.append(line_number)
            sections.append(section)
    table.footer = " ".join([*pending_headings, table.footer])
    return body, body_line_numbers, sections


def _sample_cells(cells: pd.Series) -> list[str]:
    filled_cells = cells[cells != ""]
    return filled_cells.iloc[:: len(filled_cells) // _MAX_SAMPLED_CELLS + 1].tolist()


def _merge_suffix_columns(columns: list[TableColumn]) -> list[TableColumn]:
    """Append a column of standard deviations, ranks or symbols to the scores on its left."""
    merged: list[TableColumn] = []
    for column in columns:
        sample = _sample_cells(column.cells)
        if len(merged) > 1 and sample:
            previous = merged[-1]
            has_own_heading = bool(column.name) and column.headings != previous.headings
            # A majority suffices, because a mean rank has no brackets.
            if not has_own_heading and (
                previous.cells.str.endswith("±").any()
                or 2 * sum(map(is_score_suffix, sample)) > len(sample)
            ):
                previous.cells = (previous.cells + " " + column.cells).str.strip()
                continue
        if sample or column.name:
            merged.append(column)
    return merged


def _contains_scores(cells: pd.Series) -> bool:
    sample = _sample_cells(cells)
    # Text that starts with a decimal counts too, so that a malformed score is reported.
    n_scores = sum(_is_score(text) or bool(re.match(r"\W*\d*[.,]\d", text)) for text in sample)
    n_invalid = sum(not parse_cell(text).is_valid for text in sample)
    return 2 * n_scores >= n_invalid


def _fill_merged_headings(columns: list[TableColumn]) -> None:
    """Copy a merged heading, which is stored in its first column, to the other columns."""
    for previous, column in pairwise(columns):
        if not (previous.has_scores and column.has_scores):
            continue
        for level in range(len(column.headings) - 1):
            if column.headings[level]:
                break
            if any(previous.headings[level + 1 :]):
                column.headings[level] = previous.headings[level]


def _infer_column_role(column: TableColumn) -> AxisRole | None:
    if not column.has_scores:
        for heading in reversed(column.headings):
            # A diagonally split cell names the rows first: "Data set \ Method".
            if role := infer_role(re.split(r"[\\/]", heading)[0]):
                return role
        return None
    role = infer_role(column.name)
    if role is AxisRole.NOISE or re.fullmatch("(?i)ir|imbalance ratio|#.+", column.name):
        return role
    sample = _sample_cells(column.cells)
    has_fractions = any(re.search(r"\.\d*[1-9]|,\d\d?$|±", text) for text in sample)
    return None if has_fractions else role


def _reclassify_numeric_labels(columns: ClassifiedColumns, table: RawTable) -> None:
    """Move row numbers, data set ids and hyperparameters from the scores to the labels."""
    roles = {column.role for column in columns.label_columns}
    key_columns = [
        column for column in columns.label_columns if column.role is not AxisRole.METADATA
    ]
    numeric_labels = []
    if columns.score_columns and columns.score_columns[0].number == 1:
        first_column = columns.score_columns[0]
        if not key_columns and any(map(_is_decimal_score, _sample_cells(first_column.cells))):
            raise table.make_error(
                columns.line_numbers[0],
                first_column.name,
                "expected the data set names, but found scores.",
            )
        if not key_columns or not first_column.name or _is_row_numbering(first_column.cells):
            first_column.role = AxisRole.METADATA if key_columns else None
            numeric_labels.append(first_column)
    elif not key_columns and columns.label_columns:
        columns.label_columns[0].role = None
    has_metric_column = any(
        infer_metric_info(column.name).canonical_name for column in columns.score_columns
    )
    if AxisRole.METHOD in roles or (has_metric_column and len(key_columns) > 1):
        for column in _find_parameter_columns(columns.score_columns, key_columns, roles):
            column.cells = f"{column.name} " + column.cells
            numeric_labels.append(column)
    moved_numbers = {column.number for column in numeric_labels}
    columns.score_columns = [
        column for column in columns.score_columns if column.number not in moved_numbers
    ]
    columns.label_columns += numeric_labels
    columns.label_columns.sort(key=lambda column: column.number)


def _is_row_numbering(cells: pd.Series) -> bool:
    return any(
        list(cells) == [str(start + index) for index in range(len(cells))] for start in (0, 1)
    )


def _find_parameter_columns(
    numeric_columns: list[TableColumn], key_columns: list[TableColumn], roles: set[AxisRole | None]
) -> list[TableColumn]:
    """Return the numeric columns of a long-format table that contain hyperparameter values."""
    has_value_column = AxisRole.METRIC in roles and any(
        split_statistic(column.name) == ("", Statistic.VALUE) for column in numeric_columns
    )
    keys = pd.DataFrame({column.number: column.cells for column in key_columns})
    has_duplicate_keys = (
        AxisRole.DATASET in roles and keys.duplicated().any() and (keys != "").all(axis=None)
    )
    parameter_columns = []
    for column in numeric_columns:
        _, statistic = split_statistic(column.name)
        if column.role or statistic or infer_metric_info(column.name).has_direction:
            continue
        has_few_values = 2 * column.cells.nunique() <= len(column.cells)
        if has_value_column or (has_duplicate_keys and has_few_values and len(numeric_columns) > 1):
            parameter_columns.append(column)
    return parameter_columns
