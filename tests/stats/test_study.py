"""A study of one data set is tested on its folds or on its rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats

from fuzzybench import stats
from fuzzybench.stats import RowResults, Study, build_report, compare
from fuzzybench.stats.study import summarize_folds


def compare_accuracy(study):
    return study.compare(study.comparison_groups["all"], "Acc")


def make_fold_study(a, b, **columns):
    """Return a study in which A and B have the scores `a` and `b`, in repeats of 5 folds."""
    indices = np.tile(np.arange(len(a)), 2)
    folds = pd.DataFrame(
        {
            "dataset": "d",
            "classifier": np.repeat(["A", "B"], len(a)),
            "repeat": indices // 5,
            "fold": indices % 5,
            "Acc": np.concatenate([a, b]),
            **columns,
        }
    )
    metrics = [metric for metric in ("Acc", "MicF") if metric in folds]
    return Study(summarize_folds(folds, metrics), folds)


def make_row_study(metric, with_groups):
    subjects = np.repeat(np.arange(12), 30)
    correct = pd.DataFrame({"A": subjects < 8, "B": subjects < 4})
    summary = Study.from_scores(100 * correct.mean().to_frame("d").T, metric).summary
    return Study(summary, row_results=RowResults(correct, subjects if with_groups else None))


@pytest.fixture
def fold_scores():
    """Two methods' scores on 50 folds, with a mean difference of 1.5."""
    rng = np.random.default_rng(0)
    a = rng.normal(85, 3, 50).round(2)
    noise = rng.normal(0, 3, 50)
    return a, (a - (noise - noise.mean()) - 1.5).round(2)


@pytest.fixture
def two_metric_study():
    """10 × 5 folds, in which MicF equals Acc."""
    scores = np.random.default_rng(0).normal(np.repeat([81, 80], 50))
    return make_fold_study(scores[:50], scores[50:], MicF=scores, test_share=1 / 5)


def test_fold_tests_use_test_share_as_correlation(two_metric_study, ordered_scores):
    result = compare_accuracy(two_metric_study)
    assert "One data set allows no rank test" in str(result)
    assert result.test_share == pytest.approx(1 / 5)
    differences = result.scores["A"] - result.scores["B"]
    standard_error = np.sqrt((1 / 50 + 1 / 4) * differences.var())
    assert result.p_values.loc["A", "B"] == pytest.approx(
        2 * scipy_stats.t.sf(differences.mean() / standard_error, df=49)
    )
    posterior = stats.bayesian_correlated_t(
        result.scores["A"], result.scores["B"], test_share=1 / 5, rope=1
    )
    assert posterior.a_higher == pytest.approx(
        scipy_stats.t.sf(1, df=49, loc=differences.mean(), scale=standard_error)
    )
    assert "no rank test" in str(compare(ordered_scores[:1]))


def test_duplicate_metric_gets_no_diagram(two_metric_study):
    files = build_report(two_metric_study).files
    assert b"MicF equals Acc in every cell" in files["report.html"]
    diagrams = [path for path in files if "_cd_" in path and path.endswith("png")]
    assert diagrams == ["figures/all_cd_acc.png"]


def test_folds_are_not_tested_without_test_share(fold_scores):
    untested = compare_accuracy(make_fold_study(*fold_scores))
    assert untested.needs_test_share is True
    assert untested.p_values is None
    assert "No test was made" in untested.describe_result()
    tested = compare_accuracy(make_fold_study(*fold_scores, test_share=0.2))
    assert round(tested.p_values.loc["A", "B"], 3) == 0.349


def test_repeats_do_not_reduce_variance_when_subjects_are_known(fold_scores):
    a, b = fold_scores
    result = compare_accuracy(make_fold_study(a, b, test_share=0.2, subjects=40))
    t = (a - b).mean() / np.sqrt((1 / 5 + 1 / 4) * (a - b).var(ddof=1))
    assert result.p_values.loc["A", "B"] == pytest.approx(2 * scipy_stats.t.sf(t, 10))
    assert "a mean over 5 folds, with 10 degrees of freedom" in str(result)


@pytest.mark.parametrize("with_split_ids", [True, False])
def test_duplicate_splits_count_once(with_split_ids):
    a = np.array([80, 85, 90, 70, 75])
    b = np.array([70, 84, 80, 71, 66])
    splits = np.concatenate([np.roll(np.arange(5), repeat) for repeat in range(10)])
    columns = {"split": np.tile(splits, 2)} if with_split_ids else {}
    result = compare_accuracy(make_fold_study(a[splits], b[splits], test_share=0.2, **columns))
    assert result.p_values.loc["A", "B"] == pytest.approx(stats.corrected_t_test(a, b, 0.2).p_value)
    assert "50 folds hold only 5 distinct splits" in str(result)


def test_methods_with_different_splits_are_not_paired(fold_scores):
    study = make_fold_study(*fold_scores, test_share=0.2, split=np.arange(100))
    assert not compare_accuracy(study).procedure


def test_row_results_use_mcnemar_by_row_or_by_subject():
    result = compare_accuracy(make_row_study("Acc", with_groups=False))
    assert "By McNemar's exact test, A is significantly" in result.describe_result()
    (finding,) = build_report(make_row_study("Acc", with_groups=True)).findings
    assert "percentage of correct predictions (66.67)" in finding
    assert "significant by McNemar's test with the subject as the unit (p = 0.125)" in finding


def test_row_results_do_not_test_other_metrics():
    auc_finding, row_finding = build_report(make_row_study("AUC", with_groups=False)).findings
    assert "No test was made" in auc_finding
    assert "McNemar" in row_finding
