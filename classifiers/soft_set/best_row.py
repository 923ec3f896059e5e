"""The base class of FPFS-AC and FPFS-CMC, in which the best training sample gives the class."""

from abc import abstractmethod

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import inlined
from fuzzybench.classifiers.core.simd import fast_max, fast_min
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE, settle
from fuzzybench.classifiers.measures.all_pairs import AllPairs
from fuzzybench.classifiers.soft_set.weighted import WeightedClassifier


class BestRowClassifier(WeightedClassifier):
    """Base class of classifiers that score every training sample for each query."""

    all_pairs_: AllPairs

    def _score_scaled(self, scaled: Array) -> Array:
        best_scores = np.empty((len(scaled), len(self.classes_)))
        best_rows = np.empty(best_scores.shape, np.int64)
        # These normalise the Hamming, Euclidean, Minkowski, Chebyshev and arctangent distances.
        factors = np.append(self.n_features_in_ ** -np.array([1, 1 / 2, 1 / 3, 0]), 2 / np.pi)
        self._find_best_rows(scaled, factors, best_scores, best_rows)
        return settle(best_scores, precedence=self.all_pairs_.order[best_rows])

    @abstractmethod
    def _find_best_rows(
        self, scaled: Array, factors: Array, best_scores: Array, best_rows: Array
    ) -> None:
        """Fill in each class's best score, and that sample's index in `all_pairs_.order`."""


@inlined
def compute_relative_deviation(deviations: Array, factors: Array, measure: int) -> float:
    """Min-max scale one measure's standard deviation among all. Return 1 if they are all equal."""
    deviation = deviations[measure] * factors[measure]
    low = deviation
    high = deviation
    for index in range(len(deviations)):
        low = fast_min(low, deviations[index] * factors[index])
        high = fast_max(high, deviations[index] * factors[index])
    return (deviation - low) / (high - low) if high - low > TIE_TOLERANCE else 1.0
