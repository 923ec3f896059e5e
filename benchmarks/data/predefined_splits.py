"""Predefined splits: a test file, a fold column, or KEEL's partitions."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import PurePath

import numpy as np

from fuzzybench.benchmarks.data.dataset import Array, Dataset, Splits
from fuzzybench.benchmarks.data.header import match_columns
from fuzzybench.benchmarks.data.leakage.duplicates import hash_rows
from fuzzybench.benchmarks.data.readers.formats import parse_table
from fuzzybench.benchmarks.data.readers.raw_table import RawColumn, RawTable, to_string_array
from fuzzybench.benchmarks.errors import UserError

PARTITION_FILE_NAME = re.compile(
    r"(?P<prefix>.*?)(?P<fold>\d+)(?P<subset>tra|tst)\.dat", re.IGNORECASE
)
_TRAINING_LABELS = {"train", "training", "tra", "-1"}
_TEST_LABELS = {"test", "testing", "tst"}
_VALIDATION_LABELS = {"val", "valid", "validation", "dev"}
# The limit on the total number of row indices in all splits.
_MAX_SPLIT_INDICES = 50_000_000


def read_partitions(files: dict[str, bytes], location: str, encoding: str | None) -> list[RawTable]:
    """Parse files such as NAME-10-1tra.dat, and return alternating training and test tables."""
    matches = [match for name in files if (match := PARTITION_FILE_NAME.fullmatch(name))]
    prefixes = sorted({match["prefix"] for match in matches})
    if len(prefixes) != 1:
        series_names = ", ".join(PurePath(prefix).name.rstrip("-") for prefix in prefixes)
        raise UserError(
            f"{location}: expected one series of KEEL's partitions, such as NAME-10-1tra.dat and "
            f"NAME-10-1tst.dat, but found {series_names or 'none'}. For several data sets, use a "
            "wildcard in `path`."
        )
    file_names = {(int(match["fold"]), match["subset"].lower()): match[0] for match in matches}
    tables: list[RawTable] = []
    for fold in sorted({fold for fold, _ in file_names}):
        for subset in ("tra", "tst"):
            name = file_names.get((fold, subset))
            if name is None:
                raise UserError(f"{location}: {prefixes[0]}{fold}{subset}.dat is missing.")
            tables.append(parse_table(files[name], f"{location}/{name}", encoding=encoding))
            encoding = encoding or tables[-1].legacy_encoding
    return tables


def concatenate_tables(tables: list[RawTable], required_indices: set[int]) -> RawTable:
    """Stack `tables` in the first one's column order, so that categories are encoded jointly.

    The first table's columns at `required_indices` must be present in every dense table.
    """
    first_table, *other_tables = tables
    assert first_table.column_names is not None
    n_columns = len(first_table.columns)
    chunks: list[list[RawColumn]] = [[column] for column in first_table.columns]
    for table in other_tables:
        if first_table.has_header and table.has_header:
            source_indices = match_columns(first_table.column_names, table.column_names or [])
        elif len(table.columns) == n_columns:
            source_indices = list(range(n_columns))
        else:
            raise UserError(
                f"{table.location}: found {len(table.columns)} columns, but "
                f"{first_table.location} has {n_columns}."
            )
        for index, source_index in enumerate(source_indices):
            if source_index is not None:
                chunks[index].append(table.columns[source_index])
            elif table.is_sparse or index not in required_indices:
                chunks[index].append(np.full(table.n_rows, 0 if table.is_sparse else np.nan))
            else:
                raise UserError(
                    f"{table.location}: column '{first_table.column_names[index]}' of "
                    f"{first_table.location} is missing. Add it, or list it under `drop`."
                )
    return replace(
        first_table,
        columns=list(map(_concatenate_chunks, chunks)),
        line_numbers=np.concatenate([table.line_numbers for table in tables]),
        notes=list(dict.fromkeys(note for table in tables for note in table.notes)),
        file_offsets=list(accumulate(table.n_rows for table in tables[:-1])),
        file_locations=[table.location for table in other_tables],
    )


def _concatenate_chunks(chunks: list[RawColumn]) -> RawColumn:
    if all(isinstance(chunk, np.ndarray) for chunk in chunks):
        return np.concatenate(chunks)
    return to_string_array(*chunks)


def split_by_files(dataset: Dataset, file_offsets: list[int]) -> Dataset:
    """Derive splits from alternating training and test files.

    `file_offsets` holds the first row of each file after the first. A row that occurs in several
    partitions is stored once.
    """
    file_rows = [np.arange(*bounds) for bounds in pairwise([0, *file_offsets, len(dataset.y)])]
    if len(file_rows) == 2:
        return replace(dataset, predefined_splits=((file_rows[0], file_rows[1]),))
    training_files = file_rows[::2]
    test_files = file_rows[1::2]
    row_hashes = hash_rows(np.column_stack([dataset.X, dataset.y])).tolist()
    stored_rows: list[int] = np.concatenate(test_files).tolist()
    test_offsets = np.cumsum([len(rows) for rows in test_files[:-1]])
    test_sets = np.split(np.arange(len(stored_rows)), test_offsets)
    splits = []
    for training_rows, test in zip(training_files, test_sets, strict=True):
        unused_by_hash = defaultdict(list)
        for index in np.delete(np.arange(len(stored_rows)), test)[::-1].tolist():
            unused_by_hash[row_hashes[stored_rows[index]]].append(index)
        train = []
        for row in training_rows.tolist():
            if unused_indices := unused_by_hash[row_hashes[row]]:
                train.append(unused_indices.pop())
            else:
                train.append(len(stored_rows))
                stored_rows.append(row)
        splits.append((np.array(train), test))
    return replace(
        dataset,
        X=dataset.X[stored_rows],
        y=dataset.y[stored_rows],
        groups=None if dataset.groups is None else dataset.groups[stored_rows],
        predefined_splits=tuple(splits),
    )


def split_by_column(folds: Array, categories: tuple[str, ...] | None, location: str) -> Splits:
    """Make each value in `folds` a test fold, except the values that mark training rows.

    `categories` names the values if the column is categorical.
    """
    fold_values = np.unique(folds)
    if categories:
        labels = [category.lower() for category in categories]
    else:
        labels = [f"{value:g}" for value in fold_values]
    training_labels = _TRAINING_LABELS
    if not _TEST_LABELS.isdisjoint(labels):
        training_labels = _TRAINING_LABELS | _VALIDATION_LABELS
    test_values = [
        value
        for value, label in zip(fold_values, labels, strict=True)
        if label not in training_labels
    ]
    if len(fold_values) < 2 or not test_values:
        raise UserError(
            f"{location}: the `fold` column requires at least two folds, or train and test, but "
            f"contains only {', '.join(labels)}."
        )
    if len(test_values) * len(folds) > _MAX_SPLIT_INDICES:
        raise UserError(
            f"{location}: the `fold` column has {len(test_values)} values, which is too many for "
            f"{len(folds)} rows."
        )
    return tuple(
        (np.flatnonzero(folds != value), np.flatnonzero(folds == value)) for value in test_values
    )


def validate_splits(dataset: Dataset, location: str) -> list[str]:
    """Check the classes of each predefined split, and return the notes on unseen classes."""
    notes = []
    for train, test in dataset.predefined_splits:
        if len(np.unique(dataset.y[train])) < 2:
            raise UserError(f"{location}: a split's training rows have fewer than two classes.")
        unseen_rows = test[~np.isin(dataset.y[test], dataset.y[train])]
        if len(unseen_rows) and len(dataset.predefined_splits) == 1:
            class_indices = np.unique(dataset.y_encoded[unseen_rows])
            names = ", ".join(dataset.class_names[index] for index in class_indices)
            note = f"{len(unseen_rows)} test rows have a class that no training row has ({names})"
            if len(unseen_rows) > len(test) / 5:
                raise UserError(f"{location}: {note}. Use the same class labels in both sets.")
            notes.append(note)
    return notes
