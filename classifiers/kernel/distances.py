"""Distances from samples to the landmarks, and the kernel matrices derived from them."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled
from fuzzybench.classifiers.core.simd import prefer_wide_vectors
from fuzzybench.classifiers.kernel.views import FeatureViews

_get_space = attrgetter("view", "norm")


class Kernel(NamedTuple):
    """exp(−gamma · d / median d), and the ridge penalty that goes with it.

    d is the L1 or L2 distance (`norm`) in one of the views, raised to `power`.
    """

    view: str
    norm: int
    power: int
    gamma: float
    penalty: float


# The narrow kernels, which each fuzzy region of a large training set fits locally.
LOCAL_KERNELS = (
    Kernel("quantile-blended", norm=1, power=1, gamma=2.0, penalty=0.02),
    Kernel("quantile-blended", norm=2, power=2, gamma=2.0, penalty=0.02),
    Kernel("quantile-blended, weighted", norm=1, power=1, gamma=2.0, penalty=0.2),
    Kernel("quantile-blended, whitened", norm=2, power=1, gamma=0.5, penalty=0.02),
)
KERNELS = (
    *LOCAL_KERNELS,
    Kernel("embedded", norm=2, power=1, gamma=0.5, penalty=0.02),
    Kernel("embedded", norm=2, power=2, gamma=0.5, penalty=0.02),
    Kernel("embedded", norm=2, power=2, gamma=0.5, penalty=2.0),
    Kernel("quantile-blended, embedded", norm=1, power=1, gamma=0.5, penalty=0.2),
    Kernel("quantile-blended, embedded", norm=2, power=2, gamma=2.0, penalty=0.02),
    Kernel("whitened", norm=2, power=2, gamma=0.5, penalty=0.02),
)


class Landmarks:
    """The samples that have ridge coefficients, in each view that `kernels` use."""

    def __init__(self, views: FeatureViews, X: Array, kernels: Iterable[Kernel]) -> None:
        self.views = views
        spaces = set(map(_get_space, kernels))
        points = views.transform(X, {view for view, _ in spaces})
        self.spaces = {(view, norm): LandmarkSpace(points[view], norm) for view, norm in spaces}

    def iter_kernel_matrices(
        self, kernels: Iterable[Kernel], X: Array | None = None, dtype: type = np.float64
    ) -> Iterator[tuple[Kernel, Array]]:
        """Yield each kernel with its matrix from `X` to the landmarks. None means the landmarks."""
        kernels = sorted(kernels)
        points = {} if X is None else self.views.transform(X, {kernel.view for kernel in kernels})
        for (view, norm), space_kernels in groupby(kernels, _get_space):
            space = self.spaces[view, norm]
            distances: Array = space.compute_distances(points.get(view)).astype(dtype, copy=False)
            for kernel in space_kernels:
                yield kernel, space.apply_kernel(distances, kernel)


class LandmarkSpace:
    """The landmarks in one view with one norm. All kernels on that pair share their distances."""

    def __init__(self, landmarks: Array, norm: int) -> None:
        self.norm = norm
        self.mean = landmarks.mean(axis=0)
        self.points = landmarks - self.mean
        if norm == 1:
            self.points = self.points.astype(np.float32, order="F")
        # About 100,000 evenly spaced pairs estimate the median at a fraction of the cost.
        distances = self.compute_distances(landmarks[:: 1 + len(landmarks) ** 2 // 100_000])
        distances = distances[distances > 1e-12]
        self.median = float(np.median(distances)) if len(distances) else 1.0

    def compute_distances(self, queries: Array | None = None) -> Array:
        """Return Σ|δ|^norm from `queries` to the landmarks. None means the landmarks themselves."""
        centered = self.points if queries is None else queries - self.mean
        if self.norm == 2:
            return _compute_squared_distances(centered, self.points)
        distances = np.zeros((len(centered), len(self.points)), np.float32)
        _add_manhattan_distances(centered.astype(np.float32, order="C"), self.points.T, distances)
        return distances

    def apply_kernel(self, distances: Array, kernel: Kernel) -> Array:
        """Convert the result of `compute_distances` to the values of `kernel`."""
        exponent = kernel.power / kernel.norm
        values = distances**exponent
        values *= -kernel.gamma / self.median**exponent
        # Smaller values would cause slow subnormal arithmetic.
        np.maximum(values, -20, out=values)
        return np.exp(values, out=values)


@compiled()
def _add_manhattan_distances(queries: Array, landmark_columns: Array, out: Array) -> None:
    prefer_wide_vectors()
    for query in range(len(queries)):
        for feature in range(len(landmark_columns)):
            value = queries[query, feature]
            for landmark in range(landmark_columns.shape[1]):
                out[query, landmark] += abs(value - landmark_columns[feature, landmark])


def _compute_squared_distances(a: Array, b: Array) -> Array:
    """Compute a² + b² − 2ab as one matrix product, which avoids two passes over the result."""
    # Subtracting slightly more than the rounding error gives identical samples exactly 0.
    squared_norms_a = (1 - 1e-13) * np.einsum("ij,ij->i", a, a)
    squared_norms_b = (1 - 1e-13) * np.einsum("ij,ij->i", b, b)
    left = np.column_stack([-2 * a, squared_norms_a, np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), squared_norms_b])
    distances = left @ right.T
    return np.maximum(distances, 0, out=distances)
