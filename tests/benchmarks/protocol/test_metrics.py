"""The metrics, compared with scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics

from fuzzybench.benchmarks.config.metrics import METRICS
from fuzzybench.benchmarks.data.dataset import Dataset
from fuzzybench.benchmarks.protocol.confusion import (
    compute_confusion_matrix,
    compute_confusion_metrics,
)
from fuzzybench.benchmarks.protocol.metrics import FoldPredictions, MetricEvaluator


def make_dataset(y, **fields):
    names = tuple(map(str, np.unique(y)))
    return Dataset("d", np.zeros((len(y), 1)), np.array(y), names, ("x",), "", **fields)


def score_labels(y_true, predicted, convention, positive=None):
    matrix = compute_confusion_matrix(
        np.array(y_true), np.array(predicted), 6 if positive is None else 2
    )
    return compute_confusion_metrics(matrix, convention, positive)


def score_probabilities(name, data, scores):
    fold = FoldPredictions(np.arange(len(scores)), scores.argmax(axis=1), scores, True)
    return MetricEvaluator(data, "standard").score_folds(METRICS[name], [fold])[0]


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_standard_metrics_equal_sklearn():
    rng = np.random.default_rng(0)
    for _ in range(30):
        pair = y_true, _ = rng.integers(0, 4, 12), rng.integers(1, 5, 12)
        macro = metrics.precision_recall_fscore_support(*pair, average="macro", zero_division=0)
        recalls = metrics.recall_score(*pair, labels=np.unique(y_true), average=None)
        negatives = metrics.multilabel_confusion_matrix(*pair)[:, 0]
        assert score_labels(*pair, "standard") == pytest.approx(
            {
                "Acc": 100 * metrics.accuracy_score(*pair),
                **{name: 100 * macro[index] for index, name in enumerate(["Pre", "Rec", "MacF"])},
                "MicF": 100 * metrics.f1_score(*pair, average="micro"),
                "BalAcc": 100 * metrics.balanced_accuracy_score(*pair),
                "Sen": 100 * metrics.balanced_accuracy_score(*pair),
                "Spe": 100 * np.mean(negatives[:, 0] / negatives.sum(axis=1)),
                "GMean": 100 * np.prod(recalls) ** (1 / len(recalls)),
                "Kappa": metrics.cohen_kappa_score(*pair),
                "MCC": metrics.matthews_corrcoef(*pair),
                "Abstained": 0,
            }
        )


@pytest.mark.parametrize("positive", [None, 0, 1])
def test_binary_metrics_follow_positive_class(positive):
    rng = np.random.default_rng(1)
    for _ in range(10):
        y = rng.permutation([0] * 8 + [1] * 22)
        p = rng.random(30).round(1)
        data = make_dataset(y, positive_index=positive)
        scores = np.column_stack([1 - p, p])
        rarer = 0
        label = rarer if positive is None else positive
        predicted = scores.argmax(axis=1)
        expected = {
            "Sen": 100 * metrics.recall_score(y, predicted, pos_label=label),
            "Spe": 100 * metrics.recall_score(y, predicted, pos_label=1 - label),
            "AUC": metrics.roc_auc_score(y, p),
            "AUPRC": metrics.average_precision_score(y == label, scores[:, label]),
            "Brier": metrics.brier_score_loss(y, p),
        }
        assert {
            name: score_probabilities(name, data, scores) for name in expected
        } == pytest.approx(expected)


def test_multiclass_score_metrics_equal_sklearn():
    rng = np.random.default_rng(2)
    y = np.arange(40) % 4
    scores = rng.multinomial(10, [0.25] * 4, 40) / 10
    expected = {
        "AUC": metrics.roc_auc_score(y, scores, multi_class="ovr"),
        "AUPRC": metrics.average_precision_score(np.eye(4)[y], scores),
        "Brier": metrics.brier_score_loss(y, scores),
    }
    assert {
        name: score_probabilities(name, make_dataset(y), scores) for name in expected
    } == pytest.approx(expected)


def test_abstention_is_an_error_but_not_a_class():
    y_true = [0, 0, 0, 0, 1, 1]
    predicted = [0, 0, -1, 1, 1, -1]
    expected = {"Acc": 50, "Sen": 50, "Spe": 50, "Pre": 75, "Rec": 50, "Abstained": 100 / 3}
    expected |= {
        "Kappa": metrics.cohen_kappa_score(y_true, predicted),
        "MCC": metrics.matthews_corrcoef(y_true, predicted),
    }
    actual = score_labels(y_true, predicted, "standard", positive=1)
    assert {name: actual[name] for name in expected} == pytest.approx(expected)


def test_paper_convention_skips_undefined_classes():
    actual = score_labels([0, 0, 1, 1, 2], [0, 0, 0, 1, 1], "paper")
    expected = {"Acc": 11 / 15, "Pre": 7 / 12, "Rec": 1 / 2, "MacF": 13 / 20, "MicF": 3 / 5}
    assert {name: actual[name] / 100 for name in expected} == pytest.approx(expected)
