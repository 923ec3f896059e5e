"""Detection of subjects that only their constant features, such as height and weight, mark."""

import json
from collections.abc import Collection, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.data.dataset import Array, Dataset
from fuzzybench.benchmarks.data.leakage.duplicates import hash_rows
from fuzzybench.benchmarks.data.leakage.findings import Finding, FindingKind
from fuzzybench.benchmarks.data.leakage.statistics import (
    FAMILYWISE_ERROR_RATE,
    MIN_SUBJECTS,
    compute_chance_agreement,
    compute_class_agreement,
    compute_kappa,
    compute_log_p_value,
    sample_row_blocks,
    select_independent_rows,
)
from fuzzybench.stats.inference.formatting import format_list

_MAX_SAMPLED_CELLS = 500_000
_MIN_SAMPLED_ROWS = 1000
_MAX_CANDIDATES = 6
_MAX_KEY_FEATURES = 3
# The minimum fraction of rows whose key also occurs in another row.
_MIN_REPEATED_FRACTION = 0.9
_MIN_KAPPA = 0.8
_MAX_NEIGHBOR_QUERIES = 2000


def check_repeated_measurements(
    dataset: Dataset, confirmed_features: Collection[int]
) -> Iterator[Finding]:
    """Yield a finding if a key of up to three features appears to identify subjects.

    Rows with equal keys must share their class significantly more often than rows with adjacent
    keys do, which is not so if the class is a smooth function of the key. There is no finding if
    such a key has one of `confirmed_features`, because the user has then accepted these subjects.
    """
    n_features = dataset.X.shape[1]
    max_rows = max(_MIN_SAMPLED_ROWS, _MAX_SAMPLED_CELLS // n_features)
    rows = sample_row_blocks(select_independent_rows(dataset), max_rows)
    X = dataset.X[rows]
    y = dataset.y_encoded[rows]
    if compute_chance_agreement(y) == 1:
        return
    candidates = _select_candidates(X, y)
    log_alpha = np.log(FAMILYWISE_ERROR_RATE / n_features)
    subject_keys = [
        list(key)
        for key_size in range(1, min(_MAX_KEY_FEATURES, n_features - 1) + 1)
        for key in combinations(candidates, key_size)
        if _is_subject_key(X[:, key], y, log_alpha)
    ]
    if any(index in confirmed_features for key in subject_keys for index in key):
        return
    # A single column of integers or text is the responsibility of `check_subject_features`.
    subject_keys = [key for key in subject_keys if len(key) > 1 or np.nansum(X[:, key] % 1)]
    if subject_keys:
        key = max(subject_keys, key=lambda key: len(pd.unique(hash_rows(X[:, key]))))
        names = [dataset.feature_names[index] for index in key]
        details = {
            "columns": format_list(f"'{name}'" for name in names),
            "column_list": json.dumps(names, ensure_ascii=False),
            "n_subjects": len(pd.unique(hash_rows(dataset.X[:, key]))),
        }
        yield Finding(FindingKind.REPEATED_MEASUREMENTS, details)


def _select_candidates(X: Array, y: Array) -> list[int]:
    """Return the features with many repeated values whose rows most often share their class."""
    sorted_columns = np.sort(X.T)
    is_repetition = sorted_columns[:, 1:] == sorted_columns[:, :-1]
    # A subject has at least two rows on average.
    indices = np.flatnonzero(is_repetition.sum(axis=1) >= len(y) * _MIN_REPEATED_FRACTION / 2)
    if len(indices) == 0:
        return []
    codes = np.array([pd.factorize(X[:, index])[0] for index in indices], float)
    codes[codes < 0] = np.nan
    agreement, n_repeated_values, n_repetitions = compute_class_agreement(codes, y)
    is_candidate = (n_repeated_values >= MIN_SUBJECTS) & (
        n_repeated_values + n_repetitions >= _MIN_REPEATED_FRACTION * len(y)
    )
    order = np.argsort(-agreement[is_candidate], kind="stable")
    return sorted(indices[is_candidate][order[:_MAX_CANDIDATES]].tolist())


def _is_subject_key(key_values: Array, y: Array, log_alpha: float) -> bool:
    codes = pd.factorize(hash_rows(key_values))[0]
    agreement, n_repeated_keys, n_repetitions = (
        statistic.item() for statistic in compute_class_agreement(codes[None].astype(float), y)
    )
    chance_agreement = compute_chance_agreement(y)
    if (
        n_repeated_keys + n_repetitions < _MIN_REPEATED_FRACTION * len(y)
        or compute_kappa(agreement, chance_agreement) < _MIN_KAPPA
    ):
        return False
    first_rows = np.unique(codes, return_index=True)[1]
    first_labels = y[first_rows]
    if not _has_minority_subjects(codes, y, first_labels):
        return False
    neighbor_agreement = _compute_neighbor_agreement(key_values[first_rows], first_labels)
    neighbor_kappa = compute_kappa(neighbor_agreement, compute_chance_agreement(first_labels))
    expected_agreement = max(chance_agreement, neighbor_agreement)
    return bool(
        agreement > expected_agreement
        and neighbor_kappa < _MIN_KAPPA
        and compute_log_p_value(agreement, expected_agreement, n_repetitions) < log_alpha
    )


def _has_minority_subjects(codes: Array, y: Array, first_labels: Array) -> bool:
    """Return whether the keys also repeat outside the largest class, where chance is no cause."""
    is_minority_key = first_labels != np.bincount(first_labels).argmax()
    key_counts = np.bincount(codes, weights=y == first_labels[codes])[is_minority_key]
    repeated_counts = key_counts[key_counts > 1]
    return bool(
        len(repeated_counts) >= MIN_SUBJECTS / 2
        and repeated_counts.sum() >= _MIN_REPEATED_FRACTION * key_counts.sum()
    )


def _compute_neighbor_agreement(points: Array, y: Array) -> float:
    """Return how often a point has the class of its nearest neighbour, by rank distance.

    The result is the maximum over each single coordinate and all coordinates together.
    """
    from scipy.spatial import KDTree

    ranks = pd.DataFrame(points).rank(na_option="bottom").to_numpy()
    query_rows = np.arange(0, len(y), 1 + len(y) // _MAX_NEIGHBOR_QUERIES)
    neighbor_rows = KDTree(ranks).query(ranks[query_rows], k=2)[1][:, 1]
    agreements = [(y[query_rows] == y[neighbor_rows]).mean()]
    # Ties are broken at random, because the file may be sorted by class.
    tie_breakers = np.random.default_rng(0).random(len(y))
    agreements += [
        (np.diff(y[np.argsort(rank + tie_breakers / 2)]) == 0).mean() for rank in ranks.T
    ]
    return float(max(agreements))
