"""The section of the report that compares measured values with published values."""

from dataclasses import replace
from functools import partial

from fuzzybench.stats.inference.formatting import format_count, join_nonempty
from fuzzybench.stats.plots.scatter import plot_published
from fuzzybench.stats.report.page import PageSection
from fuzzybench.stats.study import FigureJob, Study
from fuzzybench.stats.tables.published import (
    FRACTION_TOLERANCE,
    PERCENT_TOLERANCE,
    build_agreement_table,
    build_mismatch_table,
    describe_unmeasured,
    flag_mismatches,
)


def build_published_section(study: Study) -> tuple[PageSection, str]:
    """Build the section, and its finding for the summary of the report."""
    assert study.versus_published is not None
    versus = study.versus_published.fillna({"note": ""})
    unmeasured = versus[versus["measured"].isna()]
    measured = versus[versus["measured"].notna()]
    section = PageSection("Comparison with published values")
    if study.citation:
        section.paragraphs.append(f"Published values: {study.citation}.")
    section.paragraphs += describe_unmeasured(unmeasured)
    unmeasured_note = ""
    if len(unmeasured):
        unmeasured_note = f" Not run: {format_count(len(unmeasured), 'published value')}."
    if measured.empty:
        return section, f"Against the paper: nothing to compare.{unmeasured_note}"

    note = study.format_footnote(measured["classifier"].unique())
    metric = study.metrics[0]
    measured = measured.assign(classifier=measured["classifier"].map(study.get_label))
    measured = flag_mismatches(measured)
    # Means and test statistics are included only if the paper has no scores by data set.
    scores = measured[~measured["dataset"].isin(["mean", "all"])]
    if not (scores["metric"] == metric).any():
        scores = measured
    tables = [build_agreement_table(scores)]
    for table_id, group in measured.groupby("table", sort=False):
        tables.append(build_mismatch_table(table_id, group))
    section.tables = [replace(table, note=join_nonempty([table.note, note])) for table in tables]

    mismatches = measured[measured["is_mismatch"]]
    finding = f"{len(mismatches)} of all {len(measured)} compared values are outside the tolerance"
    if n_unexplained := (mismatches["note"] == "").sum():
        finding += f", {n_unexplained} with no known cause"
    primary = scores[scores["metric"] == metric]
    if len(primary):
        draw = partial(plot_published, primary[["table", "published", "measured"]], title=metric)
        section.figures = [FigureJob("published", "Published against reproduced", draw, note=note)]
        is_percentage = primary["tolerance"].max() == PERCENT_TOLERANCE
        tolerance = f"{PERCENT_TOLERANCE} points" if is_percentage else str(FRACTION_TOLERANCE)
        n_matches = (~primary["is_mismatch"]).sum()
        finding = f"{n_matches} of {len(primary)} {metric} values are within {tolerance}; {finding}"
    return section, f"Against the paper: {finding}.{unmeasured_note}"
