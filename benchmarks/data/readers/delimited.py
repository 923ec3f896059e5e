"""A reader for CSV and other delimited text."""

import csv
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fuzzybench.benchmarks.data.dataset import Array
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.data.readers.table_detection import RowsByLine, detect_table
from fuzzybench.benchmarks.errors import UserError

_MIN_MULTITHREADED_BYTES = 1 << 22
# By separator, the attempts to make: the whitespace pattern that aligns the columns, if any, and
# the separator that replaces it. Where cells contain single spaces, only longer runs separate.
_ALIGNMENT_ATTEMPTS: dict[str, list[tuple[str | None, str]]] = {
    " ": [(r"\s+", " "), (r"\s\s+|\t", "\t")],
    "\t": [(None, "\t"), (r"\s*\t\s*", "\t")],
}


def read_delimited(content: bytes, location: str, separator: str | None) -> RawTable:
    """Parse UTF-8 `content` with LF line endings. A `separator` of None is detected."""
    if directive := re.match(rb"(?i)sep=([!-~\t])\n", content):
        separator = directive[1].decode()
        content = content[directive.end() - 1 :]
    separator = separator or _detect_separator(content)
    table = _read_regular_file(content, location, separator)
    if table is None:
        table = _read_irregular_file(list(io.StringIO(content.decode())), location, separator)
    if separator == ";":
        table.default_decimal_mark = None
    return table


def _detect_separator(content: bytes) -> str:
    # The sample omits quoted cells, which may contain any separator, and the titles at the top.
    unquoted = re.sub(r'"[^"]*"', "q", content[:40_000].decode(errors="ignore"))
    lines = [line for line in unquoted.split("\n") if line.strip()]
    sample_lines = lines[max(0, len(lines) // 2 - 10) :][:20]
    candidates = [
        separator
        for separator in ",;\t|"
        if 2 * sum(separator in line for line in sample_lines) > len(sample_lines)
    ]
    sample = "\n".join(sample_lines)
    # In a space-separated file, a single comma between digits is a decimal mark.
    if (
        candidates == [","]
        and all(" " in line for line in sample_lines)
        and not re.search(r"\D,|,\D|,\d+,", sample)
    ):
        return " "
    if len(candidates) > 1:
        # This import takes longer than reading most files.
        from clevercsv import Detector

        dialect = Detector().detect(sample, delimiters=candidates)
        if dialect and dialect.delimiter:
            return dialect.delimiter
    return candidates[0] if candidates else " "


def _read_regular_file(content: bytes, location: str, separator: str) -> RawTable | None:
    """Parse a file that contains only a rectangular table with Arrow, or else return None."""
    has_quotes = b'"' in content
    if not separator.isascii() or (has_quotes and f'{separator} "'.encode() in content):
        return None
    content = content.rstrip(b"\n")
    first_line = content.partition(b"\n")[0].decode(errors="ignore")
    try:
        n_columns = len(next(csv.reader([first_line], delimiter=separator)))
        if n_columns == 0:
            return None
        column_names = list(map(str, range(n_columns)))
        arrow_table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            read_options=pyarrow.csv.ReadOptions(
                use_threads=len(content) > _MIN_MULTITHREADED_BYTES,
                block_size=max(1 << 20, n_columns << 13),
                column_names=column_names,
            ),
            parse_options=pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            convert_options=pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(column_names, pa.string())
            ),
        )
    except pa.ArrowInvalid, csv.Error, OverflowError:
        return None
    table = RawTable(arrow_table.columns, np.arange(1, len(arrow_table) + 1), location)
    if has_quotes and table.n_rows != content.count(b"\n") + 1:
        for column in table.columns:
            newline_counts = pc.count_substring(column, "\n").to_numpy()
            table.line_numbers += newline_counts.cumsum() - newline_counts
            # An unmatched quotation mark encloses whole rows, with all of their separators.
            multiline_cells = column.filter(newline_counts > 0)
            separator_counts = pc.count_substring(multiline_cells, separator).to_numpy()
            if ((separator_counts > 0) & (separator_counts % max(1, n_columns - 1) == 0)).any():
                return None
    if separator == " " and any(_is_blank(column).any() for column in table.columns):
        return None
    if _has_non_data_rows(table):
        return None
    table.columns = [
        column
        for column, first_cell in zip(table.columns, table.get_row(0), strict=True)
        if first_cell or not _is_blank(column).all()
    ]
    return table


def _has_non_data_rows(table: RawTable) -> bool:
    """Return whether there is an empty row, or a title, footnote or comment at either end."""
    is_empty_row = np.ones(table.n_rows, bool)
    for column in table.columns:
        is_empty_row &= _is_blank(column)
        if not is_empty_row.any():
            break
    first_row = table.get_row(0)
    last_row = table.get_row(-1)
    return (
        bool(is_empty_row.any())
        or 2 * first_row.count("") >= len(first_row)
        or len(last_row) - last_row.count("") <= 1
        or any(next(filter(None, row)).startswith("#") for row in (first_row, last_row))
    )


def _is_blank(column: pa.ChunkedArray) -> Array:
    return pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() == 0


def _read_irregular_file(lines: list[str], location: str, separator: str) -> RawTable:
    errors = []
    for padding, delimiter in _ALIGNMENT_ATTEMPTS.get(separator, [(None, separator)]):
        delimited_lines = lines
        if padding is not None:
            delimited_lines = [re.sub(padding, delimiter, line.strip()) for line in lines]
        try:
            table = detect_table(_parse_lines(delimited_lines, location, delimiter), location)
        except UserError as error:
            errors.append(error)
            continue
        if not errors or len(table.columns) > 1:
            return table
    raise errors[0]


def _parse_lines(lines: list[str], location: str, separator: str) -> RowsByLine:
    rows: RowsByLine = {}
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line_number = 1
    try:
        for cells in reader:
            rows[line_number] = list(map(str.strip, cells))
            if reader.line_num > line_number:
                _check_multiline_row(lines[line_number - 1 : reader.line_num], cells, separator)
            line_number = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{location}, line {line_number}: a quotation mark is never closed, or a cell exceeds "
            f"{csv.field_size_limit():,} characters."
        ) from None
    return rows


def _check_multiline_row(lines: list[str], cells: list[str], separator: str) -> None:
    """Raise `csv.Error` if the row spans `lines` because of an unmatched quotation mark."""
    list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    if all(line.count(separator) == len(cells) - 1 for line in lines):
        raise csv.Error
