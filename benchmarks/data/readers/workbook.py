"""A reader for Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from contextlib import suppress
from typing import Any

from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.data.readers.table_detection import detect_table
from fuzzybench.benchmarks.errors import UserError, suggest_choice
from fuzzybench.benchmarks.files import MAX_FILE_BYTES

# Captures the column letters and the row number of a non-empty cell.
_CELL_REFERENCE = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_MAX_EMPTY_CELLS = 3_000_000


def read_workbook(content: bytes, location: str, sheet: str | None) -> RawTable:
    """Parse the worksheet named `sheet`, or by default the only one that contains a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    _check_used_range(content, location)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in workbook.sheet_names:
            suggestion = suggest_choice(sheet, workbook.sheet_names)
            raise UserError(f"{location}: there is no sheet '{sheet}'. {suggestion}")
        rows_by_sheet = {
            name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in ([sheet] if sheet else workbook.sheet_names)
        }
    except CalamineError as error:
        raise UserError(f"{location}: this is not a readable workbook ({error}).") from None
    candidates = [name for name, rows in rows_by_sheet.items() if _contains_table(rows)]
    if len(candidates) > 1:
        raise UserError(
            f"{location}: several sheets contain tables ({', '.join(candidates)}). Select one "
            "with `sheet`."
        )
    sheet_name = (candidates or list(rows_by_sheet))[0]
    rows = {
        row_number: list(map(_format_cell, row))
        for row_number, row in enumerate(rows_by_sheet[sheet_name], 1)
    }
    return detect_table(rows, f"{location}, sheet '{sheet_name}'", row_unit="row")


def _contains_table(rows: list[list[Any]]) -> bool:
    """Return whether at least two rows have at least two non-empty cells."""
    return sum(len(row) - row.count("") > 1 for row in rows) > 1


def _format_cell(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _check_used_range(content: bytes, location: str) -> None:
    """Reject a huge, nearly empty used range, which calamine would allocate in full."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(info.file_size for info in archive.infolist()) > MAX_FILE_BYTES:
            raise UserError(
                f"{location}: its decompressed size is over the limit of "
                f"{MAX_FILE_BYTES // 10**6} MB."
            )
        for member_name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member_name):
                continue
            references = _CELL_REFERENCE.findall(archive.read(member_name))
            if not references:
                continue
            rightmost = max(references, key=lambda reference: (len(reference[0]), reference[0]))
            bottommost = references[-1]
            n_cells = _parse_column_letters(rightmost[0]) * int(bottommost[1])
            if n_cells > _MAX_EMPTY_CELLS + 10 * len(references):
                addresses = {b"".join(reference).decode() for reference in (rightmost, bottommost)}
                raise UserError(
                    f"{location}: a sheet is nearly empty, but its used range extends to "
                    f"{' and '.join(sorted(addresses))}. Delete the cells outside the table."
                )


def _parse_column_letters(letters: bytes) -> int:
    """Convert column letters to a column number: A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
