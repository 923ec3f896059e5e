"""The outputs of an audit: audit.csv, sentences for the summary, and a section of the report."""

from dataclasses import dataclass, field, replace

import pandas as pd

from fuzzybench.stats.audit.claims import ClaimCheck, TableAudit
from fuzzybench.stats.audit.outliers import Outlier
from fuzzybench.stats.audit.rounding import RoundingAnalysis
from fuzzybench.stats.inference.formatting import (
    MAX_LISTED_NAMES,
    format_count,
    format_list,
    format_p_value,
    merge_metric_notes,
)
from fuzzybench.stats.study import Section
from fuzzybench.stats.tables.scores import NO_SCORE
from fuzzybench.stats.tables.table import Table

_CSV_COLUMNS = ["claim", "method", "printed", "low", "high", "holds"]
_MAX_TABLE_ROWS = 200
_MAX_PASSED_ROWS = 20
_VALUE_FORMAT = ".6g"


@dataclass
class AuditReport:
    """All audit results of one published table. Both dictionaries are keyed by metric."""

    audits: dict[str, TableAudit] = field(default_factory=dict)
    rounding_analyses: dict[str, RoundingAnalysis] = field(default_factory=dict)
    outliers: list[Outlier] = field(default_factory=list)

    def _collect_checks(self) -> list[ClaimCheck]:
        """Return all checks. If there are several metrics, each claim names its metric."""
        return [
            replace(check, claim=f"{check.claim} ({metric})") if len(self.audits) > 1 else check
            for metric, table_audit in self.audits.items()
            for check in table_audit.checks
        ]

    def build_claims_frame(self) -> pd.DataFrame:
        """Build the contents of audit.csv, with a row for each claim that was checked."""
        rows = [
            (check.claim, check.method, check.published, check.low, check.high, check.holds)
            for check in self._collect_checks()
        ]
        return pd.DataFrame(rows, columns=_CSV_COLUMNS)

    def format_notes(self) -> list[str]:
        """Describe how claims were interpreted, and which were not checked."""
        return merge_metric_notes({metric: result.notes for metric, result in self.audits.items()})

    def format_findings(self) -> list[str]:
        """Format the sentences for the summary, which covers rounding for the first metric only."""
        lines = _describe_checks(self._collect_checks())
        if self.rounding_analyses:
            metric, analysis = next(iter(self.rounding_analyses.items()))
            if analysis.changes_conclusion:
                lines.append(_describe_rounding(metric, analysis))
        if self.outliers:
            lines.append(_describe_outliers(self.outliers))
        return lines

    def build_section(self) -> Section | None:
        """Build the section of the report, or return None if it would be empty."""
        paragraphs = []
        tables = []
        if checks := self._collect_checks():
            paragraphs.append(
                "Each claim was checked against every set of scores that rounds to the published "
                "values. audit.csv lists them all."
            )
            tables.append(_build_claims_table(checks))
        paragraphs += self.format_notes()
        paragraphs += [
            _describe_rounding(metric, analysis)
            for metric, analysis in self.rounding_analyses.items()
            if analysis.changes_conclusion
        ]
        if any(analysis.corrected for analysis in self.rounding_analyses.values()):
            tables.append(_build_friedman_table(self.rounding_analyses))
        if self.outliers:
            tables.append(_build_outliers_table(self.outliers))
        return Section("Audit of the table", paragraphs, tables) if paragraphs or tables else None


def _format_range(low: float, high: float, format_spec: str = _VALUE_FORMAT) -> str:
    low_text = format(low, format_spec)
    high_text = format(high, format_spec)
    return low_text if low_text == high_text else f"{low_text} to {high_text}"


def _describe_checks(checks: list[ClaimCheck]) -> list[str]:
    if not checks:
        return []
    failures = [check for check in checks if not check.holds]
    if not failures:
        return [f"Audit: every claim that was checked ({len(checks)}) fits the cells."]
    total = format_count(len(checks), "claim")
    summary = f"Audit: rounding cannot explain {len(failures)} of {total}."
    if len(failures) > MAX_LISTED_NAMES:
        summary += f" The first {MAX_LISTED_NAMES} follow."
    return [summary, *map(_describe_failure, failures[:MAX_LISTED_NAMES])]


def _describe_failure(check: ClaimCheck) -> str:
    published = format(check.published, _VALUE_FORMAT)
    bounds = _format_range(check.low, check.high)
    if check.best_methods:
        verb = "is" if len(check.best_methods) == 1 else "are"
        return (
            f"{check.method} is {check.claim} with {published}, but "
            f"{format_list(check.best_methods, MAX_LISTED_NAMES)} {verb} better ({bounds})."
        )
    return f"{check.method}, {check.claim}: published as {published}, but the cells imply {bounds}."


def _describe_rounding(metric: str, analysis: RoundingAnalysis) -> str:
    clauses = []
    if analysis.omnibus_changes:
        clauses.append("whether the methods differ at all")
    if analysis.alternative_best_methods:
        methods = format_list(analysis.alternative_best_methods, max_items=3)
        clauses.append(f"whether {methods} could rank first")
    if analysis.ambiguous_baselines:
        methods = format_list(analysis.ambiguous_baselines, MAX_LISTED_NAMES)
        clauses.append(f"whether {analysis.reference_method} differs significantly from {methods}")
    return (
        f"{metric}: the conclusion depends on rounding. Digits that are not published decide "
        f"{'; '.join(clauses)}."
    )


def _describe_outliers(outliers: list[Outlier]) -> str:
    descriptions = [
        f"{outlier.method} on {outlier.dataset} "
        f"({outlier.published:.1f} against {outlier.baseline_score:.1f})"
        for outlier in outliers
    ]
    return (
        f"Far above the best baseline, in percent: {format_list(descriptions, max_items=4)}. "
        "Ask how the data and protocol differ."
    )


def _format_expected_value(check: ClaimCheck) -> str:
    bounds = _format_range(check.low, check.high)
    if check.holds or not check.best_methods:
        return bounds
    return f"bold on {format_list(check.best_methods, max_items=3)} ({bounds})"


def _build_claims_table(checks: list[ClaimCheck]) -> Table:
    if failures := [check for check in checks if not check.holds]:
        caption = "Claims that rounding cannot explain"
        checks = failures
        max_rows = _MAX_TABLE_ROWS
    else:
        caption = "Claims checked; all fit the cells"
        max_rows = _MAX_PASSED_ROWS
    rows = [
        [
            check.claim,
            check.method,
            format(check.published, _VALUE_FORMAT),
            _format_expected_value(check),
        ]
        for check in checks[:max_rows]
    ]
    n_omitted = len(checks) - len(rows)
    return Table(
        caption=caption,
        header=["Claim", "Method", "Printed", "The cells call for"],
        rows=rows,
        n_label_columns=2,
        note=f"audit.csv has the other {n_omitted}." if n_omitted else "",
        name="audit claims",
    )


def _build_friedman_table(analyses: dict[str, RoundingAnalysis]) -> Table:
    rows = []
    for metric, analysis in analyses.items():
        if not (analysis.corrected and analysis.uncorrected):
            continue
        row = [metric]
        for friedman in (analysis.corrected, analysis.uncorrected):
            row += [f"{friedman.statistic:.2f}", format_p_value(friedman.p_value)]
        row.append(f"{analysis.uncorrected.iman_davenport:.2f}".replace("inf", "infinite"))
        if analysis.statistic_range:
            row.append(_format_range(*analysis.statistic_range, format_spec=".2f"))
        else:
            row.append(NO_SCORE)
        rows.append(row)
    header = ["Metric", "χ² with", "p with", "χ² without", "p without", "F without", "χ² unrounded"]
    return Table(
        caption="Friedman's statistic, with and without the tie correction",
        header=header,
        rows=rows,
        note=(
            "Programs differ on the correction, and an author may report either. F is Iman and "
            "Davenport's. The last column spans the values found among scores that round to the "
            "published ones; the full range may be a little wider."
        ),
        name="audit friedman",
    )


def _build_outliers_table(outliers: list[Outlier]) -> Table:
    rows = [
        [
            outlier.dataset,
            outlier.method,
            outlier.metric,
            outlier.best_baseline,
            f"{outlier.baseline_score:.2f}",
            f"{outlier.published:.2f}",
        ]
        for outlier in outliers[:_MAX_TABLE_ROWS]
    ]
    return Table(
        caption="Scores far above the best baseline, in percent",
        header=["Data set", "Method", "Metric", "The field's best", "Its score", "Printed"],
        rows=rows,
        n_label_columns=4,
        note=(
            "This is a reason to ask, and no proof of an error. Another version of the data set, "
            "another definition of the metric, or tuning on the test rows would each explain it."
        ),
        name="audit field",
    )
