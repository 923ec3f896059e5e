"""Ifpifs-matrices with their relations, distances and similarities.

An ifpifs-matrix is an intuitionistic fuzzy parameterized intuitionistic fuzzy soft matrix. This
module implements Sections 2 and 3 of Memiş et al. (2023), doi:10.3390/axioms12050463.

>>> a = IfpifsMatrix([[1.0], [0.8]], [[0.0], [0.1]])
>>> b = IfpifsMatrix([[1.0], [0.6]], [[0.0], [0.3]])
>>> b < a, round(hamming_distance(a, b), 6), round(hamming_similarity(a, b), 6)
(True, 0.1, 0.9)
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import Number, check_parameter
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE
from fuzzybench.classifiers.measures.definitions import EPSILON


class IfpifsMatrix:
    """An m × n matrix of membership and non-membership degrees.

    Row 0 holds the weights of the parameters, and each later row describes one object. The
    operators `==`, `<=` and `<` test for equality, submatrix and proper submatrix.

    Parameters
    ----------
    mu : array-like of shape (m, n)
        The membership degrees, at least 0. There must be at least two rows.
    nu : array-like of shape (m, n)
        The non-membership degrees, at least 0, with `mu + nu` at most 1.

    Attributes
    ----------
    mu : ndarray of shape (m, n)
        The membership degrees.
    nu : ndarray of shape (m, n)
        The non-membership degrees.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Definitions 3 and 5.

    Examples
    --------
    >>> IfpifsMatrix([[1.0], [0.5]], [[0.0], [0.25]]).pi.tolist()
    [[0.0], [0.25]]
    """

    def __init__(self, mu: ArrayLike, nu: ArrayLike) -> None:
        self.mu = np.array(mu, dtype=float)
        self.nu = np.array(nu, dtype=float)
        if self.mu.shape != self.nu.shape or self.mu.ndim != 2 or self.mu[1:].size == 0:
            raise ValueError(
                "mu and nu must be matrices of the same shape, with a row of weights and at least "
                f"one more row; got shapes {self.mu.shape} and {self.nu.shape}"
            )
        is_valid = (self.mu >= 0) & (self.nu >= 0) & (self.mu + self.nu <= 1 + TIE_TOLERANCE)
        if not is_valid.all():
            row, column = np.argwhere(~is_valid)[0]
            raise ValueError(
                f"row {row}, column {column}: mu and nu must be at least 0 and sum to at most 1; "
                f"got mu={self.mu[row, column]} and nu={self.nu[row, column]}"
            )

    @classmethod
    def constant(cls, mu: float, nu: float, shape: tuple[int, int]) -> Self:
        """Create a matrix whose entries are all equal: the (λ, ε)-ifpifs-matrix of Definition 4.

        Parameters
        ----------
        mu : float
            The membership degree λ.
        nu : float
            The non-membership degree ε.
        shape : tuple of int
            The numbers of rows and columns.

        Returns
        -------
        IfpifsMatrix
            The constant matrix.
        """
        return cls(np.full(shape, mu), np.full(shape, nu))

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> Self:
        """Create the empty matrix, which is a submatrix of every matrix of its shape.

        Parameters
        ----------
        shape : tuple of int
            The numbers of rows and columns.

        Returns
        -------
        IfpifsMatrix
            The matrix with μ = 0 and ν = 1 in every entry.
        """
        return cls.constant(0, 1, shape)

    @classmethod
    def universal(cls, shape: tuple[int, int]) -> Self:
        """Create the universal matrix, of which every matrix of its shape is a submatrix.

        Parameters
        ----------
        shape : tuple of int
            The numbers of rows and columns.

        Returns
        -------
        IfpifsMatrix
            The matrix with μ = 1 and ν = 0 in every entry.
        """
        return cls.constant(1, 0, shape)

    @property
    def pi(self) -> Array:
        """The indeterminacy degrees 1 − μ − ν, with shape (m, n)."""
        return np.maximum(1 - self.mu - self.nu, 0)

    def weighted(self) -> Array:
        """Multiply each object's degrees by the weights in row 0.

        Returns
        -------
        ndarray of shape (m - 1, 3, n)
            The weighted μ, ν and π of each object.
        """
        degrees = np.stack([self.mu, self.nu, self.pi], axis=1)
        return degrees[0] * degrees[1:]

    def __eq__(self, other: object) -> bool:
        """Return whether all degrees are equal."""
        if not isinstance(other, IfpifsMatrix):
            return NotImplemented
        return np.array_equal(self.mu, other.mu) and np.array_equal(self.nu, other.nu)

    def __le__(self, other: IfpifsMatrix) -> bool:
        """Return whether this is a submatrix of `other`."""
        _check_same_shape(self, other)
        return bool((self.mu <= other.mu).all() and (other.nu <= self.nu).all())

    def __lt__(self, other: IfpifsMatrix) -> bool:
        """Return whether this is a proper submatrix of `other`."""
        return self <= other and self != other

    def __repr__(self) -> str:
        """Return an expression that recreates the matrix."""
        return f"IfpifsMatrix({self.mu.tolist()}, {self.nu.tolist()})"


def _check_same_shape(a: IfpifsMatrix, b: IfpifsMatrix) -> None:
    if a.mu.shape != b.mu.shape:
        raise ValueError(f"a and b must have the same shape; got {a.mu.shape} and {b.mu.shape}")


def _compute_differences(a: IfpifsMatrix, b: IfpifsMatrix, p: float) -> Array:
    """Return (|Δμ|ᵖ + |Δν|ᵖ + |Δπ|ᵖ) / 2 for each weighted entry."""
    _check_same_shape(a, b)
    check_parameter("p", p, Number(1))
    return (np.abs(a.weighted() - b.weighted()) ** p).sum(axis=1) / 2


def _compute_inner_products(a: IfpifsMatrix, b: IfpifsMatrix) -> tuple[Array, ...]:
    """Return a·b, a·a and b·b for each object: the paper's x, y and z."""
    _check_same_shape(a, b)
    weighted_a = a.weighted()
    weighted_b = b.weighted()
    products = (weighted_a * weighted_b, weighted_a * weighted_a, weighted_b * weighted_b)
    return tuple(product.sum(axis=(1, 2)) for product in products)


def minkowski_distance(
    a: IfpifsMatrix, b: IfpifsMatrix, p: float, *, normalized: bool = False
) -> float:
    """Compute the Minkowski distance, (½ Σ(|Δμ|ᵖ + |Δν|ᵖ + |Δπ|ᵖ))^(1/p), of the weighted degrees.

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    p : float
        The exponent, at least 1.
    normalized : bool, default=False
        Average the terms instead of summing them, so that the distance is in [0, 1].

    Returns
    -------
    float
        The non-negative distance.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 1.
    """
    differences = _compute_differences(a, b, p)
    return float(differences.mean() if normalized else differences.sum()) ** (1 / p)


def hamming_distance(a: IfpifsMatrix, b: IfpifsMatrix, *, normalized: bool = False) -> float:
    """Compute the Hamming distance, ½ Σ(|Δμ| + |Δν| + |Δπ|), of the weighted degrees.

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    normalized : bool, default=False
        Average the terms instead of summing them, so that the distance is in [0, 1].

    Returns
    -------
    float
        The non-negative distance.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 1 with p = 1.
    """
    return minkowski_distance(a, b, 1, normalized=normalized)


def euclidean_distance(a: IfpifsMatrix, b: IfpifsMatrix, *, normalized: bool = False) -> float:
    """Compute the Euclidean distance, √(½ Σ(Δμ² + Δν² + Δπ²)), of the weighted degrees.

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    normalized : bool, default=False
        Average the terms instead of summing them, so that the distance is in [0, 1].

    Returns
    -------
    float
        The non-negative distance.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 1 with p = 2.
    """
    return minkowski_distance(a, b, 2, normalized=normalized)


def hausdorff_distance(
    a: IfpifsMatrix, b: IfpifsMatrix, p: float = 1, *, normalized: bool = False
) -> float:
    """Compute the Hausdorff distance, which uses only the largest difference of each object.

    Unlike the published formula, this includes the factor ½ of Proposition 1. Without it, the
    distance reaches 2 and the similarity −1. The factor changes no ranking.

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    p : float, default=1
        The exponent, at least 1. A value above 1 gives the generalised Hausdorff distance.
    normalized : bool, default=False
        Average the terms instead of summing them, so that the distance is in [0, 1].

    Returns
    -------
    float
        The non-negative distance.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 2.
    """
    max_differences = _compute_differences(a, b, p).max(axis=1)
    return float(max_differences.mean() if normalized else max_differences.sum()) ** (1 / p)


def minkowski_similarity(a: IfpifsMatrix, b: IfpifsMatrix, p: float) -> float:
    """Compute 1 minus the normalised Minkowski distance.

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    p : float
        The exponent, at least 1.

    Returns
    -------
    float
        The similarity, in [0, 1].

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 4.
    """
    return 1 - minkowski_distance(a, b, p, normalized=True)


def hamming_similarity(a: IfpifsMatrix, b: IfpifsMatrix) -> float:
    """Compute 1 minus the normalised Hamming distance.

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.

    Returns
    -------
    float
        The similarity, in [0, 1].

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 4 with p = 1.
    """
    return minkowski_similarity(a, b, 1)


def euclidean_similarity(a: IfpifsMatrix, b: IfpifsMatrix) -> float:
    """Compute 1 minus the normalised Euclidean distance.

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.

    Returns
    -------
    float
        The similarity, in [0, 1].

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 4 with p = 2.
    """
    return minkowski_similarity(a, b, 2)


def hausdorff_similarity(a: IfpifsMatrix, b: IfpifsMatrix, p: float = 1) -> float:
    """Compute 1 minus the normalised Hausdorff distance.

    That distance includes a factor ½ that the published formula lacks.

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    p : float, default=1
        The exponent, at least 1.

    Returns
    -------
    float
        The similarity, in [0, 1].

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 5.
    """
    return 1 - hausdorff_distance(a, b, p, normalized=True)


def jaccard_similarity(a: IfpifsMatrix, b: IfpifsMatrix, epsilon: float = EPSILON) -> float:
    """Compute the Jaccard similarity: the mean over objects of (ε + a·b) / (ε + a·a + b·b − a·b).

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    epsilon : float, default=1e-4
        The constant ε, which keeps the ratio defined for zero vectors.

    Returns
    -------
    float
        The similarity, in [0, 1].

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 6.
    """
    ab, aa, bb = _compute_inner_products(a, b)
    return float(np.mean((epsilon + ab) / (epsilon + aa + bb - ab)))


def dice_similarity(a: IfpifsMatrix, b: IfpifsMatrix, epsilon: float = EPSILON) -> float:
    """Compute the Dice similarity: the mean over objects of (ε + 2 a·b) / (ε + a·a + b·b).

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    epsilon : float, default=1e-4
        The constant ε, which keeps the ratio defined for zero vectors.

    Returns
    -------
    float
        The similarity, in [0, 1].

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 7.
    """
    ab, aa, bb = _compute_inner_products(a, b)
    return float(np.mean((epsilon + 2 * ab) / (epsilon + aa + bb)))


def cosine_similarity(a: IfpifsMatrix, b: IfpifsMatrix, epsilon: float = EPSILON) -> float:
    """Compute the cosine similarity: the mean over objects of (ε + a·b) / (ε + ‖a‖ ‖b‖).

    Parameters
    ----------
    a, b : IfpifsMatrix
        Two matrices of the same shape.
    epsilon : float, default=1e-4
        The constant ε, which keeps the ratio defined for zero vectors.

    Returns
    -------
    float
        The similarity, in [0, 1].

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, Proposition 8.
    """
    ab, aa, bb = _compute_inner_products(a, b)
    return float(np.mean((epsilon + ab) / (epsilon + np.sqrt(aa * bb))))
