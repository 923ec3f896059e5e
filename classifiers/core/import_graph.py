"""The imports between the modules of this package, on which caches are keyed."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PACKAGE_NAME = "fuzzybench.classifiers"
_PACKAGE_DIRECTORY = Path(__file__).parents[1]


def find_import_closure(module_name: str) -> dict[str, Path]:
    """Return the source files of a module and its transitive imports within this package."""
    closure = {}
    pending_names = [module_name]
    while pending_names:
        name = pending_names.pop()
        if name not in closure and (path := _find_source_file(name, _PACKAGE_DIRECTORY)):
            closure[name] = path
            pending_names += _list_imports(path)
    return closure


@cache
def _find_source_file(module_name: str, package_directory: Path) -> Path | None:
    if not f"{module_name}.".startswith(f"{_PACKAGE_NAME}."):
        return None
    stem = package_directory.joinpath(*module_name.split(".")[2:])
    return next(filter(Path.is_file, [stem / "__init__.py", stem.with_suffix(".py")]), None)


@cache
def _list_imports(path: Path) -> list[str]:
    return list(_iter_imported_names(ast.parse(path.read_bytes())))


def _iter_imported_names(node: ast.AST) -> Iterator[str]:
    """Yield each dotted name that an import statement under `node` may load as a module."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom) and child.module:
            yield child.module
            yield from (f"{child.module}.{alias.name}" for alias in child.names)
        elif not isinstance(child, ast.expr):
            yield from _iter_imported_names(child)
