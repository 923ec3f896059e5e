"""Comparing a paper's published values with the values that the run measured."""

import re

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.config.schema import PublishedConfig
from fuzzybench.benchmarks.evaluation.tables import ScoreTables, describe_optimistic_options
from fuzzybench.stats import friedman, wilcoxon

# A rate of one class, such as Pre[malignant].
_CLASS_RATE = re.compile(r"(Pre|Rec|Spe|F)\[(.*)\]")


def compare_with_published(
    published_values: pd.DataFrame, published: PublishedConfig, tables: ScoreTables
) -> pd.DataFrame:
    """Return versus_published.csv. A value that was not measured keeps its row, with the reason."""
    plan = tables.plan
    measurements = _Measurements(tables)
    rows: list[dict[str, object]] = []
    for table, dataset, classifier, metric, value in published_values.itertuples(index=False):
        measured = measurements.get_value(dataset, classifier, metric)
        if measured is None or np.isnan(measured):
            rows.append({"note": _explain_missing_value(tables, dataset, classifier, metric)})
            continue
        counterpart = published.held_out.get(classifier, "")
        rows.append(
            {
                "measured": measured,
                "difference": measured - value,
                "note": _find_note(published, table, dataset, classifier, metric),
                "held_out": measurements.get_value(dataset, counterpart, metric),
            }
        )
    measured_values = pd.DataFrame(rows, columns=["measured", "difference", "note", "held_out"])
    comparison = published_values.reset_index(drop=True).join(measured_values)
    comparison = comparison.astype({"measured": float, "difference": float, "held_out": float})
    if not published.held_out:
        comparison = comparison.drop(columns="held_out")
    options = {method.name: describe_optimistic_options(method) for method in plan.methods}
    return comparison.round(4).assign(
        optimistic=comparison["classifier"].map(options).fillna(""),
        convention=plan.config.convention,
        scope=plan.scope,
    )


def _find_note(
    published: PublishedConfig, table: str, dataset: str, classifier: str, metric: str
) -> str:
    """Return the first matching note, which is the most specific."""
    for note in published.notes:
        filters = (
            (table, note.tables),
            (dataset, note.datasets),
            (classifier, note.classifiers),
            (metric, note.metrics),
        )
        if all(not names or name in names for name, names in filters):
            return note.text
    return ""


def _explain_missing_value(tables: ScoreTables, dataset: str, classifier: str, metric: str) -> str:
    plan = tables.plan
    if dataset == "all":
        return "Not run: a statistic needs every data set and classifier of its comparison."
    if classifier not in [method.name for method in plan.methods]:
        return "Not run: this run has no classifier of that name."
    if dataset not in ("mean", *(loaded.name for loaded in plan.datasets)):
        return "Not run: this run has no data set of that name."
    if metric not in tables.metrics:
        return "Not run: this run has no metric of that name."
    return "Not run: a mean needs every data set." if dataset == "mean" else "No score."


class _Measurements:
    """Looks up the run's value for a row of a published table."""

    def __init__(self, tables: ScoreTables) -> None:
        self._tables = tables
        self._means = tables.summary.set_index(["dataset", "classifier", "metric"])[
            "mean"
        ].to_dict()

    def get_value(self, dataset: str, classifier: str, metric: str) -> float | None:
        if dataset == "mean":
            scores = self._get_score_matrix([classifier], metric)
            return None if scores is None else float(scores[classifier].mean())
        if dataset == "all":
            test_name, _, metric = metric.partition(" ")
            return self._compute_statistic(classifier, test_name, metric)
        if match := _CLASS_RATE.fullmatch(metric):
            rates = self._tables.per_class.set_index(["dataset", "classifier", "class"])[match[1]]
            return rates.get((dataset, classifier, match[2]))
        return self._means.get((dataset, classifier, metric))

    def _get_score_matrix(self, classifiers: list[str], metric: str) -> pd.DataFrame | None:
        """Return the scores on all of the config's data sets, or None if any is missing."""
        scores = [
            [self._means.get((entry.name, name, metric), np.nan) for name in classifiers]
            for entry in self._tables.plan.dataset_entries
        ]
        return pd.DataFrame(scores, columns=classifiers) if np.isfinite(scores).all() else None

    def _compute_statistic(self, name: str, test_name: str, metric: str) -> float | None:
        """Compute Friedman's statistic for a comparison's `name`, or Wilcoxon's for "A vs B"."""
        comparison = self._tables.plan.config.comparisons.get(name)
        classifiers = comparison.classifiers if comparison else name.split(" vs ")
        scores = self._get_score_matrix(classifiers, metric)
        if scores is None:
            return None
        if test_name == "Friedman" and len(scores) > 1 and len(classifiers) > 2:
            return friedman(scores).statistic
        if test_name == "Wilcoxon" and len(classifiers) == 2:
            return wilcoxon(*scores.to_numpy().T).statistic
        return None
