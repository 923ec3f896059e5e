"""Suites, wildcards and the short forms of an entry."""

import json
from pathlib import Path

import pandas as pd
import pytest

from fuzzybench.benchmarks.config.datasets import DatasetEntry
from fuzzybench.benchmarks.data.loading import EntryError, expand_entries
from fuzzybench.benchmarks.data.sources.suites import SUITES


def expand_names(*entries):
    entries = [DatasetEntry.model_validate(entry) for entry in entries]
    return [(index, entry.name) for index, entry in expand_entries(entries, Path("study"))]


def test_dataset_in_two_suites_is_expanded_once():
    expanded = expand_names("wine", {"suite": "Standard"}, {"suite": "paper"})
    assert expanded[0] == (0, "wine")
    assert sorted(name for _, name in expanded) == sorted({*SUITES["standard"], *SUITES["paper"]})


def test_wildcard_expands_to_one_dataset_per_file():
    for name in ("[a]/y.csv.gz", "[a]/x.csv", "[a]/~$x.csv", "b/x.csv"):
        Path("study", name).parent.mkdir(parents=True, exist_ok=True)
        Path("study", name).touch()
    assert expand_names("iris", "[a]/*.csv*") == [(0, "iris"), (1, "x"), (1, "y")]
    assert expand_names("*/x.csv") == [(0, "[a]/x.csv"), (0, "b/x.csv")]
    assert expand_names({"name": "noisy", "path": "b/*.csv"}) == [(0, "noisy x")]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("wien", "Did you mean 'wine'"),
        ("standard", "write {suite: standard}"),
        ("*.csv", "no file matches"),
        ("wine.csv", "two data sets are named 'wine'"),
    ],
)
def test_invalid_entry_error_has_entry_index(entry, message):
    with pytest.raises(EntryError, match=message) as exc_info:
        expand_names({"suite": "paper"}, entry)
    assert exc_info.value.entry_index == 1


def test_entry_with_dataframe_serializes_to_json():
    entry = DatasetEntry.model_validate({"name": "a", "data": pd.DataFrame(), "groups": False})
    dumped = json.loads(json.dumps(entry.model_dump(exclude_unset=True)))
    assert dumped == {"name": "a", "data": "<DataFrame>", "groups": False}
