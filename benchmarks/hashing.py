"""Hashes of JSON values and files, and the versions of the installed libraries."""

import hashlib
import json
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")
_REPORTED_DISTRIBUTIONS = ("fuzzybench", *NUMERICAL_LIBRARIES, "lightgbm", "matplotlib")


def hash_bytes(content: bytes) -> str:
    """Return the SHA-256 hash of `content` in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def hash_json(value: object) -> str:
    """Hash a JSON value. Every stored key uses this, so none depends on a Python class name."""
    return hash_bytes(json.dumps(value, separators=(",", ":")).encode())


def hash_repr(*values: object) -> str:
    """Hash the `repr` of built-in values. Seeds and split identifiers are defined by this hash."""
    return hash_bytes(repr(values).encode())


def hash_file(path: Path) -> str:
    """Return the SHA-256 hash of a file's content in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def get_versions() -> dict[str, str]:
    """Return the versions of Python, fuzzybench and the libraries that affect the outputs."""
    library_versions = {name: metadata.version(name) for name in _REPORTED_DISTRIBUTIONS}
    return {"python": platform.python_version()} | library_versions
