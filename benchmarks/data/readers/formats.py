"""Format detection and decompression, and dispatch to the reader for each format."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import IO, Any

from fuzzybench.benchmarks.data.readers.arff import read_arff
from fuzzybench.benchmarks.data.readers.delimited import read_delimited
from fuzzybench.benchmarks.data.readers.matrices import read_libsvm, read_matlab, read_parquet
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.data.readers.workbook import read_workbook
from fuzzybench.benchmarks.errors import UserError
from fuzzybench.benchmarks.files import DETECTED_ENCODINGS, MAX_FILE_BYTES, decode_text, read_bytes
from fuzzybench.stats.inference.formatting import format_list

_BINARY_READERS: dict[str, Callable[[bytes, str, str | None], RawTable]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    ".mat": read_matlab,
}
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_UNSUPPORTED_FORMATS = {
    "JSON": ".json .jsonl .ndjson", "XML": ".xml .xrff", "HTML": ".html .htm", "PDF": ".pdf",
    "Word": ".doc .docx", "Numbers": ".numbers", "SPSS": ".sav", "Stata": ".dta",
    "SAS": ".sas7bdat .xpt", "R": ".rds .rda .rdata", "HDF5": ".h5 .hdf5", "NumPy": ".npy .npz",
    "pickle": ".pkl .pickle", "Feather": ".feather .arrow", "SQLite": ".sqlite .db",
    "tar": ".tar .tgz", "RAR": ".rar", "7-Zip": ".7z",
}  # fmt: skip
_SUPPORTED_FORMATS_HINT = (
    "The supported formats are CSV and other delimited text, workbooks, ARFF, KEEL, LIBSVM, "
    "MATLAB and Parquet, uncompressed or as .gz, .bz2, .xz or .zip."
)
_ARFF_SIGNATURE = re.compile(rb"(?i)(?:\s|%.*+)*+@relation")
_LIBSVM_SIGNATURE = re.compile(
    rb"(?:\s|#.*+|[-+\d.]++ *\n)*+[-+\d.,]+(?:[ \t]+(?:qid|\d+):\S+)+\s*(?:#|\n|$)"
)
_DECOMPRESSION_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
)


def read_table(
    path: Path, sheet: str | None = None, separator: str | None = None, encoding: str | None = None
) -> RawTable:
    """Read the table in the file at `path`.

    The other parameters are those of `parse_table`.
    """
    return parse_table(
        read_bytes(path), str(path), sheet=sheet, separator=separator, encoding=encoding
    )


def parse_table(
    content: bytes,
    location: str,
    sheet: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> RawTable:
    """Parse a file's content in the format that its name or signature indicates.

    Parameters
    ----------
    content : bytes
        The content, optionally compressed.
    location : str
        The path of the file, for its suffix and for error messages.
    sheet : str, default=None
        The worksheet or MATLAB matrix to read, if there are several.
    separator : str, default=None
        The delimiter of a text file. None detects it.
    encoding : str, default=None
        The encoding of a text file that is not UTF-8 or UTF-16. None detects it.

    Returns
    -------
    RawTable
        The cells, and any metadata that the format declares.
    """
    path = PurePath(location.lower())
    if path.suffix == ".zip":
        members = extract_zip(content, location)
        if len(members) != 1:
            raise UserError(
                f"{location}: expected one data file or KEEL's partitions, but it contains "
                f"{format_list(members, 10) or 'nothing'}. Extract it, and give the "
                "data file's path."
            )
        member_name, content = members.popitem()
        path = PurePath(member_name.lower())
        location = f"{location}/{member_name}"
    if open_compressed := _DECOMPRESSORS.get(path.suffix):
        content = _decompress_stream(open_compressed(io.BytesIO(content)), location)
        path = path.with_suffix("")
    if read_binary := _BINARY_READERS.get(path.suffix):
        return read_binary(content, location, sheet)
    for format_name, suffixes in _UNSUPPORTED_FORMATS.items():
        if path.suffix in suffixes.split():
            raise UserError(
                f"{location}: {format_name} files are not supported. {_SUPPORTED_FORMATS_HINT}"
            )
    # The text readers require UTF-8, of which ASCII is a subset.
    if content.isascii() and b"\0" not in content:
        return _parse_utf8(content, location, separator)
    try:
        text, legacy_encoding = decode_text(
            content, location, legacy_encodings=[encoding] if encoding else DETECTED_ENCODINGS
        )
    except UserError as error:
        raise UserError(
            f"{error} If it is text, set `encoding`, or save it as UTF-8. {_SUPPORTED_FORMATS_HINT}"
        ) from None
    table = _parse_utf8(text.encode(), location, separator)
    if legacy_encoding:
        table.legacy_encoding = legacy_encoding
        note = f"the text is read as {legacy_encoding}"
        if encoding is None:
            note += (
                f", which gives '{_extract_non_ascii_sample(text)}'; if that is wrong, save the "
                "file as UTF-8 or set `encoding`, such as cp1250 (Central European), cp1251 "
                "(Cyrillic), cp1252 (Western European), cp1254 (Turkish) or gbk (Chinese)"
            )
        table.notes.append(note)
    return table


def _extract_non_ascii_sample(text: str) -> str:
    """Return the first cell or word of `text` that has a non-ASCII character."""
    match = re.search(r"[^\x00-\x7f][^\s,;|\"']{0,20}", text)
    if match is None:
        return ""
    return re.split(r"\W", text[max(0, match.start() - 20) : match.start()])[-1] + match[0]


def _parse_utf8(content: bytes, location: str, separator: str | None) -> RawTable:
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip(b"\x1a")
    if _ARFF_SIGNATURE.match(content):
        return read_arff(content.decode(), location)
    if separator is None and _LIBSVM_SIGNATURE.match(content):
        return read_libsvm(content, location)
    return read_delimited(content, location, separator)


def extract_zip(content: bytes, location: str) -> dict[str, bytes]:
    """Return the files of a ZIP archive by name, without the hidden files that macOS adds."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_decompressed_size(sum(info.file_size for info in archive.infolist()), location)
            return {
                name: archive.read(name)
                for name in archive.namelist()
                if not name.endswith("/") and not PurePath(name).name.startswith(".")
            }
    except _DECOMPRESSION_ERRORS as error:
        raise UserError(f"{location}: it cannot be decompressed ({error}).") from None


def _decompress_stream(stream: IO[bytes], location: str) -> bytes:
    try:
        with stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except _DECOMPRESSION_ERRORS as error:
        raise UserError(f"{location}: it cannot be decompressed ({error}).") from None
    _check_decompressed_size(len(content), location)
    return content


def _check_decompressed_size(n_bytes: int, location: str) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise UserError(
            f"{location}: its decompressed size is over the limit of {MAX_FILE_BYTES // 10**6} MB."
        )
