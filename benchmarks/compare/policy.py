"""The decision to use a table's reading, or to stop and ask the user."""

import csv
import io
import shlex
from collections.abc import Sequence

from fuzzybench.benchmarks.compare.checks import check_labels, check_orientation
from fuzzybench.benchmarks.compare.direction import resolve_metrics
from fuzzybench.benchmarks.compare.findings import Finding, Topic
from fuzzybench.benchmarks.compare.score_file import ScoreFile
from fuzzybench.benchmarks.compare.vocabulary import MetricInfo
from fuzzybench.benchmarks.errors import UserError
from fuzzybench.stats.inference.formatting import format_count, format_list

_QUESTIONS = {
    Topic.LABEL: (
        "Is each of these a method or a data set, with scores of the same metric?",
        "Add --drop {names} to exclude, or --keep {names} to include.",
    ),
    Topic.ORIENTATION: (
        "Are the methods and the data sets swapped?",
        "Add --transpose if they are, or --no-transpose if the reading is right.",
    ),
    Topic.DIRECTION: (
        "Is a lower or a higher score better?",
        "Add --lower-is-better or --higher-is-better.",
    ),
}


def confirm_reading(
    score_file: ScoreFile,
    *,
    lower_is_better: bool | None = None,
    transpose: bool | None = None,
    keep: Sequence[str] = (),
) -> dict[str, MetricInfo]:
    """Check the reading against the table, and return each metric's direction.

    Parameters
    ----------
    score_file : ScoreFile
        The reading.
    lower_is_better, transpose : bool, default=None
        The user's answers on the direction and the orientation. None means no answer.
    keep : sequence of str, default=()
        The columns and rows that the user confirms to hold scores.

    Returns
    -------
    dict of str to MetricInfo
        The canonical name and the direction of each metric.

    Raises
    ------
    UserError
        If a finding is unanswered. The message shows the reading and the options that answer it.
    """
    metric_infos, direction_findings = resolve_metrics(score_file, lower_is_better)
    kept_names = {name.casefold() for name in keep}
    findings = [
        finding
        for finding in check_labels(score_file, metric_infos)
        if finding.subject.casefold() not in kept_names
    ]
    if transpose is None:
        findings += check_orientation(score_file)
    # The evidence for the direction is valid only once the scores and the axes are settled.
    findings = findings or direction_findings
    if findings:
        raise UserError("\n".join([*_describe_reading(score_file), *_format_questions(findings)]))
    return metric_infos


def _describe_reading(score_file: ScoreFile) -> list[str]:
    lines = [f"{score_file.location}: the table can be read in more than one way. It was read as"]
    names_by_noun = {
        "method": score_file.scores["classifier"].unique(),
        "data set": score_file.scores["dataset"].unique(),
        "metric": score_file.metrics,
    }
    for noun, names in names_by_noun.items():
        lines.append(f"  {format_count(len(names), noun)}: {format_list(names, 12)}")
    return lines + [f"  {note}" for note in score_file.notes]


def _format_questions(findings: list[Finding]) -> list[str]:
    lines = []
    for topic, (question, advice) in _QUESTIONS.items():
        if topic_findings := [finding for finding in findings if finding.topic is topic]:
            lines += ["", question]
            for finding in topic_findings:
                prefix = f"{finding.subject}: " if finding.subject else ""
                lines.append(f"  {prefix}{finding.reason}.")
            names = io.StringIO()
            csv.writer(names).writerow(finding.subject for finding in topic_findings)
            lines.append(advice.format(names=shlex.quote(names.getvalue().strip())))
    return lines
