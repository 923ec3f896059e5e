"""Reading of the raw tables in a file of scores."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.compare.cell_parser import clean_label, parse_table_numbers
from fuzzybench.benchmarks.data.readers.formats import read_table
from fuzzybench.benchmarks.data.readers.raw_table import RawTable, to_string_array, transpose_rows
from fuzzybench.benchmarks.errors import UserError
from fuzzybench.benchmarks.files import read_text

_MAX_DOCUMENT_BYTES = 20_000_000
_DOCUMENT_SUFFIXES = (".tex", ".ltx", ".md", ".markdown", ".txt")
_PUBLISHED_COLUMNS = ["table", "dataset", "classifier", "metric", "published"]


def read_raw_tables(path: Path, sheet: str | None = None) -> list[RawTable]:
    """Return the tables in a file, with string cells that include the header rows."""
    if path.suffix.lower() in _DOCUMENT_SUFFIXES:
        from fuzzybench.benchmarks.compare.latex import read_latex_tables
        from fuzzybench.benchmarks.compare.markdown import DELIMITER_ROW, read_markdown_tables

        text = re.sub(r"\r\n?", "\n", read_text(path, _MAX_DOCUMENT_BYTES))
        tables = read_markdown_tables(text, str(path)) if DELIMITER_ROW.search(text) else []
        tables = tables or read_latex_tables(text, str(path))
        if tables:
            return tables
        if path.suffix.lower() != ".txt":
            raise UserError(
                f"{path}: found no table. If the table is in an included file, give that file's "
                "path."
            )
    return [_read_string_table(path, sheet)]


def read_published_scores(path: Path) -> pd.DataFrame:
    """Read a paper's scores, as the columns table, dataset, classifier, metric and published."""
    table = _read_string_table(path)
    header, *rows = table.to_rows()
    column_names = [clean_label(name).casefold() for name in header]
    for name in _PUBLISHED_COLUMNS:
        if column_names.count(name) != 1:
            raise UserError(
                f"{path}: expected one column named '{name}', but found "
                f"{column_names.count(name)}. The required columns are "
                f"{', '.join(_PUBLISHED_COLUMNS)}."
            )
    cells = pd.DataFrame(rows, index=table.line_numbers[1:], columns=column_names, dtype="string")
    locations = pd.DataFrame({"line": cells.index, "column": "published"})
    values = parse_table_numbers(table, cells["published"], locations, decimal_mark=None)
    return cells[_PUBLISHED_COLUMNS].assign(published=values)


def _read_string_table(path: Path, sheet: str | None = None) -> RawTable:
    """Read a data file, with its header as the first rows and its titles as the caption."""
    table = read_table(path, sheet)
    table.check_minimum_size()
    table.columns = [to_string_array(column).fill_null("") for column in table.columns]
    rows = table.to_rows()
    line_numbers = table.line_numbers.tolist()
    if table.column_names is not None:
        rows.insert(0, list(map(str, table.column_names)))
        line_numbers.insert(0, 0)
    header_line = line_numbers[0]
    row_above = table.skipped_rows.get(header_line - 1, [])
    names = list(filter(None, rows[0]))
    # A row of merged headings is sparse enough to be skipped as a title. It is recognized by the
    # repeated names below it.
    if len(row_above) == len(rows[0]) and any(row_above[1:]) and len(set(names)) < len(names):
        rows.insert(0, table.skipped_rows.pop(header_line - 1))
        line_numbers.insert(0, header_line - 1)
        if not table.skipped_rows:
            table.notes = []
    skipped_texts = {line: " ".join(cells) for line, cells in table.skipped_rows.items()}
    return replace(
        table,
        columns=transpose_rows(rows),
        line_numbers=np.array(line_numbers),
        column_names=None,
        caption=" ".join(text for line, text in skipped_texts.items() if line < header_line),
        footer=" ".join(text for line, text in skipped_texts.items() if line > header_line),
    )
