"""Parsing of each column of a raw table as numeric or categorical."""

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzybench.benchmarks.config.datasets import DatasetEntry
from fuzzybench.benchmarks.data.dataset import Array, sort_categories
from fuzzybench.benchmarks.data.numbers import (
    MISSING_MARKERS,
    NUMERIC_MISSING_MARKERS,
    NumberParseError,
    detect_decimal_marks,
    is_number,
    parse_numbers,
)
from fuzzybench.benchmarks.data.readers.raw_table import RawTable, to_string_array

# float64 represents every integer up to this one exactly.
MAX_EXACT_INTEGER = 2**53
MAX_NUMERIC_CLASSES = 40
_MAX_ORDINAL_CATEGORIES = 10
_TYPE_INFERENCE_SAMPLE_SIZE = 200
_EMPTY_STRING = pa.scalar("")
_NULL_STRING = pa.scalar(None, pa.string())
_INFINITY = r"(?i:[-+]?inf(inity)?)"
# A cell as a program writes it: no unit, no thousands separator, and a standard missing marker.
_UNFORMATTED_TEMPLATE = (
    r"^([-+]?({mantissa})([eE][-+]?\d+)?|{infinity}|(?i:[-+]?nan)|\?|NA|#?N/A|null|NULL|<null>|)$"
)
_MANTISSA_BY_DECIMAL_MARK = {".": r"\d+\.?\d*|\.\d+", ",": r"\d+,?\d*|,\d+", None: r"\d+"}
_ANY_UNFORMATTED = re.compile(_UNFORMATTED_TEMPLATE.format(mantissa=r"[\d.,]+", infinity=_INFINITY))
_NUMERIC_MARKER = re.compile(r"[-+]?(\d*[.,]?\d+(e[-+]?\d+)?|inf)")
_DETECTION_LIMIT = re.compile(r"[<>≤≥]=? ?(.+)")
_INTEGER = re.compile(r"[-+]?\d+(\.0+)?")
_INTEGER_WITH_ZERO_FRACTION = re.compile(r"^(-?\d+)\.0+$")


def normalize_category(text: str) -> str:
    """Normalize Unicode and whitespace in `text`, and write an integer such as 1.0 as 1."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return _INTEGER_WITH_ZERO_FRACTION.sub(r"\1", text)


def casefold_category(category: str) -> str:
    """Return a key for `category` that ignores letter case and trailing full stops."""
    return category.casefold().rstrip(".")


class ParsedColumns:
    """The selected columns of a raw table, each parsed as numeric or categorical.

    Parameters
    ----------
    table : RawTable
        The table to parse.
    entry : DatasetEntry
        Supplies the options `missing`, `decimal` and `letter_case`.
    column_indices : collection of int
        The columns to parse.
    categorical_indices, numeric_indices : collection of int, default=()
        The columns whose type is fixed. If a column is in both, it is categorical.
    key_indices : collection of int, default=()
        Group, fold and identifier columns. They are categorical unless every cell is an
        unformatted number.
    target_index : int, default=None
        The target column, whose labels may mix integers and text.

    Attributes
    ----------
    values : ndarray of shape (n_columns, n_rows)
        The values by column index. A categorical column is filled by `encode_column`, which is
        never called for an excluded identifier.
    distinct_strings : dict of int to pyarrow.Array
        The distinct raw strings of each categorical column.
    string_codes : dict of int to ndarray
        The index in `distinct_strings` of each cell of a categorical column, or -1 for null.
    """

    def __init__(
        self,
        table: RawTable,
        entry: DatasetEntry,
        column_indices: Collection[int],
        *,
        categorical_indices: Collection[int] = (),
        numeric_indices: Collection[int] = (),
        key_indices: Collection[int] = (),
        target_index: int | None = None,
    ) -> None:
        self.table = table
        self.values = np.zeros((len(table.columns), table.n_rows))
        self.distinct_strings: dict[int, pa.Array] = {}
        self.string_codes: dict[int, Array] = {}
        self._entry = entry
        self._target_index = target_index
        self._categories: dict[int, tuple[str, ...]] = {}
        self._user_markers = {normalize_category(marker).lower() for marker in entry.missing}
        self._untyped_indices = []
        for index in sorted(column_indices):
            if index in categorical_indices:
                self._read_strings(index)
            elif isinstance(table.columns[index], np.ndarray):
                self.values[index] = table.columns[index]
            else:
                self._untyped_indices.append(index)
        for index in self._untyped_indices:
            if (numbers := self._cast_to_float(index)) is not None:
                self.values[index] = numbers
                continue
            self._read_strings(index)
            if self._is_unformatted_numeric(index):
                self._convert_to_numeric(index, extra_markers={"-nan", "+nan"})
            elif index not in key_indices and (index in numeric_indices or self._is_numeric(index)):
                self._convert_to_numeric(index)
        for index in set(key_indices) & set(column_indices):
            if (np.abs(self.values[index]) > MAX_EXACT_INTEGER).any():
                self._read_strings(index)
        for marker in filter(_NUMERIC_MARKER.fullmatch, self._user_markers):
            self.values[self.values == float(marker.replace(",", "."))] = np.nan
        is_infinite = np.isinf(self.values)
        if is_infinite.any():
            column_index, row_index = np.argwhere(is_infinite)[0]
            raise table.make_cell_error(row_index, column_index, "the value is infinite.")

    def is_categorical(self, column_index: int) -> bool:
        """Return whether the column was parsed as categorical."""
        return column_index in self.string_codes

    def encode_column(self, column_index: int) -> tuple[str, ...] | None:
        """Write a column's category indices to `values`, and return its sorted categories.

        A numeric column is unchanged, and the result is then None.
        """
        if self.is_categorical(column_index) and column_index not in self._categories:
            labels = self._normalize_strings(column_index)
            categories = sort_categories({label for label in labels if label is not None})
            codes: dict[str | None, int] = {name: code for code, name in enumerate(categories)}
            # The extra element maps the string code -1 to NaN.
            lookup = np.array([codes.get(label, np.nan) for label in [*labels, None]], float)
            self.values[column_index] = lookup[self.string_codes[column_index]]
            self._categories[column_index] = categories
        return self._categories.get(column_index)

    def to_matrix(self, column_indices: list[int]) -> Array:
        """Return the columns as a C-contiguous array of shape (n_rows, len(column_indices))."""
        return np.ascontiguousarray(self.values[column_indices].T)

    @cached_property
    def _file_marks(self) -> list[str]:
        """The decimal marks that the first rows of the file require."""
        n_rows = max(20, 5000 // len(self._untyped_indices))
        heads = (self.table.columns[index].slice(0, n_rows) for index in self._untyped_indices)
        return detect_decimal_marks(to_string_array(*heads))

    def _get_file_decimal_mark(self) -> str | None:
        """Return the decimal mark of the whole file, or None if it is unknown or inconsistent."""
        if self._entry.decimal:
            return self._entry.decimal
        if len(self._file_marks) > 1:
            return None
        return self._file_marks[0] if self._file_marks else self.table.default_decimal_mark

    def _cast_to_float(self, column_index: int) -> Array | None:
        """Return the column if it has only plain numbers and empty cells, and otherwise None.

        `parse_numbers` gives the same values, but its regular expressions take ten times as long.
        """
        if self._user_markers or self._get_file_decimal_mark() != ".":
            return None
        cells = to_string_array(self.table.columns[column_index])
        cells = pc.if_else(pc.equal(cells, _EMPTY_STRING), _NULL_STRING, cells)
        try:
            # A failing cast reads every cell, so the first cells are tried alone.
            cells.slice(0, _TYPE_INFERENCE_SAMPLE_SIZE).cast(pa.float64())
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None

    def _read_strings(self, column_index: int) -> None:
        encoded = to_string_array(self.table.columns[column_index]).dictionary_encode()
        self.string_codes[column_index] = encoded.indices.fill_null(-1).to_numpy()
        self.distinct_strings[column_index] = encoded.dictionary

    def _is_unformatted_numeric(self, column_index: int) -> bool:
        """Return whether every cell is an unformatted number or a standard missing marker."""
        strings = self.distinct_strings[column_index]
        # The first string rejects most text columns, without detection of the decimal mark.
        if len(strings) and not _ANY_UNFORMATTED.match(strings[0].as_py().strip()):
            return False
        mantissa = _MANTISSA_BY_DECIMAL_MARK[self._get_file_decimal_mark()]
        pattern = _UNFORMATTED_TEMPLATE.format(mantissa=mantissa, infinity=_INFINITY)
        is_unformatted = pc.match_substring_regex(pc.utf8_trim_whitespace(strings), pattern)
        return pc.all(is_unformatted, min_count=0).as_py()

    def _is_numeric(self, column_index: int) -> bool:
        """Return whether a column's non-numeric strings are errors rather than categories."""
        sample = self.distinct_strings[column_index].slice(0, _TYPE_INFERENCE_SAMPLE_SIZE)
        strings = [string.strip() for string in sample.to_pylist()]
        is_numeric = np.array([is_number(string) for string in strings])
        if not is_numeric.any():
            return False
        counts = np.bincount(self.string_codes[column_index] + 1)[1 : len(strings) + 1]
        markers = MISSING_MARKERS | NUMERIC_MISSING_MARKERS | self._user_markers
        is_missing = np.array([string.lower() in markers for string in strings])
        is_limit = np.array([_is_detection_limit(string) for string in strings])
        is_text = ~(is_numeric | is_limit | is_missing)
        # For example 2, 3, 4 and "5 or more".
        is_ordinal = (
            len(strings) <= _MAX_ORDINAL_CATEGORIES
            and all(string.isdigit() for string in compress(strings, is_numeric))
            and is_text.any()
            and counts[is_text].min() >= max(3, counts.sum() / 20)
        )
        # For example the classes 1, 2, 3 and U. A string that occurs once may be a typing error.
        is_mixed_target = (
            column_index == self._target_index
            and len(strings) <= MAX_NUMERIC_CLASSES
            and all(_INTEGER.fullmatch(string) for string in compress(strings, is_numeric))
            and is_text.any()
            and counts[is_text].min() > 1
        )
        is_mostly_numeric = counts[is_numeric | is_limit].sum() >= counts[is_text].sum()
        if not (is_ordinal or is_mixed_target):
            return bool(is_mostly_numeric or is_numeric.sum() >= max(10, 3 * is_text.sum()))
        if is_mostly_numeric:
            self.table.notes.append(
                f"column '{self.table.get_column_name(column_index)}' is read as categorical, "
                f"because it contains '{strings[is_text.argmax()]}'; if that marks a missing "
                "value, list it under `missing`"
            )
        return False

    def _convert_to_numeric(self, column_index: int, extra_markers: Collection[str] = ()) -> None:
        codes = self.string_codes.pop(column_index)
        strings = self.distinct_strings.pop(column_index)
        markers = pa.array({*self._user_markers, *extra_markers}, pa.string())
        is_missing = pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(strings)), markers)
        try:
            numbers = parse_numbers(
                pc.if_else(is_missing, "", strings),
                decimal_mark=self._entry.decimal,
                file_marks=self._file_marks,
                default_mark=self.table.default_decimal_mark,
                advice="Correct it, list it under `missing`, or list the column under "
                "`categorical` or `drop`.",
            )
        except NumberParseError as error:
            cell = strings[error.cell_index].as_py().strip()
            if _is_detection_limit(cell):
                message = (
                    f"'{cell}' is a detection limit, not a measured value. Replace it with a "
                    "number, list it under `missing`, or list the column under `drop`."
                )
            elif re.fullmatch(_INFINITY, cell):
                message = "the value is infinite."
            else:
                message = str(error)
            row_index = int((codes == error.cell_index).argmax())
            raise self.table.make_cell_error(row_index, column_index, message) from None
        self.values[column_index] = np.append(numbers, np.nan)[codes]

    def _normalize_strings(self, column_index: int) -> list[str | None]:
        """Return the category of each distinct string, or None for a missing marker."""
        markers = self._user_markers
        letter_case = self._entry.letter_case
        if column_index in self.table.nominal_indices:
            # The categories that a format declares are used verbatim.
            letter_case = letter_case or "keep"
        else:
            markers = markers | MISSING_MARKERS
        labels: list[str | None] = []
        first_spellings: dict[str, str] = {}
        for code, string in enumerate(self.distinct_strings[column_index].to_pylist()):
            label = normalize_category(string)
            if label.lower() in markers:
                labels.append(None)
            elif letter_case == "keep":
                labels.append(label)
            else:
                first_spelling = first_spellings.setdefault(casefold_category(label), label)
                if first_spelling != label and letter_case is None:
                    raise self.table.make_cell_error(
                        int((self.string_codes[column_index] == code).argmax()),
                        column_index,
                        f"'{label}' and '{first_spelling}' differ only in letter case or a full "
                        "stop. Set `letter_case: ignore` if they are one category, or "
                        "`letter_case: keep` if they are two.",
                    )
                labels.append(first_spelling)
        return labels


def _is_detection_limit(cell: str) -> bool:
    match = _DETECTION_LIMIT.fullmatch(cell)
    return match is not None and is_number(match[1])
