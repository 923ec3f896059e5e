"""The base class of the classifiers, and input validation."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzybench.classifiers.core.parameters import ParameterCheckMixin

type Array = NDArray[Any]
# One dtype and memory layout, so that each kernel is compiled once.
_ARRAY_OPTIONS: dict[str, Any] = {"dtype": np.float64, "order": "C", "force_writeable": True}


def validate_training(estimator: BaseEstimator, X: ArrayLike, y: ArrayLike) -> tuple[Array, ...]:
    """Return `X` as floats, the sorted classes, and `y` encoded as indices into the classes."""
    has_integer_labels = type(y) is np.ndarray and y.dtype.kind in "iub"
    if has_integer_labels and _is_valid_array(X) and np.shape(y) == np.shape(X)[:1]:
        samples, labels = validate_data(estimator, X, y, skip_check_array=True)
    else:
        samples, labels = validate_data(estimator, X, y, **_ARRAY_OPTIONS)
        check_classification_targets(labels)
    classes, y_encoded = np.unique(labels, return_inverse=True)
    return samples, classes, y_encoded


def validate_queries(estimator: BaseEstimator, X: ArrayLike) -> Array:
    """Check that `estimator` is fitted and that `X` has its features, and return `X` as floats."""
    check_is_fitted(estimator)
    return validate_data(
        estimator, X, reset=False, skip_check_array=_is_valid_array(X), **_ARRAY_OPTIONS
    )


def _is_valid_array(X: Any) -> bool:
    """Return whether `check_array` would pass `X` unchanged. It can take longer than a fit."""
    is_float_array = type(X) is np.ndarray and X.dtype == np.float64 and X.flags.carray
    return bool(is_float_array and X.ndim == 2 and X.size and np.isfinite(X).all())


def apply_in_batches(function: Callable[[Array], Array], X: Array, batch_size: int) -> Array:
    """Apply `function` to at most `batch_size` rows of `X` at a time, to bound its memory use."""
    batch_size = max(1, batch_size)
    starts = range(0, len(X), batch_size)
    return np.concatenate([function(X[start : start + batch_size]) for start in starts])


class ScoringClassifier(ParameterCheckMixin, ClassifierMixin, BaseEstimator, ABC):
    """Base class of a classifier that predicts the class with the highest score.

    A subclass implements `_fit(X, y)` and `_class_scores(X)`. Both receive a validated float
    array, and `y` holds indices into `classes_`. The scores must be non-negative and have shape
    (n_samples, n_classes). A subclass with an `n_jobs` parameter predicts in that many threads.

    Attributes
    ----------
    ranges : Ranges
        Class attribute: the valid values of each parameter, which `fit` checks.
    takes_categories : bool
        Class attribute. If True, the benchmark runner passes a DataFrame that keeps its missing
        values, and whose text columns are categorical.
    takes_class_codes : bool
        Class attribute. If True, data that are loaded as published keep their numeric labels.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.
    """

    n_jobs: int | None = None
    takes_categories = False
    takes_class_codes = True

    @abstractmethod
    def _fit(self, X: Array, y: Array) -> None:
        """Fit to validated samples. `y` holds indices into `classes_`."""

    @abstractmethod
    def _class_scores(self, X: Array) -> Array:
        """Return non-negative class scores for validated samples, with ties already broken."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the classifier to the training data.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            The class labels.

        Returns
        -------
        Self
            The fitted estimator.
        """
        samples, y_encoded = self._validate_fit_input(X, y)
        self._fit(samples, y_encoded)
        return self

    def _validate_fit_input(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """Check the parameters, set `classes_`, and return the samples and the encoded labels."""
        self.check_parameters()
        samples, self.classes_, y_encoded = validate_training(self, X, y)
        return samples, y_encoded

    def _validate_predict_input(self, X: ArrayLike) -> Array:
        return validate_queries(self, X)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the class scores, normalised to sum to 1 for each sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The normalised scores, with columns in the order of `classes_`.
        """
        scores = self._apply_in_threads(self._class_scores, self._validate_predict_input(X))
        scores[~scores.any(axis=1)] = 1
        return scores / scores.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> Array:
        """Predict the class with the highest `predict_proba` for each sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted labels.
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    def _apply_in_threads(self, function: Callable[[Array], Array], X: Array) -> Array:
        n_threads = 1 if self.n_jobs is None else min(effective_n_jobs(self.n_jobs), len(X))
        if n_threads == 1:
            return function(X)
        # The kernels release the GIL, so threads share the training data without copying.
        jobs = (delayed(function)(batch) for batch in np.array_split(X, n_threads))
        return np.concatenate(Parallel(n_threads, backend="threading")(jobs))
