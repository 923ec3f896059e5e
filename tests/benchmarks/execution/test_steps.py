"""Steps receive the user's columns, and resampled rows have real categories."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fuzzybench.benchmarks.data.dataset import Dataset
from fuzzybench.benchmarks.execution.pipeline import FitContext, TrainingSet, fit_pipelines

from experiments import resolve_method
from samplers import Oversampler


def make_clinic():
    rng = np.random.default_rng(0)
    stage = rng.choice(3, 200, p=[0.45, 0.35, 0.2])
    smoker = rng.choice([0, 1, np.nan], 200)
    y = ((stage == 2) ^ (rng.random(200) < 0.05)).astype(int)
    return Dataset(
        name="clinic",
        X=np.column_stack([stage, rng.normal(60, 9, 200), smoker, rng.normal(size=200)]),
        y=y,
        class_names=("survived", "died"),
        feature_names=("stage", "age", "smoker", "lactate"),
        source="",
        categories={0: ("mild", "moderate", "severe"), 2: ("no", "yes")},
    )


CLINIC = make_clinic()


class InputRecorder(DummyClassifier):
    def fit(self, X, y):
        self.X_ = X
        return super().fit(X, y)


class CategorySampler(BaseEstimator):
    """Repeats the rows whose category in the given column is `severe`."""

    def __init__(self, categorical_features=(0,)):
        self.categorical_features = categorical_features

    def fit_resample(self, X, y):
        is_repeated = (X.iloc[:, self.categorical_features[0]] == "severe").to_numpy()
        return pd.concat([X, X[is_repeated]]), np.concatenate([y, y[is_repeated]])


def fit_pipeline(entry):
    context = FitContext(CLINIC, resolve_method(entry).spec, 0, 0)
    return next(fit_pipelines(context, [{}], TrainingSet.from_dataset(CLINIC)))


def get_classifier_input(*steps):
    entries = [step if isinstance(step, str) else {"estimator": step} for step in steps]
    return fit_pipeline({"estimator": InputRecorder(), "steps": entries}).classifier.X_


@pytest.mark.parametrize("scalers", [(), ("standardize",), ("minmax",)])
@pytest.mark.parametrize("sampler", [Oversampler(), CategorySampler()])
def test_resampled_rows_have_real_categories(sampler, scalers):
    X = get_classifier_input(*scalers, sampler)
    assert len(X) > 200
    for columns in (slice(0, 3), slice(4, 7)):
        assert len(np.unique(X[:, columns], axis=0)) == 3
    np.testing.assert_allclose(X[:200], get_classifier_input(*scalers, FunctionTransformer()))


def test_sampler_index_refers_to_user_column():
    X = get_classifier_input("standardize", CategorySampler())
    np.testing.assert_array_equal(X[200:], X[:200][CLINIC.X[:, 0] == 2])


def test_numeric_step_receives_features_in_user_order():
    X = get_classifier_input(FunctionTransformer())
    np.testing.assert_array_equal(X[:, :3].argmax(axis=1), CLINIC.X[:, 0])
    np.testing.assert_array_equal(X[:, [3, 7]], CLINIC.X[:, [1, 3]])


@pytest.mark.parametrize("column", [1, "age"])
def test_column_transformer_selects_user_column_and_remaining_text_is_encoded(column):
    step = make_column_transformer((StandardScaler(), [column]), remainder="passthrough")
    pipeline = fit_pipeline({"estimator": InputRecorder(), "steps": [step]})
    X = pipeline.classifier.X_
    assert X.shape == (200, 8)
    np.testing.assert_allclose(X[:, 0], StandardScaler().fit_transform(CLINIC.X)[:, 1])
    np.testing.assert_array_equal(pipeline.stages[1].transform(pipeline.stages[0].output.X)[0], X)


def test_step_may_return_dataframe_before_another_step():
    scaler = StandardScaler().set_output(transform="pandas")
    X = get_classifier_input(scaler, "minmax", Oversampler())
    expected = get_classifier_input(StandardScaler(), "minmax", Oversampler())
    np.testing.assert_allclose(X, expected)


def test_rule_learner_receives_categories_after_sampler():
    pipeline = fit_pipeline({"name": "FURIA", "steps": [{"estimator": Oversampler()}]})
    assert "stage is severe" in pipeline.classifier.rules_text()
    assert np.mean(pipeline.predict(CLINIC.X).y_pred == CLINIC.y) > 0.9
