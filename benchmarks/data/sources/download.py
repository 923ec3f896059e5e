"""Downloads, with one policy for timeouts, retries and caching."""

import io
import json
import os
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from email.message import Message
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.error import HTTPError

from platformdirs import user_cache_path

from fuzzybench.benchmarks.errors import UserError
from fuzzybench.benchmarks.files import MAX_FILE_BYTES, write_atomically

UCI_URL = "https://archive.ics.uci.edu"
TIMEOUT_SECONDS = 20.0
# The delay before each attempt, in seconds.
RETRY_DELAYS = (0.0, 1.0, 3.0)
OFFLINE_MESSAGE = "downloads are disabled by FUZZYBENCH_OFFLINE"


class DownloadError(Exception):
    """A download failed permanently, or failed on every attempt."""


class NotFoundError(DownloadError):
    """The server responded, but has no resource at the URL."""


def is_offline() -> bool:
    """Return whether FUZZYBENCH_OFFLINE disables downloads."""
    return os.environ.get("FUZZYBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no")


def get_cache_directory() -> Path:
    """Return the download cache: FUZZYBENCH_CACHE, or the platform's user cache directory."""
    return Path(os.environ.get("FUZZYBENCH_CACHE") or user_cache_path("fuzzybench"))


def write_to_cache(relative_path: str, content: bytes) -> None:
    """Cache `content`. A failure is ignored, because it only causes another download."""
    with suppress(OSError):
        write_atomically(get_cache_directory() / relative_path, content)


def load_cached[T](
    name: str, relative_path: str, *, fetch: Callable[[], bytes], parse: Callable[[bytes], T]
) -> T:
    """Parse a cached file, downloading it if it is absent or invalid.

    Parameters
    ----------
    name : str
        The name of the data set in error messages.
    relative_path : str
        The path of the file in the cache directory.
    fetch : callable
        Downloads the content.
    parse : callable
        Parses the content. A download is cached only after this succeeds.

    Returns
    -------
    object
        The result of `parse`.
    """
    with suppress(OSError, ValueError, UserError):
        return parse((get_cache_directory() / relative_path).read_bytes())
    if is_offline():
        raise UserError(f"{name} is not in the cache, and {OFFLINE_MESSAGE}.")
    try:
        content = fetch()
    except DownloadError as error:
        raise UserError(f"{name} could not be fetched: {str(error).rstrip('.')}.") from None
    result = parse(content)
    write_to_cache(relative_path, content)
    return result


def pack_download(content: bytes, metadata: dict[str, Any]) -> bytes:
    """Combine a data file and its repository's metadata into one cache entry, with checksums."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("data", content)
        archive.writestr("metadata.json", json.dumps(metadata))
    return buffer.getvalue()


def unpack_download(cache_entry: bytes) -> tuple[bytes, dict[str, Any]]:
    """Invert `pack_download`, raising `ValueError` if `cache_entry` is corrupt."""
    try:
        with zipfile.ZipFile(io.BytesIO(cache_entry)) as archive:
            return archive.read("data"), json.loads(archive.read("metadata.json"))
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise ValueError(f"the cache entry is corrupt ({error})") from None


class Downloader:
    """An HTTP client that retries, and fails at once for a site that was already unreachable."""

    def __init__(self) -> None:
        self._outage_messages: dict[str, str] = {}

    def call_with_retries[T](self, site: str, download: Callable[[], T]) -> T:
        """Call `download` until it succeeds, or raise `DownloadError`.

        `site` is the key under which an outage is recorded.
        """
        if site in self._outage_messages:
            raise DownloadError(self._outage_messages[site])
        for delay in RETRY_DELAYS:
            time.sleep(delay)
            is_unreachable = False
            try:
                return download()
            except HTTPError as error:
                message = f"{error.url} returned HTTP {error.code}"
                if error.code < 500 and error.code != 429:
                    raise NotFoundError(message) from None
            except (ConnectionError, TimeoutError) as error:
                message = f"{site} cannot be reached ({error})"
                is_unreachable = True
            except (OSError, EOFError, ValueError, KeyError, TypeError, HTTPException) as error:
                message = f"the download from {site} is incomplete or invalid ({error})"
        if is_unreachable:
            self._outage_messages[site] = message
        raise DownloadError(message)

    def fetch_url(self, base_url: str, url_path: str) -> bytes:
        """Download `url_path` from the site at `base_url`, with retries."""
        return self.call_with_retries(base_url, lambda: download_url(f"{base_url}/{url_path}"))

    def fetch_uci_file(self, url_path: str, file_name: str) -> bytes:
        """Download `url_path` from UCI, and extract `file_name` from it if it is an archive."""
        content = self.fetch_url(UCI_URL, url_path)
        try:
            member = _extract_member(PurePosixPath(url_path).name, content, file_name)
        except ImportError:
            raise DownloadError(
                "UCI distributes it as a RAR archive, which requires the `rar` extra; run "
                f'`pip install ".[rar]"`, or extract {file_name} into the mirror directory'
            ) from None
        except Exception as error:
            raise DownloadError(f"{url_path} is not a valid archive ({error})") from None
        if member is None:
            raise DownloadError(f"{url_path} does not contain {file_name}")
        return member


def download_url(url: str) -> bytes:
    """Send one GET request. `requests` verifies TLS against certifi's certificates."""
    import requests

    try:
        with requests.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response:
            if not response.ok:
                raise HTTPError(url, response.status_code, response.reason, hdrs=Message(), fp=None)
            content = bytearray()
            for chunk in response.iter_content(1 << 16):
                content += chunk
                if len(content) > MAX_FILE_BYTES:
                    raise DownloadError(f"{url} is over the limit of {MAX_FILE_BYTES // 10**6} MB")
            return bytes(content)
    except (requests.ConnectionError, requests.Timeout) as error:
        raise ConnectionError(type(error).__name__) from None


def _extract_member(archive_name: str, content: bytes, member_name: str) -> bytes | None:
    """Search nested ZIP and RAR archives for `member_name`, which may be the file itself."""
    if archive_name == member_name:
        return content
    if archive_name.endswith(".rar"):
        from unrar.cffi.rarfile import RarFile

        with tempfile.TemporaryDirectory() as directory:
            archive_path = Path(directory, archive_name)
            archive_path.write_bytes(content)
            return RarFile(str(archive_path)).read(member_name)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for path in archive.namelist():
            name = PurePosixPath(path).name
            if name == member_name or name.endswith((".zip", ".rar")):
                member = _extract_member(name, archive.read(path), member_name)
                if member is not None:
                    return member
    return None
