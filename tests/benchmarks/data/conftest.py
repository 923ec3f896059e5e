from pathlib import Path

import pytest

from fuzzybench.benchmarks.config.datasets import DatasetEntry
from fuzzybench.benchmarks.data.loading import load_dataset


@pytest.fixture
def load_entry():
    """Return a function that loads the entry given by its keyword arguments."""

    def load_entry(directory=".", **options):
        entry = DatasetEntry.model_validate(options)
        return load_dataset(entry, Path(directory), as_published=False, downloader=None)

    return load_entry
