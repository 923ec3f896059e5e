"""Parsing of one cell: a score, its standard deviation, a bracketed value and annotations."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzybench.benchmarks.data.numbers import (
    MISSING_MARKERS,
    NUMERIC_MISSING_MARKERS,
    NumberParseError,
    parse_numbers,
)
from fuzzybench.benchmarks.data.readers.raw_table import RawTable

# The LaTeX and Markdown readers insert this control character before bold text.
BOLD_MARKER = "\x02"
_MISSING_SCORE_MARKERS = (
    MISSING_MARKERS
    | NUMERIC_MISSING_MARKERS
    | {"---", "−", "n.a", "×", "✗", "/", "*", "oom", "oot", "dnf", "timeout", "t/o"}
)
_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*\.?|[.,]\d+)(?:[eE][-+−]?\d+)?"
_EMOJI = r"\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff\ufe0f"
_SYMBOL = rf"[*∗⋆★†‡§¶•∙●○◦∘°↑↓⇑⇓▲▼△▽▴▾⊕⊖+\-−–=≈~∼✓#⁰¹²³⁴-⁹⁺⁻ᵃ-ᶻ {_EMOJI}]"
_ANNOTATIONS = rf"(?:{_SYMBOL}|\^\{{[^{{}}]*\}}|\^\w)*+"
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SCORE_CELL = re.compile(
    rf"[*_†‡•∙●○◦∘ {_EMOJI}]*(?:\^\{{[^{{}}]*\}})?"
    rf"(?P<value>{_NUMBER})(?P<percent> ?%)?(?: ?s\b)?_*{_ANNOTATIONS}"
    rf"(?:\(? ?± ?(?P<sd>{_NUMBER}) ?%?\)?{_ANNOTATIONS})?"
    rf"(?P<brackets>(?:[(\[][^()\[\]]*[)\]]{_ANNOTATIONS}){{0,3}})(?:[a-e]{{1,3}}|v)?_*"
)
_BRACKETED_NUMBER = re.compile(rf"[(\[] ?({_NUMBER}) ?%? ?[)\]]")
_WIN_TIE_LOSS = re.compile(r"[(\[]?(\d+) ?[/|:–-] ?(\d+) ?[/|:–-] ?(\d+)[)\]]?")
_SCORE_SUFFIX = re.compile(rf"[(\[±].*|{_SYMBOL}+|\^\{{.*|v")


class ScoreCell(NamedTuple):
    """The components of a cell. The defaults represent a missing score.

    Attributes
    ----------
    value, sd, bracketed : str
        The numbers, as strings, because the decimal mark is inferred from the whole table.
    is_bold, is_percent : bool
        Whether the score is in bold, and whether it has a percent sign.
    is_valid : bool
        False for text that is neither a score nor a missing marker.
    """

    value: str = ""
    sd: str = ""
    bracketed: str = ""
    is_bold: bool = False
    is_percent: bool = False
    is_valid: bool = True


def parse_cell(text: str) -> ScoreCell:
    """Split a cell such as "94.5 ± 1.2 (3)" into its components."""
    if re.search(r"\\[a-zA-Z]", text):
        # Programs write LaTeX into CSV cells too. The import is slow, so it is deferred.
        from fuzzybench.benchmarks.compare.latex_syntax import convert_latex_to_text

        text = convert_latex_to_text(re.sub(r"(?<!\\)%", r"\\%", text))
    text = re.sub(r":[a-z_]+:", "", text)  # An emoji's name in Markdown, such as :star:.
    is_bold = bool(re.match(rf"[^\d]*{BOLD_MARKER}|\*\*.*\d.*\*\*", text))
    text = " ".join(text.replace(BOLD_MARKER, "").translate(_FULL_WIDTH_TO_ASCII).split())
    text = re.sub(r"\+/[-−]|\+-(?= ?[\d.])|\$?\\pm\$?", "±", text)
    text = re.sub(r" ?[×x·⋅] ?10\^\{?([-+−]?\d+)\}?", r"e\1", text)
    text = re.sub(r"\^\{ ?([±(][^{}]*)\}", r"\1", text)
    if text.casefold() in _MISSING_SCORE_MARKERS:
        return ScoreCell()
    if re.fullmatch(r"(?i)(nan|[-–—]+) ?± ?(nan|[-–—]+)", text):
        return ScoreCell()
    match = _SCORE_CELL.fullmatch(re.sub(r"(?i) ?± ?nan", "", text))
    if match is None:
        return ScoreCell(is_valid=False)
    sd = match["sd"] or ""
    bracketed_numbers = _BRACKETED_NUMBER.findall(match["brackets"])
    if len(bracketed_numbers) > 1 and not sd:
        sd = bracketed_numbers.pop(0)
    return ScoreCell(
        value=match["value"],
        sd=sd,
        bracketed=bracketed_numbers[0] if bracketed_numbers else "",
        is_bold=is_bold,
        is_percent=bool(match["percent"]),
    )


def parse_win_tie_loss(text: str) -> tuple[int, int, int] | None:
    """Return the three counts in a cell such as "12/3/5", or None for any other cell."""
    match = _WIN_TIE_LOSS.fullmatch(text.replace(BOLD_MARKER, "").strip("* "))
    return (int(match[1]), int(match[2]), int(match[3])) if match else None


def is_score_suffix(text: str) -> bool:
    """Return whether a cell continues the previous one, as "± 1.2", "(3)" and "•" do."""
    return bool(_SCORE_SUFFIX.fullmatch(text.replace(BOLD_MARKER, "")))


def clean_label(text: str) -> str:
    """Remove markup from a label, and the apostrophe that escapes a spreadsheet formula."""
    text = re.sub(r"\^\{([^{}]*)\}", r"\1", " ".join(text.replace(BOLD_MARKER, "").split()))
    return re.sub(r"^\*\*(.+)\*\*$|^'(?=[-=+@])", lambda match: match[1] or "", text)


def parse_table_numbers(
    table: RawTable, strings: pd.Series, locations: pd.DataFrame, decimal_mark: str | None
) -> pd.Series:
    """Parse all numbers of a table together, since they share one decimal mark.

    Parameters
    ----------
    table : RawTable
        Supplies the default decimal mark, and the file name for errors.
    strings : Series of str
        The numbers to parse.
    locations : DataFrame
        The `line` and `column` of each string, in the same order.
    decimal_mark : {".", ","} or None
        The decimal mark, or None to infer it.

    Returns
    -------
    Series of float
        The values, with the index of `strings`.
    """
    try:
        values = parse_numbers(
            pa.array(list(strings), pa.string()),
            decimal_mark=decimal_mark,
            file_marks=[],
            default_mark=table.default_decimal_mark,
        )
        if np.isinf(values).any():
            raise NumberParseError(int(np.isinf(values).argmax()), "the value is infinite.")
    except NumberParseError as error:
        line_number, column_name = locations.iloc[error.cell_index]
        raise table.make_error(line_number, column_name, str(error)) from None
    return pd.Series(values, strings.index)
