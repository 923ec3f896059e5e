"""GNRCS: the NRCS rule base, refined by a Michigan-style genetic algorithm."""

import numpy as np
from sklearn.utils import check_random_state

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.core.parameters import POSITIVE_INTEGER, Number, Ranges
from fuzzybench.classifiers.rules.nrcs import NRCS, count_matches


class GNRCS(NRCS):
    """Genetic neutrosophic rule-based classification system (GNRCS).

    The initial population is the rule base of `NRCS`. In each generation, offspring of fit rules
    replace the least fit. A training sample divides one unit of credit among its best-matching
    rules by weight, and a rule keeps its part if it has the sample's class.

    The population with the best **training** accuracy is retained. The paper selects by test
    accuracy, which this class never sees. On held-out data it is no more accurate than `NRCS`.

    The fitness, and all settings of the search except `n_replace`, are our interpretation. Our
    addition: both parents come from the same class.

    Parameters
    ----------
    n_generations : int, default=200
        Maximum number of generations. The search stops early at a training accuracy of 1.
    n_replace : int, default=2
        Number of rules replaced in each generation. The last rule of a class is never replaced.
    crossover : float, default=0.9
        The probability that two parents exchange symbols, each feature with probability 1/2.
    mutation : float, default=0.1
        The probability, per feature, that a child takes the symbol of a random rule.
    random_state : int, RandomState or None, default=None
        Seeds the genetic algorithm.
    partition : {"range", "quantile"}, default="range"
        Whether the cut points are fractions of each feature's range or quantiles of its values.
    overlap : float, default=2/15
        How far each slope extends from a crossing point of two fuzzy sets, at most 1/6.
    indeterminacy : float, default=1/15
        The distance from a crossing point within which a value is indeterminate, at most `overlap`.
    match : {"overlap", "exact"}, default="overlap"
        Whether symbols match when they share their truth or indeterminacy, or only when identical.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    training_accuracy_ : float
        The training accuracy of the retained population.
    rule_terms_ : ndarray of shape (n_rules, n_conditions)
        The term indices of each rule. -1 means no condition.
    rule_classes_ : ndarray of shape (n_rules,)
        The class of each rule, as an index into `classes_`.
    rule_weights_ : ndarray of shape (n_rules,)
        The number of training samples that gave each rule, or 1 for an offspring.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Basha, Abdalla and Hassanien, "GNRCS: Hybrid Classification System based on Neutrosophic Logic
      and Genetic Algorithm", IEEE, 2016.

    Examples
    --------
    >>> GNRCS(random_state=0).fit([[0], [1], [8], [9]], list("aabb")).predict([[7]]).tolist()
    ['b']
    """

    ranges = Ranges(
        n_generations=Number(0, whole=True),
        n_replace=POSITIVE_INTEGER,
        crossover=Number(0, 1),
        mutation=Number(0, 1),
    )

    def __init__(
        self,
        n_generations: int = 200,
        n_replace: int = 2,
        crossover: float = 0.9,
        mutation: float = 0.1,
        random_state: int | np.random.RandomState | None = None,
        partition: str = "range",
        overlap: float = 2 / 15,
        indeterminacy: float = 1 / 15,
        match: str = "overlap",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(partition, overlap, indeterminacy, match, n_jobs)
        self.n_generations = n_generations
        self.n_replace = n_replace
        self.crossover = crossover
        self.mutation = mutation
        self.random_state = random_state

    def _fit(self, X: Array, y: Array) -> None:
        super()._fit(X, y)
        rng = check_random_state(self.random_state)
        terms = self.rule_terms_.copy()
        classes = self.rule_classes_.copy()
        weights = self.rule_weights_.copy()
        # The initial rules are the unique training samples, so they also represent those samples.
        evaluator = _FitnessEvaluator(
            samples=terms.copy(),
            labels=classes.copy(),
            counts=weights.copy(),
            match_table=self._build_match_table(terms),
        )
        self.training_accuracy_ = -1.0
        for generation in range(self.n_generations + 1):
            fitness, accuracy = evaluator.evaluate_rules(classes, weights, self.class_counts_)
            if accuracy > self.training_accuracy_:
                self.training_accuracy_ = accuracy
                self.rule_terms_ = terms.copy()
                self.rule_classes_ = classes.copy()
                self.rule_weights_ = weights.copy()
            if accuracy == 1 or generation == self.n_generations:
                break
            child_terms, child_classes = self._create_offspring(terms, classes, fitness, rng)
            ascending_rules = np.lexsort((rng.rand(len(fitness)), fitness))
            replaced = _select_replaceable_rules(ascending_rules, classes, self.n_replace)
            terms[replaced] = child_terms[: len(replaced)]
            classes[replaced] = child_classes[: len(replaced)]
            weights[replaced] = 1
            evaluator.replace_rules(replaced, self._build_match_table(terms[replaced]))

    def _create_offspring(
        self, terms: Array, classes: Array, fitness: Array, rng: np.random.RandomState
    ) -> tuple[Array, Array]:
        """Return the terms and classes of at least `n_replace` children."""

        def select_by_tournament(candidates: Array) -> int:
            pair = candidates[rng.randint(len(candidates), size=2)]
            return pair[fitness[pair].argmax()]

        n_rules, n_features = terms.shape
        child_terms: list[Array] = []
        child_classes: list[int] = []
        while len(child_classes) < self.n_replace:
            parent_a = select_by_tournament(np.arange(n_rules))
            parent_b = select_by_tournament(np.flatnonzero(classes == classes[parent_a]))
            pair = terms[[parent_a, parent_b]]
            if rng.rand() < self.crossover:
                pair = np.where(rng.rand(n_features) < 0.5, pair[::-1], pair)
            random_symbols = terms[rng.randint(n_rules, size=pair.shape), np.arange(n_features)]
            is_mutated = rng.rand(2, n_features) < self.mutation
            child_terms.append(np.where(is_mutated, random_symbols, pair))
            child_classes += [classes[parent_a]] * 2
        return np.vstack(child_terms), np.array(child_classes)


@compiled()
def _select_replaceable_rules(ascending_rules: Array, classes: Array, count: int) -> Array:
    """Return the first `count` of `ascending_rules` that are not the last of their class."""
    remaining_counts = np.bincount(classes)
    selected: list[int] = []
    for rule in ascending_rules:
        if len(selected) < count and remaining_counts[classes[rule]] > 1:
            remaining_counts[classes[rule]] -= 1
            selected.append(rule)
    return np.array(selected, np.int64)


class _FitnessEvaluator:
    """Incremental record of the rules that match each training sample best.

    Only the best (sample, rule) pairs are stored, so no samples × rules matrix is allocated. A
    sample is matched against every rule again only if a replacement can change its best rules.
    """

    def __init__(self, samples: Array, labels: Array, counts: Array, match_table: Array) -> None:
        self.samples = samples
        self.labels = labels
        self.counts = counts
        self.match_table = match_table
        self.max_matches = np.empty(len(samples), np.int32)
        self.pairs = _find_best_pairs(
            samples, np.arange(len(samples)), match_table, self.max_matches
        )

    def replace_rules(self, rules: Array, new_match_table: Array) -> None:
        """Replace `rules` by those in `new_match_table`, and update the best pairs."""
        self.match_table[:, :, rules] = new_match_table
        self.pairs = _update_best_pairs(
            pairs=self.pairs,
            rules=rules,
            new_match_table=new_match_table,
            samples=self.samples,
            match_table=self.match_table,
            max_matches=self.max_matches,
        )

    def evaluate_rules(
        self, classes: Array, weights: Array, class_counts: Array
    ) -> tuple[Array, float]:
        """Return each rule's fitness, and the population's training accuracy."""
        return _compute_fitness(
            pairs=self.pairs,
            labels=self.labels,
            counts=self.counts,
            classes=classes,
            weights=weights,
            class_counts=class_counts,
        )


@compiled()
def _find_best_pairs(samples: Array, rows: Array, match_table: Array, max_matches: Array) -> Array:
    """Return the best (sample, rule) pairs of `rows`, and update their `max_matches` in place."""
    match_counts = np.empty(match_table.shape[2], np.int32)
    flat_pairs = []
    for row in rows:
        max_count = count_matches(samples[row], match_table, match_counts)
        max_matches[row] = max_count
        for rule in range(len(match_counts)):
            if match_counts[rule] == max_count:
                flat_pairs.extend([row, rule])
    return np.array(flat_pairs, np.int64).reshape(-1, 2)


@compiled()
def _update_best_pairs(
    pairs: Array,
    rules: Array,
    new_match_table: Array,
    samples: Array,
    match_table: Array,
    max_matches: Array,
) -> Array:
    is_replaced = np.zeros(match_table.shape[2], np.bool_)
    is_replaced[rules] = True
    pairs = pairs[~is_replaced[pairs[:, 1]]]
    # A sample is stale if all its best rules were replaced, or a new rule matches at least as well.
    is_stale = np.ones(len(samples), np.bool_)
    is_stale[pairs[:, 0]] = False
    for new_rule in range(len(rules)):
        for row in range(len(samples)):
            n_matches = 0
            for feature in range(samples.shape[1]):
                n_matches += new_match_table[feature, samples[row, feature], new_rule]
            is_stale[row] |= n_matches >= max_matches[row]
    new_pairs = _find_best_pairs(samples, np.flatnonzero(is_stale), match_table, max_matches)
    return np.vstack((pairs[~is_stale[pairs[:, 0]]], new_pairs))


@compiled()
def _compute_fitness(
    pairs: Array, labels: Array, counts: Array, classes: Array, weights: Array, class_counts: Array
) -> tuple[Array, float]:
    votes = np.zeros((len(labels), len(class_counts)), np.int64)
    for row, rule in pairs:
        votes[row, classes[rule]] += weights[rule]
    total_votes = votes.sum(axis=1)
    fitness = np.zeros(len(classes))
    for row, rule in pairs:
        if classes[rule] == labels[row]:
            fitness[rule] += counts[row] * weights[rule] / total_votes[row]
    n_correct = 0
    n_samples = counts.sum()
    for row in range(len(labels)):
        # Class frequency only breaks ties between equal votes.
        if (votes[row] * (n_samples + 1) + class_counts).argmax() == labels[row]:
            n_correct += counts[row]
    # Rounding makes equal fitnesses compare equal, whatever the order of summation.
    return np.round(fitness, 9), n_correct / n_samples
