"""The dependencies of a fit, and their states.

A stored fold result is reused only while each of its dependencies has the recorded state.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fuzzybench.benchmarks.cache.modules import (
    find_module_spec,
    is_known_module,
    list_package_paths,
)
from fuzzybench.benchmarks.hashing import hash_file, hash_json


class DependencyKind(StrEnum):
    """What a dependency's name refers to. The values are stored."""

    MODULE = "module"
    # Every file of a package.
    PACKAGE = "package"
    # A file that the fit opened, and a directory that it listed.
    FILE = "file"
    LISTING = "listing"
    # An environment variable or, if the name ends in `_`, all variables with that prefix.
    VARIABLE = "variable"
    # A file that the fit wrote. It is not stored.
    OUTPUT = "output"
    # See `side_files`. Both are relative to the config's directory.
    SIDE_DIRECTORY = "side_directory"
    SIDE_FILE = "side_file"
    CONFIG_DIRECTORY = "home"
    PRECOMPUTED = "shipped"
    UNTRACKABLE = "unknown"


class Dependency(NamedTuple):
    """Something that can change a fit, and that its key does not cover."""

    kind: DependencyKind
    name: str = ""


type Dependencies = dict[Dependency, str]

# The fit ran something that cannot be tracked, such as another program.
UNTRACKABLE = Dependency(DependencyKind.UNTRACKABLE)
CONFIG_DIRECTORY = Dependency(DependencyKind.CONFIG_DIRECTORY)
# The result was not fitted here. Each run that uses it stores it again.
PRECOMPUTED = Dependency(DependencyKind.PRECOMPUTED)

# The state of something that does not exist.
MISSING = ""
# The state of something that differed between the fits of one worker.
CHANGED = "changed"

_LARGE_FILE_BYTES = 2**20
_HASH_LENGTH = 24


def read_state(dependency: Dependency, environment: Mapping[str, str] = os.environ) -> str:
    """Return a string that changes whenever `dependency` does."""
    name = dependency.name
    with suppress(OSError):
        match dependency.kind:
            case DependencyKind.MODULE:
                return _read_module_state(name)
            case DependencyKind.PACKAGE:
                return _read_package_state(name)
            case DependencyKind.FILE:
                return _read_file_state(Path(name))
            case DependencyKind.LISTING:
                entries = {path.name for path in Path(name).iterdir()} - {"__pycache__"}
                return hash_json(sorted(entries))[:_HASH_LENGTH]
            case DependencyKind.VARIABLE:
                return _read_variable_state(name, environment)
    return MISSING


def get_source_hash(state: str) -> str:
    """Return the part of a module's or package's state that is equal on every platform."""
    return state.partition(" ")[0]


def _read_module_state(module_name: str) -> str:
    spec = find_module_spec(module_name)
    if not (spec and spec.has_location):
        return MISSING
    path = Path(str(spec.origin))
    if path.suffix != ".py":
        return f"binary {_read_file_state(path)} {path}"
    # A user's module may find its data files relative to its own path.
    location = "" if is_known_module(module_name) else path
    return f"{_read_file_state(path)} {location}".strip()


def _read_package_state(package_name: str) -> str:
    """Hash the content of the Python files and small files, and the size of large binaries."""
    source_hashes = []
    other_states = []
    for root in list_package_paths(package_name):
        for path in _walk_files(root):
            if path.suffix == ".py":
                source_hashes.append(hash_file(path))
            elif (size := path.stat().st_size) < _LARGE_FILE_BYTES:
                other_states.append(hash_file(path))
            else:
                other_states.append(str(size))
    if not (source_hashes or other_states):
        return MISSING
    return f"{hash_json(source_hashes)[:_HASH_LENGTH]} {hash_json(other_states)[:_HASH_LENGTH]}"


def _walk_files(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for directory, subdirectories, file_names in root.walk():
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__", "include", "tests"})
        paths = (directory / name for name in sorted(file_names))
        yield from filter(Path.is_file, paths)


def _read_variable_state(name: str, environment: Mapping[str, str]) -> str:
    if name.endswith("_"):
        items = sorted(item for item in environment.items() if item[0].startswith(name))
    else:
        items = [(name, environment[name])] if name in environment else []
    return hash_json(items)[:_HASH_LENGTH] if items else MISSING


def _read_file_state(path: Path) -> str:
    if not path.is_file():
        return MISSING
    status = path.stat()
    # A small file is always read, since its timestamp may not show a very recent edit.
    if status.st_size < _LARGE_FILE_BYTES:
        return hash_file(path)[:_HASH_LENGTH]
    return _hash_large_file(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(1000)
def _hash_large_file(path: Path, *version: int) -> str:
    return hash_file(path)[:_HASH_LENGTH]
