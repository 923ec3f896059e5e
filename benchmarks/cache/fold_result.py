"""The result of one fold, and its stored form as JSON and arrays."""

import json
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from fuzzybench.benchmarks.data.dataset import Array
from fuzzybench.benchmarks.protocol.metrics import FoldPredictions


class SerializedFoldResult(NamedTuple):
    """The columns of one row in the store."""

    metadata: bytes
    test: bytes
    predictions: bytes
    scores: bytes | None


@dataclass(kw_only=True)
class FoldResult:
    """Each list and array but `test` has one item for each stored parameter combination."""

    test: Array
    # For the test rows or, with `score_training_rows`, for all rows.
    predictions: Array
    scores: Array | None = None
    are_probabilities: bool = False
    # What each model's `fit_statistics` returned.
    statistics: list[dict[str, float]]
    # The combination that tuning selected, and every combination's mean on the inner folds.
    best_index: int | None = None
    inner_scores: list[float] = field(default_factory=list)
    fit_seconds: list[float] = field(default_factory=list)
    predict_seconds: list[float] = field(default_factory=list)
    # The whole fold. A step that several combinations share counts once.
    total_seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)
    # The release that precomputed it. It then has no times, and `metrics` instead of `scores`.
    precomputed_by: str = ""
    metrics: dict[str, float] = field(default_factory=dict)

    def serialize(self) -> SerializedFoldResult:
        """Convert to the store's format. The JSON keys are part of that format."""
        metadata = {
            "chosen": self.best_index,
            "numbers": self.statistics,
            "fit_seconds": self.fit_seconds,
            "predict_seconds": self.predict_seconds,
            "warnings": self.warnings,
            "seconds": self.total_seconds,
            "are_probabilities": self.are_probabilities,
            "inner_scores": self.inner_scores,
            "shipped": self.precomputed_by,
            "metrics": self.metrics,
        }
        scores = None
        if self.scores is not None:
            # Floats hardly compress, so level 0 only adds the zlib header.
            scores = zlib.compress(self.scores.astype("<f8").tobytes(), level=0)
        return SerializedFoldResult(
            metadata=json.dumps(metadata).encode(),
            test=self.test.astype("<i4").tobytes(),
            predictions=zlib.compress(self.predictions.astype("<i4").tobytes(), level=1),
            scores=scores,
        )

    @classmethod
    def deserialize(cls, serialized: SerializedFoldResult) -> Self:
        """Convert from the store's format. Format 1 lacks the optional keys."""
        metadata = json.loads(serialized.metadata)
        flat_predictions = np.frombuffer(zlib.decompress(serialized.predictions), "<i4")
        predictions = flat_predictions.reshape(len(metadata["numbers"]), -1)
        scores = None
        if serialized.scores is not None:
            flat_scores = np.frombuffer(zlib.decompress(serialized.scores), "<f8")
            scores = flat_scores.reshape(*predictions.shape, -1)
        return cls(
            test=np.frombuffer(serialized.test, "<i4"),
            predictions=predictions,
            scores=scores,
            are_probabilities=metadata.get("are_probabilities", False),
            statistics=metadata["numbers"],
            best_index=metadata["chosen"],
            inner_scores=metadata.get("inner_scores", []),
            fit_seconds=metadata["fit_seconds"],
            predict_seconds=metadata["predict_seconds"],
            total_seconds=metadata.get("seconds", 0.0),
            warnings=metadata["warnings"],
            precomputed_by=metadata.get("shipped", ""),
            metrics=metadata.get("metrics", {}),
        )

    def get_predictions(self, combination_index: int) -> FoldPredictions:
        """Return the predictions of one stored parameter combination."""
        n_scored_rows = self.predictions.shape[1]
        return FoldPredictions(
            indices=self.test if n_scored_rows == len(self.test) else np.arange(n_scored_rows),
            y_pred=self.predictions[combination_index],
            scores=None if self.scores is None else self.scores[combination_index],
            are_probabilities=self.are_probabilities,
        )
