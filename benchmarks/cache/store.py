"""The prediction store: one SQLite file of arrays and JSON, without pickles."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from fuzzybench.benchmarks.cache.dependencies import Dependencies, Dependency, DependencyKind
from fuzzybench.benchmarks.cache.fold_result import FoldResult, SerializedFoldResult
from fuzzybench.benchmarks.errors import UserError
from fuzzybench.benchmarks.hashing import hash_bytes

FORMAT_VERSION = 2
STORE_FILE_NAME = "predictions.sqlite"
# The script at index i upgrades format i to format i + 1. Format 0 is an empty file.
_MIGRATIONS = (
    """CREATE TABLE fits (key TEXT PRIMARY KEY,
        facts TEXT, test BLOB, predictions BLOB, scores BLOB);
    CREATE TABLE last_run (only_row INTEGER PRIMARY KEY, contents TEXT);""",
    """ALTER TABLE fits ADD COLUMN checksum INTEGER;
    CREATE TABLE sources (id TEXT PRIMARY KEY, contents TEXT);""",
)


class StoredRow(NamedTuple):
    """A row's key, and its first two parts."""

    key: str
    job_key: str
    dependencies_id: str


def _compute_checksum(row_key: str, result: SerializedFoldResult) -> int:
    checksum = zlib.crc32(row_key.encode())
    for column in result:
        # A column is NULL without class scores, and may have any type if it is corrupt.
        checksum = zlib.crc32(column if isinstance(column, bytes) else b"None", checksum)
    return checksum


def _compute_dependencies_id(contents: bytes) -> str:
    return hash_bytes(contents)[:16]


class Store:
    """A row's key joins the job's key, the id of its dependencies and a hash of its predictions.

    So reverting an edit refits nothing, and a refit never changes the rows of an earlier run.
    """

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.connection = connection
        self.path = path
        # The checksums of the rows that have been verified or written.
        self.checksums: dict[str, int] = {}

    def list_rows(self) -> list[StoredRow]:
        """Return the rows of format 2, newest first."""
        rows = []
        for _, key in sorted(self.connection.execute("SELECT rowid, key FROM fits"), reverse=True):
            text = key.decode(errors="replace") if isinstance(key, bytes) else ""
            if len(parts := text.split(":")) == 3:
                rows.append(StoredRow(text, parts[0], parts[1]))
        return rows

    def read_dependency_sets(self) -> dict[str, Dependencies]:
        """Return every intact set of dependencies, by its id."""
        dependency_sets = {}
        for (contents,) in self.connection.execute("SELECT contents FROM sources"):
            with suppress(ValueError, TypeError):
                dependency_sets[_compute_dependencies_id(contents)] = {
                    Dependency(DependencyKind(kind), name): state
                    for kind, name, state in json.loads(contents)
                }
        return dependency_sets

    def read_row(self, row_key: str) -> SerializedFoldResult | None:
        """Return a row, or None if it is missing or corrupt."""
        row = self.connection.execute("SELECT * FROM fits WHERE key = ?", (row_key,)).fetchone()
        if row is None:
            return None
        result = SerializedFoldResult(*row[1:5])
        # Format 1 has no checksums, and no colon in its keys.
        if ":" in row_key and row_key not in self.checksums:
            if row[5:] != (_compute_checksum(row_key, result),):
                return None
            self.checksums[row_key] = row[5]
        return result

    def read_result(self, row_key: str, with_scores: bool) -> FoldResult:
        """Return the result in a row, or raise `UserError` if it is corrupt."""
        with suppress(ValueError, KeyError, zlib.error):
            if result := self.read_row(row_key):
                return FoldResult.deserialize(
                    result if with_scores else result._replace(scores=None)
                )
        raise UserError(f"{self.path} has a corrupt fold. Run the experiment again to refit it.")

    def write_results(
        self, results: Iterable[tuple[str, SerializedFoldResult]], dependencies: Dependencies
    ) -> list[str]:
        """Store pairs of a job key and a result in one transaction, and return the row keys."""
        records = sorted([kind.value, name, state] for (kind, name), state in dependencies.items())
        contents = json.dumps(records).encode()
        dependencies_id = _compute_dependencies_id(contents)
        rows = []
        for job_key, result in results:
            row_key = f"{job_key}:{dependencies_id}:{zlib.crc32(result.predictions):x}"
            self.checksums[row_key] = _compute_checksum(row_key, result)
            rows.append((row_key, *result, self.checksums[row_key]))
        with self.connection:
            self.connection.execute(
                "REPLACE INTO sources VALUES (?, ?)", (dependencies_id, contents)
            )
            self.connection.executemany("REPLACE INTO fits VALUES (?, ?, ?, ?, ?, ?)", rows)
        return [row[0] for row in rows]

    def write_run_index(self, index: dict[str, Any], is_partial: bool) -> None:
        """Store which rows the directory's tables, or those of its partial run, were made from."""
        contents = zlib.compress(json.dumps(index).encode(), level=1)
        with self.connection:
            self.connection.execute(
                "REPLACE INTO last_run VALUES (?, ?)", (2 if is_partial else 1, contents)
            )

    def read_run_index(self, is_partial: bool) -> dict[str, Any]:
        """Return what `write_run_index` stored, or an empty dictionary."""
        query = "SELECT contents FROM last_run WHERE only_row = ?"
        with suppress(TypeError, ValueError, zlib.error):
            (contents,) = self.connection.execute(query, (2 if is_partial else 1,)).fetchone()
            # Format 1 did not compress it.
            return json.loads(contents if contents[:1] == b"{" else zlib.decompress(contents))
        return {}


def _open_connection(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=60)
    connection.text_factory = bytes
    return connection


def _read_format_version(connection: sqlite3.Connection, path: Path) -> int:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format {version}, from a newer fuzzybench. Upgrade, or use another --out."
        )
    return version


@contextmanager
def open_store(directory: Path, writable: bool = False) -> Iterator[Store]:
    """Open the store in `directory`. If `writable`, upgrade it to the current format."""
    path = directory / STORE_FILE_NAME
    try:
        with closing(_open_connection(path)) as connection:
            version = _read_format_version(connection, path)
            while writable and version < FORMAT_VERSION:
                script = f"{_MIGRATIONS[version]} PRAGMA user_version = {version + 1};"
                connection.executescript(f"BEGIN; {script} COMMIT;")
                version += 1
            yield Store(connection, path)
    except sqlite3.OperationalError as error:
        raise UserError(
            f"{path}: {error}. Finished folds are stored; "
            "when the disk has free space, the same command resumes."
        ) from None
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path} is corrupt ({error}). Run the experiment again to repair it."
        ) from None


def repair_store(directory: Path) -> Path | None:
    """If the store is corrupt, rename it, copy its readable rows, and return its new path."""
    path = directory / STORE_FILE_NAME
    if not _is_corrupt(path):
        return None
    candidates = (path.with_name(f"damaged-{number}.sqlite") for number in count(1))
    backup_path = path.rename(next(name for name in candidates if not name.exists()))
    with (
        closing(_open_connection(backup_path)) as backup,
        open_store(directory, writable=True) as store,
        store.connection,
    ):
        for table, column_count in (("sources", 2), ("fits", 6)):
            placeholders = ", ".join(["CAST(? AS TEXT)"] + ["?"] * (column_count - 1))
            with suppress(sqlite3.Error, UnicodeDecodeError):
                # This lets SQLite read a file that is shorter than its header says.
                backup.execute("PRAGMA writable_schema = ON")
                for row in backup.execute(f"SELECT * FROM {table}"):
                    store.connection.execute(f"REPLACE INTO {table} VALUES ({placeholders})", row)
    return backup_path


def _is_corrupt(path: Path) -> bool:
    try:
        with closing(_open_connection(path)) as connection:
            _read_format_version(connection, path)
            return connection.execute("PRAGMA quick_check(1)").fetchone() != (b"ok",)
    except sqlite3.OperationalError:
        # The file is locked or unreadable.
        return False
    except sqlite3.DatabaseError, UnicodeDecodeError:
        return True
