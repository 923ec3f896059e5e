"""User-defined measures give correct results, are compiled once, and are never stale."""

import math
import pickle
from functools import partial
from types import ModuleType

import cloudpickle
import numba
import numpy as np
import pytest
from numba.core import event
from scipy.spatial import distance
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV

from fuzzybench import classifiers
from fuzzybench.classifiers.measures import functions
from fuzzybench.classifiers.measures.snapshot import FunctionSnapshot
from fuzzybench.classifiers.parts import SIX_MEASURES, make_search

pytestmark = pytest.mark.filterwarnings("error")
X, Y = load_wine(return_X_y=True)
POINTS = np.random.default_rng(0).normal(size=(70, 5)).round(1)
EUCLIDEAN_MODELS = [
    model
    for model in (getattr(classifiers, name)() for name in classifiers.__all__)
    if "metric" in model.get_params() and not isinstance(model, classifiers.FRNN)
]


def compute_euclidean(a, b):
    total = 0
    for feature in range(len(a)):
        total += (a[feature] - b[feature]) ** 2
    return total**0.5


def apply_every_vector_operation(a, b):
    total = 0.0
    largest = 0.0
    for x, y in zip(a, b):  # noqa: B905, as numba's zip has no `strict`
        total += math.fabs(x - y) ** 1.5 / (1 + min(abs(y), 1) * 2) + np.sqrt(np.abs(-y + x))
        largest = max(largest, pow(y - x, 3))
    return math.sqrt(total) + largest


def count_mismatches(a, b):
    count = 0
    for feature in range(len(a)):
        if a[feature] != b[feature]:
            count += 1
    return count


def sum_log_differences(a, b):
    return np.log1p(np.abs(a - b)).sum()


def assert_search_matches_python(measure):
    expected = np.array([[measure(a, b) for b in POINTS] for a in POINTS[:9]], float)
    distances, rows = make_search(POINTS, measure).nearest(POINTS[:9], 6)
    assert (rows == expected.round(9).argsort(axis=1, kind="stable")[:, :6]).all()
    assert np.allclose(distances, np.sort(expected)[:, :6], rtol=1e-12, atol=0)


@pytest.mark.parametrize(
    ("measure", "is_vectorized"),
    [
        (compute_euclidean, True),
        (apply_every_vector_operation, True),
        (count_mismatches, False),
        (sum_log_differences, False),
    ],
)
def test_compiled_measure_matches_python(measure, is_vectorized):
    assert_search_matches_python(measure)
    assert (
        bool(functions._compile_vectorized(FunctionSnapshot.capture(measure), 2)) == is_vectorized
    )


@pytest.mark.parametrize("model", EUCLIDEAN_MODELS, ids=repr)
def test_user_euclidean_function_matches_default_metric(model):
    user_model = clone(model).set_params(metric=compute_euclidean).fit(X[::2], Y[::2])
    actual = pickle.loads(pickle.dumps(user_model)).predict_proba(X[1::2])
    expected = clone(model).fit(X[::2], Y[::2]).predict_proba(X[1::2])
    assert np.allclose(actual, expected, rtol=0, atol=1e-6)


def test_frnn_uses_metric_parameter():
    default_model = classifiers.FRNN().fit(X[::2], Y[::2])
    builtin_model = classifiers.FRNN(metric="euclidean").fit(X[::2], Y[::2])
    user_model = classifiers.FRNN(metric=compute_euclidean).fit(X[::2], Y[::2])
    assert np.allclose(user_model.predict_proba(X[1::2]), builtin_model.predict_proba(X[1::2]))
    assert not np.allclose(user_model.predict_proba(X), default_model.predict_proba(X))
    assert user_model.score(X[1::2], Y[1::2]) > 0.9


def test_measure_is_compiled_once_across_fits_clones_threads_and_copies():
    def compare_first_feature(a, b):
        return abs(a[0] - b[0])

    classifiers.FuzzyKNN(metric=compare_first_feature).fit(X, Y).predict(X)
    with event.install_recorder("numba:compile") as compilations:
        unpickled = cloudpickle.loads(cloudpickle.dumps(compare_first_feature))
        for measure in (compare_first_feature, unpickled):
            model = classifiers.FuzzyKNN(metric=measure, n_jobs=2)
            GridSearchCV(model, {"n_neighbors": [1, 3]}, cv=2).fit(X, Y)
    assert compilations.buffer == []


MEASURE_SOURCE = """
def apply_power(difference):
    return abs(difference) ** POWER

def make_measure(scale):
    def measure(a, b, extra=1.0):
        return apply_power(a[0] - b[0]) * scale * extra * WEIGHTS[0] * settings.factor
    return measure
"""


def test_measure_is_recompiled_when_dependency_changes():
    settings = ModuleType("settings")
    settings.factor = 1.0
    namespace = {"POWER": 1.0, "WEIGHTS": np.ones(1), "settings": settings}

    def compute_distance(measure):
        return make_search([[0.0]], measure).nearest(np.array([[2.0]]), 1)[0].item()

    exec(MEASURE_SOURCE, namespace)
    measure = namespace["make_measure"](1.0)
    assert compute_distance(measure) == 2
    namespace["POWER"] = 2.0
    assert compute_distance(measure) == 4
    namespace["WEIGHTS"][0] = 3
    assert compute_distance(measure) == 12
    settings.factor = 0.5
    assert compute_distance(measure) == 6
    exec(MEASURE_SOURCE.replace("abs(difference) **", "1 + abs(difference) **"), namespace)
    assert compute_distance(measure) == 7.5
    assert compute_distance(namespace["make_measure"](2.0)) == 15
    assert compute_distance(partial(measure, extra=4.0)) == 30
    assert compute_distance(numba.njit(measure)) == 7.5


class WeightedManhattan:
    def __init__(self, weights):
        self.weights = weights

    def __call__(self, a, b):
        return self.weights @ np.abs(a - b)


@pytest.mark.parametrize(
    "measure", [distance.canberra, WeightedManhattan(np.arange(5.0))], ids=["scipy", "object"]
)
def test_uncompilable_measure_runs_in_python_and_warns_once(measure):
    with pytest.warns(UserWarning, match="runs in plain Python.*cannot compile it: .") as records:
        for _ in range(2):
            assert_search_matches_python(clone(measure, safe=False))
    assert len(records) == 1


def mutate_argument(a, b):
    b -= a
    return np.abs(b).sum()


@pytest.mark.parametrize(
    ("measure", "error", "message"),
    [
        (lambda a, b: a - b, ValueError, "must return one number"),
        (lambda a, b: None, ValueError, "must return one number"),
        (lambda a, b: a[0] - b[0], ValueError, "a distance of at least 0"),
        (lambda a, b: (a[0] - b[0]) / (a[0] - b[0]), ValueError, "returned nan"),
        (lambda a, b: abs(a[99] - b[99]), IndexError, "99"),
        (mutate_argument, ValueError, "read-only"),
        ("manhatan", ValueError, "metric must be one of euclidean, .*, or a function"),
    ],
)
def test_invalid_measure_raises_error(measure, error, message):
    with pytest.raises(error, match=message):
        classifiers.FuzzyKNN(metric=measure).fit(X, Y).predict(X)


def test_infinitely_distant_points_are_last_in_index_order():
    search = make_search([[1.0], [2.0], [0.5], [3.0]], lambda a, b: 1 / max(1 - b[0], 0))
    assert search.nearest(np.zeros((1, 1)), 9)[1].tolist() == [[2, 0, 1, 3]]


def test_ifpifsc_named_measure_matches_its_function():
    rng = np.random.default_rng(0)
    samples = rng.integers(0, 4, (150, 4))
    y = rng.integers(0, 3, 100)

    def fit_predict_proba(measures):
        return (
            classifiers.IFPIFSC(measures=measures)
            .fit(samples[:100], y)
            .predict_proba(samples[100:])
        )

    expected = fit_predict_proba(["hamming", "cosine"])
    assert (fit_predict_proba(["hamming", SIX_MEASURES["cosine"]]) == expected).all()
    assert (fit_predict_proba(["hamming", "hausdorff"]) != expected).any()


def test_ifpifsc_accepts_user_function_as_only_measure():
    def compute_hamming(a, b):
        total = 0.0
        for degree in range(3):
            for feature in range(a.shape[1]):
                total += abs(a[degree, feature] - b[degree][feature])
        return total

    user_model = classifiers.IFPIFSC(measures=[compute_hamming]).fit(X[::2], Y[::2])
    builtin_model = classifiers.IFPIFSC(measures=["hamming"]).fit(X[::2], Y[::2])
    assert (user_model.predict(X[1::2]) == builtin_model.predict(X[1::2])).all()


@pytest.mark.parametrize("measures", [[], "hamming", ["haming"], None])
def test_ifpifsc_rejects_invalid_measures(measures):
    with pytest.raises(ValueError, match="measures must be a list in which each is one of hamming"):
        classifiers.IFPIFSC(measures=measures).check_parameters()
