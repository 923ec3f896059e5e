"""UCI data sets by id, through the API that its ucimlrepo client uses."""

import io
import json
from functools import partial
from typing import Any

import pandas as pd

from fuzzybench.benchmarks.data.numbers import MISSING_MARKERS, is_number
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.data.sources.download import (
    UCI_URL,
    Downloader,
    DownloadError,
    download_url,
    load_cached,
    pack_download,
    unpack_download,
)
from fuzzybench.benchmarks.files import DETECTED_ENCODINGS, decode_text

UCI_API_URL = f"{UCI_URL}/api/dataset"
_SITE = "UCI"


def read_uci(uci_id: int, downloader: Downloader, encoding: str | None) -> list[RawTable]:
    """Return the table of the UCI data set `uci_id`, from the cache or by downloading it."""
    location = f"{_SITE} {uci_id}"
    return load_cached(
        location,
        f"uci/{uci_id}.zip",
        fetch=lambda: _fetch_dataset(uci_id, downloader),
        parse=lambda cache_entry: [_parse_dataset(cache_entry, location, encoding)],
    )


def _fetch_dataset(uci_id: int, downloader: Downloader) -> bytes:
    metadata = downloader.call_with_retries(_SITE, partial(_download_metadata, uci_id))
    download_csv = partial(_download_csv, metadata, previous_row_counts=[])
    return pack_download(downloader.call_with_retries(_SITE, download_csv), metadata)


def _download_metadata(uci_id: int) -> dict[str, Any]:
    response = json.loads(download_url(f"{UCI_API_URL}?id={uci_id}"))
    if response["status"] != 200:
        raise DownloadError(response.get("message") or "the data set was not found")
    metadata = response["data"]
    if not metadata["data_url"]:
        raise DownloadError(
            f"UCI has no CSV file for '{metadata['name']}'; download its files, and set `path`"
        )
    return {
        "data_url": metadata["data_url"],
        "variables": metadata["variables"],
        "n_rows": metadata.get("num_instances") or 0,
    }


def _download_csv(metadata: dict[str, Any], previous_row_counts: list[int]) -> bytes:
    content = download_url(metadata["data_url"])
    frame = _parse_csv(content.decode(errors="replace"))
    if frame.empty:
        raise ValueError("received no rows")
    # UCI's declared row count can be wrong, so a shorter table is accepted if its last row is
    # complete and a previous attempt returned the same number of rows.
    if len(frame) < metadata["n_rows"]:
        is_missing = frame.iloc[:, -1].isna()
        is_last_row_truncated = is_missing.sum() == 1 and is_missing.iloc[-1]
        if len(frame) not in previous_row_counts or is_last_row_truncated:
            previous_row_counts.append(len(frame))
            raise ValueError(f"received only {len(frame)} of {metadata['n_rows']} rows")
    return content


def _parse_csv(text: str) -> pd.DataFrame:
    # pandas' default missing markers include "None", which is a category in some data sets.
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False, na_values=[""])


def _parse_dataset(cache_entry: bytes, location: str, encoding: str | None) -> RawTable:
    content, metadata = unpack_download(cache_entry)
    text, legacy_encoding = decode_text(
        content, location, legacy_encodings=[encoding] if encoding else DETECTED_ENCODINGS
    )
    notes = [f"the text is read as {legacy_encoding}"] if legacy_encoding else []
    frame = _parse_csv(text)
    variables_by_name = {variable["name"]: variable for variable in metadata["variables"]}
    roles = []
    nominal_indices = set()
    for index, name in enumerate(frame.columns):
        # pandas has renamed duplicate names to name.1, name.2 and so on.
        variable = variables_by_name.get(name, variables_by_name.get(name.rpartition(".")[0], {}))
        roles.append(variable.get("role"))
        cells = frame[name].str.strip()
        cells = cells.mask(cells.str.lower().isin(MISSING_MARKERS))
        values = set(cells.dropna().unique())
        # Adult's CSV file joins a training file with "<=50K" and a test file with "<=50K.".
        replacements = {value: value[:-1] for value in values & {f"{value}." for value in values}}
        if replacements:
            example = min(replacements)
            notes.append(f"in column '{name}', '{example}' is read as '{replacements[example]}'")
        frame[name] = cells.replace(replacements)
        if variable.get("type") in ("Categorical", "Binary") and not all(map(is_number, values)):
            nominal_indices.add(index)
    if metadata["n_rows"] not in (0, len(frame)):
        notes.append(f"UCI declares {metadata['n_rows']} rows, but its file has {len(frame)}")
    table = RawTable.from_frame(frame.reset_index(drop=True), location)
    table.target_indices = [index for index, role in enumerate(roles) if role == "Target"]
    table.ignored_indices = {index for index, role in enumerate(roles) if role != "Feature"}
    table.nominal_indices = nominal_indices
    table.legacy_encoding = legacy_encoding
    table.notes = notes
    return table
