import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def ordered_scores():
    """Three data sets, on each of which A is better than B, and B than C."""
    return pd.DataFrame([[0.9, 0.8, 0.7]] * 3, columns=list("ABC"))


@pytest.fixture(scope="session")
def make_scores():
    """A factory of noisy scores, whose expected value falls from method m0 to the last."""

    def make_scores(n_methods, n_datasets=12):
        rng = np.random.default_rng(0)
        values = rng.normal(np.linspace(90, 60, n_methods), 3, (n_datasets, n_methods)).round(1)
        return pd.DataFrame(values).add_prefix("m").add_prefix("set", axis=0)

    return make_scores
