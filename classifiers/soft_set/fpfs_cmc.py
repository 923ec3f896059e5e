"""FPFS-CMC: training samples are compared pairwise on five similarities.

A sample's net wins on a measure are the samples that are farther from the query, minus those that
are nearer. A histogram of the distances bounds the net wins, so that few need to be counted.
"""

from typing import NamedTuple

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import FAST_OPTIONS, compiled, inlined
from fuzzybench.classifiers.core.simd import LANES, find_lowest_bit, prefer_wide_vectors
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE
from fuzzybench.classifiers.measures.all_pairs import AllPairs
from fuzzybench.classifiers.soft_set.best_row import BestRowClassifier, compute_relative_deviation
from fuzzybench.classifiers.soft_set.weighted import MEASURE_MULTIPLICITY

_N_MEASURES = 4


class FPFSCMC(BestRowClassifier):
    """Comparison matrix-based fuzzy parameterized fuzzy soft classifier (FPFS-CMC).

    On each of the Hamming, Chebyshev, Euclidean, Hausdorff and Minkowski similarities, a training
    sample scores the number of less similar samples minus the number of more similar ones. The
    sample with the largest weighted total gives the class.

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
    - FPFS-CMC, doi:10.1007/s00500-021-06553-z.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> FPFSCMC().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    def _fit_scaled(self, scaled: Array, y: Array) -> None:
        self.all_pairs_ = AllPairs(scaled * self.weights_, y)

    def _find_best_rows(
        self, scaled: Array, factors: Array, best_scores: Array, best_rows: Array
    ) -> None:
        n_samples = len(self.all_pairs_.order)
        shape = (_N_MEASURES, n_samples // 16 + 256)
        histogram = _Histogram(
            row_bins=np.empty((_N_MEASURES, n_samples), np.uint32),
            max_net_wins=np.empty(shape, np.int32),
            cached_distances=np.empty(shape),
            cached_net_wins=np.empty(shape),
            weights=np.empty(_N_MEASURES),
            cutoffs=np.empty(_N_MEASURES, np.uint32),
        )
        batches = self.all_pairs_.iter_distances(scaled * self.weights_)
        for batch, distances, means, deviations in batches:
            _find_best_totals(
                distances=distances,
                means=means,
                deviations=deviations,
                factors=factors,
                class_offsets=self.all_pairs_.class_offsets,
                histogram=histogram,
                best_scores=best_scores[batch],
                best_rows=best_rows[batch],
            )


class _Histogram(NamedTuple):
    """Scratch arrays that bin one query's distances. The first axis of each is the measure."""

    row_bins: Array
    max_net_wins: Array
    # The last distance counted in each bin, and its net wins. Tied distances reuse them.
    cached_distances: Array
    cached_net_wins: Array
    weights: Array
    # The last bin from which a sample could still reach the target total.
    cutoffs: Array


@inlined
def _fill_bins(
    distances: Array, mean: float, deviation: float, row_bins: Array, max_net_wins: Array
) -> None:
    """Bin the samples by distance, and compute each bin's upper bound on net wins."""
    prefer_wide_vectors()
    last_bin = len(max_net_wins) - 3.0
    # The bins span the mean ± 4 standard deviations. Samples beyond go in the outermost bins.
    low = mean - 4 * deviation
    scale = 1 / max(8 * deviation / last_bin, 2 * TIE_TOLERANCE)
    for row in range(len(row_bins)):
        row_bins[row] = np.uint32(min(max((distances[row] - low) * scale, 0.0), last_bin))
    for bin_index in range(len(max_net_wins)):
        max_net_wins[bin_index] = 0
    for row in range(len(row_bins)):
        # Bins are wider than the tie tolerance, so a sample beats all those two or more bins later.
        max_net_wins[row_bins[row] + np.uint32(2)] += 2
    upper_bound = len(row_bins)
    for bin_index in range(len(max_net_wins)):
        upper_bound -= max_net_wins[bin_index]
        max_net_wins[bin_index] = upper_bound


@compiled(**FAST_OPTIONS)
def _find_best_totals(
    distances: Array,
    means: Array,
    deviations: Array,
    factors: Array,
    class_offsets: Array,
    histogram: _Histogram,
    best_scores: Array,
    best_rows: Array,
) -> None:
    """Fill in each class's best total and its sample, counting only samples that could win."""
    prefer_wide_vectors()
    weights = histogram.weights
    for query in range(len(distances)):
        query_distances = distances[query]
        total_weight = 0.0
        for measure in range(_N_MEASURES):
            deviation = compute_relative_deviation(deviations[query], factors, measure)
            weights[measure] = MEASURE_MULTIPLICITY[measure] * (1 - deviation / 4)
            total_weight += weights[measure]
        for measure in range(_N_MEASURES):
            # This scales every total to [−1, 1].
            weights[measure] /= total_weight * histogram.row_bins.shape[1]
            _fill_bins(
                distances=query_distances[measure],
                mean=means[query, measure],
                deviation=deviations[query, measure],
                row_bins=histogram.row_bins[measure],
                max_net_wins=histogram.max_net_wins[measure],
            )
            for bin_index in range(histogram.cached_distances.shape[1]):
                histogram.cached_distances[measure, bin_index] = -1
        for label in range(len(class_offsets) - 1):
            start = class_offsets[label]
            stop = class_offsets[label + 1]

            # The sample with the highest upper bound gives the initial total.
            best_row = start
            best_bound = -2.0
            for offset in range(start, stop, LANES):
                if best_row >= offset - LANES:
                    _update_cutoffs(best_bound, histogram)
                mask = _get_candidate_mask(offset, min(offset + LANES, stop), histogram)
                while mask:
                    lane = find_lowest_bit(mask)
                    mask ^= 1 << lane
                    bound = _compute_upper_bound(offset + lane, histogram)
                    if bound > best_bound:
                        best_row = offset + lane
                        best_bound = bound
            best_total = _compute_total(query_distances, best_row, -2.0, histogram)

            _update_cutoffs(best_total, histogram)
            for offset in range(start, stop, LANES):
                mask = _get_candidate_mask(offset, min(offset + LANES, stop), histogram)
                while mask:
                    lane = find_lowest_bit(mask)
                    mask ^= 1 << lane
                    row = offset + lane
                    if _compute_upper_bound(row, histogram) >= best_total - TIE_TOLERANCE:
                        total = _compute_total(query_distances, row, best_total, histogram)
                        wins_tie = total >= best_total - TIE_TOLERANCE and row < best_row
                        if total > best_total + TIE_TOLERANCE or wins_tie:
                            best_total = total
                            best_row = row
            best_scores[query, label] = 1 + best_total
            best_rows[query, label] = best_row


@inlined
def _compute_upper_bound(row: int, histogram: _Histogram) -> float:
    """Return the largest total that the bins of `row` allow."""
    bound = 0.0
    for measure in range(_N_MEASURES):
        bin_index = histogram.row_bins[measure, row]
        bound += histogram.weights[measure] * histogram.max_net_wins[measure, bin_index]
    return bound


@inlined
def _update_cutoffs(target: float, histogram: _Histogram) -> None:
    """Find each measure's last bin that reaches `target` given maximal wins on the others."""
    for measure in range(_N_MEASURES):
        min_net_wins = histogram.row_bins.shape[1] - (1 - target) / histogram.weights[measure] - 1
        low = 0
        high = histogram.max_net_wins.shape[1]
        while high - low > 1:
            middle = (low + high) >> 1
            if histogram.max_net_wins[measure, middle] >= min_net_wins:
                low = middle
            else:
                high = middle
        histogram.cutoffs[measure] = low


@inlined
def _get_candidate_mask(start: int, stop: int, histogram: _Histogram) -> int:
    """Return a bit mask of the samples in [start, stop) that are within every cutoff."""
    prefer_wide_vectors()
    mask = 0
    for lane in range(stop - start):
        row = np.uint64(start + lane)
        is_candidate = True
        for measure in range(_N_MEASURES):
            is_candidate &= histogram.row_bins[measure, row] <= histogram.cutoffs[measure]
        mask |= int(is_candidate) << lane
    return mask


@compiled(**FAST_OPTIONS)
def _compute_total(distances: Array, row: int, best_total: float, histogram: _Histogram) -> float:
    """Return the exact total of `row`, or an upper bound once that falls below `best_total`."""
    total = _compute_upper_bound(row, histogram)
    for measure in range(_N_MEASURES - 1, -1, -1):
        distance = distances[measure, row]
        bin_index = histogram.row_bins[measure, row]
        if histogram.cached_distances[measure, bin_index] != distance:
            histogram.cached_distances[measure, bin_index] = distance
            histogram.cached_net_wins[measure, bin_index] = _count_net_wins(
                distances[measure], distance, histogram, measure, bin_index
            )
        net_wins = histogram.cached_net_wins[measure, bin_index]
        max_net_wins = histogram.max_net_wins[measure, bin_index]
        total += histogram.weights[measure] * (net_wins - max_net_wins)
        if total < best_total - TIE_TOLERANCE:
            break
    return total


@inlined
def _count_net_wins(
    distances: Array, distance: float, histogram: _Histogram, measure: int, bin_index: int
) -> int:
    """Count the samples that are farther than `distance`, minus those that are nearer."""
    prefer_wide_vectors()
    bounds = histogram.max_net_wins[measure]
    if bin_index + 3 < len(bounds) and bounds[bin_index] - bounds[bin_index + 3] == 2:
        # No other sample is in this bin or the two adjacent ones.
        return bounds[bin_index] - 1
    net_wins = 0
    for row in range(histogram.row_bins.shape[1]):
        is_farther = distances[row] > distance + TIE_TOLERANCE
        is_nearer = distances[row] < distance - TIE_TOLERANCE
        net_wins += int(is_farther) - int(is_nearer)
    return net_wins
