"""A reader for the tables of a LaTeX manuscript or fragment."""

import re
from typing import NamedTuple

from fuzzybench.benchmarks.compare.cell_parser import BOLD_MARKER
from fuzzybench.benchmarks.compare.latex_syntax import (
    MacroDefinition,
    convert_latex_to_text,
    expand_macros,
    find_macro_call,
    iterate_tokens,
    parse_macro_definitions,
    read_arguments,
)
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.errors import UserError

# The argument specification of each environment. Its last argument specifies the columns.
_TABULAR_ENVIRONMENTS = {
    "tabular": "[{", "tabular*": "{[{", "tabularx": "{[{", "tabulary": "{[{", "longtable": "[{",
    "xltabular": "{[{", "supertabular": "{", "xtabular": "{", "NiceTabular": "[{",
    "tblr": "[{", "longtblr": "[{", "array": "[{",
}  # fmt: skip
# The argument specification of each macro that produces no cell content.
_IGNORED_MACROS = {
    "hline": "", "toprule": "[", "midrule": "[", "bottomrule": "[", "cmidrule": "[({",
    "cline": "{", "hhline": "{", "hdashline": "[", "cdashline": "{[", "Xhline": "{",
    "specialrule": "{{{", "addlinespace": "[", "noalign": "{", "rowcolor": "[{",
    "arrayrulecolor": "[{", "caption": "*[{", "label": "{", "endfirsthead": "", "endhead": "",
    "endfoot": "", "endlastfoot": "",
}  # fmt: skip
_BEGIN_TABULAR = re.compile(rf"\\begin\s*\{{({'|'.join(map(re.escape, _TABULAR_ENVIRONMENTS))})\}}")
_FLOAT = re.compile(r"\\begin\s*\{((?:sideways|wrap)?table\*?)\}.*?\\end\s*\{\1\}", re.DOTALL)
_CAPTION = re.compile(r"\\(?:sub)?caption(?:of\{table\})?(?=\s*[\[{])")
_ESCAPE_OR_COMMENT = re.compile(
    r"(?P<escape>\\[\\%])|%[^\n]*|\\begin\{(?P<environment>comment|verbatim)\}.*?"
    r"\\end\{(?P=environment)\}|\\iffalse\b.*?\\fi\b|\\end\{document\}.*",
    re.DOTALL,
)
_ROW_END_OPTIONS = re.compile(r"\*?(\[[^\]&]*\])?")
_REPEATED_COLUMNS = re.compile(r"\*\{(\d\d?)\}\{((?:[^{}]|\{[^{}]*\})*)\}")
_MAX_COLUMN_SPAN = 1000
_MAX_FOOTER_LENGTH = 2000


class _SourceRow(NamedTuple):
    line_number: int
    cells: list[str]


def read_latex_tables(source: str, location: str) -> list[RawTable]:
    """Return the tables in `source`, with their captions. `location` names it in errors."""
    source = _strip_comments(source)
    definitions = parse_macro_definitions(source)
    float_spans = [match.span() for match in _FLOAT.finditer(source)]
    caption_offsets = [match.end() for match in _CAPTION.finditer(source)]
    tables: list[RawTable] = []
    table_number = 0
    previous_caption_offset = None
    stop = 0
    while begin := _BEGIN_TABULAR.search(source, stop):
        environment = begin[1]
        arguments, start = read_arguments(source, begin.end(), _TABULAR_ENVIRONMENTS[environment])
        source_rows, stop = _split_rows(source, start, location)
        rows, line_numbers = _render_rows(source_rows, definitions)
        _join_columns(rows, _find_column_joiners(arguments[-1]))
        if environment == "array" or sum(len(row) > 1 for row in rows) <= 1:
            continue
        table = RawTable.from_rows(rows, line_numbers, location)
        float_start, float_stop = next(
            (span for span in float_spans if span[0] < start < span[1]), (start, stop)
        )
        caption_offset = _find_caption(
            source,
            caption_offsets=[
                offset for offset in caption_offsets if float_start <= offset < float_stop
            ],
            table_start=start,
            float_start=float_start,
        )
        if caption_offset is not None:
            (_, caption), _ = read_arguments(source, caption_offset, "[{")
            caption = convert_latex_to_text(expand_macros(caption, definitions))
            table.caption = caption.replace(BOLD_MARKER, "")
        footer_stop = min(float_stop, stop + _MAX_FOOTER_LENGTH)
        table.footer = convert_latex_to_text(source[stop:footer_stop])
        shares_caption = caption_offset is not None and caption_offset == previous_caption_offset
        is_marked_continued = re.search(r"(?i)\bcont(inued|'?d|\.)", table.caption) is not None
        table.is_continuation = bool(tables) and (shares_caption or is_marked_continued)
        if not table.is_continuation:
            table_number += 1
        labels = re.findall(r"\\label\{([^{}]*)\}", source[float_start:float_stop])
        table.identifiers = (str(table_number), *labels)
        previous_caption_offset = caption_offset
        tables.append(table)
    return tables


def _strip_comments(source: str) -> str:
    """Remove the text that is not typeset, preserving line numbers for error messages."""
    return _ESCAPE_OR_COMMENT.sub(
        lambda match: match["escape"] or "\n" * match[0].count("\n"), source
    )


def _find_caption(
    source: str, *, caption_offsets: list[int], table_start: int, float_start: int
) -> int | None:
    """Return the offset of a table's caption. A float's captions are all above or all below."""
    preceding = [offset for offset in caption_offsets if offset < table_start]
    following = [offset for offset in caption_offsets if offset >= table_start]
    if not following:
        return preceding[-1] if preceding else None
    if preceding and not _BEGIN_TABULAR.search(source, float_start, caption_offsets[0]):
        return preceding[-1]
    return following[0]


def _split_rows(source: str, start: int, location: str) -> tuple[list[_SourceRow], int]:
    """Return the rows of the tabular body at the offset `start`, and the offset of its end."""
    first_line_number = source.count("\n", 0, start) + 1
    line_number = first_line_number
    counted_offset = start
    rows: list[_SourceRow] = []
    cells: list[str] = []
    cell_start = start
    depth = 0
    for token in iterate_tokens(source, start):
        if token.text in ("{", r"\begin"):
            depth += 1
        elif token.text in ("}", r"\end"):
            depth -= 1
        is_separator = depth == 0 and token.text in ("&", "\\\\", r"\tabularnewline")
        if depth >= 0 and not is_separator:
            continue
        if not cells:
            # A row's line is that of its first separator, because rules may precede the row.
            line_number += source.count("\n", counted_offset, token.start)
            counted_offset = token.start
        cells.append(source[cell_start : token.start])
        cell_start = token.stop
        if token.text == "&":
            continue
        rows.append(_SourceRow(line_number, cells))
        cells = []
        if depth < 0:
            return rows, token.stop
        if options := _ROW_END_OPTIONS.match(source, cell_start):
            cell_start = options.end()
    raise UserError(
        f"{location}, line {first_line_number}: this table, or a brace in it, is never closed."
    )


def _render_rows(
    source_rows: list[_SourceRow], definitions: dict[str, MacroDefinition]
) -> tuple[list[list[str]], list[int]]:
    """Convert the cells to text, and return the non-empty rows and their line numbers."""
    rows: list[list[str]] = []
    line_numbers = []
    for line_number, cells in source_rows:
        row: list[str] = []
        for cell in cells:
            text, row_span, column_span = _render_cell(expand_macros(cell, definitions))
            # A negative row span extends upwards, so the text is copied to its first row.
            n_rows_above = -row_span - 1
            if 0 < n_rows_above <= len(rows) and len(row) < len(rows[-n_rows_above]):
                rows[-n_rows_above][len(row)] = text
            row += [text] + [""] * (column_span - 1)
        if any(row):
            rows.append(row)
            line_numbers.append(line_number)
    return rows, line_numbers


def _render_cell(cell: str) -> tuple[str, int, int]:
    """Return the text, the row span and the column span of a cell."""
    row_span = 1
    column_span = 1
    while call := find_macro_call(cell, _IGNORED_MACROS):
        cell = call.prefix + call.suffix
    if call := find_macro_call(cell, {"multicolumn": "{{{"}):
        column_span = min(_parse_span(call.arguments[0]), _MAX_COLUMN_SPAN)
        cell = call.arguments[2] + call.suffix
    # The width of \multirow may be a star without braces.
    if call := find_macro_call(cell.replace("}*{", "}{*}{"), {"multirow": "[{[{[{"}):
        row_span = _parse_span(call.arguments[1])
        cell = call.prefix + call.arguments[5] + call.suffix
    return convert_latex_to_text(cell), row_span, column_span


def _parse_span(text: str) -> int:
    match = re.match(r"\s*-?\d+", text)
    return int(match[0]) if match else 1


def _find_column_joiners(column_specification: str) -> dict[int, str]:
    """Return, by column index, the symbol that joins it to the previous one, as in `r@{.}l`."""
    specification = _REPEATED_COLUMNS.sub(
        lambda match: match[2] * int(match[1]), column_specification
    )
    joiners = {}
    offset = 0
    column_index = 0
    while offset < len(specification):
        specifier = specification[offset]
        (_, argument), offset = read_arguments(specification, offset + 1, "[{")
        if specifier.isalpha():
            column_index += 1
        elif specifier == "@" and (joiner := convert_latex_to_text(argument)) in (".", ",", "±"):
            joiners[column_index] = joiner
    return joiners


def _join_columns(rows: list[list[str]], joiners: dict[int, str]) -> None:
    for row in rows:
        for index in sorted(joiners, reverse=True):
            if 0 < index < len(row):
                text = row.pop(index)
                if text:
                    row[index - 1] += joiners[index] + text
