"""FARC-HD's last stage: rule selection and lateral tuning by Eshelman's CHC genetic algorithm.

An individual has one real gene per tunable fuzzy set, and one bit per rule.
"""

from typing import NamedTuple

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.core.simd import fast_max, fast_min, prefer_wide_vectors
from fuzzybench.classifiers.rules.fuzzy_sets import NO_TERM

_GENE_BITS = 30
_UNCOVERED_SAMPLE_COST = 5
_MISSING_CLASS_COST = 5
# The number of samples that are scored together, so that their degrees stay in the CPU cache.
BLOCK_SIZE = 64


class SelectionProblem(NamedTuple):
    """The candidate rules, and the training samples in blocks that are padded with weight 0.

    `offsets` has shape (blocks, terms, BLOCK_SIZE), and holds each sample's distance from each
    term's peak, in widths. `slopes` has shape (terms, 2), with 1 for a sloping side and 0 for an
    open one. The first `n_tunable` terms can be shifted.
    """

    offsets: Array
    slopes: Array
    n_tunable: int
    labels: Array
    sample_weights: Array
    terms: Array
    classes: Array
    confidences: Array
    class_weights: Array
    size_cost: float
    total_weight: float


def run_chc(
    problem: SelectionProblem, population_size: int, n_evaluations: int, seed: int
) -> tuple[Array, Array]:
    """Return the best shifts, in widths from −½ to ½, and the mask of selected rules."""
    rng = np.random.default_rng(seed)
    # The first half holds the population, and the second its offspring. A gene of ½ is no shift.
    genes = np.full((2 * population_size, problem.n_tunable), 0.5)
    bits = np.ones((2 * population_size, len(problem.terms)), bool)
    fitness = np.empty(2 * population_size)
    budget = n_evaluations
    while budget > 0:
        # Each restart retains the best individual, which is at index 0.
        genes[1:population_size] = rng.random(genes[1:population_size].shape)
        bits[1:population_size] = rng.random(bits[1:population_size].shape) < 0.5
        budget -= _evolve_until_restart(problem, genes, bits, fitness, budget=budget, rng=rng)
    return genes[0] - 0.5, bits[0]


@compiled()
def _evolve_until_restart(
    problem: SelectionProblem,
    genes: Array,
    bits: Array,
    fitness: Array,
    budget: int,
    rng: np.random.Generator,
) -> int:
    """Evolve until `budget` is spent or the population converges, and return the evaluation count.

    The best individual is then copied to index 0.
    """
    population_size = len(genes) // 2
    # Indices into `genes`: the population in decreasing order of fitness, then the free slots.
    ranking = np.arange(2 * population_size)
    mating_order = np.arange(population_size)
    gray_codes = np.empty(genes.shape, np.int32)
    incest_threshold = (_GENE_BITS * genes.shape[1] + bits.shape[1]) / 4
    n_evaluations = 0
    n_ranked = 0
    n_offspring = population_size
    while True:
        n_survivors = 0
        for rank in range(n_ranked, n_ranked + n_offspring):
            individual = ranking[rank]
            fitness[individual] = _compute_fitness(problem, genes[individual], bits[individual])
            for gene in range(genes.shape[1]):
                quantized = int(genes[individual, gene] * (2**_GENE_BITS - 1) + 0.5)
                gray_codes[individual, gene] = quantized ^ (quantized >> 1)
            while rank > 0 and fitness[ranking[rank - 1]] < fitness[individual]:
                ranking[rank] = ranking[rank - 1]
                ranking[rank - 1] = individual
                rank -= 1
            n_survivors += rank < population_size
        n_evaluations += n_offspring
        n_ranked = population_size
        n_offspring = 0
        if n_survivors == 0:
            incest_threshold -= 1
        if incest_threshold < 0 or n_evaluations >= budget:
            break
        for index in range(population_size):
            other = int(rng.random() * (index + 1))
            mating_order[index], mating_order[other] = mating_order[other], mating_order[index]
        for index in range(0, population_size - 1, 2):
            parent_a = ranking[mating_order[index]]
            parent_b = ranking[mating_order[index + 1]]
            distance = _compute_hamming_distance(gray_codes, bits, parent_a, parent_b)
            if distance / 2 > incest_threshold:
                _apply_crossover(
                    genes=genes,
                    bits=bits,
                    parent_a=parent_a,
                    parent_b=parent_b,
                    child_a=ranking[population_size + n_offspring],
                    child_b=ranking[population_size + n_offspring + 1],
                    rng=rng,
                )
                n_offspring += 2
    for gene in range(genes.shape[1]):
        genes[0, gene] = genes[ranking[0], gene]
    for rule in range(bits.shape[1]):
        bits[0, rule] = bits[ranking[0], rule]
    return n_evaluations


@compiled(inline="always")
def _compute_hamming_distance(gray_codes: Array, bits: Array, a: int, b: int) -> int:
    """Return the Hamming distance between individuals `a` and `b`, with Gray-coded genes."""
    distance = 0
    for rule in range(bits.shape[1]):
        distance += bits[a, rule] != bits[b, rule]
    for gene in range(gray_codes.shape[1]):
        # A 32-bit population count.
        counts = gray_codes[a, gene] ^ gray_codes[b, gene]
        counts -= (counts >> 1) & 0x55555555
        counts = (counts & 0x33333333) + ((counts >> 2) & 0x33333333)
        distance += (((counts + (counts >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24) & 0xFF
    return distance


@compiled()
def _apply_crossover(
    genes: Array,
    bits: Array,
    parent_a: int,
    parent_b: int,
    child_a: int,
    child_b: int,
    rng: np.random.Generator,
) -> None:
    """Apply parent-centric BLX to the genes, and HUX, which swaps half the differing bits."""
    for gene in range(genes.shape[1]):
        radius = abs(genes[parent_a, gene] - genes[parent_b, gene])
        for parent, child in ((parent_a, child_a), (parent_b, child_b)):
            low = max(0.0, genes[parent, gene] - radius)
            high = min(1.0, genes[parent, gene] + radius)
            genes[child, gene] = low + rng.random() * (high - low)
    n_differing = 0
    for rule in range(bits.shape[1]):
        n_differing += bits[parent_a, rule] != bits[parent_b, rule]
    n_swaps = n_differing // 2
    for rule in range(bits.shape[1]):
        should_swap = False
        if bits[parent_a, rule] != bits[parent_b, rule]:
            should_swap = rng.random() * n_differing < n_swaps
            n_differing -= 1
            n_swaps -= should_swap
        bits[child_a, rule] = bits[parent_a, rule] ^ should_swap
        bits[child_b, rule] = bits[parent_b, rule] ^ should_swap


@compiled(fastmath={"nnan", "nsz"})
def _compute_fitness(problem: SelectionProblem, genes: Array, is_selected: Array) -> float:
    """Return 1e9 times the percentage accuracy minus the penalties.

    The penalties are for the number of rules, for uncovered samples and for classes without a rule.
    """
    prefer_wide_vectors()
    offsets = problem.offsets
    slopes = problem.slopes
    labels = problem.labels
    weights = problem.sample_weights
    terms = problem.terms
    n_classes = len(problem.class_weights)
    zero = np.float32(0)
    one = np.float32(1)

    is_term_used = np.zeros(len(slopes) + 1, np.bool_)
    class_has_rule = np.zeros(n_classes, np.bool_)
    n_unselected = len(is_selected)
    for rule in range(len(is_selected)):
        if is_selected[rule]:
            n_unselected -= 1
            class_has_rule[problem.classes[rule]] = True
            for condition in range(terms.shape[1]):
                is_term_used[terms[rule, condition]] = True

    degrees = np.empty((len(slopes), BLOCK_SIZE), np.float32)
    class_scores = np.empty((n_classes, BLOCK_SIZE), np.float32)
    rule_scores = np.empty(BLOCK_SIZE, np.float32)
    true_scores = np.empty(BLOCK_SIZE, np.float32)
    max_other_scores = np.empty(BLOCK_SIZE, np.float32)
    correct_weights = np.zeros(BLOCK_SIZE)
    uncovered_weights = np.zeros(BLOCK_SIZE)
    for block in range(len(offsets)):
        for term in range(len(slopes)):
            if is_term_used[term]:
                shift = np.float32(genes[term] - 0.5) if term < len(genes) else zero
                left_slope = slopes[term, 0]
                right_slope = slopes[term, 1]
                for row in range(BLOCK_SIZE):
                    offset = offsets[block, term, row] - shift
                    decrease = fast_max(-offset * left_slope, offset * right_slope)
                    degrees[term, row] = one - fast_min(decrease, one)
        class_scores[:] = zero
        true_scores[:] = zero
        max_other_scores[:] = zero
        for rule in range(len(is_selected)):
            if is_selected[rule]:
                rule_scores[:] = problem.confidences[rule]
                for condition in range(terms.shape[1]):
                    term = terms[rule, condition]
                    if term != NO_TERM:
                        for row in range(BLOCK_SIZE):
                            rule_scores[row] *= degrees[term, row]
                label = problem.classes[rule]
                for row in range(BLOCK_SIZE):
                    class_scores[label, row] += rule_scores[row]
        for label in range(n_classes):
            for row in range(BLOCK_SIZE):
                # Multiplying by the indicator avoids a branch, so this loop vectorises.
                true_score = class_scores[label, row] * np.float32(labels[block, row] == label)
                true_scores[row] += true_score
                other_score = class_scores[label, row] - true_score
                max_other_scores[row] = fast_max(max_other_scores[row], other_score)
        for row in range(BLOCK_SIZE):
            is_correct = true_scores[row] > max_other_scores[row]
            is_uncovered = true_scores[row] + max_other_scores[row] == 0
            correct_weights[row] += weights[block, row] * is_correct
            uncovered_weights[row] += weights[block, row] * is_uncovered

    penalty = _UNCOVERED_SAMPLE_COST * uncovered_weights.sum()
    for label in range(n_classes):
        if not class_has_rule[label]:
            penalty += _MISSING_CLASS_COST * min(problem.class_weights[label], 1.0)
    penalty += problem.size_cost * len(is_selected) / (n_unselected + 1)
    # Rounding makes equal fitnesses compare equal, whichever samples contribute to them.
    return np.rint((100 * correct_weights.sum() / problem.total_weight - penalty) * 1e9)
