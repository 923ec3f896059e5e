"""Time the loading of a regular CSV, with all checks, against `pandas.read_csv` alone."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import measure_interleaved, print_row

from fuzzybench.benchmarks.config.datasets import DatasetEntry
from fuzzybench.benchmarks.data.loading import load_dataset


def generate_frames() -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a description and a frame for each shape and data type."""
    rng = np.random.default_rng(0)
    for shape in ((72, 2000), (2000, 20), (100_000, 50)):
        decimals = rng.normal(size=shape).round(4)
        values_by_type = {
            "decimals": decimals,
            "decimals with missing values": np.where(rng.random(shape) < 0.05, np.nan, decimals),
            "integers": rng.integers(0, 100, shape),
            "strings": rng.choice(["low", "middle", "high"], shape),
        }
        for data_type, values in values_by_type.items():
            frame = pd.DataFrame(values).add_prefix("x")
            labels = pd.Series(rng.choice(["ill", "well"], shape[0]), name="class")
            yield f"{shape[0]:,} × {shape[1]:,} {data_type}", pd.concat([frame, labels], axis=1)


def time_csv_loading() -> None:
    """Print one row of timings for each generated file."""
    entry = DatasetEntry.model_validate({"path": "table.csv", "target": "class"})
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for description, frame in generate_frames():
            frame.to_csv(path, index=False)
            loaders = [
                partial(load_dataset, entry, path.parent, as_published=False, downloader=None),
                partial(pd.read_csv, path),
            ]
            n_rounds = 3 if len(frame) > 10_000 else 15
            fuzzybench_seconds, pandas_seconds = measure_interleaved(loaders, n_rounds)
            print_row(
                label=f"Load a CSV of {description}, against `pandas.read_csv`",
                seconds=fuzzybench_seconds,
                peer_seconds=pandas_seconds,
            )
