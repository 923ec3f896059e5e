"""A numba SIMD vector type that holds one feature of many samples and supports arithmetic.

When a point's coordinates have this type, a user's loop over two points measures many pairs at
once. A loop that branches on a coordinate does not compile with it, and runs on scalars instead.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_cast, models, overload, register_model

VECTOR_WIDTH = 32
_LLVM_VECTOR = ir.VectorType(ir.DoubleType(), VECTOR_WIDTH)
_SCALAR_TYPES = types.Float | types.Integer


class _VectorType(types.Type):
    def unify(self, context: Any, other: Any) -> Any:
        """Unify with scalars, so that an accumulator can start as a number."""
        return self if isinstance(other, _SCALAR_TYPES) else None


_VECTOR = _VectorType("float64_vector")


@register_model(_VectorType)
def _make_data_model(manager: Any, numba_type: Any) -> Any:
    return models.PrimitiveModel(manager, numba_type, _LLVM_VECTOR)


@lower_cast(types.Float, _VectorType)
@lower_cast(types.Integer, _VectorType)
def _broadcast_scalar(context: Any, builder: Any, from_type: Any, to_type: Any, value: Any) -> Any:
    scalar = context.cast(builder, value, from_type, types.float64)
    vector = builder.insert_element(_LLVM_VECTOR(None), scalar, ir.IntType(32)(0))
    zero_mask = ir.VectorType(ir.IntType(32), VECTOR_WIDTH)(None)
    return builder.shuffle_vector(vector, vector, zero_mask)


def _view_as_vectors(typing_context: Any, array_type: Any) -> Any:
    """View a contiguous array whose last axis has length VECTOR_WIDTH as an array of vectors."""
    view_type = types.Array(
        _VECTOR, array_type.ndim - 1, "C", readonly=not array_type.mutable, aligned=False
    )

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array_type)(context, builder, arguments[0])
        view = context.make_array(view_type)(context, builder)
        shape = cgutils.unpack_tuple(builder, source.shape)
        strides = cgutils.unpack_tuple(builder, source.strides)
        context.populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=shape[:-1],
            strides=strides[:-1],
            itemsize=8 * VECTOR_WIDTH,
            meminfo=None,
        )
        return view._getvalue()

    return view_type(array_type), generate_code


view_as_vectors: Any = intrinsic(_view_as_vectors)


def _register_overloads(functions: list[Any], arity: int, emit: Callable[..., Any]) -> None:
    """Overload `functions` for vectors and scalars, with the IR that `emit(builder, ...)` emits."""

    def resolve_types(typing_context: Any, operand_types: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = cgutils.unpack_tuple(builder, arguments[0])
            vectors = [
                context.cast(builder, operand, operand_type, _VECTOR)
                for operand, operand_type in zip(operands, operand_types, strict=True)
            ]
            return emit(builder, *vectors)

        return _VECTOR(operand_types), generate_code

    apply_operation: Any = intrinsic(resolve_types)

    def overload_unary(a: Any) -> Any:
        return (lambda a: apply_operation((a,))) if a == _VECTOR else None

    def overload_binary(a: Any, b: Any) -> Any:
        are_numeric = all(isinstance(operand, _VectorType | _SCALAR_TYPES) for operand in (a, b))
        return (lambda a, b: apply_operation((a, b))) if are_numeric and _VECTOR in (a, b) else None

    for function in functions:
        register = overload(function, jit_options={"forceinline": True}, strict=False)
        register(overload_unary if arity == 1 else overload_binary)


def _make_intrinsic_emitter(name: str) -> Callable[..., Any]:
    def emit_call(builder: Any, *operands: Any) -> Any:
        function_type = ir.FunctionType(_LLVM_VECTOR, [_LLVM_VECTOR] * len(operands))
        llvm_name = f"llvm.{name}.v{VECTOR_WIDTH}f64"
        function = cgutils.get_or_insert_function(builder.module, function_type, llvm_name)
        # These flags let an integer power compile to a product.
        return builder.call(function, operands, fastmath=("reassoc", "afn", "nsz"))

    return emit_call


def _make_select_emitter(comparison: str) -> Callable[..., Any]:
    """Match Python's `max` and `min`: select `a` unless `b <comparison> a` holds."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, b, a), b, a)


_register_overloads([operator.add, operator.iadd], 2, ir.IRBuilder.fadd)
_register_overloads([operator.sub, operator.isub], 2, ir.IRBuilder.fsub)
_register_overloads([operator.mul, operator.imul], 2, ir.IRBuilder.fmul)
_register_overloads([operator.truediv, operator.itruediv], 2, ir.IRBuilder.fdiv)
_register_overloads([operator.pow, operator.ipow, pow], 2, _make_intrinsic_emitter("pow"))
_register_overloads([max], 2, _make_select_emitter(">"))
_register_overloads([min], 2, _make_select_emitter("<"))
_register_overloads([operator.neg], 1, ir.IRBuilder.fneg)
_register_overloads([abs, math.fabs, np.abs], 1, _make_intrinsic_emitter("fabs"))
_register_overloads([math.sqrt, np.sqrt], 1, _make_intrinsic_emitter("sqrt"))
