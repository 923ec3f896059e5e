"""Snapshots of the state that outlives an estimator: module globals and class attributes.

Default arguments, closures and caches of functions count too.
"""

import io
import pickle
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from fuzzybench.benchmarks.hashing import hash_bytes
from fuzzybench.benchmarks.methods.pickling import LAZY_IMPORT_TYPES

_SCALAR_TYPES = (type(None), bool, int, float, complex, str, bytes)
_GENERATOR_TYPES = (random.Random, np.random.RandomState, np.random.Generator)


class Variable(NamedTuple):
    """One name in a module, class or function."""

    owner: Any
    name: str
    # Such as `Prototypes.rules`.
    label: str
    module_name: str
    # None if the value cannot be pickled. It then counts as changed.
    value_hash: str | None
    # Whether the value is one that could contain training rows.
    may_contain_data: bool


class StateSnapshot:
    """The variables of the user's code that can be reached from `modules` and `objects`."""

    def __init__(self, modules: Mapping[str, ModuleType], objects: Iterable[Any]) -> None:
        self.variables: dict[tuple[int, str], Variable] = {}
        self.functions: list[FunctionType] = []
        self._module_names = modules.keys()
        # Holding the objects prevents the reuse of their ids.
        self._visited: dict[int, Any] = {}
        self._pending: list[Any] = []
        for root in (*modules.values(), *objects):
            self._hash_value(root)
        while self._pending:
            self._add_variables(self._pending.pop())

    def find_changes(self, later: StateSnapshot) -> list[tuple[Variable | None, Variable]]:
        """Return the earlier and later form of each variable that is new, changed or deleted."""
        changes: list[tuple[Variable | None, Variable]] = []
        for key, variable in (self.variables | later.variables).items():
            earlier = self.variables.get(key)
            is_unchanged = (
                earlier is not None
                and key in later.variables
                and earlier.value_hash is not None
                and earlier.value_hash == variable.value_hash
            )
            if not is_unchanged:
                changes.append((earlier, variable))
        return changes

    def _is_user_module(self, name: Any) -> bool:
        """Code that was pickled by value has no module in this process."""
        return name in self._module_names or name == "__main__" or name not in sys.modules

    def _identify_code(self, value: Any) -> str | None:
        """Return the identity of a module, class or function, and queue the user's for a visit."""
        if isinstance(value, ModuleType):
            is_user_code = vars(value).get("__name__") in self._module_names
        elif isinstance(value, type | FunctionType) or _is_cached_function(value):
            is_user_code = self._is_user_module(value.__module__)
        elif callable(value) and type(value).__module__.startswith("numba"):
            # A compiled function has a frozen copy of its globals.
            is_user_code = False
        else:
            return None
        if id(value) not in self._visited:
            self._visited[id(value)] = value
            if is_user_code:
                self._pending.append(value)
        return str(id(value))

    def _hash_value(self, value: Any) -> str | None:
        if type(value) in _SCALAR_TYPES:
            return hash_bytes(pickle.dumps(value))
        if identity := self._identify_code(value):
            return identity
        file = io.BytesIO()
        try:
            _StatePickler(file, self._identify_code).dump(value)
        except Exception:
            return None
        return hash_bytes(file.getvalue())

    def _add_variables(self, owner: Any) -> None:
        if isinstance(owner, dict):
            self._add_namespace(owner, owner, "", str(owner.get("__name__")))
        elif isinstance(owner, ModuleType):
            self._visit_globals(vars(owner))
        elif isinstance(owner, type):
            self._add_namespace(owner, vars(owner), f"{owner.__name__}.", owner.__module__)
            for base in owner.__bases__:
                self._identify_code(base)
        else:
            values = dict(vars(owner))
            if isinstance(owner, FunctionType):
                self.functions.append(owner)
                values |= _get_bound_values(owner)
                if self._is_user_module(owner.__globals__.get("__name__")):
                    self._visit_globals(owner.__globals__)
            else:
                values["cache"] = owner.cache_info().currsize
            self._add_namespace(owner, values, f"{owner.__qualname__}.", owner.__module__)

    def _visit_globals(self, namespace: dict[str, Any]) -> None:
        if id(namespace) not in self._visited:
            self._visited[id(namespace)] = namespace
            self._pending.append(namespace)

    def _add_namespace(
        self, owner: Any, values: Mapping[str, Any], prefix: str, module_name: str
    ) -> None:
        for name, value in list(values.items()):
            # Python keeps its own caches in these, but special methods are the user's code.
            if name == "_abc_impl" or (name.startswith("__") and not callable(value)):
                continue
            if isinstance(value, LAZY_IMPORT_TYPES):
                value_hash: str | None = "lazy import"
            else:
                value_hash = self._hash_value(value)
            self.variables[id(owner), name] = Variable(
                owner=owner,
                name=name,
                label=prefix + name,
                module_name=module_name,
                value_hash=value_hash,
                may_contain_data=_may_contain_data(value),
            )


class _StatePickler(cloudpickle.Pickler):
    """Pickles data by value, and code by the identity that `identify_code` returns."""

    def __init__(self, file: io.BytesIO, identify_code: Callable[[Any], str | None]) -> None:
        super().__init__(file)
        self.persistent_id = identify_code


def _is_cached_function(value: Any) -> bool:
    return hasattr(type(value), "cache_info") and hasattr(value, "__wrapped__")


def _get_bound_values(function: FunctionType) -> dict[str, Any]:
    """Return the default arguments and closure variables of `function`, by name."""
    code = function.__code__
    argument_names = reversed(code.co_varnames[: code.co_argcount])
    values = dict(zip(argument_names, reversed(function.__defaults__ or ()), strict=False))
    values |= function.__kwdefaults__ or {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            values[name] = None
    return values


def _may_contain_data(value: Any) -> bool:
    if isinstance(value, (*_SCALAR_TYPES, *_GENERATOR_TYPES, np.generic)):
        return False
    return bool(value) if isinstance(value, list | dict | set | deque) else True
