"""The reference definition of each built-in distance, as a plain function.

The optimised searches rank samples exactly as these functions do, which the tests verify.
"""

from collections.abc import Callable

import numpy as np

from fuzzybench.classifiers.core.base import Array

type Measure = Callable[[Array, Array], float]
# The ε of Memiş et al. (2023), which keeps a similarity defined for zero vectors.
EPSILON = 1e-4


def minkowski(a: Array, b: Array, p: float = 3) -> float:
    """Return the Minkowski distance, (Σ|a − b|ᵖ)^(1/p)."""
    return np.sum(np.abs(a - b) ** p) ** (1 / p)


def manhattan(a: Array, b: Array) -> float:
    """Return the Manhattan distance, Σ|a − b|."""
    return minkowski(a, b, 1)


def euclidean(a: Array, b: Array) -> float:
    """Return the Euclidean distance, √Σ(a − b)²."""
    return minkowski(a, b, 2)


def chebyshev(a: Array, b: Array) -> float:
    """Return the Chebyshev distance, max|a − b|."""
    return np.max(np.abs(a - b))


def canberra(a: Array, b: Array) -> float:
    """Return the Canberra distance, Σ|a − b| / (|a| + |b|), in which 0 / 0 is 0."""
    total = 0.0
    for feature in range(len(a)):
        total += abs(a[feature] - b[feature]) / max(abs(a[feature]) + abs(b[feature]), 1e-300)
    return total


def cosine(a: Array, b: Array) -> float:
    """Return the cosine distance. A zero vector is at distance 1 from every vector."""
    ab = 0.0
    aa = 0.0
    bb = 0.0
    for feature in range(len(a)):
        ab += a[feature] * b[feature]
        aa += a[feature] ** 2
        bb += b[feature] ** 2
    return 1 - ab / max(np.sqrt(aa) * np.sqrt(bb), 1e-300)


def hausdorff(a: Array, b: Array) -> float:
    """Return the largest |Δμ| + |Δν| + |Δπ| of any feature."""
    return np.max(np.abs(a - b).sum(axis=0))


def jaccard(a: Array, b: Array) -> float:
    """Return 1 minus the Jaccard similarity, smoothed by `EPSILON`."""
    ab = np.sum(a * b)
    return 1 - (EPSILON + ab) / (EPSILON + np.sum(a * a) + np.sum(b * b) - ab)


def smoothed_cosine(a: Array, b: Array) -> float:
    """Return 1 minus the cosine similarity, smoothed by `EPSILON`."""
    return 1 - (EPSILON + np.sum(a * b)) / (EPSILON + np.sqrt(np.sum(a * a) * np.sum(b * b)))


METRICS: dict[str, Measure] = {
    "euclidean": euclidean,
    "manhattan": manhattan,
    "chebyshev": chebyshev,
    "canberra": canberra,
    "cosine": cosine,
}
"""The distance function for each name that `metric` accepts.

Each takes two arrays of shape (n_features,).
"""

SIX_MEASURES: dict[str, Measure] = {
    "hamming": manhattan,
    "euclidean": euclidean,
    "minkowski": minkowski,
    "hausdorff": hausdorff,
    "jaccard": jaccard,
    "cosine": smoothed_cosine,
}
"""The distance function for each name that IFPIFSC's `measures` accepts.

Each takes two arrays of shape (3, n_features), and decreases as the paper's similarity of that
name increases.
"""
