"""Comparing recorded dependencies with their current state, in the main process."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fuzzybench.benchmarks.cache.dependencies import (
    CONFIG_DIRECTORY,
    MISSING,
    UNTRACKABLE,
    Dependencies,
    Dependency,
    DependencyKind,
    read_state,
)
from fuzzybench.benchmarks.cache.side_files import (
    list_side_directories,
    list_side_files,
    read_side_file_state,
)
from fuzzybench.benchmarks.files import make_relative
from fuzzybench.benchmarks.methods.spec import PipelineSpec

# The state of a side file that is not an input: the method writes it, or it is a data set.
_ANY_STATE = "*"


class DependencyState:
    """The state of each dependency, which is read once in a run.

    `dataset_paths` are the config's data files. Their content is in the keys of their own folds.
    """

    def __init__(self, config_directory: Path, dataset_paths: Iterable[Path] = ()) -> None:
        self._config_directory = config_directory.resolve()
        self._dataset_files = {self._make_side_file(path.resolve()) for path in dataset_paths}
        self._states = {CONFIG_DIRECTORY: str(self._config_directory)}
        self._side_files: dict[str, Dependencies] = {}

    def __getitem__(self, dependency: Dependency) -> str:
        if dependency not in self._states:
            self._states[dependency] = self._read_state(dependency)
        return self._states[dependency]

    def find_changed(self, recorded: Dependencies) -> Dependency | None:
        """Return a dependency that no longer has its `recorded` state, or a new side file."""
        if UNTRACKABLE in recorded:
            return UNTRACKABLE
        for dependency, state in recorded.items():
            if dependency.kind == DependencyKind.SIDE_DIRECTORY:
                side_files = self._scan_directory(dependency.name).keys()
                if new_files := side_files - recorded.keys() - self._dataset_files:
                    return min(new_files)
            elif state not in (_ANY_STATE, self[dependency]):
                return dependency
        return None

    def scan_side_files(self, spec: PipelineSpec) -> Dependencies:
        """Return the side files of a pipeline, unless its entry declares `files`."""
        dependencies: Dependencies = {}
        if spec.files_hash is None:
            for directory in list_side_directories(spec, self._config_directory):
                name = make_relative(directory, self._config_directory).as_posix()
                dependencies[Dependency(DependencyKind.SIDE_DIRECTORY, name)] = MISSING
                dependencies |= self._scan_directory(name)
        return dependencies

    def merge_dependencies(self, tracked: Dependencies, side_files: Dependencies) -> Dependencies:
        """Return the dependencies to store, from a worker's and those of `scan_side_files`."""
        merged = dict(side_files)
        for dependency, state in tracked.items():
            path = Path(dependency.name)
            is_inside = path.is_relative_to(self._config_directory)
            if dependency.kind == DependencyKind.OUTPUT:
                if side_files:
                    merged[self._make_side_file(path)] = _ANY_STATE
                continue
            merged[dependency] = state
            # A copy of the config's directory has its own files, at other absolute paths.
            if is_inside and dependency.kind in (DependencyKind.FILE, DependencyKind.LISTING):
                merged[CONFIG_DIRECTORY] = self[CONFIG_DIRECTORY]
        return merged

    def _make_side_file(self, path: Path) -> Dependency:
        name = make_relative(path, self._config_directory).as_posix()
        return Dependency(DependencyKind.SIDE_FILE, name)

    def _scan_directory(self, name: str) -> Dependencies:
        if name not in self._side_files:
            paths = list_side_files((self._config_directory / name).resolve())
            files = [UNTRACKABLE] if paths is None else map(self._make_side_file, paths)
            self._side_files[name] = {
                file: _ANY_STATE if file in self._dataset_files else self[file] for file in files
            }
        return self._side_files[name]

    def _read_state(self, dependency: Dependency) -> str:
        if dependency.kind != DependencyKind.SIDE_FILE:
            return read_state(dependency)
        with suppress(OSError):
            return read_side_file_state(self._config_directory / dependency.name)
        return MISSING
