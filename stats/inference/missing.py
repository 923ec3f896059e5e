"""Exclusion of data sets and methods with missing scores, so that the rest can be ranked."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

_MIN_RETAINED_FRACTION = 0.75


@dataclass(frozen=True)
class Exclusions:
    """The data sets and methods that were excluded because of missing scores or duplication."""

    datasets: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    # Each is (method, data set).
    missing_scores: list[tuple[str, str]] = field(default_factory=list)
    # Those of `datasets` that hold the same data as an earlier one, mapped to that one.
    duplicates: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        """Return whether anything was excluded."""
        return bool(self.missing_scores or self.duplicates)


def drop_incomplete(
    scores: pd.DataFrame, focus: str | None = None
) -> tuple[pd.DataFrame, Exclusions]:
    """Return the part of `scores` that has no missing values, and what was excluded.

    Data sets without a score for `focus`, or for most methods, are excluded first. If the other
    missing values would exclude more than a quarter of the rest, the methods with the most missing
    values are excluded instead, as long as two remain. `focus` is excluded only if it has no score.
    """
    is_missing = scores.isna().to_numpy()
    if not is_missing.any():
        return scores, Exclusions()
    is_focus = np.asarray(scores.columns == focus)
    column_mask = ~is_missing.all(axis=0)
    candidate_rows = ~is_missing[:, column_mask & is_focus].any(axis=1)
    is_mostly_scored = 2 * is_missing[:, column_mask].sum(axis=1) <= column_mask.sum()
    if (candidate_rows & is_mostly_scored).any():
        candidate_rows &= is_mostly_scored
    while True:
        row_mask = candidate_rows & ~is_missing[:, column_mask].any(axis=1)
        has_enough_rows = row_mask.sum() >= _MIN_RETAINED_FRACTION * candidate_rows.sum()
        is_last_pair = column_mask.sum() <= 2 and row_mask.any()
        if has_enough_rows or is_last_pair:
            break
        missing_counts = np.where(column_mask, is_missing[candidate_rows].sum(axis=0), 0)
        column_mask[missing_counts.argmax()] = False
    datasets = np.array(list(map(str, scores.index)))
    methods = scores.columns.to_numpy()
    exclusions = Exclusions(
        datasets=datasets[~row_mask].tolist(),
        methods=methods[~column_mask].tolist(),
        missing_scores=[
            (methods[column], str(datasets[row])) for row, column in np.argwhere(is_missing)
        ],
    )
    return scores.iloc[row_mask, column_mask], exclusions
