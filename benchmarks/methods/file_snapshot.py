"""The content of an external program's files, which is hashed and sent to the workers."""

import atexit
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from fuzzybench.benchmarks.errors import UserError
from fuzzybench.benchmarks.files import make_relative
from fuzzybench.benchmarks.hashing import hash_bytes, hash_json

MAX_SNAPSHOT_BYTES = 200_000_000


@dataclass(frozen=True)
class FileSnapshot:
    """Files, as pairs of a path relative to the config's `directory` and the content."""

    directory: Path
    contents: tuple[tuple[str, bytes], ...]

    @classmethod
    def read(cls, directory: Path, patterns: Iterable[Path]) -> Self:
        """Read the files, directories and wildcards in `patterns`."""
        paths: set[Path] = set()
        for pattern in patterns:
            matches = _expand_pattern(directory / pattern)
            if not matches:
                raise UserError(f"{directory / pattern}: there is no such file or directory.")
            for match in matches:
                paths.update([match, *match.rglob("*")])
        files = sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)
        total_bytes = sum(path.stat().st_size for path in files)
        if total_bytes > MAX_SNAPSHOT_BYTES:
            raise UserError(
                f"the files have {total_bytes // 10**6} MB, and the limit is "
                f"{MAX_SNAPSHOT_BYTES // 10**6} MB."
            )
        contents = ((str(make_relative(path, directory)), path.read_bytes()) for path in files)
        return cls(directory.resolve(), tuple(contents))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def hash_contents(self) -> str:
        """Hash the relative paths and the content of the files."""
        return hash_json([[name, hash_bytes(content)] for name, content in self.contents])

    def provide_directory(self) -> Path:
        """Return `directory` or, on another machine or after an edit, a temporary copy."""
        is_unmodified = self.directory.is_dir() and all(
            (self.directory / name).is_file() and (self.directory / name).read_bytes() == content
            for name, content in self.contents
        )
        return self.directory if is_unmodified else _extract_snapshot(self)


def _expand_pattern(pattern: Path) -> list[Path]:
    if pattern.exists():
        return [pattern]
    pattern = pattern.absolute()
    return list(Path(pattern.anchor).glob(str(pattern.relative_to(pattern.anchor))))


@cache
def _extract_snapshot(snapshot: FileSnapshot) -> Path:
    root = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    # As deep as the original, so that paths with `..` stay inside `root`.
    directory = root.joinpath(*snapshot.directory.parts[1:])
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in snapshot.contents:
        # A file on another Windows drive is used where it is, and must not be overwritten.
        if Path(name).is_absolute():
            continue
        path = (directory / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o700)
    return directory
