"""Ensembles of kernel ridge models, weighted by their held-out predictions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from fuzzybench.classifiers.core.base import Array, apply_in_batches
from fuzzybench.classifiers.kernel.distances import Kernel, Landmarks
from fuzzybench.classifiers.kernel.ridge import (
    LowRankRidge,
    solve_exact_ridge,
    split_groups_by_size,
)
from fuzzybench.classifiers.kernel.views import FeatureViews

# The strength of the regularisation towards equal ensemble weights, in units of squared error.
_WEIGHT_PENALTY = 1.0
# Well above single precision's rounding error, however large a sample's weight is.
_MIN_RIDGE_PENALTY = 0.005
_BATCH_SIZE = 2048


class TrainingSet(NamedTuple):
    """Training samples with their regression `targets`. Each of `groups` is held out as a whole."""

    X: Array
    y: Array
    targets: Array
    weights: Array
    groups: Array

    def take(self, indices: Array) -> TrainingSet:
        """Return the samples at `indices`."""
        return TrainingSet(*(array[indices] for array in self))


@dataclass
class KernelEnsemble:
    """A fitted weighted sum of kernel ridge models."""

    landmarks: Landmarks
    weights: dict[Kernel, float]
    coefficients: dict[Kernel, Array]
    n_targets: int

    def predict(self, X: Array) -> Array:
        """Return the predicted targets, with shape (n_samples, n_targets)."""
        return apply_in_batches(self._predict_batch, X, _BATCH_SIZE)

    def _predict_batch(self, X: Array) -> Array:
        scores = np.zeros((len(X), self.n_targets))
        for kernel, matrix in self.landmarks.iter_kernel_matrices(self.weights, X):
            scores += self.weights[kernel] * (matrix @ self.coefficients[kernel])
        return scores


def fit_exact_ensemble(
    data: TrainingSet, kernels: Sequence[Kernel], feature_weights: Array | None = None
) -> tuple[KernelEnsemble, Array]:
    """Return an ensemble in which every sample is a landmark, and its held-out scores."""
    views = FeatureViews(data.X, data.y, {kernel.view for kernel in kernels}, feature_weights)
    landmarks = Landmarks(views, data.X, kernels)
    group_rows = split_groups_by_size(data.groups)
    fits = {}
    # Single precision halves the time, and the penalties are far above its rounding error.
    for kernel, matrix in landmarks.iter_kernel_matrices(kernels, dtype=np.float32):
        penalties = np.maximum(kernel.penalty / data.weights, _MIN_RIDGE_PENALTY)
        fits[kernel] = solve_exact_ridge(matrix, data.targets, penalties, group_rows)
    return _combine_fits(landmarks, fits, data)


def fit_low_rank_ensemble(
    data: TrainingSet, kernels: Sequence[Kernel], landmarks: Landmarks, folds: Array
) -> tuple[KernelEnsemble, Array]:
    """Return an ensemble on `landmarks`, and its out-of-fold scores."""

    def iter_batches(kernel: Kernel) -> Iterator[tuple[int, Array, Array]]:
        for fold in np.unique(folds):
            fold_rows = np.flatnonzero(folds == fold)
            for rows in np.array_split(fold_rows, math.ceil(len(fold_rows) / _BATCH_SIZE)):
                [(_, matrix)] = landmarks.iter_kernel_matrices([kernel], data.X[rows])
                yield fold, rows, matrix

    fits = {}
    for kernel, landmark_matrix in landmarks.iter_kernel_matrices(kernels):
        ridge = LowRankRidge(
            landmark_matrix,
            kernel.penalty,
            n_folds=folds.max() + 1,
            n_targets=data.targets.shape[1],
        )
        for fold, rows, matrix in iter_batches(kernel):
            ridge.add_batch(fold, matrix, data.targets[rows], data.weights[rows])
        coefficients, fold_coefficients = ridge.solve()
        held_out_scores = np.empty(data.targets.shape)
        for fold, rows, matrix in iter_batches(kernel):
            held_out_scores[rows] = matrix @ fold_coefficients[fold]
        fits[kernel] = (coefficients, held_out_scores)
    return _combine_fits(landmarks, fits, data)


def _combine_fits(
    landmarks: Landmarks, fits: dict[Kernel, tuple[Array, Array]], data: TrainingSet
) -> tuple[KernelEnsemble, Array]:
    """Weight the (coefficients, held-out scores) in `fits` by non-negative least squares."""
    n_kernels = len(fits)
    held_out_scores = np.stack([scores for _, scores in fits.values()], axis=-1)
    weighted_scores = (held_out_scores * data.weights[:, None, None]).reshape(-1, n_kernels).T
    # The size of the normal equations does not depend on the number of samples.
    gram = weighted_scores @ held_out_scores.reshape(-1, n_kernels)
    factor = np.linalg.cholesky(gram + _WEIGHT_PENALTY * np.eye(n_kernels))
    moments = weighted_scores @ data.targets.ravel() + _WEIGHT_PENALTY / n_kernels
    weights, _ = nnls(factor.T, np.linalg.solve(factor, moments))
    nonzero_weights = {
        kernel: float(weight) for kernel, weight in zip(fits, weights, strict=True) if weight
    }
    ensemble = KernelEnsemble(
        landmarks=landmarks,
        weights=nonzero_weights,
        coefficients={kernel: fits[kernel][0] for kernel in nonzero_weights},
        n_targets=data.targets.shape[1],
    )
    return ensemble, held_out_scores @ weights
