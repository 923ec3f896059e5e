"""Calling a sampler or transformer with the columns that it expects."""

from contextlib import suppress
from typing import Any

import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from fuzzybench.benchmarks.data.dataset import Array
from fuzzybench.benchmarks.execution.column_layout import ColumnLayout
from fuzzybench.benchmarks.execution.encoding import create_one_hot_encoder


def takes_categories(step: Any) -> bool:
    """Return whether `step` handles categorical columns, or selects columns by index or name."""
    if getattr(step, "takes_categories", False) or hasattr(step, "categorical_features"):
        return True
    if isinstance(step, Pipeline):
        return takes_categories(step[0])
    if isinstance(step, ColumnTransformer):
        return True
    if not isinstance(step, BaseEstimator):
        return False
    tags = get_tags(step).input_tags
    return tags.categorical or tags.string


def resample_rows(sampler: Any, X: Any, y: Array, layout: ColumnLayout | None) -> tuple[Any, Array]:
    """Call `fit_resample`. Every row of the result has real categories."""
    if layout is None:
        return sampler.fit_resample(X, y)
    if takes_categories(sampler):
        table, y = sampler.fit_resample(layout.transform(X), y)
        return layout.inverse_transform(table), y
    X, y = sampler.fit_resample(X, y)
    return layout.round_categories(X), y


def fit_transformer(
    step: Any, X: Any, y: Array, layout: ColumnLayout | None, fit_params: dict[str, Any]
) -> tuple[Any, Any]:
    """Fit `step`. Return the object that transforms test rows, and the transformed `X`."""
    if layout is None or not takes_categories(step):
        return step, _fit_transform(step, X, y, fit_params)
    transformer = _TableTransformer(step, layout)
    return transformer, transformer.fit_transform(X, y, fit_params)


def _fit_transform(step: Any, X: Any, y: Array, fit_params: dict[str, Any]) -> Any:
    # A target encoder, for example, prevents leakage only in fit_transform.
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, y, **fit_params)
    step.fit(X, y, **fit_params)
    return step.transform(X)


class _TableTransformer:
    """Gives a step the user's columns, and one-hot encodes any text in its output."""

    def __init__(self, step: Any, layout: ColumnLayout) -> None:
        self._step = step
        self._layout = layout
        one_hot_encoder = create_one_hot_encoder()
        self._encoder = ColumnTransformer(
            [
                ("numeric", "passthrough", make_column_selector(dtype_include=["number", bool])),
                ("text", one_hot_encoder, make_column_selector(dtype_exclude=["number", bool])),
            ],
            verbose_feature_names_out=False,
        )

    def fit_transform(self, X: Array, y: Array, fit_params: dict[str, Any]) -> Array:
        table = _fit_transform(self._step, self._layout.transform(X), y, fit_params)
        return self._encoder.fit_transform(self._to_frame(table)).astype(float)

    def transform(self, X: Array) -> Array:
        table = self._step.transform(self._layout.transform(X))
        return self._encoder.transform(self._to_frame(table)).astype(float)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        return self._encoder.get_feature_names_out()

    def _to_frame(self, table: Any) -> pd.DataFrame:
        frame = pd.DataFrame(table.toarray() if issparse(table) else table).infer_objects()
        if isinstance(table, pd.DataFrame):
            return frame.rename(columns=str)
        # A ColumnTransformer has this method even if one of its transformers does not.
        with suppress(AttributeError):
            return frame.set_axis(self._step.get_feature_names_out(), axis=1)
        return frame.add_prefix("x")
