"""Sentences of the report: the losses of the focus, the missing scores, and the tests used."""

from collections.abc import Collection

from fuzzybench.stats.inference.formatting import (
    MAX_LISTED_NAMES,
    format_effective_sample_size,
    format_exclusions,
    format_list,
    merge_metric_notes,
)
from fuzzybench.stats.inference.result import PAIR_TEST_NAMES, Comparison, SampleUnit
from fuzzybench.stats.study import Study
from fuzzybench.stats.tables.scores import (
    choose_decimals,
    compute_differences_to_best,
    format_number,
)
from fuzzybench.stats.tables.significance import BAYESIAN_TEST_NAMES

_MAX_LISTED_LOSSES = 3


def describe_losses(result: Comparison, focus: str | None) -> str:
    """Describe the data sets on which `focus` is not the best, or return an empty string."""
    if focus not in result.methods or result.is_single_dataset or len(result.methods) < 2:
        return ""
    differences = compute_differences_to_best(result, focus)
    losses = differences[differences > 0]
    if losses.empty:
        qualifier = "ranked " if result.exclusions else ""
        return f"No {qualifier}method beats {focus} on any {qualifier}data set."
    decimals = choose_decimals(result.scores)
    largest_losses = format_list(
        f"{dataset} (by {format_number(difference, decimals)})"
        for dataset, difference in losses.head(_MAX_LISTED_LOSSES).items()
    )
    separator = ", most on" if len(losses) > _MAX_LISTED_LOSSES else ":"
    return (
        f"{focus} is behind the best on {len(losses)} of {len(differences)} data sets{separator} "
        f"{largest_losses}."
    )


def describe_exclusions(results: dict[str, Comparison], max_names: int | None = None) -> list[str]:
    """Describe each metric's exclusions, once for all metrics that have the same."""
    notes_by_metric = {
        metric: [format_exclusions(result, max_names)] if result.exclusions else []
        for metric, result in results.items()
    }
    return merge_metric_notes(notes_by_metric)


def describe_missing_scores(
    study: Study, classifiers: Collection[str], metrics: Collection[str]
) -> list[str]:
    """Explain the missing scores, in one sentence for each `reason` in `study.summary`."""
    if "reason" not in study.summary:
        return []
    missing = study.summary[study.summary["mean"].isna()]
    missing = missing[missing["classifier"].isin(classifiers) & missing["metric"].isin(metrics)]
    sentences = []
    for reason, group in missing.groupby("reason", sort=False):
        if not reason:
            continue
        locations = (group["classifier"] + " on " + group["dataset"].astype(str)).unique()
        sentences.append(
            f"Why there is no {format_list(group['metric'].unique(), MAX_LISTED_NAMES)} for "
            f"{format_list(locations, MAX_LISTED_NAMES)}: {str(reason).rstrip('.')}."
        )
    return sentences


def describe_tests(result: Comparison, focus: str | None, rope: float) -> list[str]:
    """Describe the tests of `result` for the methods paragraph."""
    if not result.procedure:
        return ["We made no significance test."] if len(result.methods) > 1 else []
    phrase = result.procedure.phrase
    if result.procedure.citation:
        phrase += f" ({result.procedure.citation})"
    n_observations, n_methods = result.scores.shape
    if result.unit is not SampleUnit.DATASET:
        sample = f"{n_observations} {result.unit.value}"
        if result.test_share:
            sample += f", each of which tests {result.test_share:.0%} of the rows,"
        design = f"With one data set, we compared the classifiers over {sample} by {phrase}"
    elif result.omnibus:
        omnibus = "Friedman aligned-ranks" if result.aligned else "tie-corrected Friedman"
        design = (
            f"We ranked {n_methods} classifiers on {n_observations} data sets and applied the "
            f"{omnibus} test, followed where it rejected by {phrase}"
        )
    else:
        design = f"We compared the two classifiers over {n_observations} data sets by {phrase}"
    sentences = [f"{design}, at α = {result.alpha:g}."]
    if sample_size_note := format_effective_sample_size(result):
        sentences.append(sample_size_note)
    if focus in result.methods and n_methods > 2:
        sentences.append(
            f"We compared {focus} with each of the others by {PAIR_TEST_NAMES[result.unit]} tests, "
            "with Holm's correction over those comparisons."
        )
    if result.unit in BAYESIAN_TEST_NAMES:
        sentences.append(
            f"We also applied the Bayesian {BAYESIAN_TEST_NAMES[result.unit]} (Benavoli et al., "
            f"2017), with a region of practical equivalence of ±{rope:g}."
        )
    return sentences
