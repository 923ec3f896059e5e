"""The tests, figures and tables of one comparison group."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from fuzzybench.stats.inference.formatting import MAX_LISTED_NAMES, format_exclusions, join_nonempty
from fuzzybench.stats.inference.result import MAX_DETAILED_METHODS, Comparison
from fuzzybench.stats.plots.critical_difference import plot_critical_difference
from fuzzybench.stats.plots.matrices import plot_heat_map, plot_pairwise
from fuzzybench.stats.plots.scatter import plot_time
from fuzzybench.stats.report.page import PageSection
from fuzzybench.stats.report.text import (
    describe_exclusions,
    describe_losses,
    describe_missing_scores,
)
from fuzzybench.stats.study import ComparisonGroup, FigureJob, Study
from fuzzybench.stats.tables.scores import (
    build_all_metrics_table,
    build_best_counts_table,
    build_losses_table,
    build_wins_table,
    score_table,
)
from fuzzybench.stats.tables.significance import (
    build_focus_table,
    build_omnibus_table,
    get_default_rope,
)
from fuzzybench.stats.tables.table import Table

_MAX_REASONS_PER_TABLE = 3


class GroupReport:
    """The part of a report that covers one comparison group."""

    def __init__(self, study: Study, name: str, group: ComparisonGroup) -> None:
        self.study = study
        self.name = name
        self.group = group
        self.focus = study.get_focus_label(group)
        self.methods = list(map(study.get_label, group.classifiers))
        self.note = study.format_footnote(group.classifiers)
        self.results = {metric: study.compare(group, metric) for metric in study.metrics}
        self.primary_metric = study.metrics[0]
        self._is_only_group = len(study.comparison_groups) == 1

    @cached_property
    def duplicate_metrics(self) -> dict[str, str]:
        """Each metric whose scores equal an earlier one's, mapped to that one: MicF to Acc."""
        duplicates = {}
        previous_scores: dict[str, pd.DataFrame] = {}
        for metric in self.results:
            scores = self.study.get_score_matrix(self.group, metric).round(9)
            matches = [name for name, other in previous_scores.items() if other.equals(scores)]
            if matches and scores.notna().any(axis=None):
                duplicates[metric] = matches[0]
            previous_scores[metric] = scores
        return duplicates

    @cached_property
    def distinct_results(self) -> dict[str, Comparison]:
        """The results that rank at least two methods, without the duplicate metrics."""
        return {
            metric: result
            for metric, result in self.results.items()
            if metric not in self.duplicate_metrics and len(result.methods) > 1
        }

    @cached_property
    def row_comparison(self) -> Comparison | None:
        """The test of a single data set's rows, unless the primary metric already uses it."""
        row_results = self.study.row_results
        if row_results is None or len(self.methods) < 2:
            return None
        if self.primary_metric in row_results.metrics:
            return None
        return self.study.compare_rows(self.group)

    def format_findings(self) -> list[str]:
        """Format the sentences for the summary of the report."""
        prefix = "" if self._is_only_group else f"{self.name}, "
        lines = [prefix + self._describe_metric(self.primary_metric)]
        if self.row_comparison:
            lines.append(f"{prefix}Rows: {self.row_comparison.describe_result(self.focus)}")
        return lines

    def _describe_metric(self, metric: str) -> str:
        result = self.results[metric]
        sentences = [result.describe_result(self.focus), describe_losses(result, self.focus)]
        if len(result.methods) > 1 and not result.procedure:
            sentences += result.test_notes
        return f"{metric}: {join_nonempty(sentences)}"

    def get_rope(self, metric: str) -> float:
        """Return `study.rope` if `metric` has the primary metric's scale, or else the default."""
        default_rope = get_default_rope(self.results[metric])
        has_primary_scale = default_rope == get_default_rope(self.results[self.primary_metric])
        if self.study.rope is not None and has_primary_scale:
            return self.study.rope
        return default_rope

    @cached_property
    def diagrams(self) -> dict[str, FigureJob]:
        """The critical-difference diagram of each metric in `distinct_results`."""
        return {
            metric: FigureJob(
                name=f"{self.name} cd {metric}",
                caption=f"{metric}: {result.ranking_values.name} of each classifier",
                draw=partial(
                    plot_critical_difference,
                    result,
                    highlight=self.focus,
                    title=metric,
                    note=self.note,
                ),
                label=self.group.labels.get("diagram", ""),
            )
            for metric, result in self.distinct_results.items()
        }

    @cached_property
    def heat_maps(self) -> dict[str, FigureJob]:
        """The heat map of each metric in `distinct_results` that has several data sets."""
        return {
            metric: FigureJob(
                name=f"{self.name} heat map {metric if index else ''}",
                caption=f"{metric} on every data set",
                draw=partial(plot_heat_map, result, title=metric, highlight=self.focus),
                note=join_nonempty([format_exclusions(result), self.note]),
            )
            for index, (metric, result) in enumerate(self.distinct_results.items())
            if not result.is_single_dataset
        }

    @cached_property
    def figures(self) -> list[FigureJob]:
        """The pairwise matrix and the time plot of the first metric in `distinct_results`."""
        if not self.distinct_results:
            return []
        metric, result = next(iter(self.distinct_results.items()))
        jobs = []

        def add_figure(name: str, caption: str, draw: Callable[[], Any], note: str = "") -> None:
            note = join_nonempty([note, format_exclusions(result), self.note])
            jobs.append(FigureJob(f"{self.name} {name}", caption, draw, note=note))

        if result.procedure and len(result.methods) > 2 and not result.has_many_methods:
            add_figure(
                name="pairwise",
                caption=f"{metric}: every pair of classifiers",
                draw=partial(plot_pairwise, result, title=metric),
                note=result.describe_test(),
            )
        seconds = self._compute_mean_seconds(result)
        if len(seconds) > 1:
            draw = partial(
                plot_time,
                scores=self.study.compute_means(self.group, metric)[seconds.index],
                seconds=seconds,
                highlight=self.focus,
                title=f"Mean {metric}",
                lower_is_better=result.lower_is_better,
            )
            note = ""
            if len(seconds) < len(result.methods):
                note = f"Only {len(seconds)} of the {len(result.methods)} classifiers were timed."
            add_figure(name="time", caption=f"{metric} against time", draw=draw, note=note)
        return jobs

    def _compute_mean_seconds(self, result: Comparison) -> pd.Series:
        """Return the mean time of each classifier that was timed on all the ranked data sets."""
        timings = self.study.timings
        if timings is None or timings.empty:
            return pd.Series(dtype=float)
        timings = timings.assign(total=timings["fit_seconds"] + timings["predict_seconds"])
        seconds = timings.pivot_table(values="total", index="dataset", columns="classifier")
        seconds = seconds.rename(columns=self.study.get_label)
        datasets = [name for name in self.study.datasets if name not in result.exclusions.datasets]
        return seconds.reindex(index=datasets, columns=result.methods).mean(skipna=False).dropna()

    def _annotate_table(
        self, table: Table, name: str, notes: Sequence[str] = (), label_key: str = ""
    ) -> Table:
        """Return a copy of `table` with the group's name, label and footnote, and with `notes`."""
        return replace(
            table,
            name=f"{self.name} {name}",
            label=self.group.labels.get(label_key, ""),
            note=join_nonempty(dict.fromkeys([table.note, *notes, self.note])),
        )

    def _build_score_table(self, metric: str) -> Table:
        """Build the table of `metric`, with the focus first. Many methods are sorted by rank."""
        means = self.study.get_score_matrix(self.group, metric, "mean")
        sds = self.study.get_score_matrix(self.group, metric, "sd")
        result = self.results.get(metric)
        lower_is_better = metric in self.study.lower_is_better
        if result is None:
            methods = list(means.columns[means.notna().any()])
        elif result.has_many_methods:
            methods = [*result.methods, *result.exclusions.methods]
        else:
            methods = self.methods
        methods = sorted(methods, key=lambda method: method != self.focus)
        caption = f"{metric}, mean"
        if sds.notna().any(axis=None):
            caption += " ± sd"
        if result:
            caption += "; the lowest in bold" if lower_is_better else "; the best in bold"
        table = score_table(
            means=means[methods],
            sds=sds[methods],
            lower_is_better=lower_is_better,
            caption=caption,
            comparison=result,
            ranked=result is not None,
        )
        table.focus_first = methods[0] == self.focus
        reasons = describe_missing_scores(self.study, self.group.classifiers, [metric])
        return self._annotate_table(table, metric, reasons[:_MAX_REASONS_PER_TABLE])

    def _build_metric_section(self, metric: str, metric_table: Table) -> PageSection:
        section = PageSection("", metric=metric)
        if original := self.duplicate_metrics.get(metric):
            section.paragraphs.append(
                f"{metric} equals {original} in every cell, so it is not shown as further evidence."
            )
            section.download_tables.append(metric_table)
            return section
        result = self.results[metric]
        is_primary = metric == self.primary_metric
        # The summary, directly above, already describes the primary metric of a single group.
        if not (is_primary and self._is_only_group):
            section.paragraphs.append(self._describe_metric(metric))
        if metric in self.diagrams:
            section.figures.append(self.diagrams[metric])
        suffix = "" if is_primary else metric
        notes = [format_exclusions(result)]
        if result.procedure:
            table = build_focus_table(result, metric, self.focus, rope=self.get_rope(metric))
            section.tables.append(self._annotate_table(table, f"tests {suffix}", notes))
        if len(self.study.datasets) > 1:
            section.tables.append(metric_table)
        else:
            section.download_tables.append(metric_table)
        if (
            len(result.methods) > 1
            and self.focus in result.methods
            and not result.is_single_dataset
        ):
            table = build_losses_table(result, metric, self.focus)
            section.tables.append(self._annotate_table(table, f"losses {suffix}", notes))
        return section

    def _list_secondary_figures(self, metric: str) -> list[FigureJob]:
        figures = [self.heat_maps[metric]] if metric in self.heat_maps else []
        is_first = metric == next(iter(self.distinct_results), None)
        return figures + self.figures if is_first else figures

    def _build_summary_tables(self, notes: list[str]) -> list[Table]:
        """Build the tables of omnibus tests, best counts and wins, which cover all metrics."""
        results = {
            metric: result
            for metric, result in self.distinct_results.items()
            if not result.is_single_dataset
        }
        if not results:
            return []
        tables = []
        if any(result.friedman for result in results.values()):
            tables.append(self._annotate_table(build_omnibus_table(results), "friedman", notes))
        table = build_best_counts_table(results, self.methods)
        tables.append(self._annotate_table(table, "best", notes, label_key="best"))
        if self.focus:
            table = build_wins_table(results, self.methods, self.focus)
            tables.append(self._annotate_table(table, "wins", notes, label_key="wins"))
        return tables

    def build_sections(self) -> list[PageSection]:
        """Build an overview, a section for each ranked metric, and a collapsed one of details."""
        study = self.study
        tables_by_metric = {}
        for metric in dict.fromkeys([*study.metrics, *study.all_metrics]):
            has_scores = study.get_score_matrix(self.group, metric).notna().any(axis=None)
            if metric in self.results or has_scores:
                tables_by_metric[metric] = self._build_score_table(metric)
        overview = PageSection("Results" if self._is_only_group else f"Comparison: {self.name}")
        details = PageSection("", collapsed=True)
        notes = describe_exclusions(self.results, MAX_LISTED_NAMES)
        has_one_dataset = len(study.datasets) == 1
        has_few_methods = len(self.methods) <= MAX_DETAILED_METHODS
        if has_one_dataset or has_few_methods or "scores" in self.group.labels:
            table = build_all_metrics_table(tables_by_metric, self.methods)
            table = self._annotate_table(table, "scores", notes, label_key="scores")
            if has_one_dataset:
                overview.tables.append(table)
            else:
                details.download_tables.append(table)
        if self.row_comparison and self.row_comparison.procedure:
            table = build_focus_table(self.row_comparison, "the rows", self.focus, rope=0)
            overview.tables.append(self._annotate_table(table, "row tests"))
        unranked_tables = [
            table for metric, table in tables_by_metric.items() if metric not in self.results
        ]
        if has_one_dataset:
            details.download_tables += unranked_tables
        else:
            details.tables += unranked_tables
        details.tables += self._build_summary_tables(notes)
        metric_sections = []
        for metric in self.results:
            metric_sections.append(self._build_metric_section(metric, tables_by_metric[metric]))
            if figures := self._list_secondary_figures(metric):
                metric_sections.append(PageSection("", figures=figures, metric=metric))
        return [overview, *metric_sections, details]
