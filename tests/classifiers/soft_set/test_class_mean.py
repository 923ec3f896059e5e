import numpy as np
import pytest
from sklearn.datasets import load_wine

from fuzzybench.classifiers import FSSC, HDFSSC, FussCyier


@pytest.mark.parametrize("estimator_class", [FSSC, FussCyier, HDFSSC])
def test_max_scaling_ignores_all_zero_feature(estimator_class):
    X, y = load_wine(return_X_y=True)
    padded = np.column_stack([X, np.zeros(len(X))])
    expected = estimator_class(scaling="max").fit(X, y).predict(X)
    assert (estimator_class(scaling="max").fit(padded, y).predict(padded) == expected).all()
