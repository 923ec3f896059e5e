"""Crisp one-versus-rest rules, learned by FURIA's variant of RIPPER.

A rule is an array with one row (feature, low, high) per condition, which holds for values from low
to high inclusive. A missing value fails every condition on its feature.
"""

import math

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.rules.description_length import (
    COUNT_TOLERANCE,
    compute_data_bits_change,
    compute_theory_bits,
    find_deletable_rules,
)

# Rules are added until the description length exceeds its minimum by this many bits.
_MAX_EXCESS_BITS = 64
_EMPTY_RULE = np.empty((0, 3))


class Ripper:
    """Learner of rule lists from one training set, whose features it sorts once."""

    def __init__(
        self, X: Array, y: Array, weights: Array, *, is_categorical: Array, min_rows: int, seed: int
    ) -> None:
        self.columns = np.ascontiguousarray(X.T)
        self.y = y
        self.weights = weights
        self.is_categorical = is_categorical
        self.min_rows = min_rows
        self.rng = np.random.default_rng(seed)
        # Missing values sort last.
        self.sort_orders = self.columns.argsort(axis=1, kind="stable")
        sorted_columns = np.take_along_axis(self.columns, self.sort_orders, axis=1)
        n_unique = (np.diff(sorted_columns, axis=1) > 0).sum(axis=1) + 1
        self.n_possible_conditions = float(n_unique @ np.where(is_categorical, 1, 2))

    def learn_rules(self, label: int, n_passes: int) -> list[Array]:
        """Return the rules for the class `label`, after `n_passes` optimisation passes."""
        self.is_positive = self.y == label
        rules = self._add_rules([])
        for _ in range(n_passes):
            rules = self._optimize_rules(rules)
            rules = self._add_rules(rules)
            rules = self._delete_rules(rules)
        return rules

    def _grow_rule(self, initial_rule: Array, is_growing: Array) -> Array:
        return _add_conditions(
            initial_rule=initial_rule,
            is_growing=is_growing,
            columns=self.columns,
            sort_orders=self.sort_orders,
            is_categorical=self.is_categorical,
            is_positive=self.is_positive,
            weights=self.weights,
            min_rows=self.min_rows,
        )

    def _prune_rule(self, rule: Array, is_pruning: Array) -> Array:
        length = _find_best_prefix(rule, is_pruning, self.columns, self.is_positive, self.weights)
        return rule[:length]

    def _get_theory_bits(self, rules: list[Array]) -> Array:
        return np.array(
            [compute_theory_bits(len(rule), self.n_possible_conditions) for rule in rules]
        )

    def _find_covering_rules(self, rules: list[Array]) -> Array:
        """Return, in row i, each sample's first covering rule from index i on, or len(rules)."""
        covering_rules = np.full((len(rules) + 1, len(self.y)), len(rules), np.int32)
        for index in reversed(range(len(rules))):
            is_covered = _compute_coverage(self.columns, rules[index])
            covering_rules[index] = np.where(is_covered, index, covering_rules[index + 1])
        return covering_rules

    def _compute_added_bits(
        self, rule: Array, is_remaining: Array, later_rules: Array, theory_bits: Array
    ) -> float:
        """Return the increase in description length that `rule` causes, given the later rules."""
        data_bits = compute_data_bits_change(
            is_covered=_compute_coverage(self.columns, rule),
            is_remaining=is_remaining,
            later_rules=later_rules,
            theory_bits=theory_bits,
            is_positive=self.is_positive,
            weights=self.weights,
        )
        return compute_theory_bits(len(rule), self.n_possible_conditions) + data_bits

    def _add_rules(self, rules: list[Array]) -> list[Array]:
        """Append unpruned rules until the positives are covered or a stopping criterion holds."""
        is_remaining = self._find_covering_rules(rules)[0] == len(rules)
        no_later_rules = np.zeros(len(is_remaining), np.int32)
        bits = 0.0
        min_bits = 0.0
        while (is_remaining & self.is_positive).any():
            rule = self._grow_rule(_EMPTY_RULE, is_remaining)
            is_covered = is_remaining & _compute_coverage(self.columns, rule)
            bits += self._compute_added_bits(rule, is_remaining, no_later_rules, np.empty(0))
            min_bits = min(min_bits, bits)
            positive_sum = self.weights @ (is_covered & self.is_positive)
            total_sum = self.weights @ is_covered
            is_inaccurate = positive_sum <= total_sum / 2 + COUNT_TOLERANCE
            if not len(rule) or bits > min_bits + _MAX_EXCESS_BITS or is_inaccurate:
                break
            rules = [*rules, rule]
            is_remaining &= ~is_covered
        return rules

    def _optimize_rules(self, rules: list[Array]) -> list[Array]:
        """Replace each rule by the best of itself, a revision and a replacement."""
        covering_rules = self._find_covering_rules(rules)
        theory_bits = self._get_theory_bits(rules)
        is_remaining = np.ones(len(self.y), bool)
        optimized_rules = []
        for index, rule in enumerate(rules):
            if not (is_remaining & self.is_positive).any():
                break
            is_covered = _compute_coverage(self.columns, rule)
            if (is_remaining & is_covered).any():
                later_rules = covering_rules[index + 1]
                is_growing, is_pruning = self._split_samples(is_remaining)
                is_pruning &= later_rules == len(rules)
                revision = self._grow_rule(rule, is_growing & is_covered)
                replacement = self._grow_rule(_EMPTY_RULE, is_growing)
                candidates = [rule]
                for grown_rule in (revision, replacement):
                    if len(grown_rule):
                        candidates.append(self._prune_rule(grown_rule, is_pruning))
                bits = [
                    self._compute_added_bits(candidate, is_remaining, later_rules, theory_bits)
                    for candidate in candidates
                ]
                rule = candidates[np.argmin(np.round(bits, 6))]
            optimized_rules.append(rule)
            is_remaining &= ~_compute_coverage(self.columns, rule)
        return optimized_rules

    def _split_samples(self, is_remaining: Array) -> tuple[Array, Array]:
        """Return the masks of a stratified 2:1 split into a growing set and a pruning set."""
        rows = np.flatnonzero(is_remaining)
        shuffled_by_class = rows[np.argsort(self.y[rows] + self.rng.random(len(rows)))]
        is_pruning = np.zeros(len(is_remaining), bool)
        is_pruning[shuffled_by_class[2::3]] = True
        return is_remaining & ~is_pruning, is_pruning

    def _delete_rules(self, rules: list[Array]) -> list[Array]:
        """Delete, from last to first, the rules that increase the description length."""
        covering_rules = self._find_covering_rules(rules)[0]
        negative_weights = np.where(self.is_positive, 0, self.weights)
        coverages = np.bincount(covering_rules, self.weights, minlength=len(rules) + 1)[:-1]
        errors = np.bincount(covering_rules, negative_weights, minlength=len(rules) + 1)[:-1]
        _, is_deleted = find_deletable_rules(
            n_covered=coverages.sum(),
            false_positives=errors.sum(),
            rule_coverages=coverages[::-1].copy(),
            rule_errors=errors[::-1].copy(),
            theory_bits=self._get_theory_bits(rules[::-1]),
            n_total=self.weights.sum(),
            n_positive=float(self.weights @ self.is_positive),
        )
        return [rule for rule, deleted in zip(rules, is_deleted[::-1], strict=True) if not deleted]


@compiled(inline="always")
def _satisfies_condition(value: float, low: float, high: float) -> bool:
    """Return whether `value` is in [low, high]. NaN is not. `&` avoids a branch."""
    return (low <= value) & (value <= high)


@compiled()
def _compute_coverage(columns: Array, rule: Array) -> Array:
    """Return the mask of the samples that satisfy every condition of `rule`."""
    is_covered = np.ones(columns.shape[1], np.bool_)
    for index in range(len(rule)):
        values = columns[int(rule[index, 0])]
        low = rule[index, 1]
        high = rule[index, 2]
        for row in range(len(values)):
            is_covered[row] &= _satisfies_condition(values[row], low, high)
    return is_covered


@compiled(error_model="numpy")
def _add_conditions(
    initial_rule: Array,
    is_growing: Array,
    columns: Array,
    sort_orders: Array,
    is_categorical: Array,
    is_positive: Array,
    weights: Array,
    min_rows: int,
) -> Array:
    """Add the condition of highest FOIL gain until the rule covers no negative growing sample."""
    conditions = [
        (initial_rule[index, 0], initial_rule[index, 1], initial_rule[index, 2])
        for index in range(len(initial_rule))
    ]
    is_covered = is_growing.copy()
    positive_weights = weights * is_positive
    # Each iteration compacts every feature's sort order to the samples that are still covered.
    source_orders = sort_orders
    n_source = len(is_covered)
    covered_orders = np.empty(sort_orders.shape, np.int64)
    while True:
        n_covered = 0
        for feature in range(len(columns)):
            n_covered = 0
            for index in range(n_source):
                row = source_orders[feature, index]
                covered_orders[feature, n_covered] = row
                n_covered += is_covered[row]
        source_orders = covered_orders
        n_source = n_covered

        positive_sum = 0.0
        total_sum = 0.0
        for row in covered_orders[0, :n_covered]:
            positive_sum += positive_weights[row]
            total_sum += weights[row]
        if _estimate_precision(positive_sum, total_sum) >= 1 - COUNT_TOLERANCE:
            break

        best_gain = 0.0
        best_feature = -1
        best_low = 0.0
        best_high = 0.0
        for feature in range(len(columns)):
            gain, low, high = _find_best_condition(
                values=columns[feature],
                order=covered_orders[feature, :n_covered],
                is_categorical=is_categorical[feature],
                positive_weights=positive_weights,
                weights=weights,
                positive_sum=positive_sum,
                total_sum=total_sum,
                best_gain=best_gain,
            )
            if gain > best_gain:
                best_gain = gain
                best_feature = feature
                best_low = low
                best_high = high
        if best_feature < 0:
            break

        values = columns[best_feature]
        n_positive = 0
        for row in covered_orders[0, :n_covered]:
            is_covered[row] = _satisfies_condition(values[row], best_low, best_high)
            n_positive += is_covered[row] & is_positive[row]
        if n_positive < min_rows:
            break
        conditions.append((float(best_feature), best_low, best_high))
    rule = np.empty((len(conditions), 3))
    for index in range(len(conditions)):
        rule[index, 0], rule[index, 1], rule[index, 2] = conditions[index]
    return rule


@compiled(inline="always", error_model="numpy")
def _estimate_precision(positive_sum: float, total_sum: float) -> float:
    return (positive_sum + 1) / (total_sum + 1)


@compiled(error_model="numpy")
def _find_best_condition(
    values: Array,
    order: Array,
    is_categorical: bool,
    positive_weights: Array,
    weights: Array,
    positive_sum: float,
    total_sum: float,
    best_gain: float,
) -> tuple[float, float, float]:
    """Return the gain and bounds of a feature's first best condition, if it exceeds `best_gain`."""
    precision = _estimate_precision(positive_sum, total_sum)
    stop = len(order)
    while stop and np.isnan(values[order[stop - 1]]):
        stop -= 1
        positive_sum -= positive_weights[order[stop]]
        total_sum -= weights[order[stop]]
    index = 0
    positive_below = 0.0
    total_below = 0.0
    low = 0.0
    high = 0.0
    while index < stop:
        value = values[order[index]]
        positive_equal = 0.0
        total_equal = 0.0
        while index < stop and values[order[index]] == value:
            positive_equal += positive_weights[order[index]]
            total_equal += weights[order[index]]
            index += 1
        # A threshold on a value without positive samples is worse than the next tighter one.
        if positive_equal > 0:
            if is_categorical:
                gain = _compute_foil_gain(positive_equal, total_equal, precision, best_gain)
            else:
                gain = _compute_foil_gain(
                    positive_sum - positive_below, total_sum - total_below, precision, best_gain
                )
            if gain > best_gain:
                best_gain = gain
                low = value
                high = value if is_categorical else np.inf
            if not is_categorical:
                gain = _compute_foil_gain(
                    positive_below + positive_equal, total_below + total_equal, precision, best_gain
                )
                if gain > best_gain:
                    best_gain = gain
                    low = -np.inf
                    high = value
        positive_below += positive_equal
        total_below += total_equal
    return best_gain, low, high


@compiled(inline="always", error_model="numpy")
def _compute_foil_gain(
    positive_sum: float, total_sum: float, previous_precision: float, best_gain: float
) -> float:
    """Return FOIL's information gain, or 0 unless it exceeds `best_gain` by more than 1e-9."""
    ratio = (positive_sum + 1) / ((total_sum + 1) * previous_precision)
    # The bound ln r ≤ r − 1 avoids most of the logarithms.
    gain = positive_sum * math.log(ratio) if positive_sum * (ratio - 1) > best_gain else 0.0
    return gain if gain > best_gain + 1e-9 else 0.0


@compiled(error_model="numpy")
def _find_best_prefix(
    rule: Array, is_pruning: Array, columns: Array, is_positive: Array, weights: Array
) -> int:
    """Return the length of the shortest prefix of `rule` with the best pruning set accuracy."""
    correct_sums = np.zeros(len(rule))
    positive_sum = 0.0
    total_sum = 0.0
    for row in np.flatnonzero(is_pruning):
        positive_sum += weights[row] * is_positive[row]
        total_sum += weights[row]
        is_covered = True
        for index in range(len(rule)):
            if is_covered:
                value = columns[int(rule[index, 0]), row]
                is_covered = _satisfies_condition(value, rule[index, 1], rule[index, 2])
            correct_sums[index] += weights[row] * (is_covered == is_positive[row])
    best_length = len(rule)
    best_sum = total_sum * (positive_sum + 1) / (total_sum + 2)
    for index in range(len(rule)):
        if correct_sums[index] > best_sum + 1e-9:
            best_length = index + 1
            best_sum = correct_sums[index]
    return best_length
