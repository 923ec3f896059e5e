"""Assignment of a data set, a method and a metric to each cell of a score table.

Every label column and every header row is an axis. Wide, long and transposed tables differ only
in which axis has which role.
"""

import re
import shlex
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.compare.axes import Axis, Layout, assign_roles, is_summary_name
from fuzzybench.benchmarks.compare.cell_parser import clean_label
from fuzzybench.benchmarks.compare.columns import ClassifiedColumns, classify_columns
from fuzzybench.benchmarks.compare.vocabulary import (
    AxisRole,
    Statistic,
    split_statistic,
)
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.errors import UserError

CELL_KEYS = ["dataset", "classifier", "metric", "statistic", "repeat", "fold"]
_DECIMAL = re.compile(r"(?<![\w.=-])\d*\.\d")


def melt_table(
    table: RawTable,
    default_dataset: str,
    *,
    transpose: bool,
    dropped_names: Collection[str],
    kept_names: Collection[str],
) -> tuple[pd.DataFrame, Layout]:
    """Convert a score table of any layout to long format.

    Parameters
    ----------
    table : RawTable
        The table. Notes on its interpretation are appended to it.
    default_dataset : str
        The data set name to use if the table gives none.
    transpose : bool
        Whether to swap the inferred data set and method axes.
    dropped_names, kept_names : collection of str
        The case-folded names of the columns to ignore, and of the columns that hold scores.

    Returns
    -------
    cells : DataFrame
        One row per score cell, with its `text`, `line`, `column`, `CELL_KEYS` and any attributes.
    layout : Layout
        The evidence for the axes.
    """
    columns = classify_columns(table, kept_names)
    _drop_columns(columns, dropped_names)
    axes = _create_axes(columns, table)
    layout = assign_roles(axes, table, transpose=transpose)
    _fill_row_labels(axes, columns, table)
    _complete_header_labels([axis for axis in axes if axis.is_header_row])

    def broadcast_to_cells(values: object, *, per_column: bool = False) -> pd.Series:
        array = np.asarray(values, dtype=object)
        if per_column:
            return pd.Series(np.tile(array, len(columns.line_numbers)), dtype=object)
        return pd.Series(array.repeat(len(columns.score_columns)), dtype=object)

    texts = np.column_stack([column.cells for column in columns.score_columns]).ravel()
    column_names = [column.name for column in columns.score_columns]
    cells = pd.DataFrame({"text": pd.Series(texts, dtype=object)})
    cells["line"] = broadcast_to_cells(columns.line_numbers)
    cells["column"] = broadcast_to_cells(column_names, per_column=True)
    cells[CELL_KEYS] = pd.DataFrame("", index=cells.index, columns=CELL_KEYS, dtype=object)
    cells["statistic"] = Statistic.VALUE
    for axis in axes:
        if axis.role is AxisRole.METRIC or (axis.role is AxisRole.METHOD and axis.is_header_row):
            axis.labels, statistics = _split_statistics(axis)
            statistics = broadcast_to_cells(statistics, per_column=axis.is_header_row)
            cells["statistic"] = statistics.fillna(cells["statistic"])
        if axis.role and axis.role.value in CELL_KEYS:
            labels = broadcast_to_cells(axis.labels, per_column=axis.is_header_row)
            cells[axis.role.value] = _join_labels(cells[axis.role.value], labels)
    cells["dataset"] = cells["dataset"].replace("", default_dataset)
    for name, values in columns.attributes.items():
        cells[name] = broadcast_to_cells(values)

    unused_names = [axis.name for axis in axes if axis.role is AxisRole.METADATA]
    for axis in axes:
        if axis.role is not None:
            continue
        labels = broadcast_to_cells(axis.labels, per_column=axis.is_header_row)
        if _resolves_duplicates(cells, axis, labels):
            _append_qualifiers(cells, labels)
        elif not axis.is_header_row:
            _reject_unparsed_scores(axis, table)
            unused_names.append(axis.name)
    if names := ", ".join(filter(None, unused_names)):
        table.notes.append(f"columns not read as scores: {names}")
    if headings := ", ".join(filter(None, columns.sections.unique())):
        table.notes.append(f"rows without a score, read as headings: {headings}")
    return cells, layout


def _drop_columns(columns: ClassifiedColumns, dropped_names: Collection[str]) -> None:
    """Exclude the named columns, so that they do not influence the roles of the axes."""
    for column in columns.label_columns:
        if column.name.casefold() in dropped_names:
            column.role = AxisRole.METADATA
    # A column of deviations or ranks needs its scores. The two are dropped together later.
    statistics = [split_statistic(column.name)[1] for column in columns.score_columns]
    columns.score_columns = [
        column
        for column, next_statistic in zip(
            columns.score_columns, [*statistics[1:], None], strict=True
        )
        if column.name.casefold() not in dropped_names
        or next_statistic in (Statistic.SD, Statistic.RANK)
    ] or columns.score_columns


def _reject_unparsed_scores(axis: Axis, table: RawTable) -> None:
    """Raise an error if an unused column has decimals, because it may hold the best method."""
    if axis.name and axis.compute_fraction(_DECIMAL.search) > 0.5 and axis.labels.nunique() > 1:
        raise UserError(
            f"{table.location}: column '{axis.name}' has cells such as '{axis.labels.max()}', "
            "which are not numbers. If they are scores, remove the other text from them. "
            f"If not, add --drop {shlex.quote(axis.name)}."
        )


def _create_axes(columns: ClassifiedColumns, table: RawTable) -> list[Axis]:
    for column in columns.score_columns:
        if not column.name:
            raise UserError(f"{table.location}: column {column.number} has no name.")
    first_score_number = columns.score_columns[0].number
    axes = [
        Axis(
            name=column.name,
            labels=_map_labels(column.cells, clean_label),
            role=column.role,
            is_leading=index == 0 or column.number < first_score_number,
        )
        for index, column in enumerate(columns.label_columns)
    ]
    if columns.sections.any():
        axes.append(Axis("", columns.sections))
    for headings in zip(*(column.headings for column in columns.score_columns), strict=True):
        if any(headings):
            axes.append(Axis("", pd.Series(headings, dtype=object), is_header_row=True))
    return axes


def _map_labels(labels: pd.Series, transform: Callable[[str], object]) -> pd.Series:
    return labels.map({label: transform(label) for label in labels.unique()}).astype(object)


def _join_labels(left: pd.Series, right: pd.Series, template: str = "{} {}") -> pd.Series:
    """Combine two series of labels elementwise, skipping empty and repeated labels."""

    def join_pair(first: str, second: str) -> str:
        if first and second and first != second:
            return template.format(first, second)
        return first or second

    return pd.Series(list(map(join_pair, left, right, strict=True)), index=left.index, dtype=object)


def _fill_row_labels(axes: list[Axis], columns: ClassifiedColumns, table: RawTable) -> None:
    """Forward-fill the labels that a table gives only on the first of their rows."""
    row_axes = [
        axis for axis in axes if not axis.is_header_row and axis.labels is not columns.sections
    ]
    # The name of a summary row may span several label columns.
    summary_names = pd.Series("", index=columns.sections.index, dtype=object)
    for axis in row_axes:
        is_key = axis.role is not None and axis.role.value in CELL_KEYS
        is_summary = summary_names != ""
        if axis.role is AxisRole.DATASET:
            axis.labels = axis.labels.mask(axis.labels == "", summary_names)
        if len(row_axes) > 1 and (is_key or (axis.is_leading and axis.role is None)):
            filled_labels = axis.labels.mask(axis.labels == "").ffill().fillna("")
            axis.labels = filled_labels.mask(is_summary, axis.labels)
        is_empty = (axis.labels == "") & ~is_summary
        if is_key and is_empty.any():
            line_number = columns.line_numbers[is_empty.argmax()]
            raise table.make_error(line_number, axis.name, "the cell is empty.")
        new_names = _map_labels(axis.labels, lambda label: label if is_summary_name(label) else "")
        summary_names = summary_names.where(is_summary, new_names)


def _complete_header_labels(header_axes: list[Axis]) -> None:
    """Join a name that is split over two header rows, or that is only in the other row."""
    for index, axis in enumerate(header_axes):
        if axis.role not in (AxisRole.DATASET, AxisRole.METHOD):
            continue
        for other_index, other in enumerate(header_axes):
            if other.role is not None:
                continue
            other_labels = other.labels[other.labels != ""]
            # A heading over several different names is a group title, not part of a name.
            names_per_heading = axis.labels[other_labels.index].groupby(other_labels).nunique()
            fragments = other.labels
            if names_per_heading.max() > 1:
                fragments = fragments.where(axis.labels == "", "")
            if other_index < index:
                axis.labels = _join_labels(fragments, axis.labels)
            else:
                axis.labels = _join_labels(axis.labels, fragments)
            other.labels = other.labels.where(fragments == "", "")


def _split_statistics(axis: Axis) -> tuple[pd.Series, pd.Series]:
    """Return the labels without words such as "sd" and "rank", and the statistics they name."""
    parsed_labels = {label: split_statistic(label) for label in axis.labels.unique()}
    stems = [stem for stem, _ in parsed_labels.values()]
    label_counts = axis.labels.value_counts()
    for label, (stem, statistic) in parsed_labels.items():
        # "Nearest Mean" is a method's name, unless there is also a "Nearest SD".
        if stem:
            is_name = stems.count(stem) < 2
        else:
            is_name = axis.role is AxisRole.METHOD and label_counts[label] < 2
        if statistic and is_name:
            parsed_labels[label] = (label, None)
        elif statistic is Statistic.VALUE:
            parsed_labels[label] = (stem, None)
    labels = _map_labels(axis.labels, lambda label: parsed_labels[label][0])
    if axis.role is AxisRole.METHOD:
        labels = labels.mask(labels == "").ffill().fillna("")
    return labels, _map_labels(axis.labels, lambda label: parsed_labels[label][1])


def _resolves_duplicates(cells: pd.DataFrame, axis: Axis, labels: pd.Series) -> bool:
    """Return whether the per-cell `labels` of `axis` distinguish scores with equal keys."""
    if not axis.is_leading and 2 * axis.labels.nunique() > len(axis.labels):
        return False
    is_summary = _map_labels(cells["dataset"], is_summary_name).astype(bool)
    keys = cells.loc[~is_summary & (cells["statistic"] == Statistic.VALUE), CELL_KEYS]
    return keys.assign(qualifier=labels).duplicated().sum() != keys.duplicated().sum()


def _append_qualifiers(cells: pd.DataFrame, labels: pd.Series) -> None:
    """Append `labels` to the metric if most methods have each label, or else to the method."""
    methods_per_label = cells["classifier"].groupby(labels).nunique()
    is_shared = (2 * methods_per_label > cells["classifier"].nunique()).all()
    key = "metric" if is_shared else "classifier"
    cells[key] = _join_labels(cells[key], labels, template="{} ({})")
