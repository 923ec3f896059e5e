"""Update the manual's generated tables: the baseline ranking and the main paper's mean scores."""

import re
from pathlib import Path

import pandas as pd

from fuzzybench import stats
from fuzzybench.benchmarks.compare.baseline_means import load_baseline_means
from fuzzybench.benchmarks.data.sources.suites import SUITES

ROOT = Path(__file__).parents[1]
_GENERATED_SECTION = re.compile(r"(<!-- generated -->\n).*(<!-- end -->)", re.DOTALL)


def _format_table(header: list[str], rows: list[list[str]], label_column_count: int) -> str:
    """Format a Markdown table. The columns after the label columns are right-aligned."""
    alignments = ["---" if index < label_column_count else "--:" for index in range(len(header))]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, alignments, *rows))


def format_baseline_ranking() -> str:
    """Return the table of the baselines' precomputed scores, sorted by mean rank of accuracy."""
    baseline_means = load_baseline_means().set_index(["metric", "dataset", "classifier"])
    means = baseline_means["mean"].sort_index()
    accuracy = means["Acc"].unstack().loc[list(SUITES["standard"])]
    g_mean = means["GMean"].unstack().loc[list(SUITES["imbalanced"])]
    ranking = pd.DataFrame(
        {
            "Standard: mean rank": stats.mean_ranks(accuracy),
            "Accuracy": accuracy.mean(),
            "Imbalanced: mean rank": stats.mean_ranks(g_mean),
            "G-mean": g_mean.mean(),
        }
    ).sort_values("Standard: mean rank", kind="stable")
    rows = [
        [str(rank), name, *(f"{value:.1f}" for value in values)]
        for rank, (name, *values) in enumerate(ranking.itertuples(), start=1)
    ]
    return _format_table(["", "Method", *ranking.columns], rows, label_column_count=2)


def format_paper_means() -> str:
    """Return the table of each classifier's published, reproduced and fair mean score."""
    reference_directory = ROOT / "results" / "reference"
    cells = pd.read_csv(reference_directory / "paper/versus_published.csv", dtype={"table": str})
    paper_means = cells.query("dataset == 'mean' and metric == 'MicF'")
    paper_means = paper_means.drop_duplicates("classifier")
    fair_scores = pd.read_csv(reference_directory / "fair/summary.csv").query("metric == 'Acc'")
    fair_means = fair_scores.groupby("classifier")["mean"].mean().map("{:.2f}".format)
    rows = [
        [
            row.classifier,
            f"{row.published:.2f}",
            f"{row.measured:.2f}",
            fair_means.get(row.classifier, ""),
        ]
        for row in paper_means.sort_values("published", ascending=False).itertuples()
    ]
    header = ["Classifier", "Published", "Reproduced", "Fair"]
    return _format_table(header, rows, label_column_count=1)


TABLE_FORMATTERS = {
    "docs/baselines.md": format_baseline_ranking,
    "docs/matching-the-paper.md": format_paper_means,
}


def render_page(page: str) -> str:
    """Return the text of `page`, a key of `TABLE_FORMATTERS`, with its table regenerated."""
    table = TABLE_FORMATTERS[page]()
    # Without the blank lines, MkDocs would parse the closing marker as a table row.
    text, section_count = _GENERATED_SECTION.subn(
        lambda match: f"{match[1]}\n{table}\n{match[2]}", (ROOT / page).read_text("utf-8")
    )
    assert section_count == 1, f"{page} lacks the markers <!-- generated --> and <!-- end -->"
    return text


if __name__ == "__main__":
    for page in TABLE_FORMATTERS:
        (ROOT / page).write_text(render_page(page), "utf-8", newline="\n")
