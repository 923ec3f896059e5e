"""Text and tables in LaTeX, for one-column and two-column documents."""

import re
import unicodedata
from collections.abc import Iterator
from math import ceil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fuzzybench.stats.tables.table import Table

_PREAMBLE = "\\usepackage[T1]{fontenc}\n\\usepackage{booktabs,graphicx}\n"
# Widths are in characters of 8 points. That of a page allows for slight scaling.
_PAGE_WIDTH = 122
_COLUMN_WIDTH = 56
_WRAPPED_CELL_WIDTH = 36
_NOTE_WIDTH = 70
_LINES_PER_PAGE = 52
# LaTeX fails if too many floats are pending.
_MAX_PENDING_FLOATS = 12
_REPLACEMENTS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}",
    "±": r"$\pm$", "†": r"$\dagger$", "×": r"$\times$", "−": "$-$", "–": "--", "²": "$^2$",
    "≤": r"$\le$", "≥": r"$\ge$",
}  # fmt: skip
_GREEK_LETTER_NAME = re.compile(
    r"GREEK (?:SMALL LETTER (?!OMICRON)(\w+)"
    r"|CAPITAL LETTER (GAMMA|DELTA|THETA|LAMDA|XI|PI|SIGMA|PHI|PSI|OMEGA))"
)
_PDFLATEX_SUPPORTED = re.compile("(?![ĦħĸĿŀŉŦŧſ])[ -~¡-žȘ-ț—‘’“”…]")
_SPECIAL_CHARACTER = re.compile(r"[^A-Za-z0-9 .,;:()/=+'-]")


def _escape_character(character: str) -> str:
    if match := _GREEK_LETTER_NAME.fullmatch(unicodedata.name(character, "")):
        name = match[1].lower() if match[1] else match[2].title()
        return f"$\\{name.replace('amda', 'ambda')}$"
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if _PDFLATEX_SUPPORTED.match(character):
        return character
    # XeLaTeX and LuaLaTeX support any character. pdfLaTeX would fail, so it gets the code point.
    code_point = f"{{[U+{ord(character):04X}]}}"
    if not character.isprintable():
        return code_point
    return f"\\ifdefined\\Umathcode {character}\\else{code_point}\\fi{{}}"


def escape_latex(text: str) -> str:
    """Escape `text` for LaTeX, and collapse its whitespace."""
    return _SPECIAL_CHARACTER.sub(lambda match: _escape_character(match[0]), " ".join(text.split()))


def render_latex_document(body: str) -> str:
    """Wrap `body` in a document that loads the packages for the tables."""
    return (
        "\\documentclass{article}\n\\usepackage[a4paper,margin=2.5cm]{geometry}\n"
        f"{_PREAMBLE}\\begin{{document}}\n{body}\\end{{document}}\n"
    )


def _paginate_rows(table: Table, wrapped_columns: list[int]) -> Iterator[range]:
    """Split the row indices evenly into the fewest ranges that each fit a page."""
    heights = [
        max([1, *(ceil(len(row[column]) / _WRAPPED_CELL_WIDTH) for column in wrapped_columns)])
        for row in table.rows
    ]
    n_text_lines = (len(table.note) + 2 * len(table.caption)) // _NOTE_WIDTH
    max_height = max(_LINES_PER_PAGE - n_text_lines, 10)
    n_pages = max(ceil(sum(heights) / max_height), 1)
    target_height = ceil(sum(heights) / n_pages)
    start = 0
    page_height = 0
    for row_index, height in enumerate(heights):
        if page_height >= target_height:
            yield range(start, row_index)
            start = row_index
            page_height = 0
        page_height += height
    yield range(start, len(heights))


def _get_column_specs(table: Table) -> list[str]:
    specs = []
    for index, is_wrapped in enumerate(table.get_wrap_flags()):
        if is_wrapped:
            specs.append("p{5.5cm}")
        else:
            specs.append("l" if index < table.n_label_columns else "r")
    return specs


def render_latex_table(table: Table) -> str:
    """Render `table` as one or more floats. A longtable would fail in a two-column document."""
    header = list(map(escape_latex, table.header))
    cells = table.format_cells(escape_latex, "\\textbf{{{}}}")
    is_wrapped = table.get_wrap_flags()
    column_specs = _get_column_specs(table)
    floats = [
        (columns, rows)
        for columns in table.split_columns(_PAGE_WIDTH)
        for rows in _paginate_rows(table, [column for column in columns if is_wrapped[column]])
    ]
    fits_one_column = sum(table.get_column_widths()) <= _COLUMN_WIDTH and len(floats) == 1
    environment = "table" if fits_one_column else "table*"
    footer_start = len(cells) - table.n_footer_rows
    lines = ["% Needs \\usepackage[T1]{fontenc} and \\usepackage{booktabs,graphicx}."]
    for number, (columns, rows) in enumerate(floats, 1):
        lines += [f"\\begin{{{environment}}}[tp]", r"\centering"]
        if number == 1:
            lines.append(f"\\caption{{{escape_latex(table.caption)}}}\\label{{tab:{table.stem}}}")
        else:
            lines.append(r"\addtocounter{table}{-1}\caption[]{(continued)}")
        lines += [
            r"\smallskip\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{4pt}",
            r"\providecommand{\resizebox}[3]{#3}%",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            f"\\begin{{tabular}}{{{''.join(column_specs[column] for column in columns)}}}",
            r"\toprule",
            " & ".join(header[column] for column in columns) + r" \\",
            r"\midrule",
        ]
        for row in rows:
            if row == footer_start and row != rows.start:
                lines.append(r"\midrule")
            lines.append(" & ".join(cells[row][column] for column in columns) + r" \\")
        lines += [r"\bottomrule", r"\end{tabular}}"]
        if table.note and number == len(floats):
            lines.append(f"\\par\\smallskip\\raggedright {escape_latex(table.note)}\\par")
        lines.append(f"\\end{{{environment}}}")
        if number % _MAX_PENDING_FLOATS == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"
