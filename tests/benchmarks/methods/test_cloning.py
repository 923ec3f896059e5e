"""An estimator instance must not bring what it has learned into a fold."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fuzzybench.benchmarks import UserError

from experiments import resolve_method

X = np.random.default_rng(0).normal(size=(20, 3))
Y = np.arange(20) % 2


class Neuron:
    """`fit` continues from the current weights, and there is no `get_params`."""

    def __init__(self, learning_rate=0.1):
        self.learning_rate = learning_rate
        self.weights = np.zeros(3)

    def fit(self, X, y):
        self.weights += self.learning_rate * X.T @ (y - 0.5)
        return self

    def predict(self, X):
        return (X @ self.weights > 0).astype(int)


class NeuronWithoutStoredArgument(Neuron):
    def __init__(self, feature_count):
        self.weights = np.zeros(feature_count)


@pytest.mark.parametrize(
    "entry",
    [
        Neuron().fit(X, Y),
        make_pipeline(StandardScaler(), Neuron().fit(X, Y)),
        {
            "class": "sklearn.ensemble.BaggingClassifier",
            "params": {"estimator": Neuron().fit(X, Y)},
        },
        NeuronWithoutStoredArgument(3),
    ],
    ids=["fitted", "in pipeline", "as parameter", "cannot be reconstructed"],
)
def test_instance_that_may_be_fitted_is_rejected(entry):
    with pytest.raises(UserError, match=r"may already be fitted.*`weights`.*class itself"):
        resolve_method(entry)


@pytest.mark.parametrize(
    "entry", [Neuron(0.5), {"estimator": Neuron, "params": {"learning_rate": 0.5}}]
)
def test_unfitted_instance_and_class_are_accepted(entry):
    estimator = resolve_method(entry).spec.stages[0].build(seed=0)
    assert (estimator.learning_rate, estimator.weights.tolist()) == (0.5, [0, 0, 0])
