"""The data files beside a user's method, which all count as its dependencies.

Python cannot observe a file that compiled code opens, or a test of whether a file exists.
"""

import os
from contextlib import suppress
from pathlib import Path

from fuzzybench.benchmarks.cache.modules import is_installed, is_known_module, list_package_paths
from fuzzybench.benchmarks.hashing import hash_file
from fuzzybench.benchmarks.methods.references import ImportReference
from fuzzybench.benchmarks.methods.spec import PipelineSpec

MAX_SIDE_FILES = 5000
_MAX_HASHED_BYTES = 2**20
# Code, configs, documents and logs. If Python code opens one of these, it is tracked as usual.
_IGNORED_SUFFIXES = {
    ".py", ".pyc", ".ipynb", ".m", ".r", ".sh", ".yaml", ".yml",
    ".md", ".tex", ".bib", ".aux", ".docx", ".html", ".pdf", ".png", ".svg", ".log", ".out",
}  # fmt: skip
# A directory that contains one of these is an output directory or a Python environment.
_IGNORED_DIRECTORY_MARKERS = ("predictions.sqlite", ".written.json", "pyvenv.cfg", "conda-meta")


def list_side_directories(spec: PipelineSpec, config_directory: Path) -> set[Path]:
    """Return the directories of the user's code in `spec` and, if there is any, of the config."""
    directories = set()
    for reference in spec.list_references():
        if isinstance(reference, ImportReference) and reference.code:
            directories.add(Path(reference.code.modules[reference.module_name].path).parent)
            continue
        for name in reference.module_names:
            if is_known_module(name):
                continue
            # Code from a notebook has no file.
            paths = [] if name == "__main__" else list_package_paths(name)
            for path in paths or [config_directory]:
                if not is_installed(str(path)):
                    directories.add(path if path.is_dir() else path.parent)
    if not directories:
        return set()
    return {directory.resolve() for directory in (*directories, config_directory)}


def list_side_files(root: Path) -> list[Path] | None:
    """Return the data files below `root`, or None if there are more than `MAX_SIDE_FILES`."""
    paths = []
    directory_count = 0
    for directory, subdirectories, file_names in root.walk(follow_symlinks=True):
        directory_count += 1
        entry_names = {*subdirectories, *file_names}
        if directory != root and entry_names.intersection(_IGNORED_DIRECTORY_MARKERS):
            subdirectories.clear()
            continue
        subdirectories[:] = [name for name in subdirectories if not _is_hidden(name)]
        paths += [
            directory / name
            for name in file_names
            if not _is_hidden(name) and Path(name).suffix.lower() not in _IGNORED_SUFFIXES
        ]
        if max(len(paths), directory_count) > MAX_SIDE_FILES:
            return None
    return [path for path in paths if path.is_file() and not _is_console_log(path)]


def read_side_file_state(path: Path) -> str:
    """Hash a small file. A large one is identified by its size and modification time."""
    status = path.stat()
    if status.st_size < _MAX_HASHED_BYTES:
        with suppress(OSError):
            return hash_file(path)[:24]
    return f"{status.st_size} {status.st_mtime_ns}"


def _is_hidden(name: str) -> bool:
    # Microsoft Office creates a lock file with the prefix `~$`.
    return name.startswith((".", "~$", "__pycache__"))


def _is_console_log(path: Path) -> bool:
    """Return whether standard output or standard error is redirected to `path`."""
    with suppress(OSError):
        return any(os.path.samestat(path.stat(), os.fstat(descriptor)) for descriptor in (1, 2))
    return False
