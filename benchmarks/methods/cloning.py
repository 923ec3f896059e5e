"""Cloning an estimator instance, so that nothing it has learned reaches a fold."""

import inspect
from typing import Any

from sklearn.base import clone

from fuzzybench.benchmarks.errors import UserError
from fuzzybench.benchmarks.methods.pickling import hash_content
from fuzzybench.benchmarks.methods.spec import is_estimator


def clone_unfitted(estimator: Any) -> Any:
    """Clone `estimator`, or raise `UserError` if the clone may contain learned state."""
    cloned = clone(estimator, safe=False)
    _check_unfitted(cloned)
    return cloned


def _check_unfitted(value: Any) -> None:
    """Check the nested estimators that lack `get_params`, which `clone` can only deep-copy."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            _check_unfitted(item)
    elif is_estimator(value) and hasattr(value, "get_params"):
        _check_unfitted(value.get_params(deep=False))
    elif is_estimator(value) and (names := _find_unexplained_attributes(value)):
        class_name = type(value).__name__
        raise UserError(
            f"this {class_name} object may already be fitted, which would leak test rows into "
            f"every fold: it has no `get_params`, and a new {class_name} does not reproduce its "
            f"attribute `{names[0]}`. Pass the class itself as `estimator`, with the constructor "
            "arguments under `params`."
        )


def _find_unexplained_attributes(estimator: Any) -> list[str]:
    """Return the attributes that differ from those of a newly constructed instance."""
    attributes = _get_attributes(estimator)
    try:
        signature = inspect.signature(type(estimator)).parameters
        arguments = {name: value for name, value in attributes.items() if name in signature}
        new_attributes = _get_attributes(type(estimator)(**clone(arguments, safe=False)))
    except Exception:
        return list(attributes)
    _check_unfitted(arguments)
    return [
        name
        for name, value in attributes.items()
        if name not in new_attributes or hash_content(value) != hash_content(new_attributes[name])
    ]


def _get_attributes(instance: Any) -> dict[str, Any]:
    state: Any = object.__getstate__(instance)
    # With `__slots__`, the state is a pair of optional dictionaries.
    dictionaries = state if isinstance(state, tuple) else [state]
    return {name: value for items in dictionaries for name, value in (items or {}).items()}
