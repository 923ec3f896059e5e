"""Data sets from the KEEL repository, with their predefined folds."""

from contextlib import suppress

from fuzzybench.benchmarks.data.predefined_splits import read_partitions
from fuzzybench.benchmarks.data.readers.formats import extract_zip
from fuzzybench.benchmarks.data.readers.raw_table import RawTable
from fuzzybench.benchmarks.data.sources.download import Downloader, NotFoundError, load_cached

KEEL_URL = "https://sci2s.ugr.es/keel"
_IMBALANCE_RATIO_GROUPS = (
    "lowerThan9",
    "higherThan9",
    "higherThan9p1",
    "higherThan9p2",
    "higherThan9p3",
)


def read_keel(name: str, downloader: Downloader, encoding: str | None) -> list[RawTable]:
    """Return the alternating training and test tables of the KEEL data set `name`."""
    location = f"KEEL {name}"
    return load_cached(
        location,
        f"keel/{name}.zip",
        fetch=lambda: _fetch_partitions(name, downloader),
        parse=lambda content: read_partitions(extract_zip(content, location), location, encoding),
    )


def _fetch_partitions(name: str, downloader: Downloader) -> bytes:
    # Standard data sets have ten folds, and imbalanced ones have five.
    url_paths = [f"dataset/data/classification/{name}-10-fold.zip"]
    url_paths += [
        f"keel-dataset/datasets/imbalanced/imb_IR{group}/{name}-5-fold.zip"
        for group in _IMBALANCE_RATIO_GROUPS
    ]
    for url_path in url_paths:
        with suppress(NotFoundError):
            return downloader.fetch_url(KEEL_URL, url_path)
    raise NotFoundError(f"KEEL has no partitions named '{name}'; check the spelling and case")
