"""Readers for the numeric formats: MATLAB, LIBSVM and Parquet."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.errors import UserError, suggest_choice


def read_parquet(content: bytes, location: str, sheet: str | None) -> RawTable:
    """Parse a Parquet file. `sheet` is ignored, because the format has only one table."""
    try:
        return RawTable.from_frame(pd.read_parquet(io.BytesIO(content)), location)
    except (ValueError, OSError) as error:
        raise UserError(f"{location}: this is not a readable Parquet file ({error}).") from None


def read_libsvm(content: bytes, location: str) -> RawTable:
    """Parse a LIBSVM file with zero-based or one-based feature indices."""
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(io.BytesIO(content), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise UserError(f"{location}: this is not a readable LIBSVM file ({error}).") from None
    # The names use the file's own indices, so that the columns of a test file match by name.
    first_index = 0 if (X.indices == 0).any() else 1
    table = RawTable.from_matrix(X[:, first_index:], location)
    table.column_names = [f"x{index}" for index in range(first_index, X.shape[1])]
    table.is_sparse = True
    table.has_header = True
    table.append_target("class", y)
    return table


def read_matlab(content: bytes, location: str, matrix_name: str | None) -> RawTable:
    """Parse a MAT file: one matrix, and each vector with one value per row as a possible target."""
    from scipy.io import loadmat

    try:
        struct = loadmat(io.BytesIO(content), simplify_cells=True, spmatrix=False)
        variables = dict(_flatten_struct(struct))
    except Exception as error:  # SciPy raises many exception types for a corrupt file.
        raise UserError(
            f"{location}: this is not a readable MATLAB file ({error}). Save it with the option "
            "-v7."
        ) from None
    matrix_names = [name for name, value in variables.items() if value.ndim == 2]
    if not matrix_names:
        raise UserError(f"{location}: found no matrix. Export a MATLAB table with `writetable`.")
    if matrix_name is None and len(matrix_names) > 1:
        raise UserError(
            f"{location}: it contains several matrices ({', '.join(matrix_names)}). Select one "
            "with `sheet`."
        )
    if matrix_name is not None and matrix_name not in matrix_names:
        suggestion = suggest_choice(matrix_name, matrix_names)
        raise UserError(f"{location}: there is no matrix '{matrix_name}'. {suggestion}")
    matrix = variables[matrix_name or matrix_names[0]]
    # A vector of distinct values with one value per column holds feature names, not labels.
    vectors = {
        name: value
        for name, value in variables.items()
        if value.ndim == 1 and (len(value) == matrix.shape[0] or _has_duplicates(value))
    }
    vector_lengths = set(map(len, vectors.values()))
    if matrix.shape[0] not in vector_lengths and matrix.shape[1] in vector_lengths:
        matrix = matrix.T
    table = RawTable.from_matrix(matrix, location)
    for name, vector in vectors.items():
        if len(vector) == matrix.shape[0]:
            table.ignored_indices.add(len(table.columns))
            table.append_target(name, vector)
    return table


def _has_duplicates(vector: Any) -> bool:
    return len(set(map(str, vector))) < len(vector)


def _flatten_struct(struct: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the dotted name and the value of each array in a nested struct."""
    for name, value in struct.items():
        if isinstance(value, dict):
            for field_name, field_value in _flatten_struct(value):
                yield f"{name}.{field_name}", field_value
        elif hasattr(value, "toarray") or (isinstance(value, np.ndarray) and not value.dtype.names):
            yield name, value
