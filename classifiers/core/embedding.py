"""Samples as intuitionistic fuzzy points: Definitions 13 to 17 of Memiş et al. (2023)."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled

# The number of values per batch, chosen so that a batch fits in the CPU cache.
_BATCH_ELEMENTS = 15_000


def fuzzify(values: Array, power: float) -> Array:
    """Convert values in [0, 1] to intuitionistic fuzzy degrees.

    A value x has membership μ = 1 − (1 − x)^λ, non-membership ν = (1 − x)^(λ(λ + 1)) and
    indeterminacy π = 1 − μ − ν. This is the function φ_λ.

    Parameters
    ----------
    values : ndarray of shape (..., n_features)
        Values in [0, 1].
    power : float
        The exponent λ, at least 0.

    Returns
    -------
    ndarray of shape (..., 3, n_features)
        The degrees μ, ν and π.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Definitions 13 to 17.

    Examples
    --------
    >>> fuzzify(np.array([0.5]), 1).tolist()
    [[0.5], [0.25], [0.25]]
    """
    rows = np.reshape(values, (-1, values.shape[-1]))
    degrees = _compute_weighted_degrees(rows, power, np.ones((3, rows.shape[1])))
    return degrees.reshape(*values.shape[:-1], 3, -1)


def embed(scaled: Array, weights: Array, lambda1: float, lambda2: float) -> Array:
    """Compute IFPIFSC's weighted point, φ_λ1(weights) · φ_λ2(sample), for each sample.

    Parameters
    ----------
    scaled : ndarray of shape (n_samples, n_features)
        Samples scaled to [0, 1].
    weights : ndarray of shape (n_features,)
        Feature weights in [0, 1].
    lambda1 : float
        The exponent with which the weights are fuzzified.
    lambda2 : float
        The exponent with which the samples are fuzzified.

    Returns
    -------
    ndarray of shape (n_samples, 3, n_features)
        The weighted degrees μ, ν and π.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Definitions 13 to 17.
    """
    weight_degrees = fuzzify(weights, lambda1)
    # These degrees are far below the tie tolerance, and would cause slow subnormal arithmetic.
    weight_degrees[weight_degrees < 1e-30] = 0
    return _compute_weighted_degrees(scaled, lambda2, weight_degrees)


def _compute_weighted_degrees(X: Array, power: float, weights: Array) -> Array:
    degrees = np.empty((len(X), 3, X.shape[1]))
    batch_size = 1 + _BATCH_ELEMENTS // X.shape[1]
    for start in range(0, len(X), batch_size):
        batch = slice(start, start + batch_size)
        complements = np.subtract(1.0, X[batch], order="C") ** power
        # ν is a product rather than `complements ** (power + 1)`, because NumPy has fast paths
        # for the common exponents 0.5, 1 and 2.
        _fill_degrees(complements, complements**power, weights, degrees[batch])
    return degrees


@compiled(_nrt=False)
def _fill_degrees(complements: Array, powers: Array, weights: Array, degrees: Array) -> None:
    """Fill `degrees` with the weighted μ, ν and π, given 1 − μ and (1 − μ)^λ."""
    for row in range(len(complements)):
        for feature in range(complements.shape[1]):
            complement = complements[row, feature]
            non_membership = complement * powers[row, feature]
            degrees[row, 0, feature] = (1 - complement) * weights[0, feature]
            degrees[row, 1, feature] = non_membership * weights[1, feature]
            degrees[row, 2, feature] = (complement - non_membership) * weights[2, feature]
