"""Small extensions of scikit-learn's estimators, which the built-in names use."""

from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler


class _ExtremeValueMixin:
    """First multiplies a feature of extreme magnitude by a power of two, which is exact.

    scikit-learn's scalers square the values, and treat a range below 1e-15 as zero.
    """

    def fit(self, X: Any, y: Any = None, **fit_params: Any) -> Self:
        # A module-level import would load numba in the main process, even if every fold is cached.
        from fuzzybench.classifiers.core.scaling import PowerOfTwoScaler

        self.unit_scaler_: PowerOfTwoScaler | None = None
        if isinstance(X, np.ndarray) and getattr(self, "with_std", True):
            scaler = PowerOfTwoScaler(
                np.fmax.reduce(np.abs(X), axis=0),
                safe_exponents=(-20, 300),
                max_exponent=1074,
                clip_limit=1e200,
            )
            if scaler.exponents.any():
                self.unit_scaler_ = scaler
        return super().fit(self._rescale_features(X), y, **fit_params)  # type: ignore[misc]

    def transform(self, X: Any) -> Any:
        scaled = super().transform(self._rescale_features(X))  # type: ignore[misc]
        # An outlier stays an outlier, and its square stays finite.
        return scaled.clip(-1e100, 1e100) if isinstance(scaled, np.ndarray) else scaled

    def _rescale_features(self, X: Any) -> Any:
        if self.unit_scaler_ is None:
            return X
        X = np.asarray(X)
        # The scaler's float64 factors promote float32 input, whose dtype scikit-learn preserves.
        float_dtype = np.promote_types(X.dtype, np.float16)
        with np.errstate(over="ignore"):
            return self.unit_scaler_(X).astype(float_dtype, copy=False)


class Standardize(_ExtremeValueMixin, StandardScaler):
    """`StandardScaler` for features of any magnitude."""


class MinMax(_ExtremeValueMixin, MinMaxScaler):
    """`MinMaxScaler` for features of any magnitude."""


class NestedPipeline(Pipeline):
    """A built-in classifier with its preprocessing steps, as a parameter of another estimator."""

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of the classifier need no step prefix."""
        step_name, classifier = self.steps[-1]
        classifier_keys = classifier.get_params().keys() - self.get_params(deep=False).keys()
        prefixed_params = {
            f"{step_name}__{key}" if key in classifier_keys else key: value
            for key, value in params.items()
        }
        return super().set_params(**prefixed_params)


def make_logistic_regression(alpha: float | None = None, **params: Any) -> LogisticRegression:
    """Create a `LogisticRegression` with the penalty strength `alpha`, which is 1 / C.

    scikit-learn 1.10 deprecates `C`, and 1.9, which imbalanced-learn requires, lacks `alpha`.
    """
    estimator = LogisticRegression(**params)
    if alpha is None:
        return estimator
    if "C" in params:
        raise ValueError(f"set only one of alpha={alpha} and C={params['C']}")
    if hasattr(estimator, "alpha"):
        return estimator.set_params(alpha=alpha)
    return estimator.set_params(C=1 / alpha if alpha else np.inf)
