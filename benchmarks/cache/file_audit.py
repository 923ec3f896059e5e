"""Recording the files that a method reads and writes, with Python's audit hook."""

import inspect
import os
import sys
import tempfile
import time
from dataclasses import dataclass, field
from importlib.util import source_from_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from fuzzybench.benchmarks.cache.dependencies import (
    CHANGED,
    MISSING,
    UNTRACKABLE,
    Dependencies,
    Dependency,
    DependencyKind,
    read_state,
)
from fuzzybench.benchmarks.cache.modules import get_top_level_name, is_installed, is_known_module

_PROCESS_EVENTS = {
    "subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.exec", "os.fork",
    "os.forkpty", "_winapi.CreateProcess", "_posixsubprocess.fork_exec",
}  # fmt: skip
_READ_EVENTS = {
    "open": DependencyKind.FILE,
    "sqlite3.connect": DependencyKind.FILE,
    "ctypes.dlopen": DependencyKind.FILE,
    "os.listdir": DependencyKind.LISTING,
    "os.scandir": DependencyKind.LISTING,
}
_EVENTS = frozenset({*_PROCESS_EVENTS, *_READ_EVENTS, "os.rename"})
_WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
# These modules read files and start processes for their own bookkeeping.
_IGNORED_CALLERS = {
    "importlib.metadata", "ctypes.util", "linecache", "mimetypes", "platform", "pkgutil",
    "tempfile", "uuid", "zipimport", "numba.core.dispatcher", read_state.__module__,
}  # fmt: skip
# A file's modification time may lag behind the system clock by this many seconds.
_TIMESTAMP_RESOLUTION = 0.02


@dataclass
class FileAccessLog:
    """What one method has read, written and started."""

    reads: Dependencies = field(default_factory=dict)
    written_paths: set[Path] = field(default_factory=set)
    first_subprocess_time: float = float("inf")


class FileAuditor:
    """Adds the file accesses of every thread to `log`, while that is not None."""

    def __init__(self) -> None:
        self.log: FileAccessLog | None = None
        # An installed package is shared by all methods, and may cache what it has read.
        self.shared_reads: Dependencies = {}
        self._ignored_prefixes = (tempfile.gettempdir() + os.sep, "/proc/", "/sys/", "/dev/")
        self._is_installed = False

    def start(self, log: FileAccessLog) -> None:
        """Record into `log`. The hook is installed on first use, since it cannot be removed."""
        self.log = log
        if not self._is_installed:
            self._is_installed = True
            sys.addaudithook(self._handle_event)

    def stop(self) -> None:
        """Stop recording."""
        self.log = None

    def _handle_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or (log := self.log) is None:
            return
        callers = _list_calling_modules()
        if _is_bookkeeping(callers):
            return
        if event in _PROCESS_EVENTS:
            log.first_subprocess_time = min(log.first_subprocess_time, time.time())
            # scikit-learn starts a process to count the cores, which affects no prediction.
            if not is_known_module(_find_first_non_standard(callers)):
                log.reads[UNTRACKABLE] = MISSING
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike | None):
            return
        path = os.fsdecode(arguments[0] or ".")
        if event == "os.rename":
            log.written_paths.add(Path(os.fsdecode(arguments[1])).resolve())
        elif event == "open" and arguments[2] & _WRITE_FLAGS:
            log.written_paths.add(Path(path).resolve())
        elif not callers[0].startswith("importlib._bootstrap"):
            self._record_read(log, Dependency(_READ_EVENTS[event], path), callers)
        elif event == "open":
            # This covers a module that is loaded by its path, and so bypasses the import hook.
            source_path = source_from_cache(path) if "__pycache__" in path else path
            self._record_read(log, Dependency(DependencyKind.FILE, source_path), callers)

    def _record_read(self, log: FileAccessLog, dependency: Dependency, callers: list[str]) -> None:
        path = Path(dependency.name)
        is_ignored = (
            dependency.name.startswith(self._ignored_prefixes) or "__pycache__" in path.parts
        )
        # The files of an installed package are covered by the dependency on that package.
        if is_ignored or is_installed(str(path.absolute())):
            return
        subprocess_time = log.first_subprocess_time - _TIMESTAMP_RESOLUTION
        if path.is_file() and path.stat().st_mtime > subprocess_time:
            log.written_paths.add(path.resolve())
        state = read_state(dependency)
        reads = self.shared_reads if any(map(_is_third_party, callers)) else log.reads
        if reads.setdefault(dependency, state) != state:
            reads[dependency] = CHANGED


def _list_calling_modules() -> list[str]:
    """Return the module of each frame above this module's own, innermost first."""
    names = []
    frame = inspect.currentframe()
    while frame:
        if frame.f_globals is not globals():
            names.append(str(frame.f_globals.get("__name__")))
        frame = frame.f_back
    return names


def _is_standard(module_name: str) -> bool:
    return get_top_level_name(module_name) in sys.stdlib_module_names


def _find_first_non_standard(callers: list[str]) -> str:
    return next((name for name in callers if not _is_standard(name)), "__main__")


def _is_bookkeeping(callers: list[str]) -> bool:
    """Return whether the innermost library frames belong to one of `_IGNORED_CALLERS`."""
    library_callers = takewhile(is_known_module, callers)
    return any(name in _IGNORED_CALLERS for name in library_callers)


def _is_third_party(module_name: str) -> bool:
    if module_name == "__main__" or is_known_module(module_name):
        return False
    return is_installed(str(getattr(sys.modules.get(module_name), "__file__", "")))
