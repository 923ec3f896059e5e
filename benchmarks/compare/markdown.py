"""A reader for the tables of a Markdown document."""

import re
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.token import Token

from fuzzybench.benchmarks.compare.cell_parser import BOLD_MARKER
from fuzzybench.benchmarks.compare.latex_syntax import convert_latex_to_text
from fuzzybench.benchmarks.data.readers.raw_table import RawTable

DELIMITER_ROW = re.compile(r"^(?=.*\|)[ |:]*-[ |:-]*$", re.MULTILINE)
_TEXT_BY_HTML_TAG = {
    "<b>": BOLD_MARKER,
    "<strong>": BOLD_MARKER,
    "<sup>": "^{",
    "</sup>": "}",
    "<sub>": "^{",
    "</sub>": "}",
}
_SECTION_BREAK = ""
_TEXT_BY_TOKEN_TYPE = {"strong_open": BOLD_MARKER, "softbreak": " "}
_CAPTION = re.compile(
    rf"{BOLD_MARKER}?\s*(?:table|tab\.)\s*(?P<number>\w*\d\w*|[IVX]+\b)?", re.IGNORECASE
)


def read_markdown_tables(text: str, location: str) -> list[RawTable]:
    """Return the tables in `text`, with their captions. `location` names it in errors."""
    tables = []
    # The paragraphs and headings before each table, and after the last one.
    paragraphs: list[list[str]] = [[]]
    rows: list[list[str]] = []
    line_numbers: list[int] = []
    for token in MarkdownIt("commonmark").enable("table").parse(text):
        match token.type:
            case "tr_open":
                rows.append([])
                line_numbers.append((token.map or [0])[0] + 1)
            case "inline" if rows:
                rows[-1].append(_render_inline(token))
            case "heading_open":
                paragraphs[-1].append(_SECTION_BREAK)
            case "inline":
                paragraphs[-1].append(_render_inline(token))
            case "table_close":
                tables.append(RawTable.from_rows(rows, line_numbers, location))
                paragraphs.append([])
                rows = []
                line_numbers = []
    texts_above = [block[-1] if block else "" for block in paragraphs[:-1]]
    texts_below = [block[0] if block else "" for block in paragraphs[1:]]
    # The first table determines whether the document's captions are above or below.
    captions = texts_above
    if tables and _CAPTION.match(texts_below[0]) and not _CAPTION.match(texts_above[0]):
        captions = texts_below
    for index, table in enumerate(tables):
        table.caption = captions[index].replace(BOLD_MARKER, "")
        # The footer holds the nearby text: the section above the table, and the paragraph below.
        section = list(takewhile(_SECTION_BREAK.__ne__, reversed(paragraphs[index])))
        is_next_caption = index + 1 < len(tables) and len(paragraphs[index + 1]) == 1
        text_below = "" if is_next_caption else texts_below[index]
        table.footer = ". ".join([*section[1:], text_below])
        match = _CAPTION.match(table.caption)
        table.identifiers = (match["number"] if match and match["number"] else str(index + 1),)
    return tables


def _render_inline(inline: Token) -> str:
    fragments = []
    for token in inline.children or ():
        if token.type != "html_inline":
            fragments.append(_TEXT_BY_TOKEN_TYPE.get(token.type, token.content))
        elif token.content.lower() in _TEXT_BY_HTML_TAG:
            fragments.append(_TEXT_BY_HTML_TAG[token.content.lower()])
        elif "br" in token.content:
            fragments.append(" ")
    text = "".join(fragments).strip()
    if re.search(r"(?<!\\)\$", inline.content):
        text = re.sub(r"\$[^$]+\$", lambda match: convert_latex_to_text(match[0]), text)
    return text
