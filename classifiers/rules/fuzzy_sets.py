"""Trapezoidal fuzzy sets, and the activations of rules that are made of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.core.simd import fast_max

# Pads a rule that has fewer conditions than the longest. Its membership degree is always 1.
NO_TERM = -1
# A value on a breakpoint has degree 0 or 1, whatever the rounding error of the breakpoint.
ROUNDING_TOLERANCE = 1e-12


class FuzzySets(NamedTuple):
    """All terms of a model. A rule refers to its terms by their indices here.

    A set increases from its first breakpoint to its second, and decreases from its third to its
    fourth. An open side has infinite breakpoints, a category has its code as all four, and the term
    "missing" has NaN. `missing_degrees` holds each set's membership degree for a missing value.
    """

    features: Array
    breakpoints: Array
    missing_degrees: Array

    def compute_degrees(self, X: Array) -> Array:
        """Return degrees of shape (n_sets + 1, n_samples). The last row, for NO_TERM, is all 1."""
        columns = np.ascontiguousarray(X.T)
        return _compute_degrees(columns, self.features, self.breakpoints, self.missing_degrees)

    def take(self, indices: Array) -> FuzzySets:
        """Return the sets at `indices`."""
        return FuzzySets(*(array[indices] for array in self))


def make_partitions(feature_peaks: Iterable[Sequence[float]], is_categorical: Array) -> FuzzySets:
    """Make one set per peak, so that a value's degrees sum to 1. A missing value has degree 0."""
    features = []
    breakpoints = []
    for feature, peaks in enumerate(feature_peaks):
        features += [feature] * len(peaks)
        if is_categorical[feature]:
            breakpoints += [[code] * 4 for code in peaks]
        elif len(peaks):
            bounds = [-np.inf, *peaks, np.inf]
            triangles = [
                [bounds[index], peak, peak, bounds[index + 2]] for index, peak in enumerate(peaks)
            ]
            triangles[0][1] = -np.inf
            triangles[-1][2] = np.inf
            breakpoints += triangles
    return FuzzySets(
        features=np.array(features, np.int64),
        breakpoints=np.array(breakpoints, float).reshape(-1, 4),
        missing_degrees=np.zeros(len(breakpoints)),
    )


def pad_rules(rules: Sequence[Sequence[int]]) -> Array:
    """Return rules of any lengths as the rows of one array, padded with NO_TERM."""
    max_length = max([1, *map(len, rules)])
    rows = [list(rule) + [NO_TERM] * (max_length - len(rule)) for rule in rules]
    return np.array(rows, np.int64).reshape(-1, max_length)


@compiled(inline="always", error_model="numpy")
def evaluate_trapezoid(value: float, a: float, b: float, c: float, d: float) -> float:
    """Return the membership degree of `value` in the trapezoid (a, b, c, d), or 0 for NaN."""
    if b <= value <= c:
        return 1.0
    if not a < value < d:
        return 0.0
    degree = (value - a) / (b - a) if value < b else (d - value) / (d - c)
    return degree if degree > ROUNDING_TOLERANCE else 0.0


@compiled(error_model="numpy")
def _compute_degrees(
    columns: Array, features: Array, breakpoints: Array, missing_degrees: Array
) -> Array:
    degrees = np.ones((len(features) + 1, columns.shape[1]))
    for term in range(len(features)):
        a = breakpoints[term, 0]
        b = breakpoints[term, 1]
        c = breakpoints[term, 2]
        d = breakpoints[term, 3]
        values = columns[features[term]]
        missing_degree = missing_degrees[term]
        for row in range(len(values)):
            value = values[row]
            degree = missing_degree if np.isnan(value) else evaluate_trapezoid(value, a, b, c, d)
            degrees[term, row] = degree
    return degrees


@compiled()
def compute_activations(degrees: Array, terms: Array) -> Array:
    """Return the product of each rule's membership degrees, with shape (n_rules, n_samples)."""
    activations = np.ones((len(terms), degrees.shape[1]))
    for rule in range(len(terms)):
        for term in terms[rule]:
            if term != NO_TERM:
                rule_activations = activations[rule]
                term_degrees = degrees[term]
                for row in range(len(rule_activations)):
                    rule_activations[row] *= term_degrees[row]
    return activations


@compiled(error_model="numpy")
def compute_rule_distances(X: Array, sets: FuzzySets, terms: Array, spans: Array) -> Array:
    """Sum each sample's distances to the cores of each rule, with shape (n_rules, n_samples).

    A numeric distance is a fraction of the feature's span, at most 1. A categorical feature has
    span 0, so every difference counts as 1. A missing value is at distance 0 from every set.
    """
    term_distances = np.zeros((len(sets.features), len(X)))
    for term, feature in enumerate(sets.features):
        core_low = sets.breakpoints[term, 1]
        core_high = sets.breakpoints[term, 2]
        for row in range(len(X)):
            value = X[row, feature]
            if np.isnan(value) or core_low <= value <= core_high:
                continue
            is_missing_term = np.isnan(core_low)
            distance = np.inf if is_missing_term else fast_max(core_low - value, value - core_high)
            span = spans[feature]
            term_distances[term, row] = 1.0 if distance >= span else distance / span
    rule_distances = np.zeros((len(terms), len(X)))
    for rule in range(len(terms)):
        for term in terms[rule]:
            if term != NO_TERM:
                for row in range(len(X)):
                    rule_distances[rule, row] += term_distances[term, row]
    return rule_distances
