"""Tables of scores and of win counts."""

import math

import numpy as np
import pandas as pd

from fuzzybench.stats.inference import frequentist
from fuzzybench.stats.inference.comparison import compare
from fuzzybench.stats.inference.formatting import format_exclusions
from fuzzybench.stats.inference.frequentist import orient_scores
from fuzzybench.stats.inference.result import Comparison
from fuzzybench.stats.tables.table import Table

NO_SCORE = "–"


def choose_decimals(values: pd.DataFrame | pd.Series) -> int:
    """Return 2 for percentages, 4 for fractions, and more for smaller `values`."""
    largest = np.abs(np.nan_to_num(np.asarray(values, dtype=float))).max(initial=0)
    if largest > 1 or largest == 0:
        return 2
    return max(4, 2 - int(np.floor(np.log10(largest))))


def format_number(value: float, decimals: int = 2) -> str:
    """Format `value` in fixed-point notation, or return `NO_SCORE` if it is missing."""
    return NO_SCORE if value is None or math.isnan(value) else f"{value:z.{decimals}f}"


def _format_mean_and_sd(mean: float, sd: float, decimals: int) -> str:
    text = format_number(mean, decimals)
    return text if math.isnan(sd) else f"{text} ± {sd:.{decimals}f}"


def score_table(
    means: pd.DataFrame,
    sds: pd.DataFrame | None = None,
    lower_is_better: bool = False,
    caption: str = "Scores",
    comparison: Comparison | None = None,
    ranked: bool = True,
) -> Table:
    """Build a table of mean ± sd for each data set and method, with the best in bold.

    With several data sets, the last rows hold each method's mean and mean rank. They cover the
    same data sets for every method, and the table's note lists what they exclude.

    Parameters
    ----------
    means : DataFrame of shape (n_datasets, n_methods)
        The mean scores. They may have missing values.
    sds : DataFrame of shape (n_datasets, n_methods), optional
        The standard deviations, with rows and columns in the order of `means`.
    lower_is_better : bool, default=False
        Whether a lower score is better.
    caption : str, default="Scores"
        The caption.
    comparison : Comparison, optional
        The source of the mean ranks and the exclusions. By default it is computed from `means`.
    ranked : bool, default=True
        Whether to show the mean ranks and the best scores in bold.

    Returns
    -------
    Table
        A row for each data set, and a column for each method.
    """
    means = means.rename(index=str, columns=str)
    result = comparison or compare(means, lower_is_better)
    decimals = choose_decimals(means)
    mean_values = means.to_numpy(float)
    sd_values = np.full(means.shape, np.nan) if sds is None else sds.to_numpy(float)
    rows = []
    for dataset, mean_row, sd_row in zip(means.index, mean_values, sd_values, strict=True):
        pairs = zip(mean_row, sd_row, strict=True)
        rows.append([dataset, *(_format_mean_and_sd(mean, sd, decimals) for mean, sd in pairs)])
    # The values of each row, oriented so that the highest is the best.
    oriented_rows = list(orient_scores(mean_values.round(decimals), lower_is_better))
    if len(means) > 1:
        included = means.drop(index=result.exclusions.datasets, columns=result.exclusions.methods)
        overall_means = included.mean().reindex(means.columns).to_numpy()
        rows.append(["Mean", *(format_number(mean, decimals) for mean in overall_means)])
        oriented_rows.append(orient_scores(overall_means.round(decimals), lower_is_better))
        if ranked:
            mean_ranks = result.mean_ranks.reindex(means.columns)
            rows.append(["Mean rank", *map(format_number, mean_ranks)])
            oriented_rows.append(-mean_ranks.to_numpy(float))
    table = Table(
        caption=caption,
        header=["Data set", *means.columns],
        rows=rows,
        n_footer_rows=len(rows) - len(means),
        note=format_exclusions(result),
    )
    if ranked and means.shape[1] > 1:
        for row_index, values in enumerate(oriented_rows):
            best_indices = np.flatnonzero(values == np.fmax.reduce(values))
            table.bold |= {(row_index, int(index) + 1) for index in best_indices}
    return table


def build_all_metrics_table(tables_by_metric: dict[str, Table], methods: list[str]) -> Table:
    """Combine score tables into one, with a row for each data set and method, as in the papers."""
    first_table = next(iter(tables_by_metric.values()))
    table = Table(
        caption="Mean ± sd of every metric; the best in bold",
        header=["Data set", "Classifier", *tables_by_metric],
        rows=[[row[0], method] for row in first_table.rows for method in methods],
        n_label_columns=2,
        n_footer_rows=first_table.n_footer_rows * len(methods),
    )
    for column_index, source in enumerate(tables_by_metric.values(), table.n_label_columns):
        source_columns = {method: index for index, method in enumerate(source.header[1:], 1)}
        for row_index, row in enumerate(table.rows):
            source_row = row_index // len(methods)
            source_column = source_columns.get(row[1])
            if source_column is None or source_row >= len(source.rows):
                row.append(NO_SCORE)
                continue
            row.append(source.rows[source_row][source_column])
            if (source_row, source_column) in source.bold:
                table.bold.add((row_index, column_index))
    return table


def compute_differences_to_best(result: Comparison, method: str) -> pd.Series:
    """Return how much worse than the best `method` is on each data set, in descending order."""
    oriented = orient_scores(result.scores, result.lower_is_better)
    differences = frequentist.compute_differences(oriented.max(axis=1), oriented[method])
    return pd.Series(differences, oriented.index).sort_values(ascending=False, kind="stable")


def build_losses_table(result: Comparison, metric: str, focus: str) -> Table:
    """Compare `focus` with the best baseline on each data set, with its largest loss first."""
    scores = result.scores
    decimals = choose_decimals(scores)
    ranks = frequentist.compute_ranks(scores, result.lower_is_better)
    best_baselines = ranks.drop(columns=focus).idxmin(axis=1)
    n_better = ranks.lt(ranks[focus], axis=0).sum(axis=1)
    baseline_scores = scores.drop(columns=focus).agg(
        "min" if result.lower_is_better else "max", axis=1
    )
    differences = orient_scores(scores[focus] - baseline_scores, result.lower_is_better)
    rows = [
        [
            str(dataset),
            best_baselines[dataset],
            format_number(baseline_scores[dataset], decimals),
            format_number(scores[focus][dataset], decimals),
            format_number(differences[dataset], decimals),
            str(n_better[dataset]),
        ]
        for dataset in differences.sort_values(kind="stable").index
    ]
    return Table(
        caption=f"{focus} against the best baseline on each data set, by {metric}; losses first",
        header=["Data set", "Best rival", "Rival's score", focus, "Lead", "Rivals ahead"],
        rows=rows,
        n_label_columns=2,
    )


def build_best_counts_table(results: dict[str, Comparison], methods: list[str]) -> Table:
    """Count the data sets on which each method is best, for each metric and in total."""
    counts_by_metric = {
        metric: frequentist.best_counts(result.scores, result.lower_is_better)
        for metric, result in results.items()
    }
    rows = []
    for method in methods:
        row = [method]
        total_best = 0
        total_datasets = 0
        for metric, counts in counts_by_metric.items():
            if method not in counts:
                row.append(NO_SCORE)
                continue
            n_datasets = len(results[metric].scores)
            row.append(f"{counts[method]}/{n_datasets}")
            total_best += counts[method]
            total_datasets += n_datasets
        rows.append([*row, f"{total_best}/{total_datasets}"])
    return Table(
        caption="Data sets on which each classifier is best, ties included",
        header=["Classifier", *results, "Total"],
        rows=rows,
    )


def build_wins_table(results: dict[str, Comparison], methods: list[str], focus: str) -> Table:
    """Count the wins, ties and losses of `focus` against each baseline, for each metric."""
    cells = {}
    for metric, result in results.items():
        if focus in result.methods:
            counts = frequentist.wins_ties_losses(result.scores, focus, result.lower_is_better)
            for baseline, wins, ties, losses in counts.itertuples():
                cells[metric, baseline] = f"{wins + ties} ({wins}/{ties}/{losses})"
    rows = [
        [method, *(cells.get((metric, method), NO_SCORE) for metric in results)]
        for method in methods
        if method != focus
    ]
    return Table(
        caption=f"Data sets on which {focus} is at least as good (wins/ties/losses)",
        header=["Against", *results],
        rows=rows,
    )
