"""FPFS-AC: a weighted sum of five similarities, in which a more variable one has less weight."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import FAST_OPTIONS, compiled
from fuzzybench.classifiers.core.simd import LANES, allocate_on_stack, prefer_wide_vectors
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE
from fuzzybench.classifiers.measures.all_pairs import AllPairs
from fuzzybench.classifiers.soft_set.best_row import BestRowClassifier, compute_relative_deviation

_ZERO_REPLACEMENT = 1e-4
_N_MEASURES = 5


class FPFSAC(BestRowClassifier):
    """Fuzzy parameterized fuzzy soft aggregation classifier (FPFS-AC).

    The training sample with the largest weighted sum of the Hamming, Euclidean, Minkowski,
    Hausdorff and arctangent similarities gives the class.

    Parameters
    ----------
    correlation : {"eta", "pearson", "spearman", "kendall"}, default="eta"
        The statistic that gives the feature weights. The paper uses Pearson's r, which with three
        or more classes depends on their order. The correlation ratio η is our addition: it does
        not depend on the order, and it equals |r| for two classes.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    weights_ : ndarray of shape (n_features,)
        The weight of each feature, in [0, 1].
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - FPFS-AC, doi:10.55730/1300-0632.3816.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> FPFSAC().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    def _fit_scaled(self, scaled: Array, y: Array) -> None:
        self.all_pairs_ = AllPairs(scaled * self.weights_, y, divisors=_replace_zeros(scaled))

    def _find_best_rows(
        self, scaled: Array, factors: Array, best_scores: Array, best_rows: Array
    ) -> None:
        batches = self.all_pairs_.iter_distances(scaled * self.weights_, _replace_zeros(scaled))
        for batch, distances, _, deviations in batches:
            _aggregate_similarities(
                distances=distances,
                deviations=deviations,
                factors=factors,
                class_offsets=self.all_pairs_.class_offsets,
                best_scores=best_scores[batch],
                best_rows=best_rows[batch],
            )


def _replace_zeros(scaled: Array) -> Array:
    return np.where(scaled == 0, _ZERO_REPLACEMENT, np.maximum(scaled, 1e-300))


@compiled(**FAST_OPTIONS)
def _aggregate_similarities(
    distances: Array,
    deviations: Array,
    factors: Array,
    class_offsets: Array,
    best_scores: Array,
    best_rows: Array,
) -> None:
    """Fill in each class's largest weighted sum of similarities, and the sample that has it."""
    prefer_wide_vectors()
    weights = allocate_on_stack(distances, _N_MEASURES)
    scores = allocate_on_stack(distances, LANES)
    for query in range(len(distances)):
        total_weight = 0.0
        for measure in range(_N_MEASURES):
            weight = 1 - compute_relative_deviation(deviations[query], factors, measure)
            total_weight += weight
            weights[measure] = weight * factors[measure]
        for label in range(len(class_offsets) - 1):
            best_score = -1.0
            for start in range(class_offsets[label], class_offsets[label + 1], LANES):
                n_lanes = min(LANES, class_offsets[label + 1] - start)
                n_better = 0
                for lane in range(n_lanes):
                    row = np.uint64(start + lane)
                    score = total_weight
                    for measure in range(_N_MEASURES):
                        score -= weights[measure] * distances[query, measure, row]
                    scores[lane] = score
                    n_better += score > best_score + TIE_TOLERANCE
                if n_better == 0:
                    continue
                for lane in range(n_lanes):
                    if scores[lane] > best_score + TIE_TOLERANCE:
                        best_score = scores[lane]
                        best_rows[query, label] = start + lane
            best_scores[query, label] = best_score
