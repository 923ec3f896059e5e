"""Detection of target leakage, unnamed subject columns and singleton classes.

The private functions take `columns`, the transposed feature matrix, of shape
(n_features, n_samples), and `y`, the class index of each sample.
"""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.data.dataset import Array, Dataset
from fuzzybench.benchmarks.data.leakage.findings import Finding, FindingKind
from fuzzybench.benchmarks.data.leakage.statistics import (
    FAMILYWISE_ERROR_RATE,
    MIN_SUBJECTS,
    compute_chance_agreement,
    compute_class_agreement,
    compute_kappa,
    compute_log_p_value,
    select_independent_rows,
)

# The minimum chance-corrected class agreement among the rows of a subject.
_MIN_KAPPA = 0.45


def check_target_leakage(dataset: Dataset, exempt_features: Collection[int]) -> Iterator[Finding]:
    """Yield a finding for each feature that relabels the target or separates the classes."""
    columns, y = _sample_independent_rows(dataset)
    log_alpha = np.log(FAMILYWISE_ERROR_RATE / len(columns))
    relabelled_indices = [
        index
        for index in _find_relabelled_targets(columns, y, log_alpha)
        if _find_relabelled_targets(dataset.X[:, [index]].T, dataset.y_encoded, log_alpha)
    ]
    kinds = dict.fromkeys(relabelled_indices, FindingKind.RELABELLED_TARGET)
    for index in _find_separating_features(dataset, columns, y):
        kinds.setdefault(index, FindingKind.SEPARATING_FEATURE)
    for index, kind in kinds.items():
        if index not in exempt_features:
            yield Finding(kind, {"column": dataset.feature_names[index]})


def check_subject_features(dataset: Dataset, exempt_features: Collection[int]) -> Iterator[Finding]:
    """Yield a finding for each integer or text feature whose values appear to be subjects."""
    columns, y = _sample_independent_rows(dataset)
    for index in _find_subject_features(
        columns,
        y,
        categorical_indices=dataset.text_features,
        log_alpha=np.log(FAMILYWISE_ERROR_RATE / len(columns)),
        sample_fraction=len(y) / len(dataset.y),
    ):
        if index not in exempt_features:
            yield Finding(FindingKind.SUBJECT_FEATURE, {"column": dataset.feature_names[index]})


def check_singleton_classes(dataset: Dataset) -> Iterator[Finding]:
    """Yield a finding for each class with one row, which may be a misspelling."""
    for index in np.flatnonzero(np.bincount(dataset.y_encoded) == 1):
        yield Finding(FindingKind.SINGLETON_CLASS, {"class_name": dataset.class_names[index]})


def _sample_independent_rows(dataset: Dataset) -> tuple[Array, Array]:
    """Return `columns` and `y` for a sample that is large enough to retain some pairs."""
    rows = select_independent_rows(dataset)
    sample_size = max(1000, int(20 * np.sqrt(len(rows))))
    if len(rows) > sample_size:
        rows = np.sort(np.random.default_rng(0).choice(rows, sample_size, replace=False))
    return dataset.X[rows].T, dataset.y_encoded[rows]


def _compute_class_ranges(columns: Array, y: Array) -> tuple[Array, Array]:
    """Return each feature's minimum and maximum per class, or NaN if all values are missing."""
    order = y.argsort(kind="stable")
    class_offsets = np.unique(y[order], return_index=True)[1]
    sorted_columns = columns[:, order]
    minima = np.fmin.reduceat(sorted_columns, class_offsets, axis=1)
    maxima = np.fmax.reduceat(sorted_columns, class_offsets, axis=1)
    return minima, maxima


def _find_relabelled_targets(columns: Array, y: Array, log_alpha: float) -> list[int]:
    """Return the features with one distinct value per class, which may be the missing value."""
    minima, maxima = _compute_class_ranges(columns, y)
    class_indices = np.unique(y, return_inverse=True)[1]
    feature_indices = []
    for index in np.flatnonzero(~(minima < maxima).any(axis=1)).tolist():
        is_class_missing = np.isnan(minima[index])
        is_informative = ~np.isnan(columns[index]) | is_class_missing[class_indices]
        if is_class_missing.any() and not is_informative.all():
            continue
        class_counts = np.unique(y[is_informative], return_counts=True)[1]
        log_likelihood = (class_counts * np.log(class_counts / class_counts.sum())).sum()
        # Every permutation of the values would also match, which multiplies the probability.
        log_permutations = np.log(np.arange(len(class_counts)) + 1).sum()
        is_one_to_one = len(np.unique(minima[index])) == minima.shape[1]
        if is_one_to_one and log_likelihood + log_permutations < log_alpha:
            feature_indices.append(index)
    return feature_indices


def _has_disjoint_class_ranges(columns: Array, y: Array) -> Array:
    minima, maxima = map(np.sort, _compute_class_ranges(columns, y))
    return (maxima[:, :-1] < minima[:, 1:]).all(axis=1) & (minima.shape[1] > 1)


def _find_separating_features(dataset: Dataset, columns: Array, y: Array) -> list[int]:
    """Return the features with disjoint class ranges, both in the sample and in `dataset`."""
    candidates = np.flatnonzero(_has_disjoint_class_ranges(columns, y))
    candidates = candidates[~np.isnan(columns[candidates]).any(axis=1)]
    if len(candidates) == 0:
        return []
    is_confirmed = _has_disjoint_class_ranges(dataset.X[:, candidates].T, dataset.y_encoded)
    return candidates[is_confirmed].tolist()


def _find_subject_features(
    columns: Array,
    y: Array,
    *,
    categorical_indices: Collection[int],
    log_alpha: float,
    sample_fraction: float,
) -> Iterator[int]:
    """Yield the features whose equal values imply equal classes, as subject identifiers do."""
    head = np.nan_to_num(columns[:, :20])
    is_integer = (head == np.floor(head)).all(axis=1)
    # A subject identifier is rarely missing.
    candidates = np.flatnonzero(is_integer & (np.isnan(columns).mean(axis=1) < 0.1))
    maxima = np.fmax.reduce(columns[candidates], axis=1)
    minima = np.fmin.reduce(columns[candidates], axis=1)
    candidates = candidates[maxima - minima >= y.max() + 1]
    chance_agreement = compute_chance_agreement(y)
    if len(candidates) == 0 or chance_agreement == 1:
        return
    statistics = zip(
        candidates.tolist(), *compute_class_agreement(columns[candidates], y), strict=True
    )
    for index, agreement, n_repeated_values, n_repetitions in statistics:
        kappa = compute_kappa(agreement, chance_agreement)
        if kappa <= _MIN_KAPPA:
            continue
        if compute_log_p_value(agreement, chance_agreement, n_repetitions) > log_alpha:
            continue
        is_pure = agreement == 1
        # Nearly every row shares its subject with another row, after correcting for subsampling.
        repeated_fraction = (n_repeated_values + n_repetitions) / len(y) / sample_fraction
        min_fraction = 0.4 if is_pure else 0.75
        has_many_subjects = n_repeated_values >= MIN_SUBJECTS and repeated_fraction > min_fraction
        if index in categorical_indices:
            if (is_pure and repeated_fraction > 0.9) or (has_many_subjects and kappa > 0.8):
                yield index
        elif (
            (has_many_subjects or is_pure)
            and not np.nansum(columns[index] % 1)
            and _is_nominal(columns[index], y, chance_agreement)
        ):
            yield index


def _is_nominal(values: Array, y: Array, chance_agreement: float) -> bool:
    """Return whether integer `values` behave as subject identifiers rather than measurements.

    Adjacent values of a measurement have similar classes. Adjacent identifiers do not, unless
    they were assigned class by class; then every value has one class, and none is frequent.
    """
    contingency = pd.crosstab(values, y).to_numpy()
    contingency = contingency[contingency.sum(axis=1) > 1]
    value_counts = contingency.sum(axis=1)
    majority_classes = contingency.argmax(axis=1)
    same_class_pairs = (contingency * (contingency - 1)).sum(axis=1)
    agreement = (same_class_pairs / (value_counts - 1)).sum() / value_counts.sum()
    is_class_change = np.diff(majority_classes) != 0
    if len(majority_classes) - np.bincount(majority_classes).max() < MIN_SUBJECTS / 2:
        return False
    if is_class_change.sum() > max(3, y.max() + 1):
        kappa = compute_kappa(agreement, chance_agreement)
        return bool(kappa > _MIN_KAPPA and is_class_change.mean() > 2 * (1 - agreement))
    return bool(agreement == 1 and value_counts.max() <= 4 * np.median(value_counts))
