"""Feature weights: the strength of each feature's association with the class."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.core.scaling import PowerOfTwoScaler

CORRELATIONS = ("eta", "pearson", "spearman", "kendall")


def get_class_codes(classes: Array) -> Array:
    """Return numeric labels as floats, and the indices of any other labels."""
    if all(isinstance(label, int | float | np.number) for label in classes):
        return classes.astype(float)
    return np.arange(len(classes), dtype=float)


def compute_class_means(X: Array, y: Array) -> Array:
    """Return the mean of each class, with shape (n_classes, n_features)."""
    n_features = X.shape[1]
    class_sums, _ = _compute_moments(X, y, factors=np.ones(n_features), origin=np.zeros(n_features))
    return class_sums / np.bincount(y)[:, None]


def _compute_moments(X: Array, y: Array, factors: Array, origin: Array) -> tuple[Array, Array]:
    """Return the per-class sums and the overall sums of squares of `X * factors - origin`."""
    class_sums = np.zeros((y.max() + 1, X.shape[1]))
    square_sums = np.zeros(X.shape[1])
    _accumulate_moments(X, y, factors, origin, class_sums=class_sums, square_sums=square_sums)
    return class_sums, square_sums


@compiled(_nrt=False)
def _accumulate_moments(
    X: Array, y: Array, factors: Array, origin: Array, class_sums: Array, square_sums: Array
) -> None:
    for row in range(len(X)):
        label = y[row]
        for feature in range(X.shape[1]):
            value = X[row, feature] * factors[feature] - origin[feature]
            class_sums[label, feature] += value
            square_sums[feature] += value * value


def feature_weights(X: Array, y: Array, classes: Array, correlation: str) -> Array:
    """Compute the absolute correlation of each feature with the class.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The training samples, as floats.
    y : ndarray of shape (n_samples,)
        The class of each sample, as an index into `classes`.
    classes : ndarray of shape (n_classes,)
        The sorted class labels. Pearson's r uses numeric labels as the class codes, and the
        indices of any other labels.
    correlation : {"eta", "pearson", "spearman", "kendall"}
        The statistic: the correlation ratio η, Pearson's r, Spearman's ρ or Kendall's τ-b.

    Returns
    -------
    ndarray of shape (n_features,)
        Weights in [0, 1]. A feature whose correlation is undefined has weight 0.
    """
    class_counts = np.bincount(y)
    if correlation == "eta":
        return _compute_correlation(X, y, class_counts, class_codes=None)
    if correlation == "pearson":
        return _compute_correlation(X, y, class_counts, class_codes=get_class_codes(classes))
    columns = np.ascontiguousarray(X.T)
    ranks, tau = _compute_ranks_and_tau(columns, columns.argsort(axis=1), y, class_counts)
    if correlation == "kendall":
        return tau
    class_ranks = class_counts.cumsum() - class_counts / 2
    return _compute_correlation(np.ascontiguousarray(ranks.T), y, class_counts, class_ranks)


def _compute_correlation(
    X: Array, y: Array, class_counts: Array, class_codes: Array | None
) -> Array:
    """Return |Pearson's r| with `class_codes`, or the correlation ratio η if they are None."""
    # With a sample as the origin, one pass is accurate and a constant feature gives exactly 0.
    factors = PowerOfTwoScaler.from_samples(X).factors
    class_sums, square_sums = _compute_moments(X, y, factors, origin=X[0] * factors)
    overall_mean = class_sums.sum(axis=0) / len(y)
    centered_means = class_sums / class_counts[:, None] - overall_mean
    total_variation = square_sums - len(y) * overall_mean**2
    if class_codes is None:
        numerator = np.sqrt(class_counts @ centered_means**2)
    else:
        centered_codes = class_codes - class_counts @ class_codes / len(y)
        numerator = np.abs((class_counts * centered_codes) @ centered_means)
        total_variation *= class_counts @ centered_codes**2
    denominator = np.sqrt(np.where(total_variation > 0, total_variation, np.inf))
    return np.minimum(numerator / denominator, 1)


@compiled()
def _compute_ranks_and_tau(
    columns: Array, sort_orders: Array, y: Array, class_counts: Array
) -> tuple[Array, Array]:
    """Return the average ranks and Kendall's |τ-b| of each feature, from one sorted pass."""
    n_samples = len(y)
    n_pairs = n_samples * (n_samples - 1) / 2
    n_class_ties = (class_counts * (class_counts - 1) / 2).sum()
    ranks = np.empty(columns.shape)
    tau = np.zeros(len(columns))
    for feature in range(len(columns)):
        values = columns[feature]
        order = sort_orders[feature]
        # Per class: the smaller-valued samples of a lower class, minus those of a higher class.
        net_concordant = np.zeros(len(class_counts))
        concordance = 0.0
        n_value_ties = 0.0
        start = 0
        while start < n_samples:
            stop = start + 1
            while stop < n_samples and values[order[stop]] == values[order[start]]:
                stop += 1
            for index in range(start, stop):
                ranks[feature, order[index]] = (start + stop) / 2
                concordance += net_concordant[y[order[index]]]
            for index in range(start, stop):
                label = y[order[index]]
                for other_label in range(len(class_counts)):
                    net_concordant[other_label] += np.sign(other_label - label)
            n_value_ties += (stop - start) * (stop - start - 1) / 2
            start = stop
        squared_denominator = (n_pairs - n_value_ties) * (n_pairs - n_class_ties)
        if squared_denominator > 0:
            tau[feature] = abs(concordance) / np.sqrt(squared_denominator)
    return ranks, tau
