"""scikit-learn's scorers on stored predictions, compared with its metric functions."""

import numpy as np
import pytest
from sklearn import metrics

from fuzzybench.benchmarks.config.metrics import parse_metric
from fuzzybench.benchmarks.data.dataset import Dataset
from fuzzybench.benchmarks.protocol.metrics import FoldPredictions, MetricEvaluator


def make_case(labels, positive_index=None):
    """Return an evaluator and one fold of informative probabilities."""
    rng = np.random.default_rng(0)
    y_encoded = rng.integers(len(labels), size=60)
    scores = rng.dirichlet(np.ones(len(labels)), 60) + 0.3 * np.eye(len(labels))[y_encoded]
    scores /= scores.sum(axis=1, keepdims=True)
    dataset = Dataset(
        name="d",
        X=np.zeros((60, 1)),
        y=y_encoded if isinstance(labels[0], str) else np.array(labels)[y_encoded],
        class_names=tuple(map(str, labels)),
        feature_names=("x",),
        source="",
        positive_index=positive_index,
    )
    fold = FoldPredictions(np.arange(60), scores.argmax(axis=1), scores, are_probabilities=True)
    return MetricEvaluator(dataset, "standard"), fold


def score_fold(evaluator, metric, fold):
    return evaluator.score_folds(parse_metric(metric), [fold])[0]


@pytest.mark.parametrize("positive_index", [0, 1])
@pytest.mark.parametrize("labels", [(1, 2), (0, 1), (-1, 1), ("ill", "well"), ("no", "Yes")])
def test_scorers_follow_positive_class(labels, positive_index):
    evaluator, fold = make_case(labels, positive_index)
    y_true = evaluator.y == positive_index
    y_pred = fold.y_pred == positive_index
    y_score = fold.scores[:, positive_index]
    expected = {
        "recall": metrics.recall_score(y_true, y_pred),
        "precision": metrics.precision_score(y_true, y_pred),
        "f1": metrics.f1_score(y_true, y_pred),
        "f1_macro": metrics.f1_score(y_true, y_pred, average="macro"),
        "jaccard": metrics.jaccard_score(y_true, y_pred),
        "positive_likelihood_ratio": metrics.class_likelihood_ratios(y_true, y_pred)[0],
        "average_precision": metrics.average_precision_score(y_true, y_score),
        "roc_auc": metrics.roc_auc_score(y_true, y_score),
        "neg_brier_score": -metrics.brier_score_loss(y_true, y_score),
        "neg_log_loss": -metrics.log_loss(y_true, y_score),
        "Sen": 100 * metrics.recall_score(y_true, y_pred),
    }
    assert {name: score_fold(evaluator, name, fold) for name in expected} == pytest.approx(expected)


def test_explicit_pos_label_overrides_positive_class():
    evaluator, fold = make_case(("ill", "well"), positive_index=0)
    specificity = metrics.make_scorer(metrics.recall_score, pos_label="well")
    assert 100 * score_fold(evaluator, specificity, fold) == pytest.approx(
        score_fold(evaluator, "Spe", fold)
    )


@pytest.mark.parametrize("labels", [(1, 2, 3), ("a", "B", "c")])
def test_scorers_accept_fold_without_one_class(labels):
    evaluator, fold = make_case(labels)
    rows = np.flatnonzero(evaluator.y != 1)
    fold = FoldPredictions(rows, fold.y_pred[rows], fold.scores[rows], are_probabilities=True)
    expected = np.log(fold.scores[np.arange(len(rows)), evaluator.y[rows]]).mean()
    assert score_fold(evaluator, "neg_log_loss", fold) == pytest.approx(expected)
