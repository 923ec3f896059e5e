"""Comparison of methods on one metric, with the test that applies to the scores."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fuzzybench.stats.inference import frequentist, paired
from fuzzybench.stats.inference.corrections import finner, holm, shaffer
from fuzzybench.stats.inference.formatting import (
    format_effective_sample_size,
    format_list,
    get_omnibus_name,
)
from fuzzybench.stats.inference.missing import Exclusions, drop_incomplete
from fuzzybench.stats.inference.result import Comparison, Procedure, SampleUnit

_POSTHOC_PROCEDURES = {
    "nemenyi": Procedure(
        name="Nemenyi test (corrects for all pairs)",
        phrase="the Nemenyi test",
        citation="Demšar, 2006",
    ),
    "wilcoxon": Procedure(
        name="Two-sided Wilcoxon tests with Holm's correction",
        phrase="two-sided Wilcoxon tests with Holm's correction",
        citation="Demšar, 2006",
    ),
    "shaffer": Procedure(
        name="Mean-rank tests with Shaffer's correction",
        phrase="mean-rank tests with Shaffer's correction",
        citation="García and Herrera, 2008",
    ),
    "finner": Procedure(
        name="Mean-rank tests with Finner's correction",
        phrase="mean-rank tests with Finner's correction",
        citation="García et al., 2010",
    ),
    "aligned": Procedure(
        name="Aligned-rank tests with Shaffer's correction",
        phrase="aligned-rank tests with Shaffer's correction",
        citation="García et al., 2010",
    ),
}
POSTHOCS = tuple(_POSTHOC_PROCEDURES)
"""The names of the post-hoc tests that `compare` accepts."""

FINNER_CAVEAT = (
    "Finner's correction holds the chance of any false difference to α only if no methods differ."
)
_SIGNED_RANK = Procedure(
    name="Two-sided Wilcoxon signed-rank test",
    phrase="the two-sided Wilcoxon signed-rank test",
    citation="Demšar, 2006",
)
_CORRECTED_T = Procedure(
    name="Corrected resampled t-test",
    phrase="the corrected resampled t-test",
    citation="Nadeau and Bengio, 2003",
)
_MCNEMAR = Procedure(
    name="McNemar's exact test", phrase="McNemar's exact test", citation="McNemar, 1947"
)
_MCNEMAR_BY_SUBJECT = Procedure(
    name="McNemar's test by subject (signs permuted)",
    phrase="McNemar's test with the subject as the unit",
)


def _validate_inputs(scores: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return `scores` as floats with string column names, and NaN for infinite values."""
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1; got {alpha}.")
    scores = scores.rename(columns=str)
    if not scores.columns.is_unique:
        duplicate = scores.columns[scores.columns.duplicated()][0]
        raise ValueError(f"scores has the duplicate column {duplicate!r}.")
    for method in scores.select_dtypes(exclude="number"):
        if scores[method].notna().any():
            raise ValueError(
                f"Column {method!r} of scores is not numeric. Put data set names in the index."
            )
    return scores.astype(float).replace([np.inf, -np.inf], np.nan)


def _sort_by_rank(result: Comparison) -> Comparison:
    if not result.scores.size:
        return result
    methods = sorted(result.methods, key=lambda method: (result.overall_ranks[method], method))
    return replace(result, scores=result.scores[methods])


def _apply_pair_tests(result: Comparison, procedure: Procedure) -> None:
    """Store the Holm-adjusted results of `result.pair_test` in `result`."""
    methods = result.scores.columns
    result.procedure = procedure
    result.p_values = paired.build_p_value_matrix(holm(result.pair_results.p_value), methods)
    result.favours = paired.build_direction_matrix(result.pair_results.favours, methods)
    # The smallest adjusted p-value that a permutation of signs can give.
    min_p_value = 2 * 0.5 ** len(result.scores) * comb(len(methods), 2)
    if result.unit is not SampleUnit.FOLD and min_p_value >= result.alpha:
        result.test_notes.append(f"With so few {result.unit.value} nothing can be separated.")


def _apply_rank_tests(result: Comparison, posthoc: str) -> None:
    """Store the results of the rank-based test `posthoc` in `result`."""
    scores = result.scores
    n_datasets, n_methods = scores.shape
    ranks = result.ranking_values.to_numpy()
    result.procedure = _POSTHOC_PROCEDURES[posthoc]
    result.is_rank_based = True
    result.favours = pd.DataFrame(np.sign(ranks - ranks[:, None]), scores.columns, scores.columns)
    if posthoc == "nemenyi":
        result.p_values = frequentist.nemenyi(scores)
        result.critical_distance = frequentist.critical_distance(
            n_methods, n_datasets, result.alpha
        )
        if result.critical_distance > n_methods - 1:
            result.test_notes.append(
                "The CD exceeds any possible difference: with so few data sets nothing can be "
                "separated."
            )
        return
    raw_matrix = frequentist.run_rank_z_tests(scores, aligned=posthoc == "aligned")
    raw = raw_matrix.to_numpy()[np.triu_indices(n_methods, 1)]
    adjust = finner if posthoc == "finner" else shaffer
    result.p_values = paired.build_p_value_matrix(adjust(raw), scores.columns)
    if posthoc == "finner":
        result.test_notes.append(FINNER_CAVEAT)
    if not result.aligned:
        identical_rankings = pd.DataFrame([range(n_methods)] * n_datasets)
        min_p_value = frequentist.run_rank_z_tests(identical_rankings).iloc[0, -1] * len(raw)
        if min_p_value >= result.alpha:
            result.test_notes.append("With so few data sets nothing can be separated.")


def compare(
    scores: pd.DataFrame,
    lower_is_better: bool = False,
    alpha: float = 0.05,
    posthoc: str | None = None,
    focus: str | None = None,
) -> Comparison:
    """Compare methods over several data sets.

    Three or more methods get an omnibus test and then the test `posthoc`. Two methods get the
    Wilcoxon signed-rank test. For one data set, use `compare_folds` or `compare_rows`.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        The scores, with the names of the data sets in the index. Data sets or methods with missing
        or infinite values are excluded, and the result lists them.
    lower_is_better : bool, default=False
        Whether a lower score is better.
    alpha : float, default=0.05
        The significance level.
    posthoc : {"nemenyi", "wilcoxon", "shaffer", "finner", "aligned"}, optional
        The post-hoc test of every pair. With "aligned", the omnibus test is the aligned-ranks test.
        Otherwise it is the Friedman test. By default, the pairs get the Nemenyi test, and the
        verdict on a focus comes from Wilcoxon tests with Holm's correction.
    focus : str, optional
        A method that is excluded only if it has no score at all.

    Returns
    -------
    Comparison
        The ranks, the adjusted p-values, and the groups without a significant difference.

    Raises
    ------
    ValueError
        If `alpha` or `posthoc` is invalid, or a column is duplicated or not numeric.

    References
    ----------
    - Demšar, JMLR 7, 2006.
    - García and Herrera, 2008.
    - García et al., Information Sciences 180, 2010.

    Examples
    --------
    >>> print(compare(pd.DataFrame([[0.9, 0.8, 0.7]] * 3, columns=list("ABC"))).groups)
    [['A', 'B'], ['B', 'C']]
    """
    if posthoc not in (None, *POSTHOCS):
        raise ValueError(f"posthoc must be one of {', '.join(POSTHOCS)}; got {posthoc!r}.")
    scores, exclusions = drop_incomplete(_validate_inputs(scores, alpha), focus)
    n_datasets, n_methods = scores.shape
    result = Comparison(
        scores,
        lower_is_better,
        alpha,
        tests_focus_separately=posthoc is None,
        exclusions=exclusions,
    )
    if n_datasets > 1 and n_methods > 2:
        result.friedman = frequentist.friedman(scores, alpha)
        if posthoc == "aligned":
            result.aligned = frequentist.aligned_friedman(scores)
    result = _sort_by_rank(result)
    if result.omnibus_retains_null:
        result.test_notes.append(
            f"The {get_omnibus_name(result)} test does not reject, so no pair is separated."
        )
    if n_methods < 2:
        result.test_notes.append("A test needs at least two methods.")
    elif n_datasets < 2:
        result.test_notes.append(
            "One data set allows no rank test, and there are no paired fold scores to test instead."
        )
    elif n_methods == 2:
        _apply_pair_tests(result, _SIGNED_RANK)
    elif posthoc == "wilcoxon":
        _apply_pair_tests(result, _POSTHOC_PROCEDURES[posthoc])
    else:
        _apply_rank_tests(result, posthoc or "nemenyi")
    return result


def _compare_on_single_dataset(result: Comparison, procedure: Procedure) -> Comparison:
    result = _sort_by_rank(result)
    unit_name = result.unit.value
    if min(result.scores.shape) < 2:
        result.test_notes.append(f"A test needs at least two methods and two {unit_name}.")
        return result
    result.test_notes.append(
        f"One data set allows no rank test, so its {unit_name} are tested instead."
    )
    if len(result.methods) > 2:
        procedure = procedure._replace(
            name=f"{procedure.name} with Holm's correction",
            phrase=f"{procedure.phrase} and Holm's correction",
        )
    _apply_pair_tests(result, procedure)
    return result


def _drop_incomplete_methods(
    scores: pd.DataFrame, location: str
) -> tuple[pd.DataFrame, Exclusions]:
    """Drop the columns with missing values. `location` describes where those values are."""
    methods = list(scores.columns[scores.isna().any()])
    missing_scores = [(method, location) for method in methods]
    return scores.drop(columns=methods), Exclusions(methods=methods, missing_scores=missing_scores)


def compare_folds(
    scores: pd.DataFrame,
    test_share: float,
    lower_is_better: bool = False,
    alpha: float = 0.05,
    subjects: int | None = None,
) -> Comparison:
    """Compare methods over the folds of one data set, with the corrected resampled t-test.

    With more than two methods, the p-values get Holm's correction.

    Parameters
    ----------
    scores : DataFrame of shape (n_folds, n_methods)
        The scores on paired, distinct folds. A method with a missing value is excluded.
    test_share : float
        The fraction of the rows in each test set, such as 1/5 for repeated 5-fold
        cross-validation.
    lower_is_better : bool, default=False
        Whether a lower score is better.
    alpha : float, default=0.05
        The significance level.
    subjects : int, optional
        The number of groups in the data set or, if it has none, of rows. If given, the variance is
        divided by the number of folds in one repeat, and not by the number of all folds.

    Returns
    -------
    Comparison
        The methods in order of mean score, and the adjusted p-values.

    References
    ----------
    - Nadeau and Bengio, 2003.
    """
    scores, exclusions = _drop_incomplete_methods(_validate_inputs(scores, alpha), "some folds")
    result = Comparison(
        scores=scores,
        lower_is_better=lower_is_better,
        alpha=alpha,
        unit=SampleUnit.FOLD,
        pair_test=partial(paired.run_corrected_t_tests, test_share=test_share, n_subjects=subjects),
        subjects=subjects,
        test_share=test_share,
        exclusions=exclusions,
    )
    result = _compare_on_single_dataset(result, _CORRECTED_T)
    if result.procedure and (note := format_effective_sample_size(result)):
        result.test_notes.append(note)
    return result


def compare_rows(
    correct: pd.DataFrame,
    groups: ArrayLike | None = None,
    alpha: float = 0.05,
    chance_accuracy: Mapping[str, float] | None = None,
) -> Comparison:
    """Compare methods over the test rows of one data set, with McNemar's exact test.

    With more than two methods, the p-values get Holm's correction.

    Parameters
    ----------
    correct : DataFrame of shape (n_rows, n_methods)
        Whether each method predicted each row correctly. A method with a missing value is excluded.
    groups : array-like of shape (n_rows,), optional
        The subject of each row. If given, the test permutes all rows of a subject together.
    alpha : float, default=0.05
        The significance level.
    chance_accuracy : mapping of str to float, optional
        For leave-one-out, the fraction of correct predictions that each method would have if its
        predictions were shuffled. A method below this level is significantly worse than another
        only if the other is also significantly above this level.

    Returns
    -------
    Comparison
        The methods in order of their percentage of correct predictions, and the adjusted p-values.

    References
    ----------
    - McNemar, 1947.
    """
    correct = _validate_inputs(correct.astype(float), alpha)
    correct, exclusions = _drop_incomplete_methods(correct, "some rows")
    counts = paired.count_correct_by_subject(correct, groups)
    # With this weight, a method's mean over the subjects is its percentage of correct predictions.
    row_weight = 100 * len(counts) / max(len(correct), 1)
    result = Comparison(
        scores=pd.DataFrame(counts * row_weight, columns=correct.columns),
        lower_is_better=False,
        alpha=alpha,
        unit=SampleUnit.ROW if groups is None else SampleUnit.SUBJECT,
        pair_test=partial(paired.run_mcnemar_tests, row_weight=row_weight),
        exclusions=exclusions,
    )
    if chance_accuracy is not None and len(correct):
        accuracy = correct.mean()
        chance = pd.Series(chance_accuracy).reindex(accuracy.index)
        result.min_p_values = paired.compute_chance_p_values(accuracy, chance, len(counts))
        if (is_below_chance := accuracy < chance).any():
            result.test_notes.append(
                f"Below chance: {format_list(accuracy.index[is_below_chance])}. Leave-one-out "
                "can cause this, since a training set lacks one row of the tested class. To be "
                "significantly better, a method must also be significantly above chance."
            )
    return _compare_on_single_dataset(result, _MCNEMAR if groups is None else _MCNEMAR_BY_SUBJECT)
