"""A progress bar with the remaining time, or plain lines if the output is not a terminal."""

import time
from datetime import timedelta
from typing import Self

import rich.progress
from rich.console import Console

_TERMINAL_INTERVAL_SECONDS = 0.3
_LOG_INTERVAL_SECONDS = 20


class ProgressDisplay:
    """Shows the progress of `job_count` folds, unless `quiet`."""

    def __init__(self, job_count: int, quiet: bool) -> None:
        console = Console()
        self._job_count = job_count
        self._quiet = quiet
        self._is_terminal = console.is_terminal
        self._start_time = time.monotonic()
        self._last_update_time = self._start_time
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(),
            rich.progress.TextColumn("{task.description}"),
            console=console,
            transient=True,
        )
        self._task_id = self._bar.add_task("starting", total=None)

    def __enter__(self) -> Self:
        if self._is_terminal and not self._quiet:
            self._bar.start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def is_update_due(self) -> bool:
        """Return whether enough time has passed since the last update."""
        interval = _TERMINAL_INTERVAL_SECONDS if self._is_terminal else _LOG_INTERVAL_SECONDS
        return not self._quiet and time.monotonic() - self._last_update_time > interval

    def update(self, remaining_jobs: int, remaining_seconds: float | None) -> None:
        """Show the progress. `remaining_seconds` is None until every method has been timed."""
        self._last_update_time = time.monotonic()
        elapsed_seconds = self._last_update_time - self._start_time
        estimate = "timing each classifier"
        total_seconds = None
        if remaining_seconds is not None:
            estimate = f"about {timedelta(seconds=round(remaining_seconds))} left"
            total_seconds = elapsed_seconds + remaining_seconds
        text = f"{self._job_count - remaining_jobs} of {self._job_count} folds, {estimate}"
        if self._is_terminal:
            # Slow folds run first, so the bar shows time and not the number of folds.
            self._bar.update(
                self._task_id, description=text, completed=elapsed_seconds, total=total_seconds
            )
        else:
            print(text, flush=True)
