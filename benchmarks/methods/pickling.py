"""Pickling objects that are passed from Python, and hashing their content."""

import io
import types
from typing import Any

import cloudpickle

from fuzzybench.benchmarks.hashing import hash_bytes

# The proxy that a `lazy import` binds. Python 3.14 has none.
LAZY_IMPORT_TYPES = (types.LazyImportType,) if hasattr(types, "LazyImportType") else ()
# Class attributes that differ between two executions of the same definition.
_VOLATILE_ATTRIBUTES = ("__firstlineno__", "__slotnames__", "_abc_impl")


def _return_argument(value: Any) -> Any:
    return value


class Pickler(cloudpickle.Pickler):
    """cloudpickle, with support for lazy imports.

    `module_names` collects the modules of the pickled classes and functions.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.module_names: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        """Resolve a lazy import, and otherwise defer to cloudpickle."""
        if isinstance(value, LAZY_IMPORT_TYPES):
            return _return_argument, (value.resolve(),)
        if isinstance(value, types.ModuleType):
            self.module_names.add(value.__name__)
        elif isinstance(value, type | types.FunctionType):
            self.module_names.add(str(value.__module__))
        return super().reducer_override(value)


class _ContentPickler(Pickler):
    """Omits line numbers and identifiers, which change whenever a notebook cell is run again."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):
            names = (value.co_names, value.co_varnames, value.co_freevars)
            signature = (value.co_argcount, value.co_kwonlyargcount, value.co_flags)
            content = (value.co_code, value.co_exceptiontable, value.co_consts, names, signature)
            return tuple, (content,)
        python_function = getattr(value, "py_func", None)
        if isinstance(python_function, types.FunctionType):
            return tuple, ((python_function, getattr(value, "targetoptions", None)),)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            attributes = reduced[2][0].items()
            state = {name: item for name, item in attributes if name not in _VOLATILE_ATTRIBUTES}
            # cloudpickle's last two arguments identify one execution of the class statement.
            return tuple, (reduced[1][:-2],), state
        return reduced


def pickle_object(value: Any) -> tuple[bytes, frozenset[str]]:
    """Return the pickle of `value`, and the modules of its classes and functions."""
    file = io.BytesIO()
    pickler = Pickler(file)
    pickler.dump(value)
    return file.getvalue(), frozenset(pickler.module_names)


def hash_content(value: Any) -> str:
    """Hash the data of `value`, and any code that is pickled with it."""
    file = io.BytesIO()
    _ContentPickler(file).dump(value)
    return hash_bytes(file.getvalue())
