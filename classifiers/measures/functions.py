"""Distances from a user-defined function of two points, compiled if numba can compile it."""

import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.jit import compiled, global_compiler_lock, njit
from fuzzybench.classifiers.core.simd import prefer_wide_vectors
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE
from fuzzybench.classifiers.measures.definitions import Measure
from fuzzybench.classifiers.measures.snapshot import FunctionSnapshot, jit_recursively
from fuzzybench.classifiers.measures.top_k import EMPTY_DISTANCE, find_top_k_in_batches
from fuzzybench.classifiers.measures.vector_type import VECTOR_WIDTH, view_as_vectors

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_JIT_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
# The number of coordinates per batch of points, chosen so that a batch fits in the CPU cache.
_BATCH_ELEMENTS = 3000

# Called as kernel(queries, points, stride, out). Query i is compared with points[i * stride :].
type DistanceKernel = Callable[[Array, Array, int, Array], None]


class SlowMeasureWarning(UserWarning):
    """A user-defined measure runs in the interpreter, because numba cannot compile it."""


class _CallableRange:
    def __contains__(self, value: Any) -> bool:
        return callable(value)

    def __str__(self) -> str:
        return "a function of two rows"


FUNCTION = _CallableRange()


class FunctionSearch:
    """Nearest-neighbour search among fixed `points`, by the current state of any `measure`.

    Distances within `atol` of each other are tied. If `atol` is 0, the tolerance is relative.
    """

    def __init__(self, points: Array, measure: Measure, atol: float = 0.0) -> None:
        self.points = points
        self.measure = measure
        self.atol = atol
        # Copies of the last point pad the last tile, because `measure` may be undefined at zero.
        n_padded = len(points) + -len(points) % VECTOR_WIDTH
        rows = np.minimum(np.arange(n_padded), len(points) - 1)
        self.tiles = np.moveaxis(points[rows.reshape(-1, VECTOR_WIDTH)], 1, -1).copy()

    def nearest(self, queries: Array, k: int) -> tuple[Array, Array]:
        """Return the distances and row indices of up to `k` points per query, nearest first."""
        vector_kernel = _check_and_compile(self.measure, queries, self.points, _compile_vectorized)

        def compute_vectorized(batch: Array) -> Array:
            distances = np.empty((len(batch), len(self.tiles), VECTOR_WIDTH))
            vector_kernel(_as_read_only(batch), _as_read_only(self.tiles), 0, distances)
            distances = _validate_distances(self.measure, distances.reshape(len(batch), -1))
            distances[:, len(self.points) :] = EMPTY_DISTANCE
            return distances

        compute_distances = (
            compute_vectorized
            if vector_kernel
            else make_distance_function(self.measure, queries, self.points)
        )
        return find_top_k_in_batches(
            compute_distances,
            queries,
            n_points=len(self.points),
            k=k,
            rtol=0.0 if self.atol else TIE_TOLERANCE,
            atol=self.atol,
        )


def make_distance_function(
    measure: Measure, queries: Array, points: Array, group_size: int = 0
) -> Callable[[Array], Array]:
    """Return a function from a batch of queries to their distances to `points`.

    If `group_size` is not 0, query i is compared only with the i-th group of that many points.
    """
    kernel = _check_and_compile(measure, queries, points, _compile_scalar)
    if kernel is None:
        kernel = _make_kernel(measure, n_lanes=1)

    @np.errstate(all="ignore")
    def compute_distances(batch: Array) -> Array:
        distances = np.empty((len(batch), group_size or len(points)))
        kernel(_as_read_only(batch), _as_read_only(points), group_size, distances)
        return _validate_distances(measure, distances)

    return compute_distances


def _get_measure_name(measure: Any) -> str:
    return getattr(getattr(measure, "func", measure), "__name__", type(measure).__name__)


def _as_read_only(points: Array) -> Array:
    """Return a read-only view, so that a measure cannot modify the training data."""
    view = np.ascontiguousarray(points).view()
    view.flags.writeable = False
    return view


def _check_and_compile(measure: Measure, queries: Array, points: Array, compiler: Any) -> Any:
    """Evaluate one pair in Python, which checks indices, and then compile `measure`."""
    python_function = getattr(measure, "py_func", measure)
    with np.errstate(all="ignore"):
        result = python_function(_as_read_only(queries[0]), _as_read_only(points[0]))
    if np.ndim(result) or np.asarray(result).dtype.kind not in "biuf":
        raise ValueError(
            f"the measure {_get_measure_name(measure)} must return one number; got {result!r}"
        )
    with global_compiler_lock:
        return compiler(FunctionSnapshot.capture(measure), queries.ndim)


def _validate_distances(measure: Measure, distances: Array) -> Array:
    """Reject negative and NaN distances, and clip the others to [0, 1e300] in place."""
    if _count_out_of_range(distances.ravel()):
        min_distance = distances.min()
        if np.isnan(min_distance) or min_distance < -1e-9:
            raise ValueError(
                f"the measure {_get_measure_name(measure)} returned {min_distance}, but must "
                "return a distance of at least 0. Avoid division by 0, and convert a similarity s "
                "to 1 - s"
            )
        distances.clip(0, 1e300, out=distances)
    return distances


@compiled(_nrt=False)
def _count_out_of_range(values: Array) -> int:
    prefer_wide_vectors()
    count = 0
    for index in range(len(values)):
        count += not ((values[index] >= 0) & (values[index] <= 1e300))
    return count


def _make_kernel(measure: Any, n_lanes: int, extra_args: tuple[Any, ...] = ()) -> DistanceKernel:
    def fill_distances(queries: Array, points: Array, stride: int, out: Array) -> None:
        # Every query is compared with one batch of points while that batch is in the cache.
        batch_size = 1 + (8 + _BATCH_ELEMENTS // queries[0].size) // n_lanes
        for start in range(0, out.shape[1], batch_size):
            for query in range(len(queries)):
                query_point = queries[query]
                distances = out[query, start : start + batch_size]
                batch = points[query * stride + start :]
                for row in range(len(distances)):
                    distances[row] = measure(query_point, batch[row], *extra_args)

    return fill_distances


def _make_jitted_kernel(function: Any, n_lanes: int) -> DistanceKernel:
    """Wrap `function` in a numba kernel. Its defaults and `partial` keywords become constants."""
    wrapper = function if isinstance(function, partial) else partial(function)
    arguments = inspect.signature(wrapper.func).bind(*wrapper.args, None, None, **wrapper.keywords)
    arguments.apply_defaults()
    if wrapper.args or arguments.kwargs:
        raise TypeError(
            "its extra parameters must be positional-or-keyword, and passed by keyword; "
            f"got args={wrapper.args!r} and keyword-only arguments {arguments.kwargs!r}"
        )
    jit = njit(forceinline=True, no_cpython_wrapper=True, _nrt=True, **_JIT_OPTIONS)
    measure = jit_recursively(wrapper.func, jit, memo={})
    kernel = _make_kernel(measure, n_lanes, extra_args=arguments.args[2:])
    return njit(nogil=True, forceinline=True, _nrt=False, **_JIT_OPTIONS)(kernel)


def _make_empty_points(ndim: int) -> Array:
    """Return an array of no points, with which a call compiles a kernel and computes nothing."""
    return _as_read_only(np.empty((0,) + (1,) * (ndim - 1)))


@lru_cache(maxsize=256)
def _compile_vectorized(snapshot: FunctionSnapshot, ndim: int) -> DistanceKernel | None:
    """Compile a kernel that measures VECTOR_WIDTH pairs at once, or return None on failure."""
    with suppress(Exception):
        inner_kernel = _make_jitted_kernel(snapshot.function, VECTOR_WIDTH)

        @njit(nogil=True, _nrt=False, **_JIT_OPTIONS)
        def fill_distances(queries: Array, tiles: Array, stride: int, out: Array) -> None:
            prefer_wide_vectors()
            inner_kernel(queries, view_as_vectors(tiles), stride, view_as_vectors(out))

        out = np.empty((0, 0, VECTOR_WIDTH))
        fill_distances(_make_empty_points(ndim), _make_empty_points(ndim + 1), 0, out)
        return fill_distances
    return None


@lru_cache(maxsize=256)
def _compile_scalar(snapshot: FunctionSnapshot, ndim: int) -> DistanceKernel | None:
    """Compile a kernel that measures one pair at a time, or warn and return None on failure."""
    try:
        kernel = _make_jitted_kernel(snapshot.function, n_lanes=1)
        kernel(_make_empty_points(ndim), _make_empty_points(ndim), 0, np.empty((0, 0)))
    except Exception as error:
        lines = (line for line in str(error).splitlines() if line and "pipeline" not in line)
        _warn_once(_get_measure_name(snapshot.function), reason=next(lines, repr(error)))
        return None
    return kernel


@cache
def _warn_once(name: str, reason: str) -> None:
    warnings.warn(
        f"the measure {name} runs in plain Python, which is very slow, because numba cannot "
        f"compile it: {reason}",
        SlowMeasureWarning,
        stacklevel=1,
    )
