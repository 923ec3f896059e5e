"""Requirements that apply to every estimator."""

import inspect
import re

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fuzzybench import classifiers

# Shorter searches, because the full ones would test nothing more.
FAST_PARAMETERS = {"PIFWKNN": {"n_generations": 1}, "EFKNNIVFS": {"n_candidates": 3}}
ESTIMATORS = [
    getattr(classifiers, name)(**FAST_PARAMETERS.get(name, {})) for name in classifiers.__all__
]
VARIANTS = [
    classifiers.FuzzyKNN(memberships="keller"),
    classifiers.FPFSKNN(correlation="kendall"),
    classifiers.MamdaniClassifier(inference="classic", clustering="fcm"),
    classifiers.NRCS(partition="quantile"),
    classifiers.SimilarityClassifier("product"),
    classifiers.FLMDA(max_iter=3),
    classifiers.IFPIFSKernelClassifier(n_landmarks=25),
]
parametrize_classifiers = pytest.mark.parametrize(
    "template",
    [estimator for estimator in ESTIMATORS + VARIANTS if is_classifier(estimator)],
    ids=repr,
)


def clone_with_seed(template):
    model = clone(template)
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


@pytest.mark.parametrize("estimator", ESTIMATORS + VARIANTS, ids=repr)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_passes_scikit_learn_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    failures = [
        (result["check_name"], result["exception"])
        for result in results
        if result["status"] == "failed"
    ]
    assert len(results) > 30
    assert failures == []


@pytest.mark.parametrize("name", classifiers.__all__)
def test_estimator_docstring_lists_every_parameter_and_attributes(name):
    estimator_class = getattr(classifiers, name)
    parameters_section, heading, _ = estimator_class.__doc__.partition("\nAttributes\n")
    documented_names = re.findall(r"(?m)^(\w+) : ", parameters_section)
    assert documented_names == list(inspect.signature(estimator_class).parameters)
    assert heading


@parametrize_classifiers
def test_grid_search_accepts_data_frames_and_string_labels(template):
    X, codes = load_wine(return_X_y=True, as_frame=True)
    y = codes.map({0: "barolo", 1: "grignolino", 2: "nebbiolo"})
    scaler = StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, clone_with_seed(template))
    search = GridSearchCV(pipeline, {"standardscaler__with_mean": [True, False]}, cv=3).fit(X, y)
    probabilities = search.predict_proba(X)
    assert search.best_score_ > 0.7
    assert (search.classes_[probabilities.argmax(axis=1)] == search.predict(X)).all()
    assert probabilities.min() >= 0
    assert np.allclose(probabilities.sum(axis=1), 1)


@parametrize_classifiers
@pytest.mark.parametrize("case", ["wide", "constant", "many classes", "huge", "tiny"])
@pytest.mark.filterwarnings("error")
def test_probabilities_are_finite_on_degenerate_data(template, case):
    rng = np.random.default_rng(0)
    X, y = {
        "wide": (rng.normal(size=(12, 300)), np.arange(12) % 3),
        "constant": (np.ones((12, 3)), np.arange(12) % 2),
        "many classes": (rng.normal(size=(70, 2)), np.arange(70) % 33),
        "huge": (1e15 * rng.normal(size=(30, 3)), np.arange(30) % 2),
        "tiny": (1e-15 * rng.normal(size=(30, 3)), np.arange(30) % 2),
    }[case]
    probabilities = clone_with_seed(template).fit(X, y).predict_proba(np.vstack([X, -1e3 * X]))
    assert np.allclose(probabilities.sum(axis=1), 1)


def load_centered_wine():
    """Scale each feature to [-1, 1] on a binary grid, so that a change of unit is exact."""
    X, y = load_wine(return_X_y=True)
    X = np.round(1024 * (2 * (X - X.min(axis=0)) / np.ptp(X, axis=0) - 1)) / 1024
    return X[::2].copy(), y[::2], X[1::2].copy(), y[1::2]


@parametrize_classifiers
@pytest.mark.filterwarnings("error")
def test_extreme_unit_changes_no_prediction(template):
    X, y, queries, _ = load_centered_wine()
    expected = clone_with_seed(template).fit(X, y).predict(queries).tolist()
    # About 1e-300, 1e160 and 1e300, and then a range that overflows.
    units = [2.0**-997, 2.0**532, 2.0**997, 2.0**1023]
    # CrispKNN and its subclasses do not scale, so their features must share one unit.
    if not isinstance(template, classifiers.CrispKNN):
        units.append(np.resize(units, X.shape[1]))
    for unit in units:
        model = clone_with_seed(template).fit(X * unit, y)
        assert model.predict(queries * unit).tolist() == expected


@parametrize_classifiers
@pytest.mark.filterwarnings("error")
def test_extreme_value_does_not_degrade_other_predictions(template):
    X, y, queries, y_true = load_centered_wine()
    X[0, 0] = 1e300
    queries[0, 1] = -1.7e308
    queries[1] = 1e-320
    probabilities = clone_with_seed(template).fit(X, y).predict_proba(queries)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.mean(probabilities.argmax(axis=1) == y_true) > 0.7


@parametrize_classifiers
def test_prediction_is_independent_of_batch_and_thread_count(template):
    rng = np.random.default_rng(1)
    X = rng.integers(0, 4, (290, 5)) / 3
    y = rng.integers(0, 3, 200)
    model = clone_with_seed(template).fit(X[:200], y)
    expected = model.predict(X[200:]).tolist()
    assert [model.predict(row[None])[0] for row in X[200:]] == expected
    if "n_jobs" in model.get_params():
        assert model.set_params(n_jobs=3).predict(X[200:]).tolist() == expected


@pytest.mark.parametrize(
    "name", ["FPFSEC", "FPFSAC", "FPFSCMC", "FPFSCC", "IFPIFSC", "IFPIFSKernelClassifier"]
)
def test_default_probabilities_are_independent_of_class_order(name):
    X, y = load_wine(return_X_y=True)
    permutation = np.array([1, 0, 2])
    estimator_class = getattr(classifiers, name)
    expected = estimator_class().fit(X[::2], y[::2]).predict_proba(X[1::2])
    permuted = estimator_class().fit(X[::2], permutation[y[::2]]).predict_proba(X[1::2])
    assert np.allclose(expected, permuted[:, permutation], atol=1e-4)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (classifiers.IFPIFSC(lambda1=-1), "lambda1 must be a number of at least 0"),
        (classifiers.FPFSEC("pearsn"), "correlation must be one of"),
        (classifiers.FuzzyKNN(m=1), "m must be a number above 1"),
        (classifiers.FRNN(2.5), "n_neighbors must be an integer"),
        (classifiers.NRCS(overlap=0.1, indeterminacy=0.15), "indeterminacy"),
    ],
)
def test_invalid_parameter_error_names_parameter(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0], [1]], [0, 1])
