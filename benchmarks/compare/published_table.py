"""One metric's cells as the audit's input: scores, rounding margins, ranks and summary rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fuzzybench.benchmarks.compare.cell_parser import parse_win_tie_loss
from fuzzybench.benchmarks.compare.precision import compute_margins, compute_summary_margins
from fuzzybench.benchmarks.compare.vocabulary import find_ties_index
from fuzzybench.stats.audit.claims import PublishedTable, SummaryKind, SummaryRow
from fuzzybench.stats.audit.ranges import RoundedScores

_MIN_RANK_AGREEMENT = 0.7


def build_published_table(
    cells: pd.DataFrame, summary_kinds: dict[str, SummaryKind], notes: list[str]
) -> tuple[PublishedTable, pd.Series]:
    """Build the audit's input for one metric.

    Parameters
    ----------
    cells : DataFrame
        The metric's parsed cells, including those of the summary rows.
    summary_kinds : dict
        The kind of each summary row, by name.
    notes : list of str
        Warnings are appended to this list.

    Returns
    -------
    table : PublishedTable
        The scores and the claims about them.
    deviations : Series
        The standard deviation of each score, indexed like `cells`.
    """
    score_cells = cells[~cells["row"].isin(list(summary_kinds))]
    scores = _pivot_cells(score_cells, "value")
    table = PublishedTable(
        metric=score_cells["metric"].iloc[0],
        scores=scores,
        margins=compute_margins(scores, _pivot_cells(score_cells, "value_decimals")),
        bold=_pivot_cells(score_cells, "is_bold") == 1,
    )
    deviations = score_cells["sd"]
    bracketed_values = score_cells["bracketed"].dropna()
    has_bracketed_integers = len(bracketed_values) > 3 and (bracketed_values % 1 == 0).all()
    if _are_ranks(_pivot_cells(score_cells, "bracketed"), table):
        cells = cells.assign(
            rank=cells["rank"].fillna(cells["bracketed"]),
            rank_decimals=cells["bracketed_decimals"].fillna(cells["rank_decimals"]),
        )
    elif has_bracketed_integers and (score_cells["value"] % 1 > 0).any():
        notes.append("the integers in brackets are neither ranks nor standard deviations")
    else:
        deviations = deviations.fillna(score_cells["bracketed"])
    ranks = _pivot_cells(cells.loc[score_cells.index], "rank")
    n_methods = len(scores.columns)
    if ranks.max(axis=None) > n_methods and not _are_ranks(ranks, table):
        notes.append(f"the ranks were not checked: they exceed the number of methods ({n_methods})")
        ranks *= np.nan
    summaries = _build_summaries(cells, summary_kinds, table)
    return replace(table, ranks=ranks, summaries=summaries), deviations


def _pivot_cells(cells: pd.DataFrame, field: str) -> pd.DataFrame:
    """Return `field` as a frame of rows by methods, both in the published order."""
    cells = cells.drop_duplicates(["row", "classifier"])
    row_indices, row_names = pd.factorize(cells["row"])
    column_indices, methods = pd.factorize(cells["classifier"])
    values = np.full((len(row_names), len(methods)), np.nan)
    values[row_indices, column_indices] = cells[field]
    return pd.DataFrame(values, index=list(row_names), columns=list(methods))


def _are_ranks(candidates: pd.DataFrame, table: PublishedTable) -> bool:
    """Return whether the values are multiples of 0.5 that order the scores or sum as ranks do."""
    values = candidates.to_numpy()
    n_methods = candidates.shape[1]
    is_present = ~np.isnan(values)
    if not is_present.any() or (values[is_present] % 0.5 > 0).any() or n_methods < 2:
        return False
    intervals = RoundedScores(table.scores.where(is_present), table.margins, False)
    for oriented in (intervals, intervals.reverse_direction()):
        low, high = oriented.get_rank_bounds(dense=True)
        if ((low <= values) & (values <= high))[is_present].mean() >= _MIN_RANK_AGREEMENT:
            return True
    has_rank_sum = values.sum(axis=1) == n_methods * (n_methods + 1) / 2
    return bool(has_rank_sum.mean() >= _MIN_RANK_AGREEMENT)


def _build_summaries(
    cells: pd.DataFrame, summary_kinds: dict[str, SummaryKind], table: PublishedTable
) -> tuple[SummaryRow, ...]:
    # Subtotals may share a name, so a row is identified by its name and its occurrence.
    cells = cells.assign(occurrence=cells.groupby(["row", "classifier"]).cumcount())
    summaries = []
    block: list[str] = []
    is_block_complete = False
    for (name, occurrence), row in cells.groupby(["row", "occurrence"], sort=False):
        if name not in summary_kinds:
            if is_block_complete:
                block = []
                is_block_complete = False
            block.append(name)
            continue
        is_block_complete = True
        kind = summary_kinds[name]
        row = row[row["classifier"].isin(table.scores.columns)].set_index("classifier")
        title = f"{name} ({occurrence + 1})" if occurrence else name
        records = _parse_records(name, row["text"])
        values = row["value"]
        if kind is SummaryKind.WINS and not records:
            values = values.fillna(row["text"].str.extract(r"(\d+) ?/ ?\d+")[0].astype(float))
        if values.notna().any() or records or not row["is_valid"].all():
            score_margins = (
                table.margins.min() if kind in (SummaryKind.MEAN, SummaryKind.MEDIAN) else None
            )
            summaries.append(
                SummaryRow(
                    name=title,
                    kind=kind,
                    values=values,
                    margins=compute_summary_margins(values, row["value_decimals"], score_margins),
                    block=tuple(block),
                    records=records,
                )
            )
        if row["rank"].notna().any():
            summaries.append(
                SummaryRow(
                    name=title if values.isna().all() else f"{title}: rank",
                    kind=SummaryKind.RANK,
                    values=row["rank"],
                    margins=compute_summary_margins(row["rank"], row["rank_decimals"]),
                    block=tuple(block),
                )
            )
    return tuple(summaries)


def _parse_records(row_name: str, texts: pd.Series) -> dict[str, tuple[int, int, int]]:
    """Return each method's (wins, ties, losses), in that order whatever the row's order is."""
    records = {
        method: counts for method, text in texts.items() if (counts := parse_win_tie_loss(text))
    }
    if find_ties_index(row_name) == 2:
        return {method: (wins, ties, losses) for method, (wins, losses, ties) in records.items()}
    return records
