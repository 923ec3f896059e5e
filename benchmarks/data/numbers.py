"""Parsing of formatted numbers. An ambiguous decimal mark is an error, never a guess."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from fuzzybench.benchmarks.data.dataset import Array

MISSING_MARKERS = {"", "?", "na", "n/a", "nan", "null", "#n/a", "<null>"}
# These mark a missing value only in a numeric column; in a text column they may be categories.
NUMERIC_MISSING_MARKERS = {"none", "-", "--", "–", "—", ".", "n.a."}
_NUMBER_TEMPLATE = (
    r"^[-+]?((\d+|[1-9]\d{{0,2}}({thousands}\d{{3}})+)({decimal}\d*)?|{decimal}\d+)"
    r"([eE][-+]?\d+)?$"
)
_PATTERN_BY_DECIMAL_MARK = {
    ".": _NUMBER_TEMPLATE.format(thousands=",", decimal=r"\."),
    ",": _NUMBER_TEMPLATE.format(thousands=r"\.", decimal=","),
}
_NUMBER = re.compile("|".join(_PATTERN_BY_DECIMAL_MARK.values()), re.ASCII)
_UNIT_SYMBOLS = "%$€£ \u00a0"
_SPACED_THOUSANDS = "(\\d)[ '’\u00a0\u202f](\\d\\d\\d)"


class NumberParseError(ValueError):
    """An invalid number at `cell_index`. The caller adds the location in the file."""

    def __init__(self, cell_index: int, message: str) -> None:
        super().__init__(message)
        self.cell_index = cell_index


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number under either decimal mark."""
    stripped = cell.strip(_UNIT_SYMBOLS).replace("−", "-")
    return bool(_NUMBER.match(re.sub(_SPACED_THOUSANDS, r"\1\2", stripped)))


def detect_decimal_marks(cells: pa.Array) -> list[str]:
    """Return the decimal marks that some of `cells` require, the more frequent first."""
    return _find_required_marks(_match_numbers(_strip_formatting(cells)))


def parse_numbers(
    cells: pa.Array,
    *,
    decimal_mark: str | None,
    file_marks: list[str],
    default_mark: str | None,
    advice: str = "",
) -> Array:
    """Parse strings that share one decimal mark.

    Parameters
    ----------
    cells : pyarrow.Array of str
        The strings to parse.
    decimal_mark : {".", ","} or None
        The decimal mark, or None to infer it from `cells`.
    file_marks : list of str
        The marks detected in the whole file. A single one applies if `cells` require none.
    default_mark : {".", ","} or None
        The mark that applies if there is no other evidence.
    advice : str, default=""
        A sentence appended to the error for a cell that is not a number.

    Returns
    -------
    ndarray of float
        The values, with NaN for a missing value.

    Raises
    ------
    NumberParseError
        If a cell is not a number, or if its decimal mark is ambiguous.
    """
    cells = pc.utf8_trim_whitespace(cells)
    markers = pa.array(MISSING_MARKERS | NUMERIC_MISSING_MARKERS)
    is_missing = pc.is_in(pc.utf8_lower(cells), markers)
    stripped = _strip_formatting(pc.if_else(is_missing, pa.scalar(None, cells.type), cells))
    matches_by_mark = _match_numbers(stripped)
    if decimal_mark is None:
        if required_marks := _find_required_marks(matches_by_mark):
            decimal_mark = required_marks[0]
        elif len(file_marks) == 1:
            decimal_mark = file_marks[0]
        else:
            _check_unambiguous(stripped, matches_by_mark["."], default_mark)
            decimal_mark = default_mark or "."
    is_valid = matches_by_mark[decimal_mark]
    if not is_valid.all():
        index = int(is_valid.argmin())
        cell = cells[index].as_py()
        if is_number(cell):
            message = f"'{cell}' does not use the decimal mark '{decimal_mark}' of the other cells."
        else:
            message = f"'{cell}' is not a number. {advice}".strip()
        raise NumberParseError(index, message)
    thousands_separator = "," if decimal_mark == "." else "."
    digits = pc.replace_substring(stripped, thousands_separator, "")
    numbers = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False)


def _strip_formatting(cells: pa.Array) -> pa.Array:
    """Remove unit symbols and the spaces or apostrophes between thousands."""
    cells = pc.replace_substring(pc.utf8_trim(cells, _UNIT_SYMBOLS), "−", "-")
    # Adjacent matches overlap by one digit, so one pass replaces only every other separator.
    for _ in range(2):
        cells = pc.replace_substring_regex(cells, _SPACED_THOUSANDS, r"\1\2")
    return cells


def _match_numbers(cells: pa.Array) -> dict[str, Array]:
    """Return, for each decimal mark, the mask of the cells that are valid numbers or null."""
    return {
        mark: pc.match_substring_regex(cells, regex).fill_null(True).to_numpy(zero_copy_only=False)
        for mark, regex in _PATTERN_BY_DECIMAL_MARK.items()
    }


def _find_required_marks(matches_by_mark: dict[str, Array]) -> list[str]:
    matches_point = matches_by_mark["."]
    matches_comma = matches_by_mark[","]
    counts = {
        ".": (matches_point & ~matches_comma).sum(),
        ",": (matches_comma & ~matches_point).sum(),
    }
    return sorted((mark for mark in counts if counts[mark]), key=lambda mark: -counts[mark])


def _check_unambiguous(cells: pa.Array, is_valid: Array, default_mark: str | None) -> None:
    has_mark = pc.match_substring_regex(cells, "," if default_mark else "[.,]").fill_null(False)
    is_ambiguous = has_mark.to_numpy(zero_copy_only=False) & is_valid
    if is_ambiguous.any():
        index = int(is_ambiguous.argmax())
        raise NumberParseError(
            index,
            f"'{cells[index]}' could contain a decimal mark or a thousands separator. "
            'Set `decimal` to "." or ",".',
        )
