"""Exact and low-rank kernel ridge regression, each with held-out predictions."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky
from scipy.linalg.lapack import get_lapack_funcs

from fuzzybench.classifiers.core.base import Array


def split_groups_by_size(groups: Array) -> list[Array]:
    """Return the row indices as one array of shape (n_groups, size) for each group size."""
    _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = group_indices.argsort(kind="stable")
    row_group_sizes = sizes[group_indices[order]]
    return [order[row_group_sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def solve_exact_ridge(
    kernel_matrix: Array, targets: Array, penalties: Array, group_rows: list[Array]
) -> tuple[Array, Array]:
    """Return the coefficients and the leave-one-group-out predictions.

    With A = kernel_matrix + diag(penalties), the residual of a held-out group G is
    (A⁻¹[G, G])⁻¹ · coefficients[G]. This overwrites `kernel_matrix`.
    """
    kernel_matrix[np.diag_indices_from(kernel_matrix)] += penalties
    # The matrix is symmetric, and its transpose has the layout that LAPACK can overwrite.
    factor = cholesky(kernel_matrix.T, overwrite_a=True, check_finite=False)
    inverse_factor = get_lapack_funcs("trtri", [factor])(factor, overwrite_c=True)[0]
    coefficients = inverse_factor @ (inverse_factor.T @ targets.astype(kernel_matrix.dtype))
    held_out_scores = targets.copy()
    for rows in group_rows:
        if rows.shape[1] == 1:
            diagonal = np.einsum("ij,ij->i", inverse_factor, inverse_factor)
            held_out_scores[rows] -= coefficients[rows] / diagonal[rows][..., None]
        else:
            blocks = inverse_factor[rows].astype(float)
            held_out_scores[rows] -= np.linalg.solve(blocks @ blocks.mT, coefficients[rows])
    return coefficients, held_out_scores


class LowRankRidge:
    """Nyström kernel ridge regression: it fits all samples, with coefficients only on landmarks.

    The normal equations are accumulated per fold, so excluding a fold costs one further solve.
    """

    def __init__(
        self, landmark_matrix: Array, penalty: float, n_folds: int, n_targets: int
    ) -> None:
        self.penalty_matrix = penalty * landmark_matrix
        self.grams = np.zeros((n_folds, *landmark_matrix.shape))
        self.moments = np.zeros((n_folds, len(landmark_matrix), n_targets))

    def add_batch(self, fold: int, kernel_matrix: Array, targets: Array, weights: Array) -> None:
        """Add samples of one fold, given their kernel values against the landmarks."""
        sqrt_weights = np.sqrt(weights)[:, None]
        design = sqrt_weights * kernel_matrix
        self.grams[fold] += design.T @ design
        self.moments[fold] += design.T @ (sqrt_weights * targets)

    def solve(self) -> tuple[Array, list[Array]]:
        """Return the coefficients for all samples, and those with each fold excluded."""
        gram = self.penalty_matrix + self.grams.sum(axis=0)
        moments = self.moments.sum(axis=0)
        # Jitter just above rounding error prevents a singular matrix if landmarks repeat.
        gram[np.diag_indices_from(gram)] += 1e-12 * np.trace(gram)

        def solve_excluding(fold_gram: Array | float, fold_moments: Array | float) -> Array:
            factor = cho_factor((gram - fold_gram).T, overwrite_a=True, check_finite=False)
            return cho_solve(factor, moments - fold_moments, check_finite=False)

        coefficients = solve_excluding(0, 0)
        return coefficients, list(map(solve_excluding, self.grams, self.moments, strict=True))
