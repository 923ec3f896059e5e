"""Feature scalers that are fitted to the training samples and accept any finite value."""

from collections.abc import Callable
from typing import Self

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.core.simd import fast_max, fast_min

# Sums of cubes of values up to this magnitude are finite.
MAX_MAGNITUDE = 1e100

type Scaler = Callable[[Array], Array]


class PowerOfTwoScaler:
    """Rescale extreme magnitudes to about 1, so that squares neither overflow nor underflow.

    Multiplication by a power of two is exact, so it changes only the unit.

    Parameters
    ----------
    magnitudes : ndarray of shape (n_features,) or float
        The magnitude of each feature, or one magnitude for all features.
    safe_exponents : tuple of int, default=(-100, 100)
        Magnitudes whose binary exponent is in this closed interval are not rescaled.
    max_exponent : int, default=1000
        The largest power of two to multiply by. The default keeps `factors` finite.
    clip_limit : float, default=1e100
        Scaled values are clipped to this magnitude.
    """

    @np.errstate(over="ignore")
    def __init__(
        self,
        magnitudes: Array | float,
        *,
        safe_exponents: tuple[int, int] = (-100, 100),
        max_exponent: int = 1000,
        clip_limit: float = MAX_MAGNITUDE,
    ) -> None:
        _, exponents = np.frexp(magnitudes)
        is_extreme = (exponents < safe_exponents[0]) | (exponents > safe_exponents[1])
        self.exponents = np.where(is_extreme, np.minimum(-exponents, max_exponent), 0)
        self.factors = np.ldexp(1.0, self.exponents)
        self.clip_limit = clip_limit
        self._has_finite_factors = bool(np.isfinite(self.factors).all())

    @classmethod
    def from_samples(cls, X: Array, *, per_feature: bool = True) -> Self:
        """Fit one factor per feature, or else one common factor that preserves distance ranks.

        The common factor is that of the median non-zero sample, so that outliers do not set it.
        """
        if per_feature:
            low, high = _compute_feature_ranges(X)
            return cls(np.maximum(-low, high))
        magnitudes = np.abs(X[:: 1 + len(X) // 64]).max(axis=1)
        magnitudes = np.sort(magnitudes[magnitudes > 0])
        return cls(magnitudes[len(magnitudes) // 2] if len(magnitudes) else np.abs(X).max())

    @np.errstate(over="ignore")
    def __call__(self, X: Array) -> Array:
        """Return a rescaled and clipped copy of `X`."""
        # The product equals `ldexp` wherever the factors are finite, and it vectorises.
        scaled = X * self.factors if self._has_finite_factors else np.ldexp(X, self.exponents)
        return scaled.clip(-self.clip_limit, self.clip_limit, out=scaled)


class MinMax:
    """Min-max scaler that maps each feature's training range to [0, 1].

    Call the instance to scale samples. Values outside the training range are clipped, and a
    constant feature becomes 1. No finite value overflows.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The training samples.

    Attributes
    ----------
    low : ndarray of shape (n_features,)
        The minimum of each feature.
    high : ndarray of shape (n_features,)
        The maximum of each feature.

    Examples
    --------
    >>> scale = MinMax(np.array([[0.0], [4.0]]))
    >>> scale(np.array([[1.0], [9.0]])).tolist()
    [[0.25], [1.0]]
    """

    def __init__(self, X: Array) -> None:
        self.low, self.high = _compute_feature_ranges(X)
        self.constant = self.high == self.low
        self.factors = PowerOfTwoScaler(np.maximum(-self.low, self.high)).factors
        # These are in rescaled units, because the range itself may overflow.
        self.origin = self.low * self.factors
        self.span = np.where(self.constant, 1.0, self.high * self.factors - self.origin)

    def __call__(self, X: Array) -> Array:
        """Scale samples, and clip them to [0, 1].

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The samples to scale.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The scaled samples.
        """
        return _scale_to_unit_range(X, self.factors, self.origin, self.span, self.constant)

    @np.errstate(over="ignore")
    def unclipped(self, X: Array) -> Array:
        """Scale samples without clipping them to [0, 1].

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The samples to scale.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The scaled samples, within ±1e100. A constant feature's training value maps to 0.
        """
        return ((X * self.factors - self.origin) / self.span).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)

    def restore(self, scaled: Array) -> Array:
        """Convert scaled values back to the original units. This inverts `unclipped`.

        Parameters
        ----------
        scaled : ndarray of shape (n_samples, n_features)
            The scaled values.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The values in the original units.
        """
        return (self.origin + scaled * self.span) / self.factors


@compiled(fastmath={"nnan", "nsz"})
def _compute_feature_ranges(X: Array) -> tuple[Array, Array]:
    """Return the minimum and the maximum of each feature."""
    low = np.empty(X.shape[1])
    high = np.empty(X.shape[1])
    for feature in range(X.shape[1]):
        low[feature] = X[0, feature]
        high[feature] = X[0, feature]
    for row in range(len(X)):
        for feature in range(X.shape[1]):
            low[feature] = fast_min(low[feature], X[row, feature])
            high[feature] = fast_max(high[feature], X[row, feature])
    return low, high


@compiled(fastmath={"nnan", "nsz"}, error_model="numpy")
def _scale_to_unit_range(
    X: Array, factors: Array, origin: Array, span: Array, is_constant: Array
) -> Array:
    scaled = np.empty(X.shape)
    for row in range(len(X)):
        for feature in range(X.shape[1]):
            value = (X[row, feature] * factors[feature] - origin[feature]) / span[feature]
            lower_bound = np.float64(is_constant[feature])
            scaled[row, feature] = fast_min(fast_max(value, lower_bound), 1.0)
    return scaled


class MaxScaler:
    """Divide each feature by its training maximum. A feature whose maximum is 0 becomes 0."""

    def __init__(self, X: Array) -> None:
        maximum = X.max(axis=0)
        self.divisor = np.where(maximum == 0, np.inf, maximum)

    @np.errstate(over="ignore")
    def __call__(self, X: Array) -> Array:
        """Return the scaled samples."""
        return (X / self.divisor).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)


class MagnitudeScaler:
    """Divide a single-signed feature by its extreme value, and min-max scale the others."""

    def __init__(self, X: Array) -> None:
        self.unit_scaler = PowerOfTwoScaler.from_samples(X)
        low, high = _compute_feature_ranges(self.unit_scaler(X))
        self.origin = np.where((low < 0) & (high > 0), low, 0.0)
        divisor = np.where(high > 0, high - self.origin, low)
        self.divisor = np.where(divisor == 0, 1.0, divisor)

    @np.errstate(over="ignore")
    def __call__(self, X: Array) -> Array:
        """Return the scaled samples, clipped to [0, 1]."""
        return ((self.unit_scaler(X) - self.origin) / self.divisor).clip(0, 1)
