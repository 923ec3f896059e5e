"""Getting validated predictions and class scores from any fitted classifier."""

from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.data.dataset import Array
from fuzzybench.benchmarks.errors import UserError
from fuzzybench.benchmarks.protocol.metrics import ABSTAINED
from fuzzybench.classifiers.core.base import ScoringClassifier


class Predictions(NamedTuple):
    """A classifier's output for some rows."""

    # Class indices, or ABSTAINED.
    y_pred: Array
    scores: Array | None
    are_probabilities: bool
    # The time of `predict`, and of a separate call for the scores.
    predict_seconds: float
    score_seconds: float = 0.0


def predict_with_scores(classifier: Any, X: Any, labels: Array, with_scores: bool) -> Predictions:
    """Predict `X`, as indices into `labels`. Each call gets a copy of `X`, which it may modify."""
    n_rows = X.shape[0]
    X_copy = X.copy()
    start_time = perf_counter()
    if getattr(type(classifier), "predict", None) is ScoringClassifier.predict:
        # That `predict` is the argmax of `predict_proba`, so one call gives both.
        probabilities = classifier.predict_proba(X_copy)
        predicted_labels = classifier.classes_[probabilities.argmax(axis=1)]
        predict_seconds = perf_counter() - start_time
        return Predictions(
            y_pred=_encode_labels(predicted_labels, n_rows, labels),
            scores=_align_scores(probabilities, classifier, labels, fill_value=0),
            are_probabilities=True,
            predict_seconds=predict_seconds,
        )
    predicted_labels = classifier.predict(X_copy)
    end_time = perf_counter()
    y_pred = _encode_labels(predicted_labels, n_rows, labels)
    scores = _compute_scores(classifier, X, labels, y_pred) if with_scores else None
    return Predictions(
        y_pred=y_pred,
        scores=scores if scores is not None and len(scores) == n_rows else None,
        are_probabilities=hasattr(classifier, "predict_proba"),
        predict_seconds=end_time - start_time,
        score_seconds=perf_counter() - end_time,
    )


def _compute_scores(classifier: Any, X: Any, labels: Array, y_pred: Array) -> Array | None:
    if hasattr(classifier, "predict_proba"):
        return _align_scores(classifier.predict_proba(X.copy()), classifier, labels, fill_value=0)
    if not hasattr(classifier, "decision_function"):
        return None
    decisions = np.asarray(classifier.decision_function(X.copy()))
    if decisions.shape[1:] in ((), (1,)):
        decisions = np.column_stack([-decisions, decisions])
    scores = _align_scores(decisions, classifier, labels, fill_value=-np.inf)
    return None if scores is None or _is_one_vs_one(classifier, scores, y_pred) else scores


def _encode_labels(predicted_labels: Any, n_rows: int, labels: Array) -> Array:
    predicted = np.asarray(predicted_labels)
    if predicted.shape not in ((n_rows,), (n_rows, 1)):
        raise UserError(f"predict gave shape {predicted.shape} for {n_rows} rows")
    predicted = predicted.ravel()
    matches = predicted[:, None] == labels
    is_class = matches.any(axis=1)
    if is_class.all():
        return matches.argmax(axis=1)
    is_invalid = ~is_class & ~pd.isna(predicted) & (predicted != -1)
    if is_invalid.any():
        raise UserError(
            f"predict gave {predicted[is_invalid][0]}, which is not a class, nor -1 to abstain"
        )
    return np.where(is_class, matches.argmax(axis=1), ABSTAINED)


def _align_scores(scores: Any, classifier: Any, labels: Array, fill_value: float) -> Array | None:
    """Reorder the columns from `classifier.classes_` to `labels`. Return None if invalid."""
    scores = np.asarray(scores, float)
    classes = np.asarray(getattr(classifier, "classes_", labels))
    if scores.shape[1:] != classes.shape or np.isnan(scores).any():
        return None
    if np.array_equal(classes, labels):
        return scores
    if not np.isin(classes, labels).all():
        return None
    aligned = np.full((len(scores), len(labels)), fill_value, float)
    aligned[:, np.searchsorted(labels, classes)] = scores
    return aligned


def _is_one_vs_one(classifier: Any, scores: Array, y_pred: Array) -> bool:
    """Detect one-vs-one decisions, which for three classes have the shape of class scores."""
    if scores.shape != (len(y_pred), 3):
        return False
    estimator = getattr(classifier, "best_estimator_", classifier)
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    shapes = [value for name, value in params.items() if name.endswith("decision_function_shape")]
    if shapes:
        return "ovo" in shapes
    # A wrapper has no such parameter, but class scores would be highest for the predicted class.
    has_prediction = y_pred != ABSTAINED
    predicted_scores = np.take_along_axis(scores, y_pred[:, None], axis=1)[:, 0]
    is_inconsistent = has_prediction & (predicted_scores < scores.max(axis=1))
    return bool(is_inconsistent.sum() > 0.1 * has_prediction.sum())
