"""Finding data sets that are one table under several names."""

import hashlib
from collections import Counter

import numpy as np

from fuzzybench.benchmarks.data.dataset import Dataset, to_canonical_bytes


def find_duplicate_datasets(datasets: list[Dataset]) -> dict[str, str]:
    """Map the name of each data set that repeats an earlier one to the name of that one."""
    shape_counts = Counter(dataset.X.shape for dataset in datasets)
    original_names: dict[bytes, str] = {}
    duplicates = {}
    for dataset in datasets:
        if shape_counts[dataset.X.shape] > 1:
            original_name = original_names.setdefault(_hash_table(dataset), dataset.name)
            if original_name != dataset.name:
                duplicates[dataset.name] = original_name
    return duplicates


def _hash_table(dataset: Dataset) -> bytes:
    """Hash the rows of each class, regardless of their order, the columns' order and the labels."""
    X = np.column_stack(sorted(dataset.X.T, key=lambda column: to_canonical_bytes(np.sort(column))))
    class_hashes = []
    for label in dataset.classes:
        rows = X[dataset.y == label]
        class_hashes.append(hashlib.sha256(to_canonical_bytes(rows[np.lexsort(rows.T)])).digest())
    return b"".join(sorted(class_hashes))
