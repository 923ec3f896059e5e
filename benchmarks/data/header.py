"""Header detection, and the lookup of columns by name or number."""

import re
from collections.abc import Collection

import pyarrow.compute as pc

from fuzzybench.benchmarks.data.numbers import MISSING_MARKERS, is_number
from fuzzybench.benchmarks.data.readers.raw_table import RawTable, normalize_column_name
from fuzzybench.benchmarks.errors import UserError, suggest_choice

TARGET_COLUMN_NAMES = {"class", "target", "label"}
_WORD_SEPARATORS = re.compile(r"[\s_-]+")
_MAX_HEADER_SEARCH_ROWS = 10


def find_column(
    column_names: list[str], reference: str | int, location: str, n_index_columns: int = 0
) -> int:
    """Resolve a config's reference to a column.

    Parameters
    ----------
    column_names : list of str
        The names of all columns.
    reference : str or int
        A name in any letter case, or a column number from 1 (from the end if negative).
    location : str
        The name of the table in error messages.
    n_index_columns : int, default=0
        The number of leading index columns, which column numbers do not count.

    Returns
    -------
    int
        The index in `column_names`.
    """
    matches = [index for index, name in enumerate(column_names) if name == str(reference)]
    if isinstance(reference, int):
        n_columns = len(column_names) - n_index_columns
        if 1 <= abs(reference) <= n_columns:
            offset = n_index_columns - 1 if reference > 0 else len(column_names)
            index = offset + reference
            if matches and matches != [index]:
                raise UserError(
                    f"{location}: {reference} could be a column name or a column number. Write "
                    f'"{reference}" for the name, or "{column_names[index]}" for the column with '
                    "that number."
                )
            return index
        if not matches:
            raise UserError(
                f"{location}: there is no column {reference}; column numbers range from 1 to "
                f"{n_columns}."
            )
    if not matches:
        key = _casefold_name(reference)
        matches = [index for index, name in enumerate(column_names) if _casefold_name(name) == key]
    if len(matches) > 1:
        raise UserError(
            f"{location}: {len(matches)} columns are named '{reference}'. Rename one, or use its "
            "column number."
        )
    if not matches:
        suggestion = suggest_choice(reference, column_names)
        raise UserError(f"{location}: there is no column '{reference}'. {suggestion}")
    return matches[0]


def match_columns(requested_names: list[str], column_names: list[str]) -> list[int | None]:
    """Return the index in `column_names` of each requested name, or None if it is absent.

    Exact matches take precedence over case-insensitive ones. Duplicate names match in order.
    """
    matches: list[int | None] = [None] * len(requested_names)
    for make_key in (str, _casefold_name):
        unmatched: dict[str, list[int]] = {}
        for index in sorted(set(range(len(column_names))) - set(matches), reverse=True):
            unmatched.setdefault(make_key(column_names[index]), []).append(index)
        for index, name in enumerate(requested_names):
            candidates = unmatched.get(make_key(name))
            if matches[index] is None and candidates:
                matches[index] = candidates.pop()
    return matches


def find_header_row(table: RawTable, expected_names: Collection[str]) -> int | None:
    """Return the index of the first leading row that contains one of `expected_names`."""
    if not expected_names:
        return None
    keys = set(map(_casefold_name, expected_names))
    for row_index in range(min(_MAX_HEADER_SEARCH_ROWS, table.n_rows)):
        if not keys.isdisjoint(map(_casefold_name, table.get_row(row_index))):
            return row_index
    return None


def extract_header(
    table: RawTable, has_header: bool | None, expected_names: Collection[str] = ()
) -> None:
    """Move the header row of `table`, if it has one, to `table.column_names`.

    Parameters
    ----------
    table : RawTable
        Modified in place. Rows above the header are removed.
    has_header : bool or None
        Whether there is a header, or None to infer it.
    expected_names : collection of str, default=()
        Column names that identify the header row.
    """
    if table.column_names is not None:
        return
    row_index = None if has_header is False else find_header_row(table, expected_names)
    if row_index is None:
        if has_header is None:
            has_header = _is_first_row_header(table)
        row_index = 0 if has_header else None
    cells = [""] * len(table.columns) if row_index is None else table.get_row(row_index)
    table.column_names = [normalize_column_name(cell, index) for index, cell in enumerate(cells)]
    if row_index is None:
        table.has_header = False
        table.notes.append("there is no header, so the columns are named by number")
        return
    if row_index > 0:
        line = f"{table.row_unit} {table.line_numbers[row_index]}"
        table.notes.append(f"the header is {line}; the rows above it were skipped")
    table.columns = [column.slice(row_index + 1) for column in table.columns]
    table.line_numbers = table.line_numbers[row_index + 1 :]


def _casefold_name(name: object) -> str:
    return _WORD_SEPARATORS.sub(" ", str(name)).strip().casefold()


def _is_first_row_header(table: RawTable) -> bool:
    """Let each column vote on whether its first cell is a name, and require unanimity."""
    votes = set()
    first_row = table.get_row(0)
    indices = range(len(first_row))
    # In a wide table, the identifier and target columns are at either end.
    for index in {*indices[:10], *indices[-10:]}:
        first_cell = first_row[index]
        body = pc.utf8_trim_whitespace(table.columns[index].slice(1, 1000)).to_pylist()
        is_unique = first_cell not in body
        if first_cell.lower() in TARGET_COLUMN_NAMES and is_unique:
            return True
        sample = [cell for cell in body[:15] if cell.lower() not in MISSING_MARKERS]
        if first_cell.lower() in MISSING_MARKERS or not sample:
            continue
        if 2 * sum(map(is_number, sample)) > len(sample):
            if is_number(first_cell) or is_unique:
                votes.add(not is_number(first_cell))
        elif 2 * len(set(body)) <= len(body):
            votes.add(is_unique)
    # pandas writes 0, 1, 2, … above unnamed columns.
    names = [cell for cell in first_row if cell]
    if len(names) > 2 and names == [str(number) for number in range(len(names))]:
        votes.add(True)
    if len(votes) != 1:
        raise UserError(
            f"{table.location}, {table.row_unit} {table.line_numbers[0]}: this could be a header "
            "or a data row. Set `header: true` or `header: false`."
        )
    return votes.pop()
