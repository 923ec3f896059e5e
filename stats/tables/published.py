"""Tables of measured against published values. `versus` has the columns of versus_published.csv."""

import pandas as pd

from fuzzybench.stats.inference.formatting import MAX_LISTED_NAMES, format_count, format_list
from fuzzybench.stats.tables.scores import choose_decimals, format_number
from fuzzybench.stats.tables.table import Table

# For a published table with more values, only the mismatches are shown.
_MAX_UNFILTERED_VALUES = 40
PERCENT_TOLERANCE = 2
FRACTION_TOLERANCE = 0.02
_LABEL_HEADINGS = ["Metric", "Data set", "Classifier"]
_VALUE_HEADINGS = {
    "published": "Printed",
    "measured": "Measured",
    "difference": "Gap",
    "held_out": "Held out",
}


def format_table_label(table_id: object) -> str:
    """Prefix `table_id` with "Table" if it starts with a digit."""
    return f"Table {table_id}" if str(table_id)[:1].isdigit() else str(table_id)


def flag_mismatches(versus: pd.DataFrame) -> pd.DataFrame:
    """Add the columns `decimals`, `tolerance` and `is_mismatch` to a copy of `versus`."""
    decimals = versus.groupby(["table", "metric"])["published"].transform(choose_decimals)
    tolerance = decimals.map(lambda count: PERCENT_TOLERANCE if count == 2 else FRACTION_TOLERANCE)
    return versus.assign(
        decimals=decimals.astype(int),
        tolerance=tolerance,
        is_mismatch=versus["difference"].abs() > tolerance,
    )


def build_agreement_table(versus: pd.DataFrame) -> Table:
    """Summarize the differences for each published table and metric."""
    rows = []
    for (table_id, metric), group in versus.groupby(["table", "metric"], sort=False):
        differences = group["difference"].abs()
        decimals = group["decimals"].iloc[0]
        rows.append(
            [
                format_table_label(table_id),
                metric,
                f"{(~group['is_mismatch']).sum()} of {len(group)}",
                format_number(differences.median(), decimals),
                format_number(differences.max(), decimals),
            ]
        )
    return Table(
        caption=(
            f"Agreement with the published values; near is within {PERCENT_TOLERANCE}, or "
            f"{FRACTION_TOLERANCE} for a fraction"
        ),
        header=["Table", "Metric", "Cells near print", "Median gap", "Largest gap"],
        rows=rows,
        n_label_columns=2,
        name="published agreement",
    )


def build_mismatch_table(table_id: object, versus: pd.DataFrame) -> Table:
    """List the mismatches of one published table with their causes, or all of a short table."""
    label = format_table_label(table_id)
    mismatches = versus[versus["is_mismatch"]]
    caption = (
        f"{len(mismatches)} of the {len(versus)} values that were compared with the paper's "
        f"{label} are outside the tolerance"
    )
    if len(versus) > _MAX_UNFILTERED_VALUES:
        metric_order = {metric: index for index, metric in enumerate(versus["metric"].unique())}
        versus = mismatches.sort_values(
            "metric", key=lambda metrics: metrics.map(metric_order), kind="stable"
        )
    elif len(mismatches):
        caption += "; their differences are bold"
    causes = [note for note in versus["note"].unique() if note]
    cause_markers = {cause: f"({number})" for number, cause in enumerate(causes, 1)}
    value_columns = [column for column in _VALUE_HEADINGS if column in versus]
    rows = []
    for record in versus.itertuples():
        values = [format_number(getattr(record, name), record.decimals) for name in value_columns]
        marker = cause_markers.get(record.note, "No known cause" if record.is_mismatch else "")
        rows.append([record.metric, record.dataset, record.classifier, *values, marker])
    difference_column = len(_LABEL_HEADINGS) + value_columns.index("difference")
    return Table(
        caption=caption,
        header=[*_LABEL_HEADINGS, *(_VALUE_HEADINGS[name] for name in value_columns), "Note"],
        rows=rows,
        n_label_columns=len(_LABEL_HEADINGS),
        bold={
            (row_index, difference_column)
            for row_index, is_mismatch in enumerate(versus["is_mismatch"])
            if is_mismatch
        },
        note=" ".join(f"{marker} {cause}" for cause, marker in cause_markers.items()),
        name=f"published gaps {label}",
    )


def describe_unmeasured(versus: pd.DataFrame) -> list[str]:
    """Describe the values that were not measured, in one sentence for each table and reason."""
    sentences = []
    for (table_id, reason), group in versus.groupby(["table", "note"], sort=False):
        count = format_count(len(group), "published value")
        classifiers = format_list(group["classifier"].unique())
        datasets = format_list(group["dataset"].unique())
        metrics = format_list(group["metric"].unique(), MAX_LISTED_NAMES)
        sentences.append(
            f"{format_table_label(table_id)}, not run: {count}, of {classifiers} on {datasets} "
            f"({metrics}). {reason}".strip()
        )
    return sentences
