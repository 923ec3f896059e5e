"""Selection of the target column, and parsing of its class labels."""

import re

import numpy as np

from fuzzybench.benchmarks.data.column_parser import (
    MAX_EXACT_INTEGER,
    MAX_NUMERIC_CLASSES,
    ParsedColumns,
)
from fuzzybench.benchmarks.data.dataset import Array
from fuzzybench.benchmarks.data.header import TARGET_COLUMN_NAMES
from fuzzybench.benchmarks.data.readers.raw_table import RawTable, to_string_array
from fuzzybench.benchmarks.errors import UserError
from fuzzybench.stats.inference.formatting import format_list

# A feature may have one of these names too, so such a column is selected only if it is the last.
_LIKELY_TARGET_NAMES = {"outcome", "diagnosis", "result", "response", "survived", "species", "y"}
_MAX_CANDIDATE_CLASSES = 10
_MAX_LISTED_CANDIDATES = 12


def find_declared_target(table: RawTable, column_indices: set[int]) -> int | None:
    """Return the index of the target that the format declares or the header names, if any."""
    if table.target_indices is not None:
        if len(table.target_indices) != 1:
            raise _make_target_error(table, table.target_indices)
        return table.target_indices[0]
    names = {index: table.get_column_name(index).lower() for index in sorted(column_indices)}
    named_indices = [index for index, name in names.items() if name in TARGET_COLUMN_NAMES]
    likely_indices = [
        index
        for index, name in names.items()
        if name in _LIKELY_TARGET_NAMES
        and len(to_string_array(table.columns[index][:200]).unique()) <= _MAX_CANDIDATE_CLASSES
    ]
    candidates = sorted(named_indices + likely_indices)
    if len(candidates) > 1:
        raise _make_target_error(table, candidates)
    if named_indices or likely_indices == [max(column_indices)]:
        return candidates[0]
    return None


def infer_target(columns: ParsedColumns, column_indices: list[int]) -> int:
    """Return the first or last of `column_indices`, if it is the only possible target."""
    outer_indices = (column_indices[0], column_indices[-1])
    n_rows = columns.table.n_rows
    head = columns.values[column_indices, :50]
    is_integer = (head == np.floor(head)).all(axis=1)
    candidates = []
    for index in np.array(column_indices)[is_integer].tolist():
        if columns.is_categorical(index):
            n_classes = len(columns.distinct_strings[index])
            max_classes = n_rows
        else:
            distinct_values = np.unique(columns.values[index])
            n_classes = 0 if np.nansum(distinct_values % 1) else len(distinct_values)
            max_classes = MAX_NUMERIC_CLASSES if index in outer_indices else _MAX_CANDIDATE_CLASSES
        if 2 <= n_classes <= min(max_classes, max(2, n_rows / 2)):
            candidates.append(index)
    if len(candidates) != 1 or candidates[0] not in outer_indices:
        raise _make_target_error(columns.table, candidates)
    return candidates[0]


def read_required_column(columns: ParsedColumns, column_index: int, description: str) -> Array:
    """Return a column's numbers or category indices, raising an error for a missing value.

    `description` names a value of the column in that error, such as "label".
    """
    columns.encode_column(column_index)
    is_missing = np.isnan(columns.values[column_index])
    if is_missing.any():
        n_others = is_missing.sum() - 1
        suffix = f", as in {n_others} more rows" if n_others else ""
        raise columns.table.make_cell_error(
            int(is_missing.argmax()), column_index, f"the {description} is missing{suffix}."
        )
    return columns.values[column_index]


def read_labels(
    columns: ParsedColumns, target_index: int, *, is_declared_categorical: bool
) -> tuple[Array, tuple[str, ...]]:
    """Return the integer labels `y` and the class names, rejecting a continuous target."""
    table = columns.table
    labels = read_required_column(columns, target_index, "label")
    categories = columns.encode_column(target_index)
    if categories and all(re.fullmatch(r"-?\d{1,15}", category) for category in categories):
        labels = np.array(categories, float)[labels.astype(int)]
        categories = None
    classes = np.unique(labels)
    if len(classes) < 2:
        raise UserError(
            f"{table.location}: the target column '{table.get_column_name(target_index)}' has "
            "fewer than two classes."
        )
    is_invalid = (labels != np.floor(labels)) | (np.abs(labels) > MAX_EXACT_INTEGER)
    max_classes = len(labels) / 2
    if not categories and target_index not in (table.target_indices or ()):
        max_classes = min(max_classes, MAX_NUMERIC_CLASSES)
    has_too_many_classes = len(classes) > max(max_classes, 2) and not is_declared_categorical
    if is_invalid.any() or has_too_many_classes:
        row_index = int(is_invalid.argmax())
        label = labels[row_index]
        example = categories[int(label)] if categories else f"{label:.15g}"
        raise table.make_cell_error(
            row_index,
            target_index,
            f"with {len(classes)} distinct values such as '{example}', this looks like a "
            "continuous target or an identifier. Set `target` to the class column, or list this "
            "column under `categorical`.",
        )
    return labels.astype(np.int64), categories or tuple(str(int(label)) for label in classes)


def _make_target_error(table: RawTable, candidates: list[int]) -> UserError:
    names = format_list(map(table.get_column_name, candidates), _MAX_LISTED_CANDIDATES)
    if not candidates:
        problem = "no column that looks like a class"
    elif len(candidates) == 1:
        problem = f"a possible target ({names})"
    else:
        problem = f"several possible targets ({names})"
    return UserError(f"{table.location} has {problem}. Set `target` to one column.")
