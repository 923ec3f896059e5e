"""A user's Python files, captured as text so that workers run exactly the code that was hashed."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from fuzzybench.benchmarks.files import read_bytes
from fuzzybench.benchmarks.hashing import hash_json


class CapturedModule(NamedTuple):
    """The absolute path and source text of one module."""

    path: str
    source: str


def find_module_file(directory: Path, module_name: str) -> Path | None:
    """Return the file of a user's module in `directory`, if there is one."""
    # A clone of this project may be in that directory, but only the installed package runs.
    if module_name.partition(".")[0] == "fuzzybench":
        return None
    stem = directory.joinpath(*module_name.split("."))
    candidates = (stem.with_suffix(".py"), stem / "__init__.py")
    return next((path for path in candidates if path.is_file()), None)


def _find_imports(tree: ast.AST, package: str) -> Iterator[str]:
    """Yield the absolute name of everything that a module in `package` may import."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


@dataclass(frozen=True, repr=False)
class UserCode(MetaPathFinder, Loader):
    """An importer for one file and the modules in its directory that it imports."""

    modules: dict[str, CapturedModule]

    @classmethod
    def capture(cls, module_name: str, path: Path, directory: Path) -> UserCode:
        """Read `path` as `module_name`, and recursively the modules of `directory` it imports."""
        modules = {}
        pending: list[tuple[str, Path | None]] = [(module_name, path)]
        while pending:
            name, file = pending.pop()
            if name in modules:
                continue
            # A directory without __init__.py is an empty package.
            file = file or directory.joinpath(*name.split("."), "__init__.py")
            source = decode_source(read_bytes(file)) if file.exists() or file == path else ""
            modules[name] = CapturedModule(str(file.resolve()), source)
            parent = name.rpartition(".")[0]
            if parent:
                pending.append((parent, find_module_file(directory, parent)))
            package = name if file.stem == "__init__" else parent
            for imported_name in _find_imports(ast.parse(source, str(file)), package):
                if imported_file := find_module_file(directory, imported_name):
                    pending.append((imported_name, imported_file))
        return cls(modules)

    def __hash__(self) -> int:
        return hash(tuple(self.modules))

    def hash_sources(self) -> str:
        """Hash the names and source text of the modules."""
        return hash_json(sorted([name, module.source] for name, module in self.modules.items()))

    def activate(self) -> None:
        """Make these modules importable, replacing other captured modules of the same names."""
        active_importers = list_active_importers()
        if self in active_importers:
            return
        for importer in active_importers:
            common_names = importer.modules.keys() & self.modules.keys()
            if any(importer.modules[name] != self.modules[name] for name in common_names):
                importer.deactivate()
        for name, captured in self.modules.items():
            # A notebook may have imported the file before it was edited.
            module = sys.modules.get(name)
            if getattr(module, "__file__", None) == captured.path and not is_captured(module):
                del sys.modules[name]
        sys.meta_path.insert(0, self)

    def deactivate(self) -> None:
        """Remove this importer and the modules that it has loaded."""
        sys.meta_path.remove(self)
        for name in self.modules:
            if is_captured(sys.modules.get(name)):
                del sys.modules[name]

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Return the spec of a captured module."""
        if fullname not in self.modules:
            return None
        file = self.modules[fullname].path
        spec = ModuleSpec(fullname, self, origin=file, is_package=Path(file).stem == "__init__")
        spec.has_location = True
        return spec

    def exec_module(self, module: ModuleType) -> None:
        """Execute the captured source in `module`."""
        path, source = self.modules[module.__name__]
        exec(compile(source, path, "exec"), vars(module))

    def get_source(self, name: str) -> str:
        """Return the captured source of a module, for tracebacks and `inspect`."""
        return self.modules[name].source


def is_captured(module: ModuleType | None) -> bool:
    """Return whether `module` was loaded by a `UserCode` importer."""
    return isinstance(getattr(module, "__loader__", None), UserCode)


def list_active_importers() -> list[UserCode]:
    """Return the `UserCode` importers in `sys.meta_path`."""
    return [finder for finder in sys.meta_path if isinstance(finder, UserCode)]


@contextmanager
def preserve_imports() -> Iterator[None]:
    """Restore the caller's modules on exit, and remove the captured copies."""
    previous_importers = list_active_importers()
    previous_modules = dict(sys.modules)
    try:
        yield
    finally:
        for importer in list_active_importers():
            if importer not in previous_importers:
                importer.deactivate()
        for name, module in previous_modules.items():
            sys.modules.setdefault(name, module)
