"""Measurement of time and memory, and the output format of the speed tables."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

type Workload = Callable[[], object]

FUZZYBENCH_EXECUTABLE = Path(sys.executable).with_name("fuzzybench")
TABLE_HEADER = "| Work | Ours (s) | Peer (s) | Peer ÷ ours | Peak MB |\n|---|--:|--:|--:|--:|"
_POLL_INTERVAL_SECONDS = 0.25


def measure_seconds(workload: Workload) -> float:
    """Return the wall-clock time of one call of `workload`."""
    start_time = time.perf_counter()
    workload()
    return time.perf_counter() - start_time


def measure_interleaved(workloads: Sequence[Workload], n_rounds: int) -> list[float]:
    """Return each workload's median seconds. Interleaving exposes all to the same system load."""
    durations = [[measure_seconds(workload) for workload in workloads] for _ in range(n_rounds)]
    return [statistics.median(column) for column in zip(*durations, strict=True)]


@dataclass
class Command:
    """A command line as a workload, which records the peak resident memory of its process tree."""

    arguments: Sequence[object]
    expected_exit_code: int = 0
    setup: Callable[[], object] | None = None
    environment: dict[str, str] = field(default_factory=dict)
    peak_megabytes: float = field(default=0, init=False)

    def __call__(self) -> None:
        """Call `setup`, run the command, and check its exit code."""
        if self.setup:
            self.setup()
        arguments = list(map(str, self.arguments))
        process = psutil.Popen(
            arguments,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if self.expected_exit_code else None,
            env=os.environ | self.environment,
        )
        exit_code = self._wait_for_exit(process)
        if exit_code != self.expected_exit_code:
            raise RuntimeError(
                f"`{' '.join(arguments)}` exited with code {exit_code}, "
                f"but expected_exit_code={self.expected_exit_code}"
            )

    def _wait_for_exit(self, process: psutil.Process) -> int:
        """Sample the memory until `process` exits, and return its exit code."""
        while True:
            with suppress(psutil.Error):
                process_tree = [process, *process.children(recursive=True)]
                megabytes = sum(member.memory_info().rss for member in process_tree) / 1e6
                self.peak_megabytes = max(self.peak_megabytes, megabytes)
            with suppress(psutil.TimeoutExpired):
                return process.wait(_POLL_INTERVAL_SECONDS)


def _format_seconds(seconds: float) -> str:
    """Format with three significant digits, and without an exponent for 1,000 or more."""
    return f"{float(f'{seconds:.3g}'):g}"


def print_row(label: str, seconds: float, peer_seconds: float, memory: str = "") -> None:
    """Print a Markdown row for `TABLE_HEADER`. Its ratio is `peer_seconds / seconds`."""
    ratio = f"{peer_seconds / seconds:.2f}×"
    cells = [label, _format_seconds(seconds), _format_seconds(peer_seconds), ratio, memory]
    print(f"| {' | '.join(cells)} |", flush=True)
