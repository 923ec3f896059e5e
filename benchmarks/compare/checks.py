"""Checks of a reading against its table. Each returns findings, and `policy` acts on them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.compare.dataset_names import is_dataset_name
from fuzzybench.benchmarks.compare.findings import Finding, Topic
from fuzzybench.benchmarks.compare.score_file import ScoreFile
from fuzzybench.benchmarks.compare.vocabulary import (
    MetricInfo,
    classify_summary,
    find_quantity_word,
    infer_metric_info,
    is_trivial_method,
)
from fuzzybench.stats.audit.claims import PublishedTable, SummaryKind

RANK_KINDS = (SummaryKind.MEAN_RANK, SummaryKind.RANK_SUM, SummaryKind.RANK)
# Error rates and losses seldom have so high a median, as a fraction of their unit.
_MIN_MEDIAN_ACCURACY = 0.6
_MAX_SCORE_RATIO = 2.5
_MAX_SUMMARY_ROWS = 8
# The fraction of the cells in which a property must hold to describe a row or column.
_MAJORITY = 0.75
# With fewer rows, the methods may be the longer axis.
_MIN_EVIDENT_DATASETS = 10

# The name of a row or column, and the reason to doubt that it holds scores.
type _Doubts = Iterator[tuple[str, str]]


def get_accuracy_unit(scores: pd.DataFrame) -> int | None:
    """Return 1 or 100 if `scores` have the range of accuracies in that unit, or else None."""
    for unit in (1, 100):
        is_in_range = 0 <= scores.min(axis=None) <= scores.max(axis=None) <= unit
        if is_in_range and scores.median(axis=None) >= _MIN_MEDIAN_ACCURACY * unit:
            return unit
    return None


def check_labels(score_file: ScoreFile, metric_infos: dict[str, MetricInfo]) -> list[Finding]:
    """Find the methods and data sets that seem to hold something other than the metric."""
    if score_file.is_run_output:
        return []
    reasons: dict[str, str] = {}
    checked_methods: set[str] = set()
    for metric, info in sorted(metric_infos.items(), key=lambda item: item[1].is_cost):
        if not info.is_ranked:
            continue
        table = score_file.get_table(metric)
        doubts = list(_check_summary_rows(table)) if score_file.published_tables else []
        if not score_file.layout.is_explicit:
            doubts += [
                doubt for doubt in _check_methods(table, info) if doubt[0] not in checked_methods
            ]
            checked_methods |= set(table.scores.dropna(axis=1, how="all"))
            if score_file.layout.has_dataset_axis and not score_file.has_folds:
                doubts += _check_datasets(table, are_columns=score_file.layout.has_dataset_columns)
        for name, reason in doubts:
            reasons.setdefault(name, reason)
    return [Finding(Topic.LABEL, reason, name) for name, reason in reasons.items()]


def _list_ranked_methods(table: PublishedTable) -> set[str]:
    ranks = [summary.values for summary in table.summaries if summary.kind in RANK_KINDS]
    if table.ranks is not None:
        ranks.append(table.ranks.max())
    return {method for values in ranks for method in values.dropna().index}


def _check_methods(table: PublishedTable, info: MetricInfo) -> _Doubts:
    scores = table.scores.dropna(axis=1, how="all")
    ranked_methods = _list_ranked_methods(table)
    for name, reason in _check_names(list(scores)):
        if name not in ranked_methods:
            yield name, reason
    if scores.empty:
        return
    ranks = scores.rank(axis=1, ascending=bool(info.lower_is_better))
    leader = ranks.mean().idxmin()
    doubts = [*_check_units(scores), *_check_ratios(scores)]
    if info.is_cost:
        # Times differ by orders of magnitude between methods.
        doubts = [doubt for doubt in doubts if doubt[0] == leader]
    for name, reason in [*doubts, *_check_number_types(scores)]:
        if name not in ranked_methods and not is_trivial_method(name):
            yield name, reason

    if scores.shape[1] < 3 or leader in ranked_methods:
        return
    if len(ranked_methods) > 1:
        yield leader, "it has the best scores, but no published rank"
    if table.bold is not None and not table.bold[leader].any():
        has_bold = table.bold.any(axis=1)
        if has_bold.mean() >= _MAJORITY and (ranks[leader] == 1).mean() >= _MAJORITY:
            yield leader, "it has the best scores, but none of them is in bold"
    other_scores = scores.drop(columns=leader)
    with np.errstate(all="ignore"):
        correlations = scores.corrwith(other_scores.median(axis=1))
    is_unrelated = correlations[leader] < 0.5 and correlations.drop(leader).min() > 0.9
    if is_unrelated and scores[leader].count() >= 6:
        yield leader, "its values do not follow the other methods' from one data set to the next"


def _check_datasets(table: PublishedTable, *, are_columns: bool) -> _Doubts:
    scores = table.scores.T
    for name, reason in _check_names([name for name in scores if not is_dataset_name(name)]):
        # In a long list of data sets, some name resembles a parameter's by chance.
        others = scores.drop(columns=name).melt()["value"]
        is_in_range = others.min() <= scores[name].median() <= others.max()
        if are_columns or not is_in_range or infer_metric_info(name).has_direction:
            yield name, reason
    if are_columns:
        yield from _check_units(scores)
        yield from _check_number_types(scores)


def _check_names(names: list[str]) -> _Doubts:
    words = {name: find_quantity_word(name) for name in names}
    word_counts = Counter(words.values())
    for name, word in words.items():
        # A word that most names share, as in "SVM acc" and "RF acc", names the metric.
        is_shared = word_counts[word] > max(1, len(names) / 2)
        if word and not is_shared:
            yield name, "its name is that of a metric, a parameter or a statistic"


def _describe_range(scores: pd.DataFrame, name: str) -> str:
    others = scores.drop(columns=name).melt()["value"]
    return (
        f"its values are from {scores[name].min():g} to {scores[name].max():g}, and the others "
        f"from {others.min():g} to {others.max():g}"
    )


def _check_units(scores: pd.DataFrame) -> _Doubts:
    """Find the columns that are not in the unit, 1 or 100, of the accuracies in the others."""
    units = pd.Series({name: get_accuracy_unit(scores[[name]]) for name in scores}, dtype=float)
    for unit in units.mode()[:1]:
        if 2 * (units == unit).sum() < len(units):
            continue
        is_outside = (scores.max() > unit) | (scores.max() <= unit / 100)
        for name in scores.columns[is_outside]:
            yield name, _describe_range(scores, name)


def _check_ratios(scores: pd.DataFrame) -> _Doubts:
    """Find the columns that are several times larger or smaller than the rest of each row."""
    magnitudes = scores.abs()
    references = magnitudes.quantile(0.5, axis=1, interpolation="higher")
    ratios = magnitudes.div(references, axis=0)
    is_extreme = (ratios > _MAX_SCORE_RATIO) | (ratios < 1 / _MAX_SCORE_RATIO)
    for name in scores.columns[is_extreme.sum() / ratios.count() >= _MAJORITY]:
        yield name, _describe_range(scores, name)


def _check_number_types(scores: pd.DataFrame) -> _Doubts:
    """Find the columns of integers among decimals, and those of a few repeated values."""
    # A perfect or zero score is an integer, and is often repeated.
    scores = scores.mask(scores.isin([0, 1 if scores.median(axis=None) <= 1 else 100]))
    counts = scores.count()
    decimal_fractions = (scores % 1 > 0).sum() / counts
    distinct_fractions = scores.nunique() / counts
    for name in scores.columns[counts >= 3]:
        if decimal_fractions[name] == 0 and decimal_fractions.drop(name).median() >= _MAJORITY:
            yield name, "it has only integers, and the others have decimals"
        elif 2 * distinct_fractions[name] <= distinct_fractions.drop(name).median() >= 0.9:
            yield name, "it repeats a few values, and the others do not"


def _check_summary_rows(table: PublishedTable) -> _Doubts:
    """Find the rows that are read as data sets, but seem to summarize the other rows."""
    scores = table.scores
    for name in scores.index:
        if classify_summary(name).kind and classify_summary(name.split()[0]).is_certain:
            yield name, "its name is that of a summary row"
    # Summary rows are at the end, or else first.
    for start in range(max(3, len(scores) - _MAX_SUMMARY_ROWS), len(scores)):
        reasons = {
            name: _match_summary(table, name, scores[:start]) for name in scores.index[start:]
        }
        if all(reasons.values()):
            yield from ((name, reason) for name, reason in reasons.items() if reason)
            break
    first_name = scores.index[0]
    if len(scores) > 3 and (
        reason := _match_summary(table, first_name, scores[1:], mean_only=True)
    ):
        yield first_name, reason


def _match_summary(
    table: PublishedTable, name: str, other_scores: pd.DataFrame, *, mean_only: bool = False
) -> str | None:
    """Return the reason to think that the row `name` summarizes `other_scores`, if there is one."""
    row = table.scores.loc[name]
    margins = table.margins.loc[name]
    n_methods = row.count()
    if n_methods < 2 or is_dataset_name(name):
        return None
    # Where all data sets have similar scores, a row matches by chance.
    is_informative = (other_scores.std() > 10 * margins).mean() >= _MAJORITY
    for statistic in ("mean",) if mean_only else ("mean", "median", "sum"):
        n_matches = ((row - other_scores.agg(statistic)).abs() <= 2 * margins).sum()
        if is_informative and n_matches >= _MAJORITY * n_methods:
            return f"it equals the {statistic} of the other rows"
    if mean_only:
        return None
    rank_sum = n_methods * (n_methods + 1) / 2
    if row.min() >= 1 and abs(row.sum() - rank_sum) <= margins.sum():
        return "its values add up as ranks do"
    is_count = (
        (row.dropna() % 1 == 0).all() and row.nunique() > 1 and row.max() <= len(other_scores)
    )
    if is_count and (other_scores % 1 > 0).mean(axis=None) >= _MAJORITY:
        return "it has only small integers, as a row of wins does"
    unit = get_accuracy_unit(other_scores)
    if unit and (row.max() > unit or row.max() < other_scores.min(axis=None) / _MAX_SCORE_RATIO):
        return _describe_range(pd.concat([other_scores.T, row], axis=1), name)
    return None


def check_orientation(score_file: ScoreFile) -> list[Finding]:
    """Find whether the evidence for the axis of the methods conflicts or is absent."""
    layout = score_file.layout
    if layout.is_explicit or score_file.is_run_output or not layout.has_dataset_axis:
        return []
    table = score_file.get_table(score_file.metrics[0])
    scores = table.scores
    n_datasets = score_file.scores["dataset"].nunique()
    n_methods = scores.shape[1]
    bold = scores.isna() & False if table.bold is None else table.bold
    bold_by_dataset = _compute_bold_agreement(scores, bold)
    bold_by_method = _compute_bold_agreement(scores.T, bold.T)
    method_spread = _compute_spread(scores.median())
    dataset_spread = _compute_spread(scores.median(axis=1))
    is_long = n_datasets >= _MIN_EVIDENT_DATASETS and n_datasets > n_methods

    if _list_ranked_methods(table) or bold_by_method < bold_by_dataset >= _MAJORITY:
        return []
    if bold_by_dataset < bold_by_method >= _MAJORITY:
        reason = "the bold cells mark the best data set of each method"
    elif layout.name_evidence < -0.1:
        reason = "the names, or the position of the means, suggest that they are"
    elif layout.name_evidence > 0.3:
        return []
    elif not layout.has_named_axis:
        if is_long and n_datasets >= 2 * n_methods and dataset_spread > method_spread:
            return []
        reason = "no heading, known name or bold cell shows which axis holds the methods"
    # A corner cell such as "Data set" may name either the rows or the columns.
    elif not is_long and method_spread > (3 if n_datasets > n_methods else 0.5) * dataset_spread:
        reason = "the scores vary between the methods as they usually do between data sets"
    elif n_methods > 3 * n_datasets > 3:
        reason = "there are many more methods than data sets, and their names are not known"
    else:
        return []
    return [Finding(Topic.ORIENTATION, reason)]


def _compute_spread(values: pd.Series) -> float:
    """Return the median absolute deviation, which a single parameter column cannot inflate."""
    return (values - values.median()).abs().median() if values.count() > 1 else np.nan


def _compute_bold_agreement(scores: pd.DataFrame, bold: pd.DataFrame) -> float:
    """Return the fraction of the rows whose maximum, or else whose minimum, is in bold."""
    bold_scores = scores.where(bold)
    return max(
        (bold_scores.max(axis=1) == scores.max(axis=1)).mean(),
        (bold_scores.min(axis=1) == scores.min(axis=1)).mean(),
    )
