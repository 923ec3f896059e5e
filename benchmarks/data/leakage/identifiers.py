"""Detection of record and subject identifiers, which must not be used as features."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzybench.benchmarks.data.column_parser import ParsedColumns
from fuzzybench.benchmarks.data.dataset import Array
from fuzzybench.benchmarks.data.leakage.findings import Finding, FindingKind
from fuzzybench.benchmarks.data.leakage.statistics import MIN_SUBJECTS
from fuzzybench.benchmarks.data.numbers import MISSING_MARKERS
from fuzzybench.benchmarks.data.readers.raw_table import RawTable


class NameHint(Enum):
    """The kind of identifier that a column's name suggests."""

    SUBJECT_ID = auto()  # patient_id
    SUBJECT = auto()  # patient, which could also be a binary feature
    RECORD = auto()  # index or sample_id
    FOREIGN_KEY = auto()  # region_id or family_id, which could be a category or a subject
    SERIAL = auto()  # No, which could also be nitric oxide


_SUBJECT = (
    "(patient|subject|subj|participant|person|individual|speaker|user|customer|client|student"
    "|animal|mouse|donor|volunteer|respondent|writer|proband|paciente|sujet|sujeto|hasta|患者|病人)"
)
_RECORD = "(record|row|case|sample|instance|observation|obs|entry|specimen)"
_ID_SUFFIX = "( ?(id|no|nr|num|number|code|name|key|index|idx|identifier|编号))+"
_NAME_PATTERNS = {
    NameHint.SUBJECT_ID: re.compile(
        f"({_SUBJECT}|pat|pt|sub){_ID_SUFFIX}|(.+ )?{_SUBJECT} id"
        f"|(id|name) (of )?{_SUBJECT}|id|pid|mrn|usubjid|medical record number"
    ),
    NameHint.SUBJECT: re.compile(_SUBJECT),
    NameHint.RECORD: re.compile(
        rf"{_RECORD}{_ID_SUFFIX}|uuid|guid|identifier|index|idx|(full )?name"
        r"|row ?names?|unnamed 0( \d)?|(index )?level 0|编号"
    ),
    NameHint.FOREIGN_KEY: re.compile(".+ (id|uuid|guid|identifier)|id .+"),
    NameHint.SERIAL: re.compile(
        f"{_RECORD}|(s|sl|sr|serial|seq|hospital|accession){_ID_SUFFIX}"
        "|no|nr|num|number|key|code|序号"
    ),
}
# A name such as EmployeeNumber, which is a hint only for a column of distinct integers. A name in
# one letter case, such as EMPNO, has no word boundary; acid, lipid and the like are measurements.
_NUMBER_NAME = re.compile(
    ".+ (num|key|ref|reference|serial)|.+(number|nummer|numarası|code|no|nr|编号)|n[uú]m[eé]ro .+"
    "|.{3,}(?<![co])(?<!lip|sol|flu|iqu)id"
)
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]")
_LAST_SEGMENT = r"[-_./ ][^-_./ ]+(\.[a-z]{3,4})?$"
# If more integer columns than this have all-distinct values, they are measurements.
_MAX_SERIAL_COLUMNS = 3


@dataclass
class IdentifierColumns:
    """The indices of the columns that are, or resemble, identifiers.

    Attributes
    ----------
    records : list of int
        Columns that identify a row.
    subjects : list of int
        Columns that identify a subject with several rows.
    unique_features : list of int
        Features with all-distinct values, which would hide duplicate rows.
    ambiguous : list of int
        Columns with a subject's name, but with few enough values to be categorical features.
    foreign_keys : list of int
        Columns with a name such as region_id, whose repeated values are categories or subjects.
    """

    records: list[int] = field(default_factory=list)
    subjects: list[int] = field(default_factory=list)
    unique_features: list[int] = field(default_factory=list)
    ambiguous: list[int] = field(default_factory=list)
    foreign_keys: list[int] = field(default_factory=list)

    @property
    def confirmed(self) -> set[int]:
        """The indices of the columns that are evidently identifiers."""
        return {*self.records, *self.subjects}


def split_column_name(name: str) -> str:
    """Return the words of `name` in lower case, separated by single spaces."""
    return " ".join(_WORD_BOUNDARY.sub(" ", name.replace("#", " no")).lower().split())


def classify_column_names(table: RawTable) -> dict[int, NameHint]:
    """Return the hint of each column whose name suggests an identifier, by column index."""
    hints = dict.fromkeys(range(table.n_index_columns), NameHint.RECORD)
    if not table.has_header:
        return hints
    for index, name in enumerate(table.column_names or ()):
        words = split_column_name(name)
        for hint, pattern in _NAME_PATTERNS.items():
            if pattern.fullmatch(words):
                hints[index] = hint
                break
        # A saved DataFrame index has an empty header cell, and so has a generated name.
        if name == "column 1":
            hints[index] = NameHint.RECORD
    return hints


def find_identifiers(
    columns: ParsedColumns, column_indices: list[int], name_hints: dict[int, NameHint]
) -> IdentifierColumns:
    """Find the identifiers among `column_indices`, from their names and values."""
    table = columns.table
    # KEEL's partitions repeat every row after the first pair of files.
    n_rows = table.file_offsets[1] if len(table.file_offsets) > 1 else table.n_rows
    identifiers = IdentifierColumns()
    for index in column_indices:
        if index in name_hints:
            _classify_hinted_column(columns, index, name_hints[index], n_rows, identifiers)
    remaining_indices = sorted(set(column_indices) - identifiers.confirmed)

    for index in filter(columns.is_categorical, remaining_indices):
        strings = columns.distinct_strings[index]
        if len(strings) >= max(0.9 * n_rows, MIN_SUBJECTS):
            is_free_text = any(" " in string for string in strings.slice(0, 20).to_pylist())
            if is_free_text:
                identifiers.unique_features.append(index)
            else:
                identifiers.records.append(index)

    numeric_indices = np.array(
        [index for index in remaining_indices if not columns.is_categorical(index)], int
    )
    sorted_values = np.sort(columns.values[numeric_indices, : table.n_first_file_rows])
    is_integer = (sorted_values == np.floor(sorted_values)).all(axis=1)
    is_unique = is_integer & (np.diff(sorted_values) > 0).all(axis=1)
    is_counter = is_unique & _is_row_counter(sorted_values, has_header=table.has_header)
    if is_counter.sum() <= _MAX_SERIAL_COLUMNS:
        identifiers.records += numeric_indices[is_counter].tolist()
    sparse_indices = numeric_indices[is_unique & ~is_counter].tolist()
    for index in sparse_indices:
        has_number_name = _has_number_name(table, index)
        if has_number_name and _is_monotonic(columns.values[index, : table.n_first_file_rows]):
            identifiers.records.append(index)
        elif has_number_name or len(sparse_indices) <= _MAX_SERIAL_COLUMNS:
            identifiers.unique_features.append(index)
    return identifiers


def _has_number_name(table: RawTable, column_index: int) -> bool:
    return bool(_NUMBER_NAME.fullmatch(split_column_name(table.get_column_name(column_index))))


def _is_monotonic(values: Array) -> bool:
    return len(np.unique(np.sign(np.diff(values)))) == 1


def _get_non_missing_values(columns: ParsedColumns, column_index: int, n_rows: int) -> Array:
    if columns.is_categorical(column_index):
        codes = columns.string_codes[column_index][:n_rows]
        strings = pc.utf8_lower(columns.distinct_strings[column_index])
        is_missing = pc.is_in(strings, pa.array(MISSING_MARKERS)).to_numpy(zero_copy_only=False)
        return codes[~np.append(is_missing, True)[codes]]
    values = columns.values[column_index, :n_rows]
    return values[~np.isnan(values)]


def _is_row_counter(sorted_values: Array, *, has_header: bool = True) -> Array:
    """Return whether distinct integers fill their range too densely to be measurements."""
    n_rows = sorted_values.shape[-1]
    value_range = sorted_values[..., -1] - sorted_values[..., 0] + 1
    # Without a header, it suffices that random draws from the range would have had many ties.
    max_range = n_rows / 0.9 if has_header else max(n_rows, n_rows**2 / 30)
    return (n_rows >= 6) & (value_range <= max_range)


def _classify_hinted_column(
    columns: ParsedColumns,
    column_index: int,
    hint: NameHint,
    n_rows: int,
    identifiers: IdentifierColumns,
) -> None:
    """Add the column to `identifiers` if its first `n_rows` values confirm `hint`."""
    table = columns.table
    values = _get_non_missing_values(columns, column_index, n_rows)
    n_distinct = len(np.unique(values))
    if n_distinct < 2 or (values % 1).any():
        return
    has_subject_name = hint is NameHint.SUBJECT or (
        hint is NameHint.SUBJECT_ID and table.get_column_name(column_index).lower() != "id"
    )
    # The training file and the test file may each number their rows from 1.
    training_values = np.unique(values[: table.n_first_file_rows])
    is_per_file_counter = (
        not columns.is_categorical(column_index)
        and not has_subject_name
        and len(training_values) == table.n_first_file_rows
        and _is_row_counter(training_values)
    )
    has_many_values = n_distinct >= MIN_SUBJECTS
    if n_distinct == len(values) or is_per_file_counter:
        identifiers.records.append(column_index)
    elif hint is NameHint.FOREIGN_KEY and MIN_SUBJECTS <= n_distinct <= len(values) / 2:
        # With more distinct values than this, the column cannot be a useful category.
        identifiers.foreign_keys.append(column_index)
    elif hint is NameHint.SUBJECT_ID or (hint is not NameHint.SERIAL and has_many_values):
        identifiers.subjects.append(column_index)
    elif hint is NameHint.SUBJECT and n_distinct > 2:
        identifiers.ambiguous.append(column_index)


def check_identifiers(
    columns: ParsedColumns,
    identifiers: IdentifierColumns,
    *,
    subject_candidates: list[int],
    feature_indices: Collection[int],
    categorical_indices: Collection[int],
) -> Iterator[Finding]:
    """Yield the findings for `identifiers`.

    Parameters
    ----------
    columns : ParsedColumns
        The parsed table.
    identifiers : IdentifierColumns
        The result of `find_identifiers`.
    subject_candidates : list of int
        The result of `select_subject_candidates`, or an empty list if `groups` is set.
    feature_indices : collection of int
        The columns that are features unless they are identifiers.
    categorical_indices : collection of int
        The columns under `categorical`, which are therefore not subject identifiers.
    """
    table = columns.table
    subject_index = None
    if len(subject_candidates) == 1 and subject_candidates[0] not in identifiers.ambiguous:
        subject_index = subject_candidates[0]
    elif subject_candidates:
        details = {"columns": _format_alternatives(table, subject_candidates)}
        yield Finding(FindingKind.POSSIBLE_SUBJECT_ID, details)
    if foreign_keys := [
        index
        for index in identifiers.foreign_keys
        if index in feature_indices and index not in categorical_indices
    ]:
        details = {"columns": _format_alternatives(table, foreign_keys)}
        yield Finding(FindingKind.CATEGORY_OR_SUBJECT_ID, details)
    for index in sorted(identifiers.confirmed.intersection(feature_indices) - {subject_index}):
        details = {"column": table.get_column_name(index)}
        yield Finding(FindingKind.RECORD_ID, details, column_index=index)
    if subject_index is not None:
        yield Finding(
            FindingKind.SUBJECT_ID,
            {"column": table.get_column_name(subject_index)},
            column_index=subject_index,
            groups=_encode_subjects(columns, subject_index),
        )


def _format_alternatives(table: RawTable, column_indices: list[int]) -> str:
    return " or ".join(f"'{table.get_column_name(index)}'" for index in column_indices)


def _encode_subjects(columns: ParsedColumns, column_index: int) -> Array:
    columns.encode_column(column_index)
    codes = pd.factorize(columns.values[column_index])[0]
    # A row whose subject is missing forms its own group.
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def select_subject_candidates(
    identifiers: IdentifierColumns, name_hints: dict[int, NameHint], available_indices: set[int]
) -> list[int]:
    """Return the columns with the strongest evidence of identifying subjects.

    `available_indices` are the columns that are not under `drop`.
    """
    subject_hints = (NameHint.SUBJECT_ID, NameHint.SUBJECT)
    if candidates := [
        index for index in identifiers.subjects if name_hints[index] in subject_hints
    ]:
        return candidates
    candidates = [index for index in identifiers.subjects if index in available_indices]
    return candidates + identifiers.ambiguous


def check_subject_prefixes(
    columns: ParsedColumns, record_indices: list[int], y: Array
) -> Iterator[Finding]:
    """Yield a finding if the prefix of record codes such as S01_1 determines the class."""
    for index in filter(columns.is_categorical, record_indices):
        strings = columns.distinct_strings[index]
        if not re.search(_LAST_SEGMENT, strings[0].as_py()):
            continue
        prefixes = pc.replace_substring_regex(strings, _LAST_SEGMENT, "")
        subjects = np.append(prefixes.dictionary_encode().indices, -1)[columns.string_codes[index]]
        counts = pd.Series(y).groupby(subjects).agg(["size", "nunique"]).query("size > 1")
        majority_fraction = np.unique(y, return_counts=True)[1].max() / len(y)
        expected_mixed = (1 - majority_fraction ** (counts["size"] - 1)).sum()
        n_mixed = (counts["nunique"] > 1).sum()
        if len(counts) >= MIN_SUBJECTS and n_mixed < expected_mixed / 4 - 1:
            details = {"column": columns.table.get_column_name(index), "prefix": prefixes[0]}
            yield Finding(FindingKind.SUBJECT_PREFIX, details, groups=pd.factorize(subjects)[0])
            return


def check_record_numbers(
    columns: ParsedColumns, *, feature_indices: list[int], unique_indices: list[int], y: Array
) -> Iterator[Finding]:
    """Yield a finding for each feature that could be a measurement or a record number.

    Parameters
    ----------
    columns : ParsedColumns
        The parsed table.
    feature_indices : list of int
        The feature columns that are not under `keep` or `features`.
    unique_indices : list of int
        The feature columns with all-distinct values.
    y : ndarray of shape (n_samples,)
        The class labels.
    """
    table = columns.table
    n_rows = table.n_first_file_rows
    if n_rows < 20:
        return
    suspect_indices = [
        index
        for index in unique_indices
        if not columns.is_categorical(index)
        and (
            _has_number_name(table, index)
            or _is_ordered_by_class(columns.values[index, :n_rows], y[:n_rows])
        )
    ]
    if not table.has_header and _has_leading_record_number(columns, feature_indices):
        suspect_indices.append(0)
    for index in suspect_indices:
        yield Finding(FindingKind.POSSIBLE_RECORD_ID, {"column": table.get_column_name(index)})


def _is_ordered_by_class(values: Array, y: Array) -> bool:
    """Return whether sorting by `values` leaves too few class changes for chance."""
    class_counts = np.unique(y, return_counts=True)[1]
    change_probability = 1 - ((class_counts / len(y)) ** 2).sum()
    n_changes = np.count_nonzero(np.diff(y[values.argsort()]))
    if n_changes < len(class_counts):
        return True
    return bool(_is_monotonic(values) and n_changes < 0.6 * change_probability * len(y))


def _has_leading_record_number(columns: ParsedColumns, feature_indices: list[int]) -> bool:
    """Return whether the first column, and no other, has large and nearly distinct integers."""
    if 0 not in feature_indices or columns.is_categorical(0):
        return False
    values = columns.values[0, : columns.table.n_first_file_rows]
    other_values = columns.values[feature_indices[1:], :20]
    is_large_integer = np.median(values) >= 10_000 and not (values % 1).any()
    has_similar_column = ((other_values % 1 == 0) & (other_values >= 1000)).all(axis=1).any()
    is_nearly_unique = len(np.unique(values)) >= 0.9 * len(values)
    return bool(is_large_integer and is_nearly_unique and not has_similar_column)
