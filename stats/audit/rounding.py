"""Sensitivity of a comparison to the rounding of its scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fuzzybench.stats.inference.comparison import compare
from fuzzybench.stats.inference.frequentist import Array, FriedmanResult, friedman, orient_scores
from fuzzybench.stats.inference.result import Comparison, Verdict


@dataclass
class RoundingAnalysis:
    """The changes that were observed in tables whose scores round to the published values."""

    # The method whose significant differences the report states.
    reference_method: str
    # The Friedman test with and without the tie correction.
    corrected: FriedmanResult | None = None
    uncorrected: FriedmanResult | None = None
    # The smallest and the largest corrected statistic that were observed.
    statistic_range: tuple[float, float] | None = None
    omnibus_changes: bool = False
    # The methods that could rank first instead.
    alternative_best_methods: list[str] = field(default_factory=list)
    # The methods whose test against `reference_method` could have another outcome.
    ambiguous_baselines: list[str] = field(default_factory=list)

    @property
    def changes_conclusion(self) -> bool:
        """Whether any conclusion of the comparison depends on rounding."""
        return bool(
            self.omnibus_changes or self.alternative_best_methods or self.ambiguous_baselines
        )


def analyze_rounding(
    result: Comparison, margins: pd.DataFrame | None, posthoc: str | None, focus: str | None
) -> RoundingAnalysis:
    """Repeat a comparison over several data sets with its scores perturbed within `margins`.

    If `margins` is None, the scores are treated as exact.
    """
    scores = result.scores
    reference = result.get_reference_method(focus)
    analysis = RoundingAnalysis(reference, corrected=result.friedman)
    if result.friedman:
        analysis.uncorrected = friedman(scores, result.alpha, tie_correction=False)
    if margins is None:
        return analysis
    # A step of 1 improves a score to just inside its rounding interval.
    steps = orient_scores(0.999 * margins.loc[scores.index, scores.columns], result.lower_is_better)
    results = [result]
    for perturbation in _generate_perturbations(result, reference):
        results.append(
            compare(
                scores + steps * perturbation,
                lower_is_better=result.lower_is_better,
                alpha=result.alpha,
                posthoc=posthoc,
            )
        )
    if statistics := [variant.friedman.statistic for variant in results if variant.friedman]:
        analysis.statistic_range = (min(statistics), max(statistics))
    analysis.omnibus_changes = len({variant.omnibus_retains_null for variant in results}) > 1
    verdicts = [_get_verdict(variant, reference, focus) for variant in results]
    for method in result.methods:
        could_be_best = any(_is_only_best(variant, method) for variant in results)
        if result.overall_ranks[method] > 1 and could_be_best:
            analysis.alternative_best_methods.append(method)
        outcomes = {(method in worse, method in better) for worse, better, _ in verdicts}
        if len(outcomes) > 1:
            analysis.ambiguous_baselines.append(method)
    return analysis


def _is_only_best(result: Comparison, method: str) -> bool:
    return result.overall_ranks[method] == 1 and (result.overall_ranks == 1).sum() == 1


def _get_verdict(result: Comparison, reference: str, focus: str | None) -> Verdict:
    """Return the verdict on `reference`, which need not be the best method in `result`."""
    if reference != focus:
        result = replace(result, tests_focus_separately=False)
    return result.get_verdict(reference)


def _generate_perturbations(result: Comparison, reference: str) -> Iterator[Array]:
    """Yield vectors with a step for each method, from -1 (worst) to 1 (best)."""
    n_methods = len(result.methods)
    reference_index = result.methods.index(reference)
    one_hot = np.eye(n_methods)
    # Breaks ties in the order of the methods.
    perturbations = [np.linspace(1, -1, n_methods)]
    if n_methods != 2:
        # Breaks every tie in favour of the reference.
        perturbations.append(2 * one_hot[reference_index] - 1)
    if result.is_rank_based and not result.has_many_methods:
        # A difference in rank is largest if the baseline also loses its ties with other methods.
        perturbations += [
            one_hot[reference_index] - one_hot[index]
            for index in range(n_methods)
            if index != reference_index
        ]
    for perturbation in perturbations:
        yield perturbation
        yield -perturbation
