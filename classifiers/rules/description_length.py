"""RIPPER's description length, in bits, of a rule list and of its errors.

All sample counts in this module are weighted.
"""

import math

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled

COUNT_TOLERANCE = 1e-6


@compiled(error_model="numpy")
def _compute_subset_bits(n_total: float, n_selected: float, n_expected: float) -> float:
    """Return the bits that identify `n_selected` of `n_total` items, given `n_expected`."""
    if n_total < COUNT_TOLERANCE:
        return 0.0
    probability = min(n_expected / n_total, 1 - 1e-12)
    bits = -n_selected * math.log2(probability) if probability > COUNT_TOLERANCE else 0.0
    return bits - (n_total - n_selected) * math.log2(1 - probability)


@compiled()
def compute_theory_bits(length: int, n_possible_conditions: float) -> float:
    """Return the description length of a rule that has `length` conditions."""
    length_bits = math.log2(length) + 2 * math.log2(math.log2(length)) if length > 1 else 0.0
    subset_bits = _compute_subset_bits(n_possible_conditions, float(length), float(length))
    return (length_bits + subset_bits) / 2


@compiled(error_model="numpy")
def _compute_data_bits(
    n_covered: float, false_positives: float, n_total: float, n_positive: float
) -> float:
    """Return the bits of a rule list's errors, without the constant log2(n_total + 1)."""
    n_uncovered = n_total - n_covered
    false_negatives = n_positive - (n_covered - false_positives)
    prior = n_positive / n_total
    n_errors = false_positives + false_negatives
    if n_covered > n_uncovered:
        expected_false_positives = prior * n_errors
        expected_false_negatives = false_negatives
    else:
        expected_false_positives = false_positives
        expected_false_negatives = (1 - prior) * n_errors
    covered_bits = _compute_subset_bits(n_covered, false_positives, expected_false_positives)
    uncovered_bits = _compute_subset_bits(n_uncovered, false_negatives, expected_false_negatives)
    return covered_bits + uncovered_bits


@compiled(error_model="numpy")
def find_deletable_rules(
    n_covered: float,
    false_positives: float,
    rule_coverages: Array,
    rule_errors: Array,
    theory_bits: Array,
    n_total: float,
    n_positive: float,
) -> tuple[float, Array]:
    """Delete, in order, each rule that adds bits or misclassifies at least half its samples.

    Return the resulting bits and the mask of deleted rules.
    """
    is_deleted = np.zeros(len(theory_bits), np.bool_)
    total_saving = 0.0
    bits = _compute_data_bits(n_covered, false_positives, n_total, n_positive)
    for rule in range(len(theory_bits)):
        coverage = rule_coverages[rule]
        errors = rule_errors[rule]
        bits_without_rule = _compute_data_bits(
            n_covered - coverage, false_positives - errors, n_total, n_positive
        )
        saving = bits + theory_bits[rule] - bits_without_rule
        is_inaccurate = coverage > 0 and errors >= coverage / 2
        if saving > -COUNT_TOLERANCE or is_inaccurate:
            n_covered -= coverage
            false_positives -= errors
            is_deleted[rule] = True
            total_saving += saving
            bits = bits_without_rule
    return bits - total_saving, is_deleted


@compiled()
def compute_data_bits_change(
    is_covered: Array,
    is_remaining: Array,
    later_rules: Array,
    theory_bits: Array,
    is_positive: Array,
    weights: Array,
) -> float:
    """Return the bits that a rule covering `is_covered` adds, after deletion of later rules.

    `is_remaining` marks the samples that no earlier rule covers. `later_rules` holds each sample's
    first later covering rule, as an index into `theory_bits`, or len(theory_bits) if there is none.
    """
    # Variant 0 is the rule list with the rule, and variant 1 is the list without it.
    rule_coverages = np.zeros((2, len(theory_bits) + 1))
    rule_errors = np.zeros((2, len(theory_bits) + 1))
    n_covered = np.zeros(2)
    false_positives = np.zeros(2)
    n_total = 0.0
    n_positive = 0.0
    for row in range(len(is_remaining)):
        weight = weights[row]
        error = 0.0 if is_positive[row] else weight
        n_total += weight
        n_positive = n_positive + weight - error
        for variant in range(2):
            is_covered_earlier = not is_remaining[row] or (variant == 0 and is_covered[row])
            if is_covered_earlier or later_rules[row] < len(theory_bits):
                n_covered[variant] += weight
                false_positives[variant] += error
                if not is_covered_earlier:
                    rule_coverages[variant, later_rules[row]] += weight
                    rule_errors[variant, later_rules[row]] += error
    bits = np.empty(2)
    for variant in range(2):
        bits[variant], _ = find_deletable_rules(
            n_covered=n_covered[variant],
            false_positives=false_positives[variant],
            rule_coverages=rule_coverages[variant],
            rule_errors=rule_errors[variant],
            theory_bits=theory_bits,
            n_total=n_total,
            n_positive=n_positive,
        )
    return bits[0] - bits[1]
