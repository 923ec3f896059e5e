"""Running batches on a Dask cluster. Each Dask worker runs them on its own `JoblibBackend`."""

import threading
import time
from collections.abc import Callable
from typing import Any

from fuzzybench.benchmarks.cache.dependencies import (
    MISSING,
    Dependencies,
    DependencyKind,
    get_source_hash,
)
from fuzzybench.benchmarks.cache.dependency_state import DependencyState
from fuzzybench.benchmarks.cache.keys import hash_harness
from fuzzybench.benchmarks.data.dataset import Dataset
from fuzzybench.benchmarks.errors import UserError
from fuzzybench.benchmarks.execution.batch import BatchResult, JobBatch
from fuzzybench.benchmarks.execution.joblib_backend import JoblibBackend

_CONNECT_TIMEOUT_SECONDS = 10
_NO_WORKER_TIMEOUT_SECONDS = 60
# On a Dask worker: the backend of each connected run.
_backends: dict[str, JoblibBackend] = {}
_backends_lock = threading.Lock()


class DaskBackend:
    """A client of the scheduler at `address`."""

    def __init__(
        self, address: str, dependency_state: DependencyState, log: Callable[[str], None]
    ) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UserError(
                "--scheduler needs Dask: install fuzzybench with its `dask` extra."
            ) from None
        try:
            self._client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"--scheduler: cannot reach {address} ({error}).") from None
        self._address = address
        self._dependency_state = dependency_state
        self._log = log
        self._harness_hash = hash_harness()
        self._dataset_futures: dict[str, Any] = {}
        self._lock = threading.Lock()
        # The workers keep this result for as long as the run is connected.
        self._run_token = self._client.submit(_return_argument, None, pure=False)
        self._thread_count = 1
        self._last_count_time = float("-inf")
        self._last_worker_time = time.monotonic()

    @property
    def n_workers(self) -> int:
        """The number of threads in the cluster, which is queried at most once a second."""
        if time.monotonic() > self._last_count_time + 1:
            self._update_thread_count()
        return max(self._thread_count, 1)

    def _update_thread_count(self) -> None:
        now = time.monotonic()
        try:
            thread_count = sum(self._client.nthreads().values())
        except Exception as error:
            raise _make_cluster_error(error) from None
        if thread_count:
            self._last_worker_time = now
        elif now > self._last_worker_time + _NO_WORKER_TIMEOUT_SECONDS:
            raise UserError(
                "--scheduler: the cluster has no workers. Start some with `dask worker "
                f"{self._address}`."
            )
        elif self._thread_count:
            self._log(f"The cluster has no workers; waiting up to {_NO_WORKER_TIMEOUT_SECONDS} s.")
        self._thread_count = thread_count
        self._last_count_time = now

    def run_batch(self, batch: JobBatch, dataset: Dataset) -> BatchResult:
        """Fit `batch` on any Dask worker, and check that the worker has the same code."""
        from distributed import KilledWorker

        run_key = self._run_token.key
        try:
            with self._lock:
                # Unlike scattered data, a task's result is recomputed when its worker is lost.
                if batch.dataset_key not in self._dataset_futures:
                    future = self._client.submit(_return_argument, dataset, pure=False)
                    self._dataset_futures[batch.dataset_key] = future
            future = self._client.submit(
                _run_on_dask_worker,
                # Dask would search a dataclass for its collections, and replace a key by its value.
                lambda: (batch, run_key),
                self._dataset_futures[batch.dataset_key],
                self._run_token,
                pure=False,
            )
            worker_address, harness_hash, result = future.result()
        except KilledWorker:
            return BatchResult(error="every Dask worker that tried it died")
        except Exception as error:
            raise _make_cluster_error(error) from None
        mismatch = self._find_different_source(result.dependencies)
        if mismatch or harness_hash != self._harness_hash:
            raise UserError(
                f"--scheduler: worker {worker_address} has another version of "
                f"{mismatch or 'Python, fuzzybench or its libraries'} than this machine."
            )
        return result

    def _find_different_source(self, dependencies: Dependencies) -> str | None:
        """Compare only Python source, since the binaries of one version differ by platform."""
        for dependency, state in dependencies.items():
            if dependency.kind in (DependencyKind.MODULE, DependencyKind.PACKAGE):
                hashes = {
                    get_source_hash(state),
                    get_source_hash(self._dependency_state[dependency]),
                }
                if len(hashes) > 1 and MISSING not in hashes:
                    return dependency.name
        return None

    def close(self) -> None:
        """Disconnect, which also stops this run's processes on the workers."""
        self._client.close()


def _make_cluster_error(error: Exception) -> UserError:
    return UserError(
        f"--scheduler: the cluster failed ({type(error).__name__}: {error}). Its workers need this "
        "version of fuzzybench. Finished folds are stored, and the same command resumes."
    )


def _return_argument(value: Any) -> Any:
    return value


def _run_on_dask_worker(
    get_arguments: Callable[[], tuple[JobBatch, str]], dataset: Dataset, run_token: None
) -> tuple[str, str, BatchResult]:
    from distributed import get_worker

    batch, run_key = get_arguments()
    dask_worker = get_worker()

    def close_after_run() -> None:
        while run_key in dask_worker.data:
            time.sleep(0.5)
        with _backends_lock:
            _backends.pop(run_key).close()

    with _backends_lock:
        if run_key not in _backends:
            _backends[run_key] = JoblibBackend()
            threading.Thread(target=close_after_run, daemon=True).start()
        backend = _backends[run_key]
    return dask_worker.address, hash_harness(), backend.run_batch(batch, dataset)
