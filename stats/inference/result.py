"""The result of comparing methods on one metric: their order, and the significant differences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzybench.stats.inference import frequentist
from fuzzybench.stats.inference.corrections import holm
from fuzzybench.stats.inference.formatting import (
    format_exclusions,
    format_result,
    format_test_description,
)
from fuzzybench.stats.inference.frequentist import Array, FriedmanResult, OmnibusResult
from fuzzybench.stats.inference.missing import Exclusions
from fuzzybench.stats.inference.paired import (
    PairResults,
    PairTest,
    build_direction_matrix,
    build_p_value_matrix,
    run_pairwise_tests,
    run_signed_rank_tests,
)

# With more methods, text and figures show only the pairs with the focus or the best method.
MAX_DETAILED_METHODS = 20


class SampleUnit(Enum):
    """What one observation of a test is."""

    DATASET = "data sets"
    FOLD = "folds"
    ROW = "rows"
    SUBJECT = "subjects"


PAIR_TEST_NAMES = {
    SampleUnit.DATASET: "Wilcoxon",
    SampleUnit.FOLD: "corrected t",
    SampleUnit.ROW: "McNemar",
    SampleUnit.SUBJECT: "McNemar",
}


class Procedure(NamedTuple):
    """A test's `name` for captions, its `phrase` for sentences, and its citation."""

    name: str
    phrase: str
    citation: str = ""


class Verdict(NamedTuple):
    """The methods that one method is significantly better or worse than, and the test's phrase."""

    worse_methods: list[str]
    better_methods: list[str]
    phrase: str


@dataclass
class Comparison:
    """The result of comparing methods on one metric.

    It is returned by `compare`, `compare_folds` and `compare_rows`. `str()` gives a summary.

    Attributes
    ----------
    scores : DataFrame
        The scores that remain after `exclusions`, with a row for each observation and the best
        method in the first column.
    lower_is_better : bool
        Whether a lower score is better.
    alpha : float
        The significance level.
    procedure : Procedure or None
        The test that gave `p_values`. It is None if no test applies, and `notes` says why.
    p_values : DataFrame or None
        The p-value of every pair, adjusted for the number of pairs.
    favours : DataFrame or None
        1 where the test favours the row's method, and -1 where it favours the column's.
    friedman : FriedmanResult or None
        The Friedman test, for three or more methods on several data sets.
    aligned : OmnibusResult or None
        The aligned-ranks test, if the methods are ordered and tested by aligned ranks.
    critical_distance : float or None
        The critical difference, if the post-hoc test is Nemenyi's.
    is_rank_based : bool
        Whether `p_values` test differences in mean rank. Otherwise they come from `pair_test`.
    tests_focus_separately : bool
        Whether `get_verdict` tests a focus with `pair_test`, corrected for its comparisons only.
        Otherwise it uses `p_values`.
    unit : SampleUnit
        What a row of `scores` is: a data set, a fold, a test row or a subject.
    pair_test : callable
        The test of two methods that applies to `unit`.
    min_p_values : DataFrame or None
        A lower bound on the unadjusted p-value of each pair.
    test_share : float or None
        The fraction of the rows in each test set, if folds are compared.
    subjects : int or None
        The number of groups, or else of rows, from which the folds were drawn.
    needs_test_share : bool
        Whether there are paired folds that were not tested because `test_share` is unknown.
    exclusions : Exclusions
        The `datasets` and `methods` that were excluded, and the `missing_scores` that caused it.
    test_notes : list of str
        Sentences on the choice and the limits of the test.
    """

    scores: pd.DataFrame
    lower_is_better: bool
    alpha: float
    procedure: Procedure | None = None
    p_values: pd.DataFrame | None = None
    favours: pd.DataFrame | None = None
    friedman: FriedmanResult | None = None
    aligned: OmnibusResult | None = None
    critical_distance: float | None = None
    is_rank_based: bool = False
    tests_focus_separately: bool = True
    unit: SampleUnit = SampleUnit.DATASET
    pair_test: PairTest = run_signed_rank_tests
    min_p_values: pd.DataFrame | None = None
    test_share: float | None = None
    subjects: int | None = None
    needs_test_share: bool = False
    exclusions: Exclusions = field(default_factory=Exclusions)
    test_notes: list[str] = field(default_factory=list)

    @property
    def test_name(self) -> str:
        """The name of the test, or an empty string if none applies."""
        return self.procedure.name if self.procedure else ""

    @property
    def notes(self) -> list[str]:
        """The description of any `exclusions`, followed by `test_notes`."""
        exclusion_notes = [format_exclusions(self)] if self.exclusions else []
        return exclusion_notes + self.test_notes

    @cached_property
    def methods(self) -> list[str]:
        """The names of the ranked methods, best first."""
        return list(self.scores.columns)

    @property
    def has_many_methods(self) -> bool:
        """Whether there are too many methods, over 20, to show every pair."""
        return len(self.methods) > MAX_DETAILED_METHODS

    @property
    def is_single_dataset(self) -> bool:
        """Whether all scores come from one data set."""
        return self.unit is not SampleUnit.DATASET or len(self.scores) == 1

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """Each method's mean rank. On one data set, it is the rank of its mean score."""
        if not self.scores.size:
            return pd.Series(dtype=float)
        scores = self.scores.mean().to_frame().T if self.is_single_dataset else self.scores
        return frequentist.mean_ranks(scores, self.lower_is_better)

    @cached_property
    def ranking_values(self) -> pd.Series:
        """The values that order the methods. The series has their name, such as "mean rank"."""
        if self.unit in (SampleUnit.ROW, SampleUnit.SUBJECT):
            return self.scores.mean().rename("percentage of correct predictions")
        if self.is_single_dataset:
            return self.scores.mean().rename("mean score")
        if self.aligned:
            ranks = frequentist.compute_aligned_ranks(self.scores, self.lower_is_better)
            return ranks.mean().rename("mean aligned rank")
        return self.mean_ranks.rename("mean rank")

    @cached_property
    def overall_ranks(self) -> pd.Series:
        """Each method's final rank, 1 for the best. Tied methods get their minimum rank."""
        values = self.ranking_values if self.aligned else self.mean_ranks
        return values.rank(method="min").astype(int)

    @property
    def omnibus(self) -> FriedmanResult | OmnibusResult | None:
        """The omnibus test that precedes the post-hoc test, if there is one."""
        return self.aligned or self.friedman

    @property
    def omnibus_retains_null(self) -> bool:
        """Whether an omnibus test was applied and did not reject."""
        return self.omnibus is not None and self.omnibus.p_value >= self.alpha

    @cached_property
    def win_counts(self) -> Array:
        """The number of observations on which each row's method is better than each column's."""
        ranks = frequentist.compute_ranks(self.scores, self.lower_is_better).to_numpy().T
        return np.array([(method_ranks < ranks).sum(axis=1) for method_ranks in ranks])

    @cached_property
    def pair_results(self) -> PairResults:
        """The unadjusted `pair_test` of every pair. `favours` accounts for `lower_is_better`."""
        results = run_pairwise_tests(self.scores, self.pair_test)
        if self.min_p_values is not None:
            bounds = self.min_p_values.loc[self.methods, self.methods].to_numpy()
            pair_bounds = bounds[np.triu_indices(len(bounds), 1)]
            results = results._replace(p_value=np.maximum(results.p_value, pair_bounds))
        return results._replace(favours=-results.favours) if self.lower_is_better else results

    @cached_property
    def significantly_different(self) -> pd.DataFrame:
        """Whether each row's method differs significantly from each column's."""
        if self.p_values is None or self.omnibus_retains_null:
            return pd.DataFrame(False, self.methods, self.methods)
        return self.p_values < self.alpha

    @cached_property
    def significantly_better(self) -> pd.DataFrame:
        """Whether each row's method is significantly better than each column's."""
        if self.favours is None:
            return self.significantly_different
        return self.significantly_different & (self.favours > 0)

    @cached_property
    def groups(self) -> list[list[str]]:
        """The bars of the diagram: the maximal sets of methods without a significant difference."""
        return self.find_groups(self.methods)

    def find_groups(self, methods: list[str], max_groups: int | None = None) -> list[list[str]]:
        """Find the maximal sets of two or more methods of which no pair differs significantly.

        Parameters
        ----------
        methods : list of str
            The methods to consider.
        max_groups : int, optional
            The number of groups at which the search stops. Pairwise tests can give exponentially
            many groups.

        Returns
        -------
        list of list of str
            The groups, each in the order of `methods`. It is empty if no test was applied.
        """
        if not self.procedure:
            return []
        is_different = self.significantly_different.loc[methods, methods].to_numpy()
        neighbors = [
            set(np.flatnonzero(~row).tolist()) - {index} for index, row in enumerate(is_different)
        ]
        cliques = _find_maximal_cliques(
            neighbors, clique=[], candidates=set(range(len(methods))), excluded=set()
        )
        groups = sorted(islice((clique for clique in cliques if len(clique) > 1), max_groups))
        return [[methods[index] for index in group] for group in groups]

    def get_reference_method(self, focus: str | None) -> str:
        """Return the method that the others are compared with.

        Parameters
        ----------
        focus : str or None
            The method of interest.

        Returns
        -------
        str
            `focus` if it is ranked, and otherwise the best method.
        """
        return focus if focus is not None and focus in self.methods else self.methods[0]

    def compute_control_p_values(self, control: str) -> pd.Series:
        """Test one method against each other method, with `pair_test` and Holm's correction.

        Parameters
        ----------
        control : str
            A method that was chosen before the scores were seen.

        Returns
        -------
        Series
            The adjusted p-value for each other method.
        """
        matrix = build_p_value_matrix(self.pair_results.p_value, self.scores.columns)
        unadjusted = matrix.loc[control].drop(control)
        return pd.Series(holm(unadjusted), unadjusted.index)

    def get_verdict(self, focus: str | None) -> Verdict:
        """Return the significant differences of `focus`, or else of the best method.

        Parameters
        ----------
        focus : str or None
            The method of interest.

        Returns
        -------
        Verdict
            The named tuple `(worse_methods, better_methods, phrase)`. `phrase` names the test.
        """
        method = self.get_reference_method(focus)
        if self.procedure is None or self.favours is None:
            return Verdict([], [], "")
        n_baselines = len(self.methods) - 1
        if self.tests_focus_separately and method == focus and n_baselines > 1:
            is_different = self.compute_control_p_values(method) < self.alpha
            is_different &= not self.omnibus_retains_null
            favours = build_direction_matrix(self.pair_results.favours, self.scores.columns)
            phrase = (
                f"{PAIR_TEST_NAMES[self.unit]} tests with Holm's correction for "
                f"{n_baselines} comparisons"
            )
        else:
            is_different = self.significantly_different[method]
            favours = self.favours
            phrase = self.procedure.phrase
        signs = favours.loc[method, is_different.index[is_different]]
        return Verdict(list(signs.index[signs > 0]), list(signs.index[signs < 0]), phrase)

    def describe_test(self) -> str:
        """Describe the test for a caption.

        Returns
        -------
        str
            The test's name, α, the sample size, and any critical difference and omnibus result.
        """
        return format_test_description(self)

    def describe_result(self, focus: str | None = None) -> str:
        """Describe the result in a few sentences.

        Parameters
        ----------
        focus : str, optional
            The method whose significant differences are listed. By default, the best method.

        Returns
        -------
        str
            The best method, the significant differences, and any exclusions.
        """
        return format_result(self, focus)

    def __str__(self) -> str:
        """Describe the result, the test and the groups."""
        groups = [] if self.has_many_methods else self.groups
        lines = [self.describe_result(), self.describe_test()]
        lines += ["Not separated: " + ", ".join(group) for group in groups]
        return "\n".join(lines + self.test_notes)


def _find_maximal_cliques(
    neighbors: list[set[int]], clique: list[int], candidates: set[int], excluded: set[int]
) -> Iterator[list[int]]:
    """Yield the maximal cliques that extend `clique`, by Bron and Kerbosch's pivoting algorithm."""
    if not candidates and not excluded:
        yield sorted(clique)
        return
    pivot = max(sorted(candidates | excluded), key=lambda node: len(candidates & neighbors[node]))
    for node in sorted(candidates - neighbors[pivot]):
        yield from _find_maximal_cliques(
            neighbors,
            clique=[*clique, node],
            candidates=candidates & neighbors[node],
            excluded=excluded & neighbors[node],
        )
        candidates = candidates - {node}
        excluded = excluded | {node}
