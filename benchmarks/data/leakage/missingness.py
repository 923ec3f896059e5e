"""Detection of features whose missing values reveal the class."""

from collections.abc import Collection, Iterator

import numpy as np

from fuzzybench.benchmarks.data.dataset import Array, Dataset
from fuzzybench.benchmarks.data.leakage.findings import Finding, FindingKind
from fuzzybench.benchmarks.data.leakage.statistics import (
    FAMILYWISE_ERROR_RATE,
    select_independent_rows,
)

# The minimum correlation between having a value and being in the classes that usually have one.
_MIN_CORRELATION = 0.7
# The minimum fraction of the class entropy that the missing values explain. With many classes,
# a feature that does not apply to a few of them is common, and reveals little.
_MIN_EXPLAINED_ENTROPY = 0.25


def check_missingness(dataset: Dataset, exempt_features: Collection[int]) -> Iterator[Finding]:
    """Yield a finding for each feature that has a value almost only in certain classes."""
    if not dataset.n_missing:
        return
    from scipy.special import chdtrc

    rows = select_independent_rows(dataset)
    y = dataset.y_encoded[rows]
    class_counts = np.bincount(y)
    class_entropy = _compute_total_entropy(class_counts)
    has_value = ~np.isnan(dataset.X)[rows]
    for index in np.flatnonzero(~has_value.all(axis=0)).tolist():
        value_counts = np.bincount(y[has_value[:, index]], minlength=len(class_counts))
        information = (
            class_entropy
            - _compute_total_entropy(value_counts)
            - _compute_total_entropy(class_counts - value_counts)
        )
        if index in exempt_features or information <= _MIN_EXPLAINED_ENTROPY * class_entropy:
            continue
        # Twice the information is the statistic of the G-test of independence.
        p_value = chdtrc(len(class_counts) - 1, 2 * information)
        if p_value > FAMILYWISE_ERROR_RATE / dataset.X.shape[1]:
            continue
        is_recorded_class = value_counts / class_counts > value_counts.sum() / len(y)
        if np.corrcoef(has_value[:, index], is_recorded_class[y])[0, 1] >= _MIN_CORRELATION:
            class_names = np.array(dataset.class_names)[is_recorded_class]
            details = {
                "column": dataset.feature_names[index],
                "classes": " or ".join(f"'{name}'" for name in class_names),
                "accuracy": (has_value[:, index] == is_recorded_class[y]).mean(),
            }
            yield Finding(FindingKind.INFORMATIVE_MISSINGNESS, details)


def _compute_total_entropy(counts: Array) -> float:
    """Return the entropy of the distribution of `counts` in nats, multiplied by their sum."""
    counts = counts[counts > 0]
    return float(-(counts * np.log(counts / counts.sum())).sum())
