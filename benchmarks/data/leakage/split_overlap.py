"""Detection of groups that occur on both sides of a predefined split."""

from collections.abc import Iterator

import numpy as np

from fuzzybench.benchmarks.data.dataset import Dataset
from fuzzybench.benchmarks.data.leakage.findings import Finding, FindingKind


def check_split_overlap(dataset: Dataset) -> Iterator[Finding]:
    """Yield a finding if a training row is in the same group as a test row of its split."""
    if dataset.groups is None:
        return
    splits = []
    max_overlapping = 0
    for train, test in dataset.predefined_splits:
        is_overlapping = np.isin(dataset.groups[train], dataset.groups[test])
        n_overlapping = int(is_overlapping.sum())
        if n_overlapping > len(train) / 2:
            details = {"n_overlapping": n_overlapping, "n_training": len(train)}
            yield Finding(FindingKind.MAJORITY_SPLIT_OVERLAP, details)
            return
        max_overlapping = max(max_overlapping, n_overlapping)
        splits.append((train[~is_overlapping], test))
    if max_overlapping:
        details = {"n_overlapping": max_overlapping}
        yield Finding(FindingKind.SPLIT_OVERLAP, details, splits=tuple(splits))
