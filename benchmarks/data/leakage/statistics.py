"""Row sampling and class agreement statistics that several leakage checks use."""

import numpy as np

from fuzzybench.benchmarks.data.dataset import Array, Dataset

MIN_SUBJECTS = 10
# The probability that one check stops a run for a chance association, over all features.
FAMILYWISE_ERROR_RATE = 1e-4
_N_SAMPLED_BLOCKS = 10


def select_independent_rows(dataset: Dataset) -> Array:
    """Return one row index per group and class, or all indices if there are few groups."""
    if dataset.groups is None or dataset.groups.max() < 2 * MIN_SUBJECTS:
        return np.arange(len(dataset.y))
    group_class_codes = dataset.groups * len(dataset.classes) + dataset.y_encoded
    return np.sort(np.unique(group_class_codes, return_index=True)[1])


def sample_row_blocks(rows: Array, max_rows: int) -> Array:
    """Return at most `max_rows` of `rows`, in evenly spaced blocks of consecutive rows."""
    if len(rows) <= max_rows:
        return rows
    block_size = max_rows // _N_SAMPLED_BLOCKS
    return np.concatenate([part[:block_size] for part in np.array_split(rows, _N_SAMPLED_BLOCKS)])


def compute_class_agreement(columns: Array, y: Array) -> tuple[Array, Array, Array]:
    """Measure, for each feature, how often rows with equal values have equal classes.

    `columns` holds integers or NaN, and has shape (n_features, n_samples).

    Returns
    -------
    agreement : ndarray of shape (n_features,)
        The fraction of same-class pairs among a repeated value's rows, averaged over values.
    n_repeated_values : ndarray of shape (n_features,)
        The number of values that occur more than once.
    n_repetitions : ndarray of shape (n_features,)
        The number of rows of those values, not counting each value's first row.
    """
    n_classes = y.max() + 1
    n_features, n_rows = columns.shape
    # After sorting, each run of equal keys is one combination of feature, value and class.
    keys = np.sort(np.clip(columns, -1e15, 1e15) * n_classes + y).ravel()
    is_run_start = np.r_[True, keys[1:] != keys[:-1]]
    is_run_start[::n_rows] = True
    run_offsets = np.flatnonzero(is_run_start)
    run_lengths = np.diff(run_offsets, append=len(keys))
    run_values = np.floor(keys[run_offsets] / n_classes)
    is_new_value = np.r_[True, run_values[1:] != run_values[:-1]] | (run_offsets % n_rows == 0)
    first_runs = np.flatnonzero(is_new_value)
    value_counts = np.add.reduceat(run_lengths, first_runs)
    same_class_pairs = np.add.reduceat(run_lengths * (run_lengths - 1), first_runs)

    is_repeated = value_counts > 1
    feature_indices = run_offsets[first_runs[is_repeated]] // n_rows
    value_counts = value_counts[is_repeated]
    fractions = same_class_pairs[is_repeated] / (value_counts * (value_counts - 1))
    n_repeated_values = np.bincount(feature_indices, minlength=n_features)
    fraction_sums = np.bincount(feature_indices, weights=fractions, minlength=n_features)
    n_repetitions = np.bincount(feature_indices, weights=value_counts - 1, minlength=n_features)
    return fraction_sums / np.maximum(n_repeated_values, 1), n_repeated_values, n_repetitions


def compute_chance_agreement(y: Array) -> float:
    """Return the probability that two random rows have the same class index in `y`."""
    return float(((np.bincount(y) / len(y)) ** 2).sum())


def compute_kappa(agreement: float, chance_agreement: float) -> float:
    """Rescale `agreement` so that chance is 0 and complete agreement is 1."""
    return (agreement - chance_agreement) / (1 - chance_agreement)


def compute_log_p_value(agreement: float, expected_agreement: float, n_pairs: int) -> float:
    """Return the Chernoff bound on the log probability of `agreement` among `n_pairs` pairs."""
    p = min(agreement, 1 - 1e-9)
    q = expected_agreement
    return float(-n_pairs * (p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))))
