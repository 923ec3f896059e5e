"""Detection of duplicated rows, as opposed to rows that coincide on discrete features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.data.dataset import Array, Dataset
from fuzzybench.benchmarks.data.leakage.findings import Finding, FindingKind

# Correlated features make rows coincide more often than estimated, by up to about this factor.
_MAX_CORRELATION_FACTOR = 20
_SIGNIFICANCE_LEVEL = 1e-3
_MAX_SAMPLED_PAIRS = 20_000
_MIN_MERGED_GROUPS = 10
# Rows are hashed in batches of this many cells, which bounds the temporary arrays.
_HASH_BATCH_CELLS = 1 << 16


def check_duplicates(dataset: Dataset, is_unique_feature: Array) -> Iterator[Finding]:
    """Yield a finding if rows are duplicated, ignoring the features with all-distinct values."""
    X = dataset.X[:, ~is_unique_feature]
    duplicate_groups = find_duplicate_groups(X, dataset.y) if X.size else None
    if duplicate_groups is None:
        return
    n_rows = len(duplicate_groups)
    n_distinct_rows = duplicate_groups.max() + 1
    details = {"n_duplicates": n_rows - n_distinct_rows}
    if dataset.groups is None:
        yield Finding(FindingKind.DUPLICATES, details, groups=duplicate_groups)
        return
    n_cross_group = len(np.unique(duplicate_groups * n_rows + dataset.groups)) - n_distinct_rows
    if n_cross_group <= n_rows / 100:
        return
    groups = merge_groups([duplicate_groups, dataset.groups])
    if groups.max() + 1 < min(_MIN_MERGED_GROUPS, dataset.groups.max() + 1):
        yield Finding(FindingKind.DUPLICATES_ACROSS_MOST_SUBJECTS, details)
    else:
        yield Finding(FindingKind.DUPLICATES_ACROSS_SUBJECTS, details, groups=groups)


def hash_rows(X: Array) -> Array:
    """Return a 64-bit hash of each row of `X`."""
    batch_size = max(1, _HASH_BATCH_CELLS // X.shape[1])
    batches = (X[start : start + batch_size] for start in range(0, len(X), batch_size))
    return np.concatenate([_hash_cells(batch).sum(axis=1) for batch in batches])


def find_duplicate_groups(X: Array, y: Array) -> Array | None:
    """Return one group code per distinct row, or None if chance explains the identical rows."""
    row_hashes = hash_rows(X)
    n_identical_pairs = _count_equal_pairs(row_hashes)
    if n_identical_pairs == 0:
        return None
    # By chance, multiplicities have a smooth distribution, so a spike indicates replication.
    multiplicities = np.unique(row_hashes + pd.util.hash_array(y), return_counts=True)[1]
    histogram = np.bincount(multiplicities)
    mode = histogram.argmax()
    if mode > 1 and histogram[mode] > 6 * (histogram[mode - 1] + 2):
        return pd.factorize(row_hashes)[0]
    # Subsampling rows reduces the count of every kind of pair by the same factor.
    sample_fraction = np.sqrt(_MAX_SAMPLED_PAIRS / n_identical_pairs)
    is_sampled = np.random.default_rng(0).random(len(y)) < sample_fraction
    if _has_excess_duplicates(X[is_sampled], row_hashes[is_sampled], y[is_sampled]):
        return pd.factorize(row_hashes)[0]
    return None


def merge_groups(groupings: list[Array]) -> Array:
    """Return the finest grouping of the rows that splits no group of any of `groupings`."""
    if len(groupings) == 1:
        return groupings[0]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_rows = len(groupings[0])
    # Each grouping links every row to the first row of its group.
    sources = np.tile(np.arange(n_rows), len(groupings))
    targets = np.concatenate([np.unique(codes, return_index=True)[1][codes] for codes in groupings])
    graph = coo_array((np.ones(len(sources)), (sources, targets)), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _hash_cells(X: Array, first_column_index: int = 0) -> Array:
    """Hash each cell with its column index, so that the sum over a row is the row's hash."""
    column_numbers = np.arange(X.shape[1]) + first_column_index + 1
    bits = np.where(np.isnan(X), np.inf, X + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= pd.util.hash_array(column_numbers) | np.uint64(1)
    bits ^= bits >> np.uint64(29)
    return bits


def _count_equal_pairs(hashes: Array) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int((counts * (counts - 1)).sum()) // 2


def _has_excess_duplicates(X: Array, row_hashes: Array, y: Array) -> bool:
    """Test whether there are more identical pairs of rows than the near pairs predict.

    A near pair differs in exactly one feature. If rows coincide by chance, near pairs are much
    more frequent than identical ones. Duplication adds identical pairs, but few near pairs.
    """
    from scipy.special import bdtrc, pdtrc

    class_hashes = pd.util.hash_array(y)
    n_pairs = len(y) * (len(y) - 1) // 2
    n_identical = _count_equal_pairs(row_hashes)
    n_identical_same_class = _count_equal_pairs(row_hashes + class_hashes)
    n_near = 0
    n_near_same_class = 0
    mismatch_odds = 0.0
    for index in range(X.shape[1]):
        column_hashes = _hash_cells(X[:, index : index + 1], index)[:, 0]
        other_hashes = row_hashes - column_hashes
        n_differing_only_here = _count_equal_pairs(other_hashes) - n_identical
        # Among the pairs that differ in another feature, the odds of differing in this one.
        n_matching = _count_equal_pairs(column_hashes) - n_identical
        n_mismatching = n_pairs - n_identical - n_differing_only_here - n_matching
        mismatch_odds += n_mismatching / (n_matching + 1)
        if n_differing_only_here:
            n_near += n_differing_only_here
            n_same_class = _count_equal_pairs(other_hashes + class_hashes)
            n_near_same_class += n_same_class - n_identical_same_class
    if not mismatch_odds:
        return False

    row_codes = pd.factorize(row_hashes)[0]
    multiplicities = np.bincount(row_codes)
    first_of_each_class = np.unique(row_hashes + class_hashes, return_index=True)[1]
    has_mixed_classes = np.bincount(row_codes[first_of_each_class]) > 1
    # Duplicates share their class, so they are mixed far less often than random pairs are.
    random_mixing_rate = 1 - _count_equal_pairs(class_hashes) / n_pairs
    is_class_consistent = 2 * has_mixed_classes[multiplicities > 1].mean() < random_mixing_rate
    expected_identical = (n_near + 1) / mismatch_odds
    p_value = pdtrc(n_identical - 1, _MAX_CORRELATION_FACTOR * expected_identical)
    if is_class_consistent and p_value < _SIGNIFICANCE_LEVEL:
        return True

    # A smaller excess matters only if identical pairs share their class more than near pairs do.
    near_same_class_rate = (n_near_same_class + 1) / (n_near + 2)
    p_value = bdtrc(n_identical_same_class - 1, n_identical, (1 + 2 * near_same_class_rate) / 3)
    if p_value > _SIGNIFICANCE_LEVEL:
        return False

    # Frequent patterns recur naturally, so only the rows with the fewest near pairs are tested.
    first_rows = np.unique(row_codes, return_index=True)[1]
    near_counts = -X.shape[1] * multiplicities
    for column_hashes in _hash_cells(X[first_rows]).T:
        other_codes = pd.factorize(row_hashes[first_rows] - column_hashes)[0]
        near_counts += np.bincount(other_codes, multiplicities).astype(int)[other_codes]
    is_isolated = near_counts <= np.median(near_counts)
    expected_duplicates = (near_counts[is_isolated] + 1).sum() / mismatch_odds
    n_duplicates = (multiplicities[is_isolated] - 1).sum()
    return bool(pdtrc(n_duplicates - 1, 2 * expected_duplicates) < _SIGNIFICANCE_LEVEL)
