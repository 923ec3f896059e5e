"""Formatting of numbers, lists and comparisons as text. Each conclusion names its test."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from fuzzybench.stats.inference.frequentist import compute_ranks
from fuzzybench.stats.inference.missing import Exclusions
from fuzzybench.stats.inference.paired import get_effective_sample_size

if TYPE_CHECKING:
    from fuzzybench.stats.inference.result import Comparison

# The number of names that a sentence of the summary lists.
MAX_LISTED_NAMES = 5


def format_p_value(p_value: float, name: str = "") -> str:
    """Format `p_value` as "0.0123" or "< 0.001", or with `name` as "p = 0.0123" or "p < 0.001"."""
    if p_value < 0.001:
        return f"{name} < 0.001".strip()
    decimals = 4 if p_value < 0.1 else 3
    number = f"{p_value:.{decimals}f}"
    return f"{name} = {number}" if name else number


def join_nonempty(texts: Iterable[str], separator: str = " ") -> str:
    """Join the `texts` that are not empty."""
    return separator.join(text for text in texts if text)


def format_list(items: Iterable[str], max_items: int | None = 8, conjunction: str = " and ") -> str:
    """Format `items` as "a, b and c". More than `max_items` are shortened to "a, b and 3 more"."""
    items = list(items)
    if max_items is not None and len(items) > max_items:
        items = [*items[: max_items - 1], f"{len(items) - max_items + 1} more"]
    return join_nonempty([", ".join(items[:-1]), *items[-1:]], conjunction)


def format_count(count: int, noun: str) -> str:
    """Format `count` followed by the singular or plural of `noun`."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def merge_metric_notes(notes_by_metric: Mapping[str, list[str]]) -> list[str]:
    """Return each distinct note once, prefixed with its metrics unless it applies to all."""
    metrics_by_note = defaultdict(list)
    for metric, notes in notes_by_metric.items():
        for note in notes:
            metrics_by_note[note].append(metric)
    return [
        note if len(metrics) == len(notes_by_metric) else f"{format_list(metrics)}: {note}"
        for note, metrics in metrics_by_note.items()
    ]


def _format_ordinal(number: int) -> str:
    suffixes = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{suffixes.get(number % 10, 'th')}"


def get_omnibus_name(result: Comparison) -> str:
    """Return the name of the omnibus test of `result`."""
    return "aligned-ranks" if result.aligned else "Friedman"


def format_test_description(result: Comparison) -> str:
    """Describe the test: its name, α, the sample size, and any CD and omnibus result."""
    if not result.procedure:
        return "No test."
    text = f"{result.test_name}, α = {result.alpha:g}, N = {len(result.scores)} {result.unit.value}"
    if result.critical_distance:
        text += f", CD = {result.critical_distance:.3f}"
    text += "."
    if omnibus := result.omnibus:
        name = get_omnibus_name(result).capitalize()
        text += f" {name} χ² = {omnibus.statistic:.2f}, {format_p_value(omnibus.p_value, 'p')}."
    elif result.p_values is not None and len(result.methods) == 2:
        text += f" {format_p_value(result.p_values.iloc[0, 1], 'p')}."
    return text


def format_effective_sample_size(result: Comparison) -> str:
    """Describe the reduced sample size of a test on repeated folds, or return an empty string."""
    if result.test_share is None:
        return ""
    n_folds = len(result.scores)
    n_effective, dof = get_effective_sample_size(n_folds, result.test_share, result.subjects)
    if n_effective == n_folds:
        return ""
    return (
        f"As the repeats reuse the same data, the variance is that of a mean over {n_effective} "
        f"folds, with {format_count(dof, 'degree')} of freedom."
    )


def format_exclusions(result: Comparison, max_names: int | None = MAX_LISTED_NAMES) -> str:
    """Describe what was excluded and why, or return an empty string."""
    sentences = [
        f"{duplicate} holds the same data as {original}, so means, ranks and tests omit it."
        for duplicate, original in result.exclusions.duplicates.items()
    ]
    return join_nonempty([*sentences, _format_missing_scores(result.exclusions, max_names)])


def _format_missing_scores(exclusions: Exclusions, max_names: int | None) -> str:
    if not exclusions.missing_scores:
        return ""
    datasets = [name for name in exclusions.datasets if name not in exclusions.duplicates]
    missing_scores = [f"{method} on {dataset}" for method, dataset in exclusions.missing_scores]
    clauses = []
    for noun, names in (("data set", datasets), ("method", exclusions.methods)):
        if names:
            prefix = noun if len(names) == 1 else f"{format_count(len(names), noun)},"
            clauses.append(f"{prefix} {format_list(names, max_names)}")
    return (
        f"No score for {format_list(missing_scores, max_items=3)}. "
        f"Excluded from means, ranks and tests: {'; '.join(clauses)}."
    )


def format_result(result: Comparison, focus: str | None) -> str:
    """Describe the best method, the significant differences of `focus`, and any exclusions."""
    sentences = []
    if focus in result.exclusions.methods:
        sentences.append(f"{focus} has no score, and is not ranked.")
    sentences.append(_format_best_methods(result))
    if len(result.methods) > 1 and not _are_all_tied(result):
        method = result.get_reference_method(focus)
        if result.overall_ranks[method] > 1:
            sentences.append(_format_overall_rank(result, method))
        sentences.append(_format_significance(result, focus))
        sentences.append(_format_lead(result, method))
    sentences.append(format_exclusions(result))
    return join_nonempty(sentences)


def _are_all_tied(result: Comparison) -> bool:
    return bool((compute_ranks(result.scores).to_numpy() == (len(result.methods) + 1) / 2).all())


def _format_ranking_value(result: Comparison, method: str) -> str:
    return format(result.ranking_values[method], ".4g" if result.is_single_dataset else ".2f")


def _format_best_methods(result: Comparison) -> str:
    if not result.scores.size:
        return "There is no score."
    best_method = result.methods[0]
    if len(result.methods) == 1:
        return f"{best_method} has a mean of {result.scores[best_method].mean():.4g}."
    if _are_all_tied(result):
        return "No difference: every score is equal."
    tied_methods = result.overall_ranks.index[result.overall_ranks == 1]
    verb = "has" if len(tied_methods) == 1 else "share"
    value = _format_ranking_value(result, best_method)
    if not (result.is_single_dataset or result.aligned):
        value += f" of {len(result.methods)}"
    coverage = ""
    if n_excluded := len(result.exclusions.datasets):
        n_included = 1 if result.is_single_dataset else len(result.scores)
        coverage = f", ranked over {n_included} of the {n_included + n_excluded} data sets"
    return (
        f"{format_list(tied_methods, MAX_LISTED_NAMES)} {verb} the best "
        f"{result.ranking_values.name} ({value}){coverage}."
    )


def _format_overall_rank(result: Comparison, method: str) -> str:
    rank = result.overall_ranks[method]
    value = _format_ranking_value(result, method)
    text = f"{method} is {_format_ordinal(rank)} of {len(result.methods)} ({value})"
    if rank > 2:
        better_methods = result.overall_ranks.index[result.overall_ranks < rank]
        text += f", behind {format_list(better_methods, MAX_LISTED_NAMES)}"
    return f"{text}."


def _format_significance(result: Comparison, focus: str | None) -> str:
    """Describe which methods differ significantly from `focus` or the best, and by which test."""
    if not result.procedure or result.p_values is None:
        return "No test was made."
    if result.omnibus and result.omnibus_retains_null:
        p_text = format_p_value(result.omnibus.p_value, "p")
        return f"No difference is significant by the {get_omnibus_name(result)} test ({p_text})."
    method = result.get_reference_method(focus)
    worse_methods, better_methods, phrase = result.get_verdict(focus)
    is_better = result.significantly_better
    n_others = len(result.methods) - 1
    p_text = f" ({format_p_value(result.p_values.iloc[0, 1], 'p')})" if n_others == 1 else ""
    if phrase == result.procedure.phrase and not is_better.to_numpy().any():
        return f"No difference is significant by {phrase}{p_text}."
    if n_others == 1:
        winner, loser = result.methods if is_better.iloc[0, 1] else result.methods[::-1]
        return f"By {phrase}, {winner} is significantly better than {loser}{p_text}."
    different_methods = {*worse_methods, *better_methods}
    similar_methods = [name for name in result.methods if name not in {method, *different_methods}]
    if len(worse_methods) == n_others:
        return f"By {phrase}, {method} is significantly better than every other method."
    if not different_methods:
        return f"By {phrase}, {method} does not differ significantly from any other method."
    worse_text = format_list(worse_methods)
    if len(worse_methods) > 3:
        worse_text = f"{len(worse_methods)} of the other {n_others}"
    names_by_relation = {
        "is significantly better than": worse_text,
        "is significantly worse than": format_list(better_methods, MAX_LISTED_NAMES),
        "does not differ significantly from": format_list(similar_methods, MAX_LISTED_NAMES),
    }
    clauses = [f"{relation} {names}" for relation, names in names_by_relation.items() if names]
    return f"By {phrase}, {method} {format_list(clauses, conjunction=', and ')}."


def _format_lead(result: Comparison, reference: str) -> str:
    """Describe the test of the two best methods, unless the verdict on `reference` covers it."""
    best, second = result.methods[:2]
    has_lead = result.overall_ranks[second] > 1
    if not (result.procedure and has_lead) or result.omnibus_retains_null:
        return ""
    if reference in (best, second):
        return ""
    negation = "" if result.significantly_better.at[best, second] else "not "
    return (
        f"The lead of {best} over {second} is {negation}significant by {result.procedure.phrase}."
    )
