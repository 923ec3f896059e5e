"""FARC-HD's first two stages: association rule mining and prescreening.

In this module, `weights` holds the weight of every sample. `positive_weights` is the same for the
samples of the target class, and 0 for the others.
"""

import math
from typing import NamedTuple

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.rules.fuzzy_sets import NO_TERM, ROUNDING_TOLERANCE

_MIN_CONFIDENCE = 0.4
# The search uses only as many items as can form this many itemsets: 311 items at depth 3.
_MAX_ITEMSETS = 5_000_000


class CandidateRules(NamedTuple):
    """One class's rules: their terms, total activations on that class, and confidences."""

    terms: Array
    supports: Array
    confidences: Array


def mine_rules(
    degrees: Array,
    term_features: Array,
    positive_weights: Array,
    weights: Array,
    *,
    min_support: float,
    max_confidence: float,
    max_depth: int,
) -> CandidateRules:
    """Find every frequent and confident itemset of up to `max_depth` items, depth first."""
    support_threshold = min_support * positive_weights.sum() * (1 - ROUNDING_TOLERANCE)
    supports = degrees[:-1] @ positive_weights
    coverages = degrees[:-1] @ weights
    items = np.flatnonzero((supports >= support_threshold) & (supports > 0))
    max_items = len(items)
    while _count_itemsets(max_items, max_depth) > _MAX_ITEMSETS:
        max_items -= 1
    # If there are too many items, select those with the highest weighted relative accuracy.
    expected_supports = coverages * positive_weights.sum() / weights.sum()
    relative_accuracies = (supports - expected_supports)[items].round(9)
    items = np.sort(items[np.argsort(-relative_accuracies, kind="stable")[:max_items]])
    item_indices, rule_supports, confidences = _search_itemsets(
        degrees=np.ascontiguousarray(degrees[items].T),
        item_features=term_features[items],
        positive_weights=positive_weights,
        weights=weights,
        support_threshold=support_threshold,
        max_confidence=max_confidence,
        max_depth=max_depth,
    )
    terms = np.append(items, NO_TERM)[item_indices].reshape(-1, max_depth)
    return CandidateRules(terms, rule_supports, confidences)


def _count_itemsets(n_items: int, max_depth: int) -> int:
    """Return the number of itemsets on the widest level of the search."""
    return math.comb(n_items, min(max_depth, n_items // 2))


@compiled(error_model="numpy")
def _search_itemsets(
    degrees: Array,
    item_features: Array,
    positive_weights: Array,
    weights: Array,
    support_threshold: float,
    max_confidence: float,
    max_depth: int,
) -> tuple[Array, Array, Array]:
    """Return the flattened items, the supports and the confidences of the accepted itemsets."""
    n_samples, n_items = degrees.shape
    # The empty slices give numba the element types.
    terms = [0][:0]
    supports = [0.0][:0]
    confidences = [0.0][:0]
    # For each level: the items that may extend `path`, and the activations of `path` so far.
    extensions = np.empty((max_depth, n_items), np.int64)
    n_extensions = np.zeros(max_depth, np.int64)
    n_visited = np.zeros(max_depth, np.int64)
    path = np.zeros(max_depth, np.int64)
    activations = np.ones((max_depth, n_samples))
    sums = np.empty((2, n_items))
    for item in range(n_items):
        extensions[0, item] = item
    level = 0
    n_pending = n_items
    while n_pending:
        _sum_extension_activations(
            degrees=degrees,
            activations=activations[level],
            positive_weights=positive_weights,
            weights=weights,
            first_item=extensions[level, 0],
            sums=sums,
        )
        for index in range(n_pending - 1, -1, -1):
            item = extensions[level, index]
            path[level] = item
            support = sums[0, item]
            confidence = support / (support + sums[1, item])
            is_frequent = support >= support_threshold
            if is_frequent and confidence > _MIN_CONFIDENCE + ROUNDING_TOLERANCE:
                for depth in range(max_depth):
                    terms.append(path[depth] if depth <= level else NO_TERM)
                supports.append(support)
                confidences.append(confidence)
            is_extensible = is_frequent and 0 < confidence <= max_confidence + ROUNDING_TOLERANCE
            if not is_extensible:
                extensions[level, index] = NO_TERM
        n_extensions[level] = 0
        n_visited[level] = 0
        if level + 1 < max_depth:
            for index in range(n_pending):
                extensions[level, n_extensions[level]] = extensions[level, index]
                n_extensions[level] += extensions[level, index] != NO_TERM
        # Find the next itemset that a later sibling, on another feature, can extend.
        n_pending = 0
        while level >= 0 and not n_pending:
            if n_visited[level] == n_extensions[level]:
                level -= 1
                continue
            item = extensions[level, n_visited[level]]
            path[level] = item
            n_visited[level] += 1
            for index in range(n_visited[level], n_extensions[level]):
                extensions[level + 1, n_pending] = extensions[level, index]
                n_pending += item_features[extensions[level, index]] != item_features[item]
            if n_pending:
                level += 1
                for row in range(n_samples):
                    activations[level, row] = activations[level - 1, row] * degrees[row, item]
    return np.array(terms), np.array(supports), np.array(confidences)


@compiled()
def _sum_extension_activations(
    degrees: Array,
    activations: Array,
    positive_weights: Array,
    weights: Array,
    first_item: int,
    sums: Array,
) -> None:
    """Sum the activations with each item added: `sums[0]` on the class, `sums[1]` on the rest."""
    sums[:, first_item:] = 0
    for row in range(len(activations)):
        if activations[row] > 0:
            side = int(positive_weights[row] == 0)
            weight = activations[row] * weights[row]
            # An unsigned index needs no wraparound check, so this loop vectorises.
            for item in range(np.uint64(first_item), np.uint64(degrees.shape[1])):
                sums[side, item] += weight * degrees[row, item]


def prescreen_rules(
    candidates: CandidateRules,
    degrees: Array,
    positive_weights: Array,
    weights: Array,
    n_coverings: int,
) -> Array:
    """Select rules by weighted relative accuracy, until `n_coverings` cover each positive sample.

    A sample's weight changes at most `n_coverings` times, so the sums are updated incrementally.
    """
    terms, supports, confidences = candidates
    sums = np.array([supports, supports / confidences])
    cover_counts = np.zeros(len(weights))
    discounts = np.ones(len(weights))
    is_selected = np.zeros(len(terms), bool)
    prior = positive_weights.sum() / weights.sum()
    while True:
        remaining_weight = float(positive_weights @ discounts)
        best_rule = _find_best_rule(sums, confidences, is_selected, remaining_weight, prior)
        if best_rule < 0:
            return np.flatnonzero(is_selected)
        is_selected[best_rule] = True
        rows = np.flatnonzero(degrees[terms[best_rule]].all(axis=0) & (discounts > 0))
        cover_counts[rows] += 1
        new_discounts = np.where(cover_counts[rows] < n_coverings, 1 / (cover_counts[rows] + 1), 0)
        decrements = discounts[rows] - new_discounts
        discounts[rows] = new_discounts
        _subtract_activations(
            sums=sums,
            terms=terms,
            degrees=degrees.take(rows, axis=1),
            positive_weights=decrements * positive_weights[rows],
            weights=decrements * weights[rows],
        )


@compiled(error_model="numpy")
def _find_best_rule(
    sums: Array, confidences: Array, is_selected: Array, remaining_weight: float, prior: float
) -> int:
    """Return the first unselected rule of highest quality, or -1 if none still covers its class."""
    if remaining_weight <= 1e-10:
        return -1
    best_rule = -1
    best_quality = -np.inf
    for rule in range(len(is_selected)):
        support = sums[0, rule] * confidences[rule]
        quality = support / remaining_weight * (sums[0, rule] / sums[1, rule] - prior)
        if (
            quality > best_quality + ROUNDING_TOLERANCE
            and support > 1e-10
            and not is_selected[rule]
        ):
            best_rule = rule
            best_quality = quality
    return best_rule


@compiled(fastmath={"reassoc", "contract"})
def _subtract_activations(
    sums: Array, terms: Array, degrees: Array, positive_weights: Array, weights: Array
) -> None:
    """Subtract each rule's weighted activations from `sums`. Siblings reuse their common prefix."""
    prefix_activations = np.ones(len(positive_weights))
    last_depth = terms.shape[1] - 1
    for rule in range(len(terms)):
        has_new_prefix = rule == 0
        for depth in range(last_depth):
            has_new_prefix |= terms[rule, depth] != terms[rule - 1, depth]
        if has_new_prefix:
            prefix_activations[:] = 1
            for depth in range(last_depth):
                term = terms[rule, depth]
                for row in range(len(positive_weights)):
                    prefix_activations[row] *= degrees[term, row]
        positive_sum = 0.0
        total_sum = 0.0
        term = terms[rule, last_depth]
        for row in range(len(positive_weights)):
            activation = prefix_activations[row] * degrees[term, row]
            positive_sum += activation * positive_weights[row]
            total_sum += activation * weights[row]
        sums[0, rule] -= positive_sum
        sums[1, rule] -= total_sum
