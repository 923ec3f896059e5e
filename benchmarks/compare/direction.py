"""The direction of each metric, from the options and from the evidence in the table."""

from dataclasses import replace

import numpy as np

from fuzzybench.benchmarks.compare.checks import RANK_KINDS, get_accuracy_unit
from fuzzybench.benchmarks.compare.findings import Finding, Topic
from fuzzybench.benchmarks.compare.score_file import UNNAMED_METRIC, ScoreFile
from fuzzybench.benchmarks.compare.vocabulary import MetricInfo, infer_metric_info
from fuzzybench.stats.audit.claims import PublishedTable, SummaryKind

_MIN_BOLD_AGREEMENT = 2 / 3
_MIN_CORRELATION = 0.8
_NO_EVIDENCE = "nothing in the table gives the direction"


def resolve_metrics(
    score_file: ScoreFile, lower_is_better: bool | None
) -> tuple[dict[str, MetricInfo], list[Finding]]:
    """Return what is known of each metric, and a finding for each undecided direction.

    The option `lower_is_better` applies to a sole metric, to any whose name has no direction, and
    to any whose name conflicts with the table.
    """
    metric_infos = {}
    findings = []
    is_sole_metric = len(score_file.metrics) == 1
    for metric in score_file.metrics:
        info = infer_metric_info(metric)
        is_named = info.has_direction
        if not is_named and (is_sole_metric or metric.startswith(UNNAMED_METRIC)):
            info = score_file.caption_metric
        direction, evidence = _infer_direction(metric, score_file, info, is_named=is_named)
        if lower_is_better is not None and (is_sole_metric or not is_named or direction is None):
            if info.lower_is_better != lower_is_better:
                info = MetricInfo(lower_is_better=lower_is_better)
        else:
            info = replace(info, lower_is_better=direction)
            if direction is None:
                findings.append(Finding(Topic.DIRECTION, evidence, metric))
            elif direction and not is_named:
                score_file.notes.append(f"for {metric}, {evidence}")
        metric_infos[metric] = info

    if any(
        info.is_ranked and info.has_direction and not info.is_cost for info in metric_infos.values()
    ):
        # The verdict does not need a further metric of unknown direction.
        for finding in [finding for finding in findings if finding.reason == _NO_EVIDENCE]:
            findings.remove(finding)
            metric_infos[finding.subject] = MetricInfo(is_ranked=False)
            score_file.notes.append(
                f"not ranked, because its direction is unknown: {finding.subject}. To rank it, "
                "add --lower-is-better or --higher-is-better"
            )
    if not any(info.is_ranked for info in metric_infos.values()):
        metric_infos = {name: replace(info, is_ranked=True) for name, info in metric_infos.items()}
    return metric_infos, findings


def _infer_direction(
    metric: str, score_file: ScoreFile, info: MetricInfo, *, is_named: bool
) -> tuple[bool | None, str]:
    """Return whether lower is better, or None if that is undecided, and describe the evidence."""
    table = score_file.get_table(metric)
    statements = {"the name" if is_named else "the caption": info.lower_is_better}
    statements["the bold cells"] = _is_lowest_bold(table)
    hints: dict[str, bool] = {}
    if not is_named:
        statements["the published ranks"] = _is_lowest_ranked_first(table)
        statements["the published wins"] = _is_lowest_winning(table)
        if len(score_file.metrics) == 1 or metric.startswith(UNNAMED_METRIC):
            hints |= score_file.direction_hints
        if metric.startswith(UNNAMED_METRIC) and get_accuracy_unit(table.scores):
            hints["the range of the scores"] = False
    statements = {source: value for source, value in statements.items() if value is not None}
    evidence = statements | hints
    descriptions = [
        f"{word} is better according to {' and '.join(sources)}"
        for word, direction in (("lower", True), ("higher", False))
        if (sources := [source for source, value in evidence.items() if value == direction])
    ]
    description = ", but ".join(descriptions) or _NO_EVIDENCE

    if len(set(statements.values())) > 1:
        return None, description
    if statements:
        direction = next(iter(statements.values()))
        is_corroborated = list(evidence.values()).count(direction) > 1
        # Some programs give the best score the last rank.
        is_weak = statements == {"the published ranks": True}
        if is_corroborated or not (is_weak or len(descriptions) > 1):
            return direction, description
    elif score_file.is_run_output:
        # A run names its costs, and a user's scorer is always maximized.
        return bool(hints.get("the file name")), description
    elif not any(hints.values()) and hints.keys() - {"the nearby text"}:
        return False, description
    return None, f"only weak evidence: {description}" if len(descriptions) == 1 else description


def _is_lowest_bold(table: PublishedTable) -> bool | None:
    """Return True if bold marks the row minima, False if the maxima, and None if neither."""
    if table.bold is None:
        return None
    bold_scores = table.scores.where(table.bold)
    row_minima = table.scores.min(axis=1)
    row_maxima = table.scores.max(axis=1)
    is_informative = bold_scores.notna().any(axis=1) & (row_minima < row_maxima)
    if is_informative.sum() < min(2, len(table.scores)):
        return None
    is_minimum_bold = (bold_scores.min(axis=1) == row_minima)[is_informative]
    is_maximum_bold = (bold_scores.max(axis=1) == row_maxima)[is_informative]
    if (is_minimum_bold & ~is_maximum_bold).mean() > _MIN_BOLD_AGREEMENT:
        return True
    if (is_maximum_bold & ~is_minimum_bold).mean() > _MIN_BOLD_AGREEMENT:
        return False
    return None


def _is_lowest_ranked_first(table: PublishedTable) -> bool | None:
    """Return whether the published ranks rise with the scores, or None if they are unrelated."""
    ascending_ranks = table.scores.rank(axis=1)
    pairs = [] if table.ranks is None else [(table.ranks.stack(), ascending_ranks.stack())]
    pairs += [
        (summary.values, ascending_ranks.mean())
        for summary in table.summaries
        if summary.kind in RANK_KINDS
    ]
    for published_ranks, computed_ranks in pairs:
        with np.errstate(all="ignore"):
            correlation = published_ranks.corr(computed_ranks, min_periods=2)
        if abs(correlation) > _MIN_CORRELATION:
            return bool(correlation > 0)
    return None


def _is_lowest_winning(table: PublishedTable) -> bool | None:
    """Return True if a row of wins counts the row minima, False if the maxima, or else None."""
    n_minima = table.scores.eq(table.scores.min(axis=1), axis=0).sum()
    n_maxima = table.scores.eq(table.scores.max(axis=1), axis=0).sum()
    for summary in table.summaries:
        if summary.kind in (SummaryKind.WINS, SummaryKind.OTHER) and summary.values.count() > 1:
            minima_error = (summary.values - n_minima).abs().sum()
            maxima_error = (summary.values - n_maxima).abs().sum()
            is_count = (summary.values.dropna() % 1 == 0).all()
            if is_count and 3 * min(minima_error, maxima_error) < max(minima_error, maxima_error):
                return bool(minima_error < maxima_error)
    return None
