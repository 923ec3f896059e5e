"""The statistical tests, tables, figures, audit and report for a file of scores."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fuzzybench.benchmarks.compare.dataset_names import find_catalogue_name
from fuzzybench.benchmarks.compare.policy import confirm_reading
from fuzzybench.benchmarks.compare.score_file import UNNAMED_METRIC, ScoreFile, read_scores
from fuzzybench.benchmarks.compare.vocabulary import MetricInfo
from fuzzybench.benchmarks.config.metrics import METRICS
from fuzzybench.benchmarks.errors import UserError, suggest_choice
from fuzzybench.benchmarks.hashing import get_versions
from fuzzybench.benchmarks.outputs.directory import open_output_directory
from fuzzybench.stats import POSTHOCS, Study, build_report
from fuzzybench.stats.audit.checks import audit_table
from fuzzybench.stats.audit.outliers import Outlier, find_outliers
from fuzzybench.stats.audit.rounding import analyze_rounding
from fuzzybench.stats.audit.section import AuditReport
from fuzzybench.stats.inference.formatting import format_count, format_list
from fuzzybench.stats.study import summarize_folds
from fuzzybench.stats.tables.table import encode_csv

_TEST_SHARE_HINT = (
    "To test the folds, add --test-share with the fraction of the rows in each test fold: 1/5 for "
    "5-fold cross-validation, however often it was repeated."
)


@dataclass(frozen=True)
class CompareOptions:
    """The options of `fuzzybench compare`. docs/compare.md describes each one."""

    lower_is_better: bool | None = None
    alpha: float = 0.05
    posthoc: str | None = None
    focus: str | None = None
    rope: float | None = None
    test_share: float | None = None
    decimal: str | None = None
    sheet: str | None = None
    table: str | None = None
    transpose: bool | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()


def compare_file(
    path: Path,
    output_directory: Path,
    options: CompareOptions,
    baseline_means: pd.DataFrame | None = None,
) -> list[str]:
    """Test and audit a file of scores, and write the outputs.

    Parameters
    ----------
    path : Path
        The file of scores.
    output_directory : Path
        Where to write the report, tables and figures.
    options : CompareOptions
        The command-line options.
    baseline_means : DataFrame, default=None
        The baselines' mean scores. If given, scores far above them are reported.

    Returns
    -------
    list of str
        The lines to show on the console.
    """
    _validate_options(options)
    score_file = read_scores(
        path,
        decimal_mark=options.decimal,
        sheet=options.sheet,
        table=options.table,
        transpose=bool(options.transpose),
        drop=options.drop,
        keep=options.keep,
    )
    metric_infos = confirm_reading(
        score_file,
        lower_is_better=options.lower_is_better,
        transpose=options.transpose,
        keep=options.keep,
    )
    study = _build_study(path, score_file, metric_infos, options)
    audit_report = _audit_scores(score_file, study, metric_infos)
    if baseline_means is not None:
        audit_report.outliers = _find_outliers(study, metric_infos, baseline_means)
    if study.compare(study.comparison_groups["all"], study.metrics[0]).needs_test_share:
        study.findings.append(_TEST_SHARE_HINT)
    study.findings += audit_report.format_findings()
    if audit_section := audit_report.build_section():
        study.sections.append(audit_section)
    report = build_report(study)
    files = report.files | {"audit.csv": encode_csv(audit_report.build_claims_frame())}
    with open_output_directory(output_directory, "compare") as directory:
        output_notes = directory.replace_contents(files)
    comparison = report.comparisons["all", study.metrics[0]]
    input_summary = (
        f"Read {format_count(len(study.datasets), 'data set')} and "
        f"{format_count(study.summary['classifier'].nunique(), 'method')}; metrics: "
        f"{format_list(metric_infos, 12)}. {_describe_directions(metric_infos)}"
    )
    return [
        input_summary,
        *study.caveats,
        "",
        *report.findings[:1],
        *([comparison.describe_test(), *comparison.test_notes] if comparison.test_name else []),
        *report.findings[1:],
        *audit_report.format_notes(),
        "",
        *output_notes,
        f"Open {directory.get_path('report.html')}; audit.csv, tables/ and figures/ are beside it.",
    ]


def _validate_options(options: CompareOptions) -> None:
    if not 0 < options.alpha < 1:
        raise UserError(f"--alpha must be between 0 and 1, but is {options.alpha:g}.")
    if options.rope is not None and not 0 <= options.rope < math.inf:
        raise UserError(f"--rope must be finite and non-negative, but is {options.rope:g}.")
    if options.posthoc not in (None, *POSTHOCS):
        raise UserError(
            f"--posthoc must be one of {', '.join(POSTHOCS)}, but is '{options.posthoc}'."
        )


def _describe_directions(metric_infos: dict[str, MetricInfo]) -> str:
    ranked_metrics = [metric for metric, info in metric_infos.items() if info.is_ranked]
    minimized_metrics = [
        metric for metric in ranked_metrics if metric_infos[metric].lower_is_better
    ]
    if not minimized_metrics:
        return "Higher is better."
    if minimized_metrics == ranked_metrics:
        return "Lower is better."
    return f"Lower is better for {format_list(minimized_metrics)}, and higher for the rest."


def _build_study(
    path: Path, score_file: ScoreFile, metric_infos: dict[str, MetricInfo], options: CompareOptions
) -> Study:
    scores = score_file.scores
    summary = scores
    folds = None
    if score_file.has_folds:
        # Methods may have been run with different seeds, but must have the same folds.
        folds = _add_missing_folds(scores) if scores["fold"].nunique() > 1 else scores.copy()
        summary = summarize_folds(folds, score_file.metrics)
        if options.test_share is not None:
            folds["test_share"] = options.test_share
    methods = list(summary["classifier"].unique())
    if options.focus is not None and options.focus not in methods:
        raise UserError(
            f"--focus: the file has no method '{options.focus}'. "
            f"{suggest_choice(options.focus, methods)}"
        )

    def get_distinct_values(column: str) -> list[str]:
        return [text for text in scores[column].unique() if text] if column in scores else []

    # The first metric leads the report, so times and other costs are sorted last.
    ranked_metrics = sorted(
        (metric for metric, info in metric_infos.items() if info.is_ranked),
        key=lambda metric: metric_infos[metric].is_cost,
    )
    bias_reasons = dict(zip(scores["classifier"], scores.get("optimistic", ()), strict=False))
    return Study(
        summary,
        folds,
        title=path.stem,
        metrics=ranked_metrics,
        focus=options.focus,
        lower_is_better=[metric for metric, info in metric_infos.items() if info.lower_is_better],
        alpha=options.alpha,
        posthoc=options.posthoc,
        rope=options.rope,
        footnotes=[
            *(f"{note.rstrip('.')}." for note in get_distinct_values("note")[:3]),
            *(f"Metric convention: {name}." for name in get_distinct_values("convention")),
            _describe_directions(metric_infos),
        ],
        optimistic={method: reason for method, reason in bias_reasons.items() if reason},
        caveats=[f"{note[0].upper()}{note[1:].removesuffix('.')}." for note in score_file.notes],
        provenance={
            "Scores": f"{path.name}, SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()}",
            "Versions": ", ".join(
                f"{name} {get_versions()[name]}" for name in ("fuzzybench", "scipy")
            ),
        },
    )


def _add_missing_folds(scores: pd.DataFrame) -> pd.DataFrame:
    """Add an empty row for each fold that another method has under the same protocol."""
    keys = ["dataset"]
    if {"protocol", "optimistic"} <= set(scores):
        keys += ["protocol", "optimistic"]
    evaluations = scores[[*keys, "classifier"]].drop_duplicates()
    folds = scores[[*keys, "repeat", "fold"]].drop_duplicates()
    return evaluations.merge(folds).merge(scores, how="left")


def _audit_scores(
    score_file: ScoreFile, study: Study, metric_infos: dict[str, MetricInfo]
) -> AuditReport:
    audit_report = AuditReport()
    group = study.comparison_groups["all"]
    for metric, table in score_file.published_tables.items():
        lower_is_better = metric_infos[metric].lower_is_better
        if lower_is_better is not None:
            audit_report.audits[metric] = audit_table(
                replace(table, lower_is_better=lower_is_better)
            )
    for metric in study.metrics:
        comparison = study.compare(group, metric)
        if not comparison.test_name or comparison.is_single_dataset:
            continue
        published_table = score_file.published_tables.get(metric)
        margins = None
        if published_table and published_table.is_rounded:
            margins = published_table.margins.rename(columns=study.get_label)
        audit_report.rounding_analyses[metric] = analyze_rounding(
            comparison, margins, study.posthoc, study.get_focus_label(group)
        )
    return audit_report


def _find_outliers(
    study: Study, metric_infos: dict[str, MetricInfo], baseline_means: pd.DataFrame
) -> list[Outlier]:
    """Return the scores that are far above the best baseline's, comparing in percent."""
    catalogue_names = {
        name: catalogue_name
        for name in study.datasets
        if (catalogue_name := find_catalogue_name(name))
    }
    fraction_metrics = [name for name, metric in METRICS.items() if not metric.percent]
    scale = baseline_means["metric"].isin(fraction_metrics).map({True: 100, False: 1})
    baseline_means = baseline_means.assign(
        mean=baseline_means["mean"] * scale, sd=baseline_means["sd"] * scale
    )
    outliers = []
    for metric in study.metrics:
        info = metric_infos[metric]
        scores = study.get_score_matrix(study.comparison_groups["all"], metric)
        if scores.max(axis=None) <= 1:
            scores = 100 * scores
        label = metric
        baseline_metrics = [info.canonical_name]
        if info.canonical_name == "Error":
            scores = 100 - scores
            label = f"100 − {metric}"
            baseline_metrics = ["Acc"]
        elif info.lower_is_better or scores.max(axis=None) > 100:
            continue
        elif metric == UNNAMED_METRIC and not info.canonical_name:
            # An unnamed score is nearly always one of these, so it must exceed both.
            baseline_metrics = ["Acc", "AUC"]
        baselines = baseline_means[baseline_means["metric"].isin(baseline_metrics)]
        outliers += find_outliers(scores, label, baselines, catalogue_names)
    return outliers
