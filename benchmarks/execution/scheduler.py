"""Dispatching folds to a backend in batches, the longest remaining evaluation first."""

import heapq
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Protocol

from fuzzybench.benchmarks.data.dataset import Dataset
from fuzzybench.benchmarks.execution.batch import BatchResult, JobBatch
from fuzzybench.benchmarks.execution.progress import ProgressDisplay
from fuzzybench.benchmarks.protocol.plan import Evaluation, FoldJob

# Long enough to amortize the dispatch, and short enough that an interruption loses little work.
_BATCH_SECONDS = 1.5
_MAX_THREADS = 4096

type ResultHandler = Callable[[Evaluation, list[FoldJob], BatchResult], None]


class Backend(Protocol):
    """Runs batches in other processes."""

    @property
    def n_workers(self) -> int:
        """The number of batches that can run at once."""

    def run_batch(self, batch: JobBatch, dataset: Dataset) -> BatchResult:
        """Fit `batch` and wait for it. Up to `n_workers` threads call this at once."""


@dataclass(eq=False)
class _EvaluationState:
    evaluation: Evaluation
    pending_jobs: list[FoldJob]
    unfinished_count: int
    # None until the first fold has finished.
    seconds_per_job: float | None = None
    has_started: bool = False

    def get_priority(self) -> tuple[int, float]:
        """Return a sort key: one fold of every evaluation, to time it, and then the longest."""
        if not self.has_started:
            return 0, -self.evaluation.dataset.X.size
        if self.seconds_per_job is not None:
            return 1, -self.seconds_per_job * len(self.pending_jobs)
        # A second fold of unknown duration only fills a worker that would be idle.
        return 2, -len(self.pending_jobs)


class Scheduler:
    """Runs the jobs of each evaluation on `backend`. `timeout` is in seconds for each fold."""

    def __init__(
        self, jobs: dict[Evaluation, list[FoldJob]], backend: Backend, timeout: float | None
    ) -> None:
        self._backend = backend
        self._timeout = timeout
        self._states = [
            _EvaluationState(evaluation, pending_jobs, len(pending_jobs))
            for evaluation, pending_jobs in jobs.items()
        ]
        # A heap of priorities and indices into `_states`.
        self._queue = sorted(
            (state.get_priority(), index) for index, state in enumerate(self._states)
        )
        self._running: dict[Future[BatchResult], tuple[int, list[FoldJob]]] = {}
        self._failures: dict[Evaluation, str] = {}
        # The keys of the methods that need a new process for each fold.
        self._own_process_keys: set[str] = set()
        self._threads = ThreadPoolExecutor(_MAX_THREADS)

    def run(self, on_result: ResultHandler, progress: ProgressDisplay) -> dict[Evaluation, str]:
        """Call `on_result` for each finished batch. Return the error of each failed evaluation."""
        try:
            self._dispatch_batches()
            while self._running:
                done = wait(self._running, timeout=1, return_when=FIRST_COMPLETED).done
                finished = [(*self._running.pop(future), future.result()) for future in done]
                for index, jobs, result in finished:
                    self._update_state(index, jobs, result)
                try:
                    # The workers continue while their results are stored.
                    self._dispatch_batches()
                finally:
                    for index, jobs, result in finished:
                        on_result(self._states[index].evaluation, jobs, result)
                if progress.is_update_due():
                    remaining_jobs = sum(state.unfinished_count for state in self._states)
                    progress.update(remaining_jobs, self._estimate_remaining_seconds())
        finally:
            self._threads.shutdown(wait=False, cancel_futures=True)
        return self._failures

    def _dispatch_batches(self) -> None:
        n_workers = self._backend.n_workers
        while self._queue and len(self._running) < n_workers:
            _, index = heapq.heappop(self._queue)
            state = self._states[index]
            if state.evaluation in self._failures or not state.pending_jobs:
                continue
            batch = self._take_batch(state, n_workers)
            future = self._threads.submit(self._backend.run_batch, batch, state.evaluation.dataset)
            self._running[future] = (index, batch.jobs)
            heapq.heappush(self._queue, (state.get_priority(), index))

    def _take_batch(self, state: _EvaluationState, n_workers: int) -> JobBatch:
        evaluation = state.evaluation
        has_own_process = evaluation.method.fingerprint in self._own_process_keys
        size = 1
        if state.seconds_per_job and not has_own_process:
            size = int(_BATCH_SECONDS / state.seconds_per_job)
        # Near the end, smaller batches keep every worker busy.
        if len(self._queue) < n_workers:
            size = min(size, len(state.pending_jobs) // n_workers)
        jobs = state.pending_jobs[: max(size, 1)]
        state.pending_jobs = state.pending_jobs[len(jobs) :]
        state.has_started = True
        return JobBatch(
            method_key=evaluation.method.fingerprint,
            spec=evaluation.method.spec,
            dataset_key=f"{evaluation.dataset.name} {evaluation.dataset.fingerprint}",
            jobs=jobs,
            options=evaluation.options,
            timeout=self._timeout,
            has_own_process=has_own_process,
        )

    def _update_state(self, index: int, jobs: list[FoldJob], result: BatchResult) -> None:
        state = self._states[index]
        if result.needs_own_process:
            self._own_process_keys.add(state.evaluation.method.fingerprint)
            state.pending_jobs = jobs + state.pending_jobs
            heapq.heappush(self._queue, (state.get_priority(), index))
            return
        is_first_result = state.seconds_per_job is None
        state.seconds_per_job = max(result.seconds / max(len(result.fold_results), 1), 1e-4)
        if result.error:
            self._failures.setdefault(state.evaluation, result.error)
        elif is_first_result:
            heapq.heappush(self._queue, (state.get_priority(), index))
        has_failed = state.evaluation in self._failures
        state.unfinished_count = 0 if has_failed else state.unfinished_count - len(jobs)

    def _estimate_remaining_seconds(self) -> float | None:
        total_seconds = 0.0
        for state in self._states:
            if state.seconds_per_job is None:
                return None
            total_seconds += state.unfinished_count * state.seconds_per_job
        return total_seconds / self._backend.n_workers
