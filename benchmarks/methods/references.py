"""References to a class, function or object that another process can load."""

import pickle
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Self

from fuzzybench.benchmarks.methods.pickling import hash_content, pickle_object
from fuzzybench.benchmarks.methods.user_code import UserCode

# The objects that this process has unpickled, by content hash.
unpickled_objects: dict[str, Any] = {}


@dataclass(frozen=True)
class ImportReference:
    """An attribute of an importable module, or of a user's captured file."""

    module_name: str
    attribute: str
    code: UserCode | None = None
    # The text in the config. Equal files in two directories may read different data files.
    config_text: str = ""

    @property
    def module_names(self) -> frozenset[str]:
        """The modules that `load` imports directly."""
        return frozenset([self.module_name])

    @property
    def is_builtin(self) -> bool:
        """Whether this package defines the attribute."""
        return self.code is None and self.module_name.startswith("fuzzybench.")

    def load(self) -> Any:
        """Import the module, and return the attribute."""
        if self.code:
            self.code.activate()
        return getattr(import_module(self.module_name), self.attribute)

    def to_json(self) -> dict[str, Any]:
        """Return the JSON value that identifies this reference in stored keys."""
        return {
            "module": self.module_name,
            "attribute": self.attribute,
            "code": self.code.hash_sources() if self.code else None,
            "text": self.config_text,
        }

    def __str__(self) -> str:
        return self.attribute


@dataclass(frozen=True)
class PickleReference:
    """An object passed from Python. Code defined in a notebook or script is pickled with it."""

    label: str
    content_hash: str
    module_names: frozenset[str] = field(repr=False)
    payload: bytes = field(repr=False, compare=False)
    # Unpickling a class in the process that defined it would replace its methods' globals.
    original: Any = field(default=None, repr=False, compare=False)
    is_builtin = False

    @classmethod
    def from_object(cls, value: Any) -> Self:
        """Pickle `value`."""
        payload, module_names = pickle_object(value)
        return cls(
            label=getattr(value, "__name__", None) or _make_label(value),
            content_hash=hash_content(value),
            module_names=module_names,
            payload=payload,
            original=value,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return PickleReference, (self.label, self.content_hash, self.module_names, self.payload)

    def load(self) -> Any:
        """Return the object, which another process unpickles on first use."""
        if self.original is not None:
            return self.original
        if self.content_hash not in unpickled_objects:
            unpickled_objects[self.content_hash] = pickle.loads(self.payload)
        return unpickled_objects[self.content_hash]

    def to_json(self) -> dict[str, Any]:
        """Return the JSON value that identifies this reference in stored keys."""
        return {"pickle": self.content_hash}

    def __call__(self, *arguments: Any) -> Any:
        """Call the object, so that a reference can serve as a scorer."""
        return self.load()(*arguments)

    def __str__(self) -> str:
        return self.label


Reference = ImportReference | PickleReference


def _make_label(value: Any) -> str:
    has_custom_repr = type(value).__repr__ is not object.__repr__
    return " ".join(repr(value).split())[:200] if has_custom_repr else type(value).__name__
