"""Construction of a data set from raw tables: target, features, groups and splits."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.config.datasets import DatasetEntry
from fuzzybench.benchmarks.data.column_parser import ParsedColumns
from fuzzybench.benchmarks.data.dataset import Array, Dataset
from fuzzybench.benchmarks.data.header import extract_header, find_column
from fuzzybench.benchmarks.data.leakage.duplicates import check_duplicates
from fuzzybench.benchmarks.data.leakage.identifiers import (
    IdentifierColumns,
    check_identifiers,
    check_record_numbers,
    check_subject_prefixes,
    classify_column_names,
    find_identifiers,
    select_subject_candidates,
)
from fuzzybench.benchmarks.data.leakage.missingness import check_missingness
from fuzzybench.benchmarks.data.leakage.policy import LeakagePolicy
from fuzzybench.benchmarks.data.leakage.repeated_measurements import check_repeated_measurements
from fuzzybench.benchmarks.data.leakage.split_overlap import check_split_overlap
from fuzzybench.benchmarks.data.leakage.target_leakage import (
    check_singleton_classes,
    check_subject_features,
    check_target_leakage,
)
from fuzzybench.benchmarks.data.leakage.time_series import check_time_series
from fuzzybench.benchmarks.data.predefined_splits import (
    concatenate_tables,
    split_by_column,
    split_by_files,
    validate_splits,
)
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.data.target import (
    find_declared_target,
    infer_target,
    read_labels,
    read_required_column,
)
from fuzzybench.benchmarks.errors import UserError


class _ColumnSelection:
    """The column indices for each role, from the entry or else from the file's metadata."""

    def __init__(self, table: RawTable, entry: DatasetEntry) -> None:
        self._table = table
        self.target = self._resolve_optional(entry.target)
        self.groups = self._resolve_all(entry.group_columns)
        self.fold = self._resolve_optional(entry.fold)
        all_indices = set(range(len(table.columns)))
        self.kept = self._resolve_all(entry.keep)
        self.available = (
            all_indices - self._resolve_all(entry.drop) - (self.groups - self.kept) - {self.fold}
        )
        # A column under `keep` or `features` is exempt from the leakage checks.
        self.forced_features = self.kept | self._resolve_all(entry.features)
        self.user_categorical = self._resolve_all(entry.categorical)
        self.categorical = self.user_categorical | table.nominal_indices
        if self.target is None and self.available:
            self.target = find_declared_target(table, self.available)
        if self.target is not None and self.target in (*self.groups, self.fold):
            key = "groups" if self.target in self.groups else "fold"
            raise UserError(
                f"{table.location}: column '{table.get_column_name(self.target)}' cannot be both "
                f"`target` and `{key}`."
            )
        default_features = set() if entry.features else all_indices - table.ignored_indices
        self.features = (default_features | self.forced_features) & (self.available - {self.target})
        self.name_hints = classify_column_names(table)
        self.reserved = {
            index for index in (self.target, *self.groups, self.fold) if index is not None
        }
        # Dropping a subject column does not make its rows independent, so it is still checked.
        self.checked = self.features | (self.name_hints.keys() - self.reserved)
        self.keys = ((self.reserved - self.features) | self.name_hints.keys()) - {self.target}
        self.parsed = self.checked | self.reserved
        if self.target is None:
            self.parsed |= self.available

    def _resolve(self, reference: str | int) -> int:
        table = self._table
        return find_column(
            table.column_names or [], reference, table.location, table.n_index_columns
        )

    def _resolve_all(self, references: Iterable[str | int]) -> set[int]:
        return set(map(self._resolve, references))

    def _resolve_optional(self, reference: str | int | None) -> int | None:
        return None if reference is None else self._resolve(reference)


def build_dataset(tables: list[RawTable], entry: DatasetEntry, source: str) -> Dataset:
    """Build a data set from raw tables, and check it for leakage.

    Parameters
    ----------
    tables : list of RawTable
        One table, or alternating training and test tables.
    entry : DatasetEntry
        The config's options for this data set.
    source : str
        The origin of the data, for the manifest.

    Returns
    -------
    Dataset
        The data set, with a note for each automatic decision.
    """
    _extract_headers(tables, entry)
    table = tables[0]
    selection = _ColumnSelection(table, entry)
    if len(tables) > 1:
        required_indices = (selection.features - selection.name_hints.keys()) | selection.reserved
        table = concatenate_tables(tables, required_indices)
    columns = ParsedColumns(
        table,
        entry,
        selection.parsed,
        categorical_indices=selection.categorical,
        key_indices=selection.keys,
        target_index=selection.target,
    )
    identifiers = find_identifiers(
        columns, sorted(selection.checked - selection.forced_features), selection.name_hints
    )

    target_index = selection.target
    if target_index is None:
        candidates = selection.available.difference(identifiers.confirmed, identifiers.foreign_keys)
        target_index = infer_target(columns, sorted(candidates) or [0])
    if entry.target is None:
        table.notes.insert(0, f"the target is column '{table.get_column_name(target_index)}'")
    y, class_names = read_labels(
        columns, target_index, is_declared_categorical=target_index in selection.categorical
    )

    policy = LeakagePolicy(table.location, table.notes, is_keel_benchmark=entry.keel is not None)
    if selection.groups:
        policy.groups = _read_groups(columns, selection.groups)
    _apply_identifier_checks(
        policy,
        columns,
        identifiers,
        selection=selection,
        y=y,
        detect_subjects=entry.groups is None,
    )
    feature_indices = _encode_features(
        columns, sorted(selection.features - policy.excluded_indices - {target_index})
    )
    policy.apply(
        check_record_numbers(
            columns,
            feature_indices=sorted(set(feature_indices) - selection.forced_features),
            unique_indices=identifiers.unique_features,
            y=y,
        )
    )
    dataset = Dataset(
        name=entry.name,
        X=columns.to_matrix(feature_indices),
        y=y,
        class_names=class_names,
        feature_names=tuple(map(table.get_column_name, feature_indices)),
        source=source,
        categories={
            feature_index: categories
            for feature_index, column_index in enumerate(feature_indices)
            if (categories := columns.encode_column(column_index))
        },
        groups=policy.groups,
        legacy_encoding=table.legacy_encoding,
    )
    dataset = _add_predefined_splits(dataset, columns, selection.fold)
    # KEEL's partitions repeat each row, and the data set now stores it once.
    policy.groups = dataset.groups

    detect_subjects = entry.groups is None and dataset.groups is None
    if entry.groups is not False:
        is_unique_feature = np.isin(feature_indices, identifiers.unique_features)
        policy.apply(check_duplicates(dataset, is_unique_feature))
        dataset = replace(dataset, groups=policy.groups)
    exempt_features = _find_feature_indices(feature_indices, selection.forced_features)
    policy.apply(check_target_leakage(dataset, exempt_features))
    policy.apply(check_missingness(dataset, exempt_features))
    if detect_subjects:
        policy.apply(check_subject_features(dataset, exempt_features))
        kept_features = _find_feature_indices(feature_indices, selection.kept)
        policy.apply(check_repeated_measurements(dataset, kept_features))
        if not dataset.predefined_splits:
            policy.apply(check_time_series(dataset, table))
    policy.apply(check_singleton_classes(dataset))
    policy.apply(check_split_overlap(dataset))
    dataset = replace(dataset, predefined_splits=policy.splits or dataset.predefined_splits)
    return replace(dataset, notes=(*table.notes, *validate_splits(dataset, table.location)))


def _find_feature_indices(feature_columns: list[int], column_indices: set[int]) -> set[int]:
    """Convert indices of table columns to indices in `feature_columns`."""
    return {index for index, column in enumerate(feature_columns) if column in column_indices}


def _extract_headers(tables: list[RawTable], entry: DatasetEntry) -> None:
    first_table, *other_tables = tables
    first_table.check_minimum_size()
    target = entry.target
    # An integer too large to be a column number, such as 2020, is a name.
    is_name = isinstance(target, str) or (target is not None and target > len(first_table.columns))
    extract_header(first_table, entry.header, [str(target)] if is_name else [])
    expected_names = [name for name in first_table.column_names or [] if name[:1].isalpha()]
    for table in other_tables:
        # A test file may omit the training file's header, but cannot add one.
        extract_header(table, None if first_table.has_header else False, expected_names)
    for table in tables:
        if table.n_rows == 0:
            raise UserError(f"{table.location}: found no rows below the header.")


def _read_groups(columns: ParsedColumns, column_indices: set[int]) -> Array:
    """Return one group code for each combination of the values in the `groups` columns."""
    codes = np.zeros(columns.table.n_rows, np.int64)
    for index in sorted(column_indices):
        column_codes = pd.factorize(read_required_column(columns, index, "group"))[0]
        codes = pd.factorize(codes * len(codes) + column_codes)[0]
    return codes


def _apply_identifier_checks(
    policy: LeakagePolicy,
    columns: ParsedColumns,
    identifiers: IdentifierColumns,
    *,
    selection: _ColumnSelection,
    y: Array,
    detect_subjects: bool,
) -> None:
    candidates = select_subject_candidates(identifiers, selection.name_hints, selection.available)
    policy.apply(
        check_identifiers(
            columns,
            identifiers,
            subject_candidates=candidates if detect_subjects else [],
            feature_indices=selection.features,
            categorical_indices=selection.user_categorical,
        )
    )
    if detect_subjects and policy.groups is None:
        policy.apply(check_subject_prefixes(columns, identifiers.records, y))


def _encode_features(columns: ParsedColumns, feature_indices: list[int]) -> list[int]:
    """Encode the categorical features, and return the indices of the non-empty features."""
    table = columns.table
    for index in feature_indices:
        n_categories = len(columns.encode_column(index) or ())
        if n_categories > max(10, table.n_rows / 2):
            table.notes.append(
                f"column '{table.get_column_name(index)}' is text with {n_categories} distinct "
                "values; if it is a name, a comment or a date, list it under `drop`"
            )
    empty_indices = [index for index in feature_indices if np.isnan(columns.values[index]).all()]
    if empty_indices:
        names = ", ".join(map(table.get_column_name, empty_indices))
        table.notes.append(f"excluded because all their values are missing: columns {names}")
    remaining_indices = sorted(set(feature_indices) - set(empty_indices))
    if not remaining_indices:
        raise UserError(f"{table.location}: no feature column remains.")
    return remaining_indices


def _add_predefined_splits(
    dataset: Dataset, columns: ParsedColumns, fold_index: int | None
) -> Dataset:
    table = columns.table
    if fold_index is not None:
        folds = read_required_column(columns, fold_index, "fold")
        splits = split_by_column(folds, columns.encode_column(fold_index), table.location)
        return replace(dataset, predefined_splits=splits)
    if table.file_offsets:
        return split_by_files(dataset, table.file_offsets)
    return dataset
