"""An import hook that records the user's modules and loads them from their source."""

import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType

from fuzzybench.benchmarks.cache.modules import is_installed, is_known_module


class UserModuleLoader(SourceFileLoader):
    """Ignores cached bytecode, which misses an edit of equal length within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        """Compile the module's source file."""
        return _compile_source(self.get_data(self.path), self.path)


@lru_cache(1000)
def _compile_source(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)


class UserModuleFinder(MetaPathFinder):
    """Calls `on_import` with the name of each module that is not installed, or is not found.

    The search itself is left to the finders that follow this one in `sys.meta_path`.
    """

    def __init__(self, on_import: Callable[[str], None]) -> None:
        self._on_import = on_import

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Return the spec of a user's source module, and None for any other."""
        if is_known_module(fullname):
            return None
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(fullname, path, target) for finder in finders)
        spec = next(filter(None, specs), None)
        if spec and is_installed(str(spec.origin)):
            return None
        self._on_import(fullname)
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = UserModuleLoader(fullname, str(spec.origin))
        return spec
