import numpy as np
import pytest

from fuzzybench.classifiers.core.scaling import PowerOfTwoScaler

pytestmark = pytest.mark.filterwarnings("error")


def test_power_of_two_scaler_rescales_only_extreme_features():
    X = np.array([[3.0, 3 * 2.0**500, 3 * 2.0**-500], [-1.0, -(2.0**500), -(2.0**-500)]])
    assert PowerOfTwoScaler.from_samples(X)(X).tolist() == [[3, 0.75, 0.75], [-1, -0.25, -0.25]]


def test_power_of_two_scaler_common_factor_ignores_an_outlier():
    X = np.array([[1.0, 2.0], [3.0, 1.0], [1e300, 0.0]])
    scaler = PowerOfTwoScaler.from_samples(X, per_feature=False)
    assert scaler(X).tolist() == [[1, 2], [3, 1], [1e100, 0]]


def test_power_of_two_scaler_options_apply_to_subnormal_and_missing_values():
    magnitudes = np.array([5e-324, 2.0**-30, 2.0**200, np.nan])
    scaler = PowerOfTwoScaler(
        magnitudes, safe_exponents=(-20, 300), max_exponent=1074, clip_limit=1e200
    )
    np.testing.assert_array_equal(scaler(magnitudes), [0.5, 0.5, 2.0**200, np.nan])
    assert scaler(np.ones(4))[0] == 1e200
