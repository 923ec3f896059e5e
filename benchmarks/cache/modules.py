"""Classifying a module as the user's code, a third-party package or a known library."""

import os
import sys
import sysconfig
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path

from fuzzybench.benchmarks.methods.spec import PipelineSpec
from fuzzybench.benchmarks.methods.user_code import UserCode

# These are covered by the versions in every key, or do no arithmetic.
CORE_PACKAGES = frozenset(
    {"numpy", "scipy", "sklearn", "numba", "llvmlite", "pandas", "joblib", "cloudpickle"}
)
# The packages of the built-in names. They read no files and keep no state between fits.
KNOWN_PACKAGES = CORE_PACKAGES | {"fuzzybench", "lightgbm", "catboost"}
_STANDARD_LIBRARY_DIRECTORY = sysconfig.get_path("stdlib") + os.sep


def get_top_level_name(module_name: str) -> str:
    """Return the part of `module_name` before the first dot."""
    return module_name.partition(".")[0]


def is_known_module(module_name: str) -> bool:
    """Return whether a module belongs to the standard library or to `KNOWN_PACKAGES`."""
    package = get_top_level_name(module_name)
    return package in KNOWN_PACKAGES or package in sys.stdlib_module_names


def is_installed(path: str) -> bool:
    """Return whether `path` is in site-packages or in the standard library."""
    return f"-packages{os.sep}" in path or path.startswith(_STANDARD_LIBRARY_DIRECTORY)


def uses_unknown_code(spec: PipelineSpec) -> bool:
    """Return whether a pipeline runs the user's Python code, or a third-party package."""
    return any(
        getattr(reference, "code", None) or not all(map(is_known_module, reference.module_names))
        for reference in spec.list_references()
    )


def find_module_spec(module_name: str) -> ModuleSpec | None:
    """Find the module that an import would load, without executing it or its parent packages."""
    parent_name = module_name.rpartition(".")[0]
    search_path = None
    if parent_name:
        parent_spec = find_module_spec(parent_name)
        search_path = list((parent_spec and parent_spec.submodule_search_locations) or ())
    for finder in sys.meta_path:
        # The finder of a namespace package looks up its parent, which may not be imported.
        with suppress(ImportError, KeyError, AttributeError, ValueError):
            if not isinstance(finder, UserCode) and (
                spec := finder.find_spec(module_name, search_path)
            ):
                return spec
    return None


def list_package_paths(module_name: str) -> list[Path]:
    """Return the directories of a package, or the file of a single module."""
    spec = find_module_spec(module_name)
    if spec and spec.submodule_search_locations:
        return [Path(location) for location in spec.submodule_search_locations]
    return [Path(str(spec.origin))] if spec and spec.has_location else []
