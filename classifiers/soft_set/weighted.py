"""The base class of the fuzzy parameterized classifiers."""

from abc import abstractmethod

import numpy as np

from fuzzybench.classifiers.core.base import Array, ScoringClassifier
from fuzzybench.classifiers.core.feature_weights import CORRELATIONS, feature_weights
from fuzzybench.classifiers.core.parameters import Choice, Ranges
from fuzzybench.classifiers.core.scaling import MinMax

# The Hamming, Euclidean, Minkowski and Chebyshev distances. On one-row matrices the Hausdorff
# distance equals the Chebyshev distance, which therefore counts twice.
MEASURE_MULTIPLICITY = np.array([1.0, 1.0, 1.0, 2.0])


class WeightedClassifier(ScoringClassifier):
    """Base class of classifiers that use min-max scaling and correlation-based feature weights."""

    ranges = Ranges(correlation=Choice(*CORRELATIONS))

    def __init__(self, correlation: str = "eta", n_jobs: int | None = None) -> None:
        self.correlation = correlation
        self.n_jobs = n_jobs

    def _fit(self, X: Array, y: Array) -> None:
        self.scale_ = MinMax(X)
        self.weights_ = feature_weights(X, y, self.classes_, self.correlation)
        self._fit_scaled(self.scale_(X), y)

    def _class_scores(self, X: Array) -> Array:
        return self._score_scaled(self.scale_(X))

    @abstractmethod
    def _fit_scaled(self, scaled: Array, y: Array) -> None:
        """Fit to min-max scaled samples, which may be modified in place."""

    @abstractmethod
    def _score_scaled(self, scaled: Array) -> Array:
        """Return the class scores of min-max scaled samples, which may be modified in place."""
