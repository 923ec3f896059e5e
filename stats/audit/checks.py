"""Checks of each claim. An ambiguous claim gets the interpretation that fits the scores best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fuzzybench.stats.audit.claims import (
    BoldMeaning,
    ClaimCheck,
    PublishedTable,
    SummaryKind,
    SummaryRow,
    TableAudit,
)
from fuzzybench.stats.audit.ranges import Bounds, RoundedScores
from fuzzybench.stats.inference.formatting import format_list, join_nonempty
from fuzzybench.stats.inference.frequentist import Array

_AGGREGATE_KINDS = (SummaryKind.MEAN, SummaryKind.MEDIAN, SummaryKind.SUM)
_RANK_KINDS = (SummaryKind.MEAN_RANK, SummaryKind.RANK_SUM, SummaryKind.RANK)
_ORDER_OF_MEAN_RANKS = "as the order of the mean ranks"
_ORDER_OF_MEANS = "as the order of the means"
# A method that is best on this fraction of the rows, and never bold, is taken to be an oracle.
_MIN_ORACLE_WIN_FRACTION = 0.9


@dataclass(frozen=True)
class _Interpretation:
    """The checks of a claim under one set of assumptions."""

    checks: list[ClaimCheck]
    # How the values were computed. It is empty for the default.
    definition: str = ""
    # Which rows the values cover. It is empty for the default, which is all rows.
    scope: str = ""

    @property
    def n_failures(self) -> int:
        return sum(not check.holds for check in self.checks)


def audit_table(table: PublishedTable) -> TableAudit:
    """Check the summary rows, the ranks beside the scores, and the bold cells of `table`."""
    rounded = RoundedScores(table.scores, table.margins, table.lower_is_better)
    result = TableAudit()
    for summary in table.summaries:
        _check_summary(rounded, summary, result)
    if table.ranks is not None and table.ranks.notna().any(axis=None):
        interpretation = _select_default_or_best(_interpret_ranks(rounded, table.ranks))
        _add_checks(result, "The ranks beside the scores", interpretation)
    if table.bold is not None and table.bold.any(axis=None):
        _check_bold(rounded, table.bold, table.meaning_of_bold, result)
    return result


def _select_default_or_best(interpretations: Iterator[_Interpretation]) -> _Interpretation:
    """Select the first interpretation, unless another has fewer than half as many failures."""
    default = next(interpretations, _Interpretation([]))
    if not default.n_failures:
        return default
    best = _select_best(interpretations)
    return best if best.checks and 2 * best.n_failures < default.n_failures else default


def _select_best(interpretations: Iterator[_Interpretation]) -> _Interpretation:
    """Select the interpretation with the fewest failures, preferring the default definition."""
    return min(
        (candidate for candidate in interpretations if candidate.checks),
        key=lambda candidate: (candidate.n_failures, bool(candidate.definition)),
        default=_Interpretation([]),
    )


def _add_checks(result: TableAudit, claim: str, interpretation: _Interpretation) -> None:
    result.checks += interpretation.checks
    if assumptions := join_nonempty([interpretation.scope, interpretation.definition], " and "):
        result.notes.append(f"{claim}: read {assumptions}.")


def _check_summary(rounded: RoundedScores, summary: SummaryRow, result: TableAudit) -> None:
    is_record = summary.kind is SummaryKind.RECORD
    interpret = _interpret_records if is_record else _interpret_values
    candidates = (
        replace(candidate, scope=scope)
        for scope, subset in _generate_scopes(rounded, summary)
        for candidate in interpret(subset, summary)
    )
    # Wins, ties and losses are published from either method's side, so neither is the default.
    interpretation = _select_best(candidates) if is_record else _select_default_or_best(candidates)
    name = f"'{summary.name}'"
    if not interpretation.checks:
        result.notes.append(f"{name} was not checked: it does not follow from the cells alone.")
        return
    mostly_fails = 2 * interpretation.n_failures > len(interpretation.checks)
    is_rank = summary.kind in (SummaryKind.MEAN_RANK, SummaryKind.RANK)
    if is_rank and mostly_fails and summary.values.max() > rounded.scores.shape[1]:
        result.notes.append(f"{name} was not checked: it ranks more methods than the table has.")
        return
    if summary.kind in _AGGREGATE_KINDS:
        interpretation = _drop_unverifiable_checks(rounded, interpretation, name, result)
    _add_checks(result, name, interpretation)
    if mostly_fails and interpretation.n_failures > 1:
        result.notes.append(
            f"Most of {name} does not fit, so it may cover other data sets or mean something else."
        )


def _drop_unverifiable_checks(
    rounded: RoundedScores, interpretation: _Interpretation, name: str, result: TableAudit
) -> _Interpretation:
    """Drop the failures of methods with missing scores, which the author may have imputed."""
    has_missing = rounded.scores.isna().any()
    checks = [
        check for check in interpretation.checks if check.holds or not has_missing[check.method]
    ]
    if n_dropped := len(interpretation.checks) - len(checks):
        result.notes.append(
            f"{name} was not checked for {n_dropped} of the methods, whose missing scores may have "
            "been imputed."
        )
    return replace(interpretation, checks=checks)


def _generate_scopes(
    rounded: RoundedScores, summary: SummaryRow
) -> Iterator[tuple[str, RoundedScores]]:
    """Yield each subset of the table that `summary` might cover, after its description."""
    datasets = rounded.scores.index
    in_block = datasets.isin(summary.block)
    subsets = [("", rounded)]
    if in_block.any() and not in_block.all():
        preceding_datasets = datasets[: np.flatnonzero(in_block)[-1] + 1]
        subsets.append(("over its own block of rows", rounded.select(in_block)))
        subsets.append(("over the rows above it", rounded.select(preceding_datasets)))
    has_value = rounded.scores.columns.isin(summary.values.dropna().index)
    for scope, subset in subsets:
        yield scope, subset
        for column_mask in (has_value, np.ones_like(has_value)):
            row_mask = subset.scores.loc[:, column_mask].notna().all(axis=1)
            selects_some = column_mask.any() and row_mask.any()
            selects_all = column_mask.all() and row_mask.all()
            if selects_some and not selects_all:
                complete_subset = subset.select(row_mask, column_mask)
                yield "over the rows and methods that have every score", complete_subset


def _interpret_values(rounded: RoundedScores, summary: SummaryRow) -> Iterator[_Interpretation]:
    """Yield the interpretations of a summary row that has one number for each method."""
    values = summary.values.reindex(rounded.scores.columns)
    margins = summary.margins.reindex(rounded.scores.columns).to_numpy(float)
    for definition, (low, high) in _generate_bounds(rounded, summary.kind, values):
        # Counts and final ranks are not rounded.
        is_final_rank = definition.startswith((_ORDER_OF_MEAN_RANKS, _ORDER_OF_MEANS))
        tolerance = 0 if summary.kind is SummaryKind.WINS or is_final_rank else margins
        lower_bounds = low.ravel() - tolerance
        upper_bounds = high.ravel() + tolerance
        checks = [
            ClaimCheck(
                claim=summary.name,
                method=method,
                published=value,
                low=lower_bounds[index],
                high=upper_bounds[index],
            )
            for index, (method, value) in enumerate(values.items())
            if np.isfinite(value) and np.isfinite(lower_bounds[index])
        ]
        yield _Interpretation(checks, definition)


def _generate_rank_conventions(rounded: RoundedScores) -> Iterator[tuple[str, RoundedScores, bool]]:
    """Yield each convention's description, the scores to rank, and whether ranks are dense."""
    yield "", rounded, False
    yield "with dense ranks (1, 1, 2)", rounded, True
    yield "with the highest rank for the best", rounded.reverse_direction(), False


def _generate_bounds(
    rounded: RoundedScores, kind: SummaryKind, values: pd.Series
) -> Iterator[tuple[str, Bounds]]:
    """Yield each possible definition of a row of `kind`, and the bounds that it implies."""
    if kind in _AGGREGATE_KINDS:
        yield "", rounded.aggregate_rows(kind.value).get_score_bounds()
    if kind is SummaryKind.WINS:
        yield from _generate_win_bounds(rounded, values)
    if kind in _RANK_KINDS or kind is SummaryKind.SUM:
        yield from _generate_rank_bounds(rounded, kind, values)


def _generate_win_bounds(rounded: RoundedScores, values: pd.Series) -> Iterator[tuple[str, Bounds]]:
    control_index = _find_single_true(values.isna().to_numpy())
    if control_index is not None:
        wins = rounded.get_win_bounds_against(control_index)
        yield "as wins over the method without a count", wins
        losses = rounded.reverse_direction().get_win_bounds_against(control_index)
        yield "as wins of the method without a count", losses
    yield "", rounded.get_win_bounds()
    low, high = rounded.get_rank_bounds()
    min_wins = (len(values) - high).sum(axis=0)
    max_wins = (len(values) - low).sum(axis=0)
    yield "as wins over every other method", (min_wins, max_wins)


def _generate_rank_bounds(
    rounded: RoundedScores, kind: SummaryKind, values: pd.Series
) -> Iterator[tuple[str, Bounds]]:
    n_datasets = len(rounded.scores)
    could_be_final_ranks = kind is SummaryKind.RANK and (values.dropna() % 0.5 == 0).all()
    for convention, directed, dense in _generate_rank_conventions(rounded):
        low, high = directed.get_mean_rank_bounds(dense)
        bounds_by_statistic = {}
        if could_be_final_ranks:
            # Mean ranks that are equal to two decimals may be tied, or in either order.
            mean_ranks = RoundedScores(
                scores=pd.DataFrame([(high + low) / 2]),
                margins=pd.DataFrame([(high - low) / 2 + 0.005]),
                lower_is_better=True,
            )
            means = directed.aggregate_rows("mean")
            bounds_by_statistic[_ORDER_OF_MEAN_RANKS] = mean_ranks.get_rank_bounds(dense)
            bounds_by_statistic[_ORDER_OF_MEANS] = means.get_rank_bounds(dense)
        if kind in (SummaryKind.MEAN_RANK, SummaryKind.RANK):
            bounds_by_statistic[""] = (low, high)
        if kind is not SummaryKind.MEAN_RANK:
            statistic = "" if kind is SummaryKind.RANK_SUM else "as sums of ranks"
            bounds_by_statistic[statistic] = (low * n_datasets, high * n_datasets)
        for statistic, bounds in bounds_by_statistic.items():
            yield join_nonempty([statistic, convention], " and "), bounds


def _find_single_true(mask: Array) -> int | None:
    """Return the index of the only true element, or None unless there is exactly one."""
    return int(mask.argmax()) if mask.sum() == 1 else None


def _interpret_records(rounded: RoundedScores, summary: SummaryRow) -> Iterator[_Interpretation]:
    """Yield the interpretations of wins/ties/losses against the only method that has none.

    A tie may be a difference that is not significant, so only wins and losses have an upper bound.
    """
    n_datasets = len(rounded.scores)
    methods = rounded.scores.columns
    records = {method: record for method, record in summary.records.items() if method in methods}
    if len(summary.records) >= len(methods):
        # The control has a record too, in which it ties with itself on every data set.
        all_ties = (0, n_datasets, 0)
        records = {method: record for method, record in records.items() if record != all_ties}
    control_index = _find_single_true(~methods.isin(list(records)))
    if control_index is None:
        return
    directions = {
        "": rounded,
        f"as the record of {methods[control_index]}": rounded.reverse_direction(),
    }
    for definition, directed in directions.items():
        _, max_wins = directed.get_win_bounds_against(control_index)
        _, max_losses = directed.reverse_direction().get_win_bounds_against(control_index)
        checks = []
        for method, (wins, ties, losses) in records.items():
            index = methods.get_loc(method)
            total = wins + ties + losses
            checks += [
                ClaimCheck(f"{summary.name}: wins", method, wins, low=0, high=max_wins[index]),
                ClaimCheck(
                    f"{summary.name}: losses", method, losses, low=0, high=max_losses[index]
                ),
                ClaimCheck(
                    f"{summary.name}: total", method, total, low=n_datasets, high=n_datasets
                ),
            ]
        yield _Interpretation(checks, definition)


def _interpret_ranks(rounded: RoundedScores, ranks: pd.DataFrame) -> Iterator[_Interpretation]:
    """Yield the interpretations of the ranks that are published beside the scores."""
    published_ranks = ranks.to_numpy(float)
    # A score without a rank may have been excluded from the ranking.
    ranked_scores = rounded.scores.where(ranks.notna())
    rounded = RoundedScores(ranked_scores, rounded.margins, rounded.lower_is_better)
    for convention, directed, dense in _generate_rank_conventions(rounded):
        low, high = directed.get_rank_bounds(dense)
        checks = [
            ClaimCheck(
                claim=f"rank on {ranks.index[row]}",
                method=ranks.columns[column],
                published=published_ranks[row, column],
                low=low[row, column],
                high=high[row, column],
            )
            for row, column in np.argwhere(~np.isnan(published_ranks))
        ]
        yield _Interpretation(checks, convention)


def _find_possible_best(rounded: RoundedScores) -> Array:
    """Return a mask of the scores that could be the best of their row."""
    min_ranks, _ = rounded.get_rank_bounds()
    return (min_ranks == 1) & rounded.scores.notna().to_numpy()


def _get_reason_to_skip_bold(is_bold: Array, could_be_best: Array, meaning: BoldMeaning) -> str:
    """Return why bold type may not mean the best score, or an empty string."""
    if meaning is BoldMeaning.SIGNIFICANCE:
        return "the caption ties them to a test"
    n_bold_rows = is_bold.any(axis=1).sum()
    marks_best = (is_bold & could_be_best).any(axis=1)
    marks_other = (is_bold & ~could_be_best).any(axis=1)
    # Bold on the best and on other scores may mark a statistical tie, or several groups.
    if 3 * (marks_best & marks_other).sum() > n_bold_rows:
        return "many rows have bold on the best and on others"
    if meaning is BoldMeaning.UNSTATED and marks_other.any():
        if is_bold.any(axis=0).sum() == 1:
            return "they all lie in one method's column, and may only point to it"
        if 2 * marks_best.sum() <= n_bold_rows:
            return "they seldom mark the best, and may mean something else"
    return ""


def _check_bold(
    rounded: RoundedScores, bold: pd.DataFrame, meaning: BoldMeaning, result: TableAudit
) -> None:
    # An oracle or an upper bound is best on nearly every row, and is not a competitor.
    win_fractions = _find_possible_best(rounded).mean(axis=0)
    is_oracle = ~bold.any() & (win_fractions >= _MIN_ORACLE_WIN_FRACTION)
    if is_oracle.any() and (~is_oracle).sum() > 1 and len(bold) > 2:
        rounded = rounded.select(columns=~is_oracle)
        bold = bold.loc[:, ~is_oracle]
        result.notes.append(
            f"The bold cells were read without {format_list(is_oracle.index[is_oracle])}, which is "
            "never in bold although it is nearly always the best."
        )
    is_bold = bold.to_numpy(bool)
    could_be_best = _find_possible_best(rounded)
    if reason := _get_reason_to_skip_bold(is_bold, could_be_best, meaning):
        result.notes.append(f"The bold cells were not checked: {reason}.")
        return
    marks_best = (is_bold & could_be_best).any(axis=1, keepdims=True)
    is_additional = is_bold & ~could_be_best & marks_best
    if meaning is BoldMeaning.UNSTATED and is_additional.any():
        is_bold = is_bold & ~is_additional
        result.notes.append(
            f"In {is_additional.any(axis=1).sum()} of the rows, a score below the best is bold as "
            "well. That was not checked, because no caption says what bold means."
        )
    scores = rounded.scores.to_numpy(float)
    for row, column in np.argwhere(is_bold):
        best_scores = scores[row, could_be_best[row]]
        result.checks.append(
            ClaimCheck(
                claim=f"bold on {bold.index[row]}",
                method=bold.columns[column],
                published=scores[row, column],
                low=best_scores.min(),
                high=best_scores.max(),
                best_methods=tuple(bold.columns[could_be_best[row]]),
            )
        )
