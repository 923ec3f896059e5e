"""A memory layout and compiler intrinsics for vectorised kernels. None changes a result."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fuzzybench.classifiers.core.base import Array

# The number of rows that a kernel processes in parallel. With fewer, LLVM unrolls the loop and
# does not vectorise it.
LANES = 64


def make_tiles(X: Array) -> Array:
    """Rearrange `X` to shape (n_tiles, n_features, LANES), padding the last tile with zeros."""
    n_samples, n_features = X.shape
    padded = np.zeros((n_samples + -n_samples % LANES, n_features))
    padded[:n_samples] = X
    return np.ascontiguousarray(padded.reshape(-1, LANES, n_features).transpose(0, 2, 1))


def _prefer_wide_vectors(typing_context: Any) -> Any:
    """Request 512-bit vectors, as LLVM defaults to 256. Processors without them ignore this."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # llvmlite's `add` accepts only attributes that have no value.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    return types.none(), generate_code


def _allocate_on_stack(typing_context: Any, like: Any, length: Any) -> Any:
    """Allocate `length` elements of the dtype of `like`. Unaliased, they can stay in registers."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(like.dtype), length.literal_value)

    return types.CPointer(like.dtype)(like, length), generate_code


def _make_binary_intrinsic(llvm_name: str) -> Any:
    """Wrap an LLVM intrinsic of two floats that are not NaN."""

    def resolve_types(typing_context: Any, a: Any, b: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            float_type = arguments[0].type
            function_type = ir.FunctionType(float_type, [float_type, float_type])
            function = builder.module.declare_intrinsic(llvm_name, [float_type], function_type)
            return builder.call(function, arguments, fastmath=("nnan", "nsz"))

        return a(a, a), generate_code

    return intrinsic(resolve_types)


def _find_lowest_bit(typing_context: Any, bits: Any) -> Any:
    """Return the index of the lowest set bit. Iterating a mask by it avoids a branch per lane."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate_code


# Callers do not pass the typing context, which numba's annotations cannot express.
prefer_wide_vectors: Any = intrinsic(_prefer_wide_vectors)
allocate_on_stack: Any = intrinsic(prefer_literal=True)(_allocate_on_stack)
find_lowest_bit: Any = intrinsic(_find_lowest_bit)
# `x[i] = max(x[i], y)` compiles to a masked store, which is slow on AMD's AVX2 processors.
fast_max = _make_binary_intrinsic("llvm.maxnum")
fast_min = _make_binary_intrinsic("llvm.minnum")
