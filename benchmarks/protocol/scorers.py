"""Applying a scikit-learn scorer to stored predictions."""

import inspect
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, make_scorer
from sklearn.utils.metaestimators import available_if

from fuzzybench.benchmarks.data.dataset import Array

_LIKELIHOOD_RATIOS = [
    get_scorer(name)._score_func
    for name in ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")
]


def _accepts_default(scorer: Any, parameter: str) -> bool:
    """Return whether the scorer's function has `parameter`, and the scorer does not set it."""
    if not hasattr(scorer, "_score_func") or parameter in scorer._kwargs:
        return False
    function = scorer._score_func
    is_bound = parameter in getattr(function, "keywords", ())
    return not is_bound and parameter in inspect.signature(function).parameters


def _is_likelihood_ratio(scorer: Any) -> bool:
    return getattr(scorer, "_score_func", None) in _LIKELIHOOD_RATIOS


def follows_positive_class(scorer: Any) -> bool:
    """Return whether `configure_scorer` passes the positive class to `scorer`."""
    if _is_likelihood_ratio(scorer):
        return True
    return (
        _accepts_default(scorer, "pos_label")
        and scorer._kwargs.get("average", "binary") == "binary"
    )


def configure_scorer(scorer: Any, labels: Array, positive_index: int | None) -> Any:
    """Give `scorer` the positive class and all class labels, unless it sets them itself."""
    defaults = {}
    if positive_index is not None and _is_likelihood_ratio(scorer):
        return _make_likelihood_ratio_scorer(scorer, labels[positive_index])
    if positive_index is not None and _accepts_default(scorer, "pos_label"):
        defaults["pos_label"] = labels.tolist()[positive_index]
    # These name the columns of the scores. With predictions, they would change a macro average.
    if _accepts_default(scorer, "labels") and scorer._response_method != "predict":
        defaults["labels"] = np.sort(labels)
    if not defaults:
        return scorer
    return make_scorer(
        scorer._score_func,
        response_method=scorer._response_method,
        greater_is_better=scorer._sign > 0,
        **scorer._kwargs,
        **defaults,
    )


def _make_likelihood_ratio_scorer(scorer: Any, positive_label: Any) -> Any:
    """Recode the labels, since these functions take the greater label as the positive class."""

    def compute_ratio(y_true: Array, y_pred: Array) -> float:
        return scorer._score_func(y_true == positive_label, y_pred == positive_label)

    return make_scorer(compute_ratio, greater_is_better=scorer._sign > 0)


class StoredPredictor(ClassifierMixin, BaseEstimator):
    """Returns stored predictions to a scorer. `y_pred` and the score columns index `labels`."""

    def __init__(
        self, labels: Array, y_pred: Array, scores: Array | None, are_probabilities: bool
    ) -> None:
        self.labels = labels
        self.y_pred = y_pred
        self.scores = scores
        self.are_probabilities = are_probabilities
        # scikit-learn requires this order. The data set's order ignores the letter case.
        self._class_order = np.argsort(labels)
        self.classes_ = labels[self._class_order]

    def predict(self, X: Any) -> Array:
        """Return the predicted labels. An abstention has a label that is not a class."""
        labels = self.labels
        abstention_label = "(no answer)" if labels.dtype == object else labels.min() - 1
        return np.append(labels, abstention_label)[self.y_pred]

    @available_if(lambda self: self.scores is not None and self.are_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """Return the probabilities, in the order of `classes_`."""
        return np.asarray(self.scores)[:, self._class_order]

    @available_if(lambda self: self.scores is not None and not self.are_probabilities)
    def decision_function(self, X: Any) -> Array:
        """Return the decision values, in the order of `classes_`."""
        scores = np.asarray(self.scores)[:, self._class_order]
        return scores[:, 1] if len(self.classes_) == 2 else scores
