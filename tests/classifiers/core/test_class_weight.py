import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine

from fuzzybench.classifiers import FARCHD, FURIA, IFPIFSKernelClassifier
from fuzzybench.classifiers.core.class_weight import resolve_class_weights

X, Y = load_wine(return_X_y=True)


@pytest.fixture(
    params=[
        FURIA(random_state=0),
        FARCHD(n_evaluations=200, random_state=0),
        IFPIFSKernelClassifier(),
        IFPIFSKernelClassifier(n_landmarks=60),
    ],
    ids=repr,
)
def model(request):
    return clone(request.param)


@pytest.mark.filterwarnings("error")
def test_class_with_zero_weight_is_never_predicted(model):
    model.set_params(class_weight={0: 0}).fit(X, Y)
    assert np.allclose(model.predict_proba(X).sum(axis=1), 1)
    assert set(model.predict(X)) == {1, 2}
    assert model.score(X[Y > 0], Y[Y > 0]) > 0.9


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ({0: -1}, r"class_weight must be .*; got \{0: -1\}"),
        ({0: 0, 1: 0, 2: 0}, r"class_weight must give at least one class .*; got \{0: 0, "),
        ({7: 2}, r"class_weight has the unknown labels \[7\]; the classes are \[0, 1, 2\]"),
    ],
)
def test_invalid_class_weight_error_names_parameter_and_value(model, class_weight, message):
    with pytest.raises(ValueError, match=message):
        model.set_params(class_weight=class_weight).fit(X, Y)


def test_unknown_label_is_accepted_when_every_class_has_a_weight():
    weights = resolve_class_weights({"a": 2, "b": 3, "absent": 4}, np.array(["a", "b"]))
    assert weights.tolist() == [2, 3]
