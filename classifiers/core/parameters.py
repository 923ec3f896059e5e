"""Declarative validation of estimator parameters."""

import math
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np


class ParameterRange(Protocol):
    """A set of valid values. Its `str` completes the error message "<name> must be ..."."""

    def __contains__(self, value: Any, /) -> bool:
        """Return whether `value` is in the range."""


@dataclass(frozen=True)
class Number:
    """The range of finite numbers between two bounds.

    Parameters
    ----------
    low : float, default=-inf
        The lower bound.
    high : float, default=inf
        The upper bound, inclusive.
    whole : bool, default=False
        Accept only integers.
    above : bool, default=False
        Exclude `low` itself.

    Examples
    --------
    >>> 0 in Number(0, above=True)
    False
    >>> print(Number(1, whole=True))
    an integer of at least 1
    """

    low: float = -math.inf
    high: float = math.inf
    _: KW_ONLY
    whole: bool = False
    above: bool = False

    def __contains__(self, value: Any) -> bool:
        """Return whether `value` is in the range."""
        if not isinstance(value, Integral if self.whole else Real):
            return False
        number: Any = value
        if self.above and number == self.low:
            return False
        return self.low <= number <= self.high and abs(number) != math.inf

    def __str__(self) -> str:
        """Describe the range for an error message."""
        bounds = []
        if self.low > -math.inf:
            bounds.append(f" above {self.low:g}" if self.above else f" of at least {self.low:g}")
        if self.high < math.inf:
            bounds.append(f" at most {self.high:g}")
        return ("an integer" if self.whole else "a number") + " and".join(bounds)


class Choice:
    """The range that consists of a fixed set of options.

    Parameters
    ----------
    *options : str, bool or None
        The valid values.

    Examples
    --------
    >>> "max" in Choice("minmax", "max")
    True
    """

    def __init__(self, *options: str | bool | None) -> None:
        self.options = options

    def __contains__(self, value: Any) -> bool:
        """Return whether `value` is in the range."""
        is_scalar = value is None or isinstance(value, str | int | np.bool_)
        return is_scalar and value in self.options

    def __str__(self) -> str:
        """Describe the range for an error message."""
        listing = ", ".join(map(str, self.options))
        return f"one of {listing}" if len(self.options) > 1 else listing


class AnyOf:
    """The union of several ranges."""

    def __init__(self, *alternatives: ParameterRange) -> None:
        self.alternatives = alternatives

    def __contains__(self, value: Any) -> bool:
        """Return whether `value` is in the range."""
        return any(value in alternative for alternative in self.alternatives)

    def __str__(self) -> str:
        """Describe the range for an error message."""
        return ", or ".join(map(str, self.alternatives))


@dataclass(frozen=True)
class ListOf:
    """The range of non-empty collections whose items are all in `item_range`."""

    item_range: ParameterRange

    def __contains__(self, value: Any) -> bool:
        """Return whether `value` is in the range."""
        is_list = isinstance(value, Collection) and not isinstance(value, str | Mapping)
        return is_list and len(value) > 0 and all(item in self.item_range for item in value)

    def __str__(self) -> str:
        """Describe the range for an error message."""
        return f"a list in which each is {self.item_range}"


POSITIVE_INTEGER = Number(1, whole=True)
BOOLEAN = Choice(True, False)
NONE = Choice(None)


def check_parameter(name: str, value: object, valid_range: ParameterRange) -> None:
    """Raise ValueError if `value`, of the parameter `name`, is not in `valid_range`."""
    if value not in valid_range:
        raise ValueError(f"{name} must be {valid_range}; got {value!r}")


class Ranges(dict[str, ParameterRange]):
    """A dict from parameter names to their valid ranges, such as `Number` or `Choice`.

    Assign one to the class attribute `ranges` of an estimator. It extends the ranges of the base
    classes, and `fit` checks them all. The constructor is that of `dict`.

    Examples
    --------
    >>> ranges = Ranges(width=Number(0, above=True))
    >>> print(ranges["width"])
    a number above 0
    """


class ParameterCheckMixin:
    """Mixin that checks parameters against the `ranges` of a class and of its base classes."""

    ranges = Ranges()

    def check_parameters(self) -> None:
        """Check every parameter against its declared range. `fit` calls this first.

        Raises
        ------
        ValueError
            If a parameter is out of range.
        """
        merged_ranges = Ranges()
        for base_class in reversed(type(self).__mro__):
            merged_ranges |= vars(base_class).get("ranges", {})
        for name, valid_range in merged_ranges.items():
            check_parameter(name, getattr(self, name), valid_range)
