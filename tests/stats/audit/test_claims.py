"""The audit of tables that are formatted from known scores, and then parsed."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare, rankdata

from fuzzybench.benchmarks.compare.score_file import read_scores
from fuzzybench.stats import compare
from fuzzybench.stats.audit.checks import audit_table
from fuzzybench.stats.audit.claims import BoldMeaning, PublishedTable, SummaryKind, SummaryRow
from fuzzybench.stats.audit.ranges import RoundedScores
from fuzzybench.stats.audit.rounding import analyze_rounding
from fuzzybench.stats.audit.section import AuditReport

NUMBER_FORMATS = {
    "fixed": lambda value, decimals, column: f"{value:.{decimals}f}",
    "no trailing zeros": lambda value, decimals, column: f"{round(value, decimals):g}",
    "repr": lambda value, decimals, column: str(round(float(value), decimals)),
    "significant digits": lambda value, decimals, column: f"{value:.{decimals + 2}g}",
    "padded": lambda value, decimals, column: f"{round(value, decimals):.4f}",
    "coarser first column": lambda value, decimals, column: (
        f"{value:.{decimals + 1 if column else decimals}f}"
    ),
}


def generate_valid_table(rng):
    """Return a randomly formatted CSV whose claims hold, its shape, and its `lower_is_better`."""
    n_datasets = rng.integers(3, 25)
    n_methods = rng.integers(2, 8)
    decimals = rng.integers(0, 3)
    dataset_means = rng.uniform(5, 101, (n_datasets, 1))
    noise = rng.normal(0, rng.choice([0.02, 0.5, 5]), (n_datasets, n_methods))
    scores = (dataset_means + noise).clip(1, 100)
    if rng.random() < 0.3:
        scores = (scores * 1.5).round() / 1.5
    format_value = NUMBER_FORMATS[rng.choice(list(NUMBER_FORMATS))]
    lower_is_better = rng.random() < 0.5

    def format_row(values):
        return [format_value(value, decimals, column) for column, value in enumerate(values)]

    texts = list(map(format_row, scores))
    # Some authors compute their claims from the rounded values.
    if rng.random() < 0.3:
        scores = np.array(texts, dtype=float)
    losses = scores if lower_is_better else -scores
    ranks = rankdata(losses, rng.choice(["average", "min", "dense", "ordinal"]), axis=1)
    is_best = losses == losses.min(axis=1, keepdims=True)
    is_win = is_best
    if rng.random() < 0.5:
        is_win = is_best & (is_best.sum(axis=1, keepdims=True) == 1)
    shows_ranks = rng.random() < 0.5
    tie_threshold = rng.choice([0, 1])
    rows = [["Data set", *(f"M{column}" for column in range(n_methods))]]
    for row, row_texts in enumerate(texts):
        cells = [f"set{row}"]
        for column, text in enumerate(row_texts):
            cell = f"**{text}**" if is_best[row, column] else text
            cells.append(f"{cell} ({ranks[row, column]:g})" if shows_ranks else cell)
        rows.append(cells)
    records = []
    for differences in (losses[:, 1:] - losses[:, :1]).T:
        n_wins = sum(differences > tie_threshold)
        n_losses = sum(differences < -tie_threshold)
        records.append(f"{n_wins}/{n_datasets - n_wins - n_losses}/{n_losses}")
    rows += [
        ["Mean", *format_row(scores.mean(axis=0))],
        ["Median", *format_row(np.median(scores, axis=0))],
        ["Avg. rank", *(f"{rank:.2f}" for rank in ranks.mean(axis=0))],
        ["Rank", *(f"{rank:g}" for rank in rankdata(ranks.mean(axis=0), "min"))],
        ["Wins", *map(str, is_win.sum(axis=0))],
        ["W/T/L", "-", *records],
    ]
    return "\n".join(map(",".join, rows)), scores.shape, lower_is_better


def parse_table(text, lower_is_better=False):
    Path("table.csv").write_text(text)
    table = read_scores(Path("table.csv")).published_tables["Score"]
    return replace(table, lower_is_better=lower_is_better)


def list_failures(table):
    return [(check.claim, check.method) for check in audit_table(table).failures]


@pytest.mark.parametrize("seed", range(3))
def test_audit_accepts_correctly_rounded_tables(seed):
    rng = np.random.default_rng(seed)
    for _ in range(15):
        text, (n_datasets, n_methods), lower_is_better = generate_valid_table(rng)
        table = parse_table(text, lower_is_better)
        result = audit_table(table)
        assert len(table.scores) == n_datasets, text
        assert len(result.checks) >= n_datasets + 8 * n_methods - 3, text
        assert not result.failures, text


@pytest.fixture(scope="module")
def table2(fixtures):
    """Acc, Pre, Rec, MacF and MicF of 13 methods on 20 data sets, with their means."""
    return read_scores(fixtures / "scores" / "memis2023_ifpifsc.csv", table="2").published_tables


def test_audit_accepts_means_of_memis_table_2(table2):
    checks = [check for table in table2.values() for check in audit_table(table).checks]
    assert len(checks) == 65
    assert all(check.holds for check in checks)


def test_audit_detects_error_of_two_hundredths_in_any_mean(table2):
    for table, error in product(table2.values(), (-0.02, 0.02)):
        (means,) = table.summaries
        modified = replace(table, summaries=(replace(means, values=means.values + error),))
        assert len(audit_table(modified).failures) == 13


TABLE = (
    "dataset,A,B,C\nd1,90.1,80.2,70.3\nd2,85.5,86.5,60.4\nd3,77.7,77.7,70.0\nd4,66.6,60.6,61.6\n"
)


@pytest.mark.parametrize(
    ("text", "expected_failures"),
    [
        (TABLE + "Mean,80.2,76.3,65.6", [("Mean", "A")]),
        (TABLE + "Mean rank,1.20,1.88,2.75", [("Mean rank", "A")]),
        (TABLE + "Wins,4,1,0", [("Wins", "A")]),
        (TABLE + "Rank,2,1,3", [("Rank", "A"), ("Rank", "B")]),
        (TABLE + "W/T/L,-,4/0/0,4/0/0", [("W/T/L: wins", "B")]),
        (TABLE + "W/T/L,-,3/0/1,4/0/1", [("W/T/L: losses", "C"), ("W/T/L: total", "C")]),
        (TABLE + "Win/Loss/Tie,-,2/1/1,4/0/0", []),
        (TABLE + "+/-/=,-,2/2/0,2/2/0", [("+/-/=: wins", "C")]),
        # SPSS gives the best the highest rank.
        (TABLE + "Mean rank,2.63,2.13,1.25", []),
        (TABLE + "Sum of ranks,5.5,7.5,11", []),
        (TABLE + "Mean rank,2.5,4.5,7.25", []),
        (
            TABLE
            + "Average,80.0,76.3,65.6\nd5,50.0,51.0,52.0\nd6,52.0,53.0,56.0\nAverage,51,52,54",
            [],
        ),
        (TABLE + "d5,10.0,,10.0\nMean,80.0,76.3,65.6\nMean rank,1.38,1.88,2.75", []),
        (TABLE + "d5,10.0,,10.0\nMean,66.0,61.0,54.5", []),
    ],
)
def test_audit_rejects_false_claims_and_accepts_other_conventions(text, expected_failures):
    assert list_failures(parse_table(text)) == expected_failures


def test_audit_detects_false_rank_in_brackets():
    rows = [f"d{index},9{index}.5 (1),8{index}.5 (2),7{index}.5 (3)" for index in range(4)]
    table = parse_table("\n".join(["dataset,A,B,C", *rows, "d9,60.1 (1),60.2 (2),50.0 (3)"]))
    assert list_failures(table) == [("rank on d9", "A"), ("rank on d9", "B")]


@pytest.mark.parametrize(
    ("bold_methods", "meaning", "expected_failures", "n_checks"),
    [
        (["A", "A", "B", "A"], BoldMeaning.UNSTATED, ["bold on d2"], 4),
        (["A", "A", "A", "A"], BoldMeaning.BEST, ["bold on d2"], 4),
        (["A", "A", "A", "A"], BoldMeaning.UNSTATED, [], 0),
        (["A", "A", "B", "A"], BoldMeaning.SIGNIFICANCE, [], 0),
        (["A", "AB", "AB", "A"], BoldMeaning.UNSTATED, [], 5),
        (["AB", "AB", "AB", "AC"], BoldMeaning.BEST, [], 0),
    ],
)
def test_bold_is_checked_only_if_it_marks_best_score(
    bold_methods, meaning, expected_failures, n_checks
):
    table = parse_table(TABLE)
    is_bold = [[method in row for method in "ABC"] for row in bold_methods]
    bold = pd.DataFrame(is_bold, table.scores.index, table.scores.columns)
    result = audit_table(replace(table, bold=bold, meaning_of_bold=meaning))
    assert [check.claim for check in result.failures] == expected_failures
    assert len(result.checks) == n_checks


def test_wrong_bold_cell_is_described_with_better_method():
    table = parse_table("dataset,A,B\nd1,90.1,80.1\nd2,70.1,75.5\nd3,60.1,50.1")
    bold = pd.DataFrame({"A": True, "B": False}, table.scores.index)
    audit = audit_table(replace(table, bold=bold, meaning_of_bold=BoldMeaning.BEST))
    findings = AuditReport({"Acc": audit}).format_findings()
    assert findings[1] == "A is bold on d2 with 70.1, but B is better (75.5)."


def test_oracle_is_excluded_from_rank_and_bold_checks():
    rows = [f"d{index},99.5,**9{index}.5** (1),8{index}.5 (2)" for index in range(4)]
    result = audit_table(
        replace(
            parse_table("\n".join(["dataset,Oracle,A,B", *rows])), meaning_of_bold=BoldMeaning.BEST
        )
    )
    assert len(result.checks) == 12
    assert result.failures == []


def test_rank_bounds_match_all_tie_breakings():
    scores = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (20, 4)).astype(float))
    ranks = [
        rankdata(-(scores + np.array(offsets)), axis=1)
        for offsets in product((-0.4, 0, 0.4), repeat=4)
    ]
    low, high = RoundedScores(scores, scores * 0 + 0.5, lower_is_better=False).get_rank_bounds()
    assert (low == np.min(ranks, axis=0)).all()
    assert (high == np.max(ranks, axis=0)).all()


def test_mean_bounds_extend_one_unit_in_last_digit():
    scores = pd.DataFrame({"A": [0.74, 0.96]})
    mean = SummaryRow("Mean", SummaryKind.MEAN, pd.Series({"A": 0.87}), pd.Series({"A": 0.005}))
    (check,) = audit_table(
        PublishedTable("Acc", scores, scores * 0 + 0.005, summaries=(mean,))
    ).checks
    assert check.low == pytest.approx(0.84)
    assert check.high == pytest.approx(0.86)
    assert check.holds is False


def test_rounding_analysis_gives_friedman_with_and_without_tie_correction(table2):
    scores = table2["Acc"].scores
    analysis = analyze_rounding(compare(scores), table2["Acc"].margins, "nemenyi", focus=None)
    n, k = scores.shape
    mean_ranks = rankdata(scores, axis=1).mean(axis=0)
    expected_uncorrected = 12 * n / (k * (k + 1)) * ((mean_ranks**2).sum() - k * (k + 1) ** 2 / 4)
    assert analysis.corrected.statistic == pytest.approx(
        friedmanchisquare(*scores.T.values).statistic
    )
    assert round(analysis.corrected.statistic, 2) == 108.60
    assert analysis.uncorrected.statistic == pytest.approx(expected_uncorrected)


@pytest.mark.parametrize("posthoc", ["nemenyi", "wilcoxon"])
def test_conclusion_depends_on_rounding_only_with_tied_scores(posthoc):
    untied = pd.DataFrame([[90.0, 80, 70]] * 30, columns=list("ABC"))
    tied = untied.assign(B=[90.0] * 25 + [80] * 5)
    margins = untied * 0 + 0.5
    analysis = analyze_rounding(compare(untied, posthoc=posthoc), margins, posthoc, focus="A")
    assert not analysis.changes_conclusion
    analysis = analyze_rounding(compare(tied, posthoc=posthoc), margins, posthoc, focus="A")
    assert analysis.ambiguous_baselines == ["B"]
    assert analysis.alternative_best_methods == ["B"]
