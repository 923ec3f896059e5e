"""The unit of work that is sent to a worker, and its result."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

# The backend imports this module before it starts the workers, so it must load quickly.
if TYPE_CHECKING:
    from fuzzybench.benchmarks.cache.dependencies import Dependencies
    from fuzzybench.benchmarks.cache.fold_result import SerializedFoldResult
    from fuzzybench.benchmarks.methods.spec import PipelineSpec
    from fuzzybench.benchmarks.protocol.plan import FoldJob, FoldOptions


@dataclass(frozen=True, kw_only=True)
class JobBatch:
    """Several folds of one method on one data set."""

    method_key: str
    spec: PipelineSpec
    dataset_key: str
    jobs: list[FoldJob]
    options: FoldOptions
    timeout: float | None
    # The process is new, and fits nothing but this batch's one job.
    has_own_process: bool = False


@dataclass
class BatchResult:
    """The folds that finished, in order. An `error` belongs to the next fold."""

    fold_results: list[SerializedFoldResult] = field(default_factory=list)
    dependencies: Dependencies = field(default_factory=dict)
    seconds: float = 0.0
    error: str = ""
    # Messages to show to the user immediately.
    notices: list[str] = field(default_factory=list)
    # Nothing was fitted, because each fold of this method needs a new process.
    needs_own_process: bool = False


class DatasetNotLoadedError(Exception):
    """A worker received a batch without the data set, which it does not have."""
