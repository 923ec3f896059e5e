"""Regression cases for `fuzzybench compare`, run through the command line."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fuzzybench import stats
from fuzzybench.benchmarks.cli import main
from fuzzybench.benchmarks.compare.policy import confirm_reading
from fuzzybench.benchmarks.compare.score_file import read_scores
from fuzzybench.stats.audit.checks import audit_table


@pytest.fixture
def run_compare(fixtures, capsys):
    def run_command(name, *options):
        path = Path(name) if Path(name).exists() else fixtures / "scores" / name
        assert main(["compare", str(path), "--out", "out", *options]) == 0
        return capsys.readouterr().out

    return run_command


def read_failed_claims():
    claims = pd.read_csv("out/audit.csv")
    assert list(claims) == ["claim", "method", "printed", "low", "high", "holds"]
    return list(
        claims.loc[~claims["holds"], ["claim", "method"]].itertuples(index=False, name=None)
    )


def test_wilcoxon_verdict_has_correct_direction(run_compare):
    assert "B is significantly better than A" in run_compare("wilcoxon-direction.csv")


def test_wilcoxon_zero_differences_are_not_significant(run_compare):
    assert "No difference is significant" in run_compare("wilcoxon-zeros.csv")
    assert pd.read_csv("out/pairwise.csv").isin([0.0625]).any(axis=None)


def test_sequentially_numbered_folds_require_test_share(run_compare):
    rng = np.random.default_rng(0)
    a = rng.normal(85, 3, 50).round(2)
    differences = rng.normal(0, 3, 50)
    b = (a - (differences - differences.mean()) - 1.5).round(2)
    folds = {"classifier": np.repeat(["A", "B"], 50), "fold": np.tile(np.arange(1, 51), 2)}
    pd.DataFrame({"dataset": "mine", **folds, "Acc": np.r_[a, b]}).to_csv("flat.csv", index=False)
    output = run_compare("flat.csv")
    assert "--test-share" in output
    assert "p = " not in output
    assert "--test-share" in Path("out/report.html").read_text()
    assert "p = 0.349" in run_compare("flat.csv", "--test-share", "1/5")


def test_option_test_share_outside_unit_interval_is_rejected(capsys):
    with pytest.raises(SystemExit):
        main(["compare", "flat.csv", "--test-share", "5"])
    assert "'5' is not a fraction" in capsys.readouterr().err


def test_friedman_rank_row_is_not_a_dataset(run_compare):
    output = run_compare("friedman-rank.csv")
    assert "Read 20 data sets" in output
    assert "depends on rounding" in output
    assert read_failed_claims() == []


def test_false_claims_are_reported(run_compare):
    assert "IFPIFSC, Average: published as 0.95" in run_compare("false-claims.csv")
    assert read_failed_claims() == [
        ("Average", "IFPIFSC"),
        ("Avg. rank", "IFPIFSC"),
        ("Avg. rank", "Fuzzy 3NN"),
    ]
    report_html = Path("out/report.html").read_text()
    assert "0.8855 to 0.9055" in report_html
    assert "without the tie correction" in report_html


def test_bracketed_ranks_are_not_read_as_deviations(run_compare):
    run_compare("ranks-in-brackets.csv")
    assert "±" not in Path("out/tables/all_score.md").read_text()
    claims = pd.read_csv("out/audit.csv")
    assert claims.iloc[0].tolist() == ["rank on breast_tissue", "IFPIFSC", 1, 1, 1, True]
    assert claims["holds"].sum() == 100


@pytest.mark.parametrize("name", ["long-name-columns.csv", "latex-table.tex", "markdown-table.md"])
def test_csv_latex_and_markdown_give_equal_ranks(run_compare, name):
    assert "Read 6 data sets and 3 methods" in run_compare(name)
    ranks = pd.read_csv("out/ranks.csv").set_index("classifier")["mean_rank"]
    assert (6 * ranks).round().to_dict() == {"A": 11, "B": 12, "C": 13}


def test_dataset_name_may_contain_line_break(run_compare):
    Path("s.csv").write_text(
        'dataset,Mine,SVM\n"wine\nred",94.45,93.1\nsonar,88.1,88.5\nglass,79.5,75.1\n'
    )
    assert "Read 3 data sets" in run_compare("s.csv")


def test_manuscript_audit_finds_both_errors(run_compare):
    assert "Lower is better for Time (s), and higher for the rest" in run_compare("manuscript.tex")
    assert read_failed_claims() == [("Average (Acc.)", "FS-kNN"), ("bold on Pima (Acc.)", "FS-kNN")]


def test_error_injected_into_published_table_is_detected(run_compare, fixtures):
    table = pd.read_csv(fixtures / "scores" / "memis2023_ifpifsc.csv", dtype=str)
    table = table[table["metric"] == "Acc"].replace({"mean": {"94.45": "94.47"}})
    table.to_csv("planted.csv", index=False)
    assert "Friedman χ² = 108.60" in run_compare("planted.csv", "--table", "2")
    assert read_failed_claims() == [("mean", "IFPIFSC")]


@pytest.mark.parametrize("posthoc", stats.POSTHOCS)
def test_every_posthoc_test_is_accepted(run_compare, posthoc):
    assert "Read 6 data sets" in run_compare("markdown-table.md", "--posthoc", posthoc)


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--posthoc", "tukey", f"must be one of {', '.join(stats.POSTHOCS)}, but is 'tukey'"),
        ("--alpha", "5", "must be between 0 and 1, but is 5"),
        ("--rope", "-1", "must be finite and non-negative, but is -1"),
    ],
)
def test_invalid_option_error_names_option_and_value(capsys, option, value, message):
    assert main(["compare", "scores.csv", option, value]) == 2
    assert f"{option} {message}" in capsys.readouterr().err


def test_generated_tables_round_trip_and_pass_audit(run_compare):
    run_compare("manuscript.tex")
    for suffix in ("tex", "md", "csv"):
        score_file = read_scores(Path(f"out/tables/all_scores.{suffix}"))
        assert score_file.published_tables["Acc."].scores.loc["Wine"].tolist() == [
            98.31,
            92.13,
            97.75,
        ]
        for metric, info in confirm_reading(score_file).items():
            result = audit_table(
                replace(score_file.published_tables[metric], lower_is_better=info.lower_is_better)
            )
            assert len(result.checks) >= 6
            assert not result.failures
        times = read_scores(Path(f"out/tables/all_time_s.{suffix}"))
        assert confirm_reading(times)["Score"].lower_is_better
