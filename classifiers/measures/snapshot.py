"""Snapshots of a user's function, including every value that numba compiles in as a constant."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, Self

import numpy as np
from numba import typeof
from numba.extending import is_jitted

# numba has its own implementations of these packages' functions.
_NUMBA_SUPPORTED_PACKAGES = ("numpy", "numba", "math", "cmath", "builtins")


@dataclass(frozen=True)
class FunctionSnapshot:
    """A cache key that is equal only for the same code and the same referenced values."""

    function: Any = field(compare=False)
    state: Hashable

    @classmethod
    def capture(cls, function: Any) -> Self:
        """Record the current state of `function`."""
        return cls(function, _capture_state(function))


def jit_recursively(function: Any, jit: Callable[[Any], Any], memo: dict[Any, Any]) -> Any:
    """Apply `jit` to a copy of `function`, and to each user function that it references."""
    function = _unwrap_jitted(function)
    if not _is_user_function(function):
        return function
    if function in memo:
        return memo[function]
    # This entry ends the recursion if the function references itself.
    memo[function] = function
    jit_reference = partial(jit_recursively, jit=jit, memo=memo)
    jitted_globals = {
        name: jit_reference(value) for name, value in _get_referenced_globals(function).items()
    }
    closure = tuple(
        CellType(jit_reference(cell.cell_contents)) for cell in function.__closure__ or ()
    )
    function_copy = FunctionType(
        function.__code__,
        globals=function.__globals__ | jitted_globals,
        argdefs=function.__defaults__,
        closure=closure,
    )
    memo[function] = jit(function_copy)
    return memo[function]


def _unwrap_jitted(value: Any) -> Any:
    """Return the Python function of a jitted one, whose compiled code may hold stale values."""
    return value.py_func if is_jitted(value) else value


def _is_user_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and not _is_supported_module(value.__module__ or "")


def _is_supported_module(module_name: str) -> bool:
    return module_name.partition(".")[0] in _NUMBA_SUPPORTED_PACKAGES


def _iter_referenced_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_referenced_names(constant)


def _get_referenced_globals(function: FunctionType) -> dict[str, Any]:
    namespace = function.__globals__
    names = _iter_referenced_names(function.__code__)
    return {name: namespace[name] for name in names if name in namespace}


def _capture_state(measure: Any) -> Hashable:
    """Return a flat record of all that `measure` references, with each function and module once."""
    # Each value comes with the names that the referencing function uses, which may be attributes.
    pending: list[tuple[Any, tuple[str, ...]]] = [(measure, ())]
    record: list[Hashable] = []
    record_indices: dict[Any, int] = {}
    while pending:
        value, names = pending.pop()
        value = _unwrap_jitted(value)
        if _is_user_function(value):
            names = tuple(_iter_referenced_names(value.__code__))
        if _is_user_function(value) or isinstance(value, ModuleType):
            if (value, names) in record_indices:
                record.append(record_indices[value, names])
                continue
            record_indices[value, names] = len(record)
        key, children = _decompose_value(value, names)
        record.append((key, len(children)))
        pending += [(child, names) for child in children]
    return tuple(record)


def _decompose_value(value: Any, names: tuple[str, ...]) -> tuple[Hashable, tuple[Any, ...]]:
    """Return a key for `value` itself, and the values that it references."""
    if _is_user_function(value):
        global_items = _get_referenced_globals(value).items()
        closure_values = (cell.cell_contents for cell in value.__closure__ or ())
        return value.__code__, (*global_items, *closure_values, value.__defaults__)
    if isinstance(value, partial):
        return "partial", (value.func, value.args, *value.keywords.items())
    if isinstance(value, ModuleType):
        namespace = {} if _is_supported_module(value.__name__) else vars(value)
        attributes = tuple((name, namespace[name]) for name in names if name in namespace)
        return value.__name__, attributes
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), value
    if isinstance(value, np.ndarray | np.generic | bytearray):
        array = np.asarray(value)
        return (array.dtype, array.shape, array.tobytes()), ()
    try:
        key = typeof(value), value
        hash(key)
    except Exception:
        # numba cannot compile such a value in, so the function runs in Python and rereads it.
        return type(value).__qualname__, ()
    return key, ()
