"""The feature spaces, or views, in which the kernel classifier measures distance."""

from collections.abc import Collection

import numpy as np
from scipy.linalg import eigh

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.embedding import embed
from fuzzybench.classifiers.core.feature_weights import compute_class_means, feature_weights
from fuzzybench.classifiers.core.scaling import MinMax

_LAMBDA1 = 5.0
_LAMBDA2 = 1.0
# The fraction of the within-class covariance that is replaced by its mean variance.
_SHRINKAGE = 0.3
# For each view: whether its input is quantile-blended, and the transformation that follows.
_VIEW_DEFINITIONS = {
    "embedded": (False, "embed"),
    "whitened": (False, "whiten"),
    "quantile-blended": (True, None),
    "quantile-blended, embedded": (True, "embed"),
    "quantile-blended, weighted": (True, "weight"),
    "quantile-blended, whitened": (True, "whiten"),
}


class FeatureViews:
    """The transformations into `view_names`, fitted to training data. `weights` defaults to η.

    A quantile-blended value is the mean of the min-max scaled value and its quantile in the
    training data, so that a long tail does not compress the other samples.
    """

    def __init__(
        self, X: Array, y: Array, view_names: Collection[str], weights: Array | None = None
    ) -> None:
        classes, y = np.unique(y, return_inverse=True)
        self.scaler = MinMax(X)
        scaled = self.scaler(X)
        self.weights = feature_weights(scaled, y, classes, "eta") if weights is None else weights
        self.quantile_tables = []
        for column in self._get_clipped_columns(X):
            values, counts = np.unique(column, return_counts=True)
            self.quantile_tables.append((values, (counts.cumsum() - counts / 2) / len(column)))
        self.whiteners = {
            name: _Whitener(self._blend_quantiles(X, scaled) if is_blended else scaled, y)
            for name, (is_blended, transformation) in _VIEW_DEFINITIONS.items()
            if transformation == "whiten" and name in view_names
        }

    def transform(self, X: Array, view_names: Collection[str]) -> dict[str, Array]:
        """Return `X` in each of the named views."""
        scaled = self.scaler(X)
        blended = self._blend_quantiles(X, scaled)
        return {name: self._compute_view(name, scaled, blended) for name in view_names}

    def _compute_view(self, name: str, scaled: Array, blended: Array) -> Array:
        is_blended, transformation = _VIEW_DEFINITIONS[name]
        samples = blended if is_blended else scaled
        match transformation:
            case "embed":
                return embed(samples, self.weights, _LAMBDA1, _LAMBDA2).reshape(len(samples), -1)
            case "weight":
                return samples * self.weights
            case "whiten":
                return self.whiteners[name].transform(samples)
        return samples

    def _blend_quantiles(self, X: Array, scaled: Array) -> Array:
        columns = self._get_clipped_columns(X)
        quantiles = [
            np.interp(column, values, levels)
            for column, (values, levels) in zip(columns, self.quantile_tables, strict=True)
        ]
        return (scaled + np.transpose(quantiles).clip(0, 1)) / 2

    def _get_clipped_columns(self, X: Array) -> Array:
        """Return the columns to rank, rescaled so that their differences are finite.

        Min-max scaled values are unsuitable, because a huge outlier would round them together.
        """
        clipped = X.clip(self.scaler.low, self.scaler.high)
        return (clipped * np.maximum(self.scaler.factors, 0.5)).T


class _Whitener:
    """Whitening by the shrunken within-class covariance. Its null space is not rescaled."""

    def __init__(self, X: Array, y: Array) -> None:
        n_samples, n_features = X.shape
        residuals = X - compute_class_means(X, y)[y]
        # The smaller Gram matrix has the same non-zero eigenvalues, which bounds the memory use.
        is_wide = n_features > n_samples
        gram = residuals @ residuals.T if is_wide else residuals.T @ residuals
        variances, directions = eigh(gram, driver="evd", check_finite=False)
        is_nonzero = variances > 1e-9 * variances[-1] + 1e-20
        variances = variances[is_nonzero]
        directions = directions[:, is_nonzero]
        self.directions = residuals.T @ directions / np.sqrt(variances) if is_wide else directions
        base_variance = _SHRINKAGE * variances.sum() / n_features
        scales = np.sqrt(base_variance / (base_variance + (1 - _SHRINKAGE) * variances))
        self.scale_changes = scales - 1

    def transform(self, X: Array) -> Array:
        """Return the whitened samples."""
        return X + (X @ self.directions * self.scale_changes) @ self.directions.T
