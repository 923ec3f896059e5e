"""Confusion matrices, and the metrics that are computed from them."""

from typing import NamedTuple

import numpy as np

from fuzzybench.benchmarks.data.dataset import Array


def compute_confusion_matrix(y_true: Array, y_pred: Array, n_classes: int) -> Array:
    """Count the pairs (true class, predicted class). The last column counts abstentions (−1)."""
    n_columns = n_classes + 1
    counts = np.bincount(y_true * n_columns + y_pred % n_columns, minlength=n_classes * n_columns)
    return counts.reshape(n_classes, n_columns)


class _ClassCounts(NamedTuple):
    """Row counts for each class, on the last axis."""

    true_positives: Array
    support: Array
    predicted: Array
    abstained: Array


def _count_by_class(confusion: Array) -> _ClassCounts:
    confusion = confusion.astype(float)
    return _ClassCounts(
        true_positives=confusion.diagonal(axis1=-2, axis2=-1),
        support=confusion.sum(axis=-1),
        predicted=confusion.sum(axis=-2)[..., :-1],
        abstained=confusion[..., -1],
    )


def _divide_or_nan(numerator: Array, denominator: Array) -> Array:
    result = np.full(np.shape(denominator), np.nan)
    return np.divide(numerator, denominator, out=result, where=denominator != 0)


def _compute_macro_average(rates: Array, is_included: Array) -> Array:
    """Average the rates of the included classes. An undefined rate counts as 0."""
    total = np.where(is_included & ~np.isnan(rates), rates, 0).sum(axis=-1)
    return total / np.maximum(is_included.sum(axis=-1), 1)


def compute_class_rates(confusion: Array) -> dict[str, Array]:
    """Return each class's one-vs-rest rates in percent, with NaN where a rate is undefined."""
    true_positives, support, predicted, abstained = _count_by_class(confusion)
    negatives = support.sum(axis=-1, keepdims=True) - support
    abstained_negatives = abstained.sum(axis=-1, keepdims=True) - abstained
    true_negatives = negatives - abstained_negatives - predicted + true_positives
    return {
        "Pre": _divide_or_nan(100 * true_positives, predicted),
        "Rec": _divide_or_nan(100 * true_positives, support),
        "Spe": _divide_or_nan(100 * true_negatives, negatives),
        "F": _divide_or_nan(200 * true_positives, support + predicted),
    }


def compute_confusion_metrics(
    confusion: Array, convention: str, positive_index: int | None
) -> dict[str, Array]:
    """Compute the metrics of a stack of matrices, each over its true or predicted classes."""
    rates = compute_class_rates(confusion)
    true_positives, support, predicted, abstained = _count_by_class(confusion)
    is_present = support + predicted > 0
    n_rows = support.sum(axis=-1)
    n_abstained = abstained.sum(axis=-1)
    accuracy = 100 * true_positives.sum(axis=-1) / n_rows
    chance_agreement = (support * predicted).sum(axis=-1)
    covariance = true_positives.sum(axis=-1) * n_rows - chance_agreement
    true_variance = n_rows**2 - (support**2).sum(axis=-1)
    predicted_variance = n_rows**2 - (predicted**2).sum(axis=-1) - n_abstained**2
    macro_recall = _compute_macro_average(rates["Rec"], support > 0)
    if positive_index is None:
        sensitivity = macro_recall
        has_specificity = is_present & ~np.isnan(rates["Spe"])
        macro_specificity = _compute_macro_average(rates["Spe"], has_specificity)
        specificity = np.where(has_specificity.any(axis=-1), macro_specificity, np.nan)
    else:
        sensitivity = rates["Rec"][..., positive_index]
        specificity = rates["Spe"][..., positive_index]
    # The paper's macro averages skip the classes whose rate is undefined or, for F, zero.
    is_paper = convention == "paper"
    one_vs_rest_accuracy = 100 - 2 * (100 - accuracy) / np.maximum(is_present.sum(axis=-1), 2)
    recall_product = np.nanprod(rates["Rec"] / 100, axis=-1)
    return {
        "Acc": one_vs_rest_accuracy if is_paper else accuracy,
        "Pre": _compute_macro_average(rates["Pre"], predicted > 0 if is_paper else is_present),
        "Rec": _compute_macro_average(rates["Rec"], support > 0 if is_paper else is_present),
        "MacF": _compute_macro_average(rates["F"], true_positives > 0 if is_paper else is_present),
        "MicF": accuracy,
        "BalAcc": macro_recall,
        "Sen": sensitivity,
        "Spe": specificity,
        "GMean": 100 * recall_product ** (1 / (support > 0).sum(axis=-1)),
        "Kappa": _divide_or_nan(covariance, n_rows**2 - chance_agreement),
        "MCC": np.nan_to_num(
            _divide_or_nan(covariance, np.sqrt(true_variance * predicted_variance))
        ),
        "Abstained": 100 * n_abstained / n_rows,
    }
