"""Compilation with numba, with a disk cache that source edits invalidate.

This is the only module that uses numba's private cache API. If that API is absent, kernels are
compiled in each process and are not cached on disk.
"""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from threading import RLock
from typing import Any

import numba
from filelock import FileLock

from fuzzybench.classifiers.core.import_graph import find_import_closure

try:
    from numba.core.caching import FunctionCache
except ImportError:
    FunctionCache = object  # type: ignore[assignment,misc]

try:
    from numba.core.compiler_lock import global_compiler_lock
except ImportError:
    global_compiler_lock = RLock()  # type: ignore[assignment]

# numba's annotations omit several of its options.
njit: Any = numba.njit
# For kernels that allocate no array and see no infinity. Without reference counts, slices are free.
FAST_OPTIONS: dict[str, Any] = {"_nrt": False, "fastmath": True, "error_model": "numpy"}

_LOCK_TIMEOUT_SECONDS = 60
_CACHE_ATTRIBUTES = ("_index_key", "save_overload", "cache_path")


@cache
def _hash_file(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


class _DependencyCache(FunctionCache):
    """A cache keyed on imported sources too. numba tracks only the function's own file."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        paths = find_import_closure(function.__module__).values()
        self._dependency_hashes = frozenset(map(_hash_file, paths))

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return *super()._index_key(signature, codegen), self._dependency_hashes

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        # A full disk must not fail the fit.
        with suppress(OSError):
            super().save_overload(signature, compile_result)


def _add_file_lock(compile_or_load: Callable[[Any], Any], lock_path: Path) -> Callable[[Any], Any]:
    """Serialise `compile_or_load` across processes, so that one compiles and the others load."""

    def compile_with_lock(signature: Any) -> Any:
        # numba's lock comes first, so that all threads acquire the two locks in the same order.
        with global_compiler_lock, ExitStack() as stack:
            with suppress(OSError, NotImplementedError):
                stack.enter_context(FileLock(lock_path, timeout=_LOCK_TIMEOUT_SECONDS))
            return compile_or_load(signature)

    return compile_with_lock


def _enable_disk_cache(dispatcher: Any, function: Any) -> None:
    """Attach a disk cache, unless numba's private API is absent or no directory is writable."""
    has_cache_api = all(hasattr(FunctionCache, name) for name in _CACHE_ATTRIBUTES)
    if not (has_cache_api and hasattr(dispatcher, "_cache")):
        return
    try:
        disk_cache = _DependencyCache(function)
        lock_path = Path(disk_cache.cache_path, f"{function.__module__}.{function.__name__}.lock")
    except RuntimeError, TypeError:
        # RuntimeError: no directory is writable. TypeError: the private API has changed.
        return
    dispatcher._cache = disk_cache
    dispatcher.compile = _add_file_lock(dispatcher.compile, lock_path)


def compiled[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Return a `numba.njit` decorator with `options` that releases the GIL and caches on disk."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
        _enable_disk_cache(dispatcher, function)
        return dispatcher

    return decorate


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper of a `FAST_OPTIONS` kernel for inlining.

    LLVM does the inlining, which takes far less time than numba's own.
    """
    jit = njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **FAST_OPTIONS)
    return jit(function)
