"""The conclusion of a comparison: which method is better, by which test, and on which data."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from fuzzybench import stats
from fuzzybench.stats import compare
from fuzzybench.stats.inference.missing import drop_incomplete
from fuzzybench.stats.tables.significance import build_focus_table


@pytest.fixture
def conflicting_scores(fixtures):
    """A has the better mean rank, but the signed-rank test favours B."""
    return pd.read_csv(fixtures / "verdicts" / "wilcoxon-direction.csv", index_col=0)


def make_pool(n_weak_methods):
    """Return scores in which Best always beats Second, Second beats Mine, and Mine the rest."""
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.uniform(50, 70, (20, n_weak_methods))).add_prefix("weak")
    mine = rng.uniform(80, 90, 20)
    return scores.assign(Mine=mine, Second=mine + rng.uniform(1, 2, 20), Best=mine + 3)


@pytest.mark.parametrize("n_weak_methods", [1, 45])
def test_verdict_on_focus_equals_wilcoxon_column_for_any_pool(n_weak_methods):
    result = compare(make_pool(n_weak_methods))
    text = result.describe_result("Mine")
    assert "By Wilcoxon tests with Holm's correction" in text
    assert "significantly worse than Best and Second" in text
    assert "The lead of Best over Second is not significant by the Nemenyi test" in text
    table = build_focus_table(result, "Acc", focus="Mine", rope=1)
    cells = pd.DataFrame(table.rows, columns=table.header).set_index("Against")["p Wilcoxon"]
    assert list(cells.index[cells.str.endswith("+")]) == result.get_verdict("Mine").worse_methods


def test_explicit_posthoc_decides_verdict_on_focus():
    text = compare(make_pool(45), posthoc="nemenyi").describe_result("Mine")
    assert "By the Nemenyi test" in text
    assert "does not differ significantly from Best, Second" in text


def test_posterior_on_folds_agrees_with_corrected_t_test():
    folds = pd.DataFrame(np.random.default_rng(0).normal((81, 80), 2, (50, 2)), columns=["A", "B"])
    result = stats.compare_folds(folds, test_share=0.2, subjects=100)
    table = build_focus_table(result, "Acc", focus="A", rope=0)
    p_better = float(table.rows[0][table.header.index("P(better)")])
    assert p_better == pytest.approx(1 - result.p_values.at["A", "B"] / 2, abs=0.005)


@pytest.mark.parametrize(("n_correct", "is_significant"), [(33, False), (50, True)])
def test_method_below_chance_loses_only_to_method_above_chance(n_correct, is_significant):
    correct = pd.DataFrame({"DT": np.arange(60) < n_correct, "Majority": False})
    result = stats.compare_rows(correct, chance_accuracy={"DT": 0.5, "Majority": 0.5})
    assert result.significantly_better.at["DT", "Majority"] == is_significant
    assert result.p_values.iloc[0, 1] == pytest.approx(binomtest(n_correct, 60).pvalue)


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_direction_follows_test_rather_than_mean_ranks(conflicting_scores, lower_is_better):
    scores = -conflicting_scores if lower_is_better else conflicting_scores
    result = compare(scores, lower_is_better)
    assert result.methods == ["A", "B"]
    assert "signed-rank test, B is significantly better than A (p = 0.0" in result.describe_result()
    table = build_focus_table(result, "Acc", focus="A", rope=1)
    cells = pd.DataFrame(table.rows, columns=table.header).set_index("Against")
    assert cells.loc["B", "p Wilcoxon"].endswith("−")
    assert stats.wilcoxon(conflicting_scores["A"], conflicting_scores["B"]).favours == -1


def test_best_ranked_method_can_be_significantly_worse_by_pairwise_tests(conflicting_scores):
    result = compare(conflicting_scores.assign(C=0), alpha=0.1, posthoc="wilcoxon")
    expected = "A is significantly better than C, and is significantly worse than B"
    assert expected in result.describe_result()


def test_zero_differences_do_not_increase_significance(fixtures):
    result = compare(pd.read_csv(fixtures / "verdicts" / "wilcoxon-zeros.csv", index_col=0))
    assert result.p_values.loc["A", "B"] == 0.0625
    assert "No difference is significant by the two-sided Wilcoxon" in result.describe_result()


@pytest.mark.parametrize("posthoc", stats.POSTHOCS)
def test_description_names_test_and_is_invariant_to_negation(posthoc):
    scores = pd.DataFrame(np.random.default_rng(0).normal([0, 1, 3, 5], 1, (25, 4))).round(1)
    result = compare(scores, posthoc=posthoc)
    negated = compare(-scores, lower_is_better=True, posthoc=posthoc)
    assert f"By {result.procedure.phrase}, 3 is significantly better" in result.describe_result()
    assert result.describe_result("0") == negated.describe_result("0")
    assert "is significantly worse than 3" in result.describe_result("0")


def test_lower_is_better_ranks_lowest_score_first():
    result = compare(pd.DataFrame([[0.1, 0.2, 0.3]] * 3, columns=list("ABC")), lower_is_better=True)
    assert result.mean_ranks.to_dict() == {"A": 1, "B": 2, "C": 3}


@pytest.mark.parametrize("n_methods", [2, 3])
@pytest.mark.parametrize("posthoc", ["nemenyi", "wilcoxon"])
def test_equal_scores_give_no_difference(n_methods, posthoc):
    result = compare(pd.DataFrame(np.full((6, n_methods), 0.5)), posthoc=posthoc)
    assert result.describe_result().startswith("No difference")
    assert (result.p_values == 1).all(axis=None)
    assert "nan" not in str(result)


def test_floating_point_error_does_not_break_tie():
    assert stats.wilcoxon([0.8, 0.3, 0.6], [0.7, 0.4, 0.4]) == (1.5, 0.75)


def test_two_methods_use_two_sided_signed_rank_test():
    result = compare(pd.DataFrame({"A": [1, 2, 3, 4, 5], "B": 0}))
    assert result.test_name == "Two-sided Wilcoxon signed-rank test"
    assert result.p_values.loc["A", "B"] == 0.0625


def test_equal_differences_in_two_folds_are_not_significant():
    assert stats.corrected_t_test([90, 80], [85, 75], test_share=0.5).p_value == 0.5


def test_missing_score_is_reported_and_excludes_its_dataset():
    scores = pd.DataFrame(np.random.default_rng(0).random((5, 3)), list("vwxyz"), list("ABC"))
    scores.loc["x", "B"] = np.nan
    result = compare(scores)
    assert "No score for B on x. Excluded from means, ranks and tests: data set x." in result.notes
    assert result.friedman == compare(scores.drop("x")).friedman
    with pytest.raises(ValueError, match="missing"):
        stats.friedman(scores)


def test_drop_incomplete_removes_all_missing_values_and_keeps_focus():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n_datasets, n_methods = rng.integers(1, 9, 2)
        scores = pd.DataFrame(rng.random((n_datasets, n_methods))).rename(index=str, columns=str)
        scores = scores.mask(rng.random(scores.shape) < rng.random(n_methods) ** 2)
        complete, exclusions = drop_incomplete(scores, focus="0")
        assert complete.notna().all(axis=None)
        assert complete.equals(scores.drop(index=exclusions.datasets, columns=exclusions.methods))
        keeps_focus = "0" in complete and len(complete) > 0
        assert keeps_focus == scores["0"].notna().any()
        assert "nan" not in str(compare(scores, focus="0"))


def test_baseline_is_excluded_for_many_missing_scores_but_not_for_one():
    scores = pd.DataFrame(np.random.default_rng(0).random((8, 30))).rename(columns=str)
    scores.iloc[0, 1] = np.nan
    scores.iloc[2:, 2] = np.nan
    exclusions = compare(scores).exclusions
    assert exclusions.datasets == ["0"]
    assert exclusions.methods == ["2"]


def test_focus_without_scores_is_reported_first():
    scores = pd.DataFrame({"Mine": np.nan, "B": [1, 2, 3], "C": [2, 3, 4]})
    assert compare(scores, focus="Mine").describe_result("Mine").startswith("Mine has no score")
