"""A sampler with imbalanced-learn's interface. `make compat` tests that library itself."""

import numpy as np
from sklearn.base import BaseEstimator


class Oversampler(BaseEstimator):
    """Balances the classes by appending midpoints of random pairs of rows of one class."""

    def fit_resample(self, X, y):
        rng = np.random.default_rng(0)
        class_sizes = np.bincount(y)
        new_labels = np.repeat(np.arange(len(class_sizes)), class_sizes.max() - class_sizes)
        new_rows = [rng.choice(X[y == label], 2).mean(axis=0) for label in new_labels]
        return np.vstack([X, *new_rows]), np.concatenate([y, new_labels])
