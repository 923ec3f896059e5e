"""Converting between encoded columns and the user's columns, for steps that take categories."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from fuzzybench.benchmarks.data.dataset import Array


class EncodedFeature(NamedTuple):
    """The encoded columns of one of the user's features."""

    name: str
    column_indices: Array
    # Both are empty for a numeric feature. Row i of `codewords` encodes `categories[i]`.
    categories: tuple[str, ...] = ()
    codewords: Array = np.empty((0, 0))

    def select_columns(self, X: Any) -> Array:
        """Return this feature's columns of `X`, which a step may have made a DataFrame."""
        return np.asarray(X)[:, self.column_indices]

    def find_nearest_codes(self, X: Array) -> Array:
        """Return, for each row, the index of the category with the nearest codeword."""
        return pairwise_distances_argmin(self.select_columns(X), self.codewords)

    def find_exact_codes(self, X: Array) -> Array:
        """Return, for each row, the index of its category, or -1 if it matches no codeword."""
        codes = self.find_nearest_codes(X)
        is_match = np.isclose(self.select_columns(X), self.codewords[codes]).all(axis=1)
        return np.where(is_match, codes, -1)


class ColumnLayout:
    """The position of each of the user's features in an encoded, and possibly scaled, array."""

    def __init__(self, features: list[EncodedFeature]) -> None:
        self._features = features
        self._categorical_features = [feature for feature in features if feature.categories]

    def transform(self, X: Array) -> pd.DataFrame:
        """Return the user's columns. A category that was not in the training rows is missing."""
        columns = [
            pd.Categorical.from_codes(feature.find_exact_codes(X), pd.Index(feature.categories))
            if feature.categories
            else feature.select_columns(X)[:, 0]
            for feature in self._features
        ]
        return pd.DataFrame(dict(enumerate(columns))).set_axis(self.get_feature_names_out(), axis=1)

    def inverse_transform(self, table: Any) -> Array:
        """Encode a DataFrame or array that has the columns of the output of `transform`."""
        frame = pd.DataFrame(table)
        n_columns = sum(len(feature.column_indices) for feature in self._features)
        X = np.empty((len(frame), n_columns))
        for feature, (_, column) in zip(self._features, frame.items(), strict=True):
            if not feature.categories:
                X[:, feature.column_indices[0]] = column
                continue
            codes = pd.Index(feature.categories).get_indexer(column)
            if (codes < 0).any():
                value = column[codes < 0].iloc[0]
                raise ValueError(f"a step returned {value!r}, not a category of '{feature.name}'")
            X[:, feature.column_indices] = feature.codewords[codes]
        return X

    def get_feature_names_out(self, input_features: object = None) -> list[str]:
        """Return the names of the user's columns."""
        return [feature.name for feature in self._features]

    def round_categories(self, X: Array) -> Array:
        """Replace each interpolated category in `X` by the nearest real one."""
        X = np.array(X, float)
        for feature in self._categorical_features:
            X[:, feature.column_indices] = feature.codewords[feature.find_nearest_codes(X)]
        return X

    def update(self, X: Array, X_transformed: Any) -> ColumnLayout | None:
        """Return the layout after a transformer, or None if it did not keep the categories apart.

        A scaler gives all rows of one category the same new codeword. A projection does not.
        """
        if isinstance(X_transformed, pd.DataFrame):
            X_transformed = X_transformed.to_numpy()
        is_float_array = isinstance(X_transformed, np.ndarray) and X_transformed.dtype.kind == "f"
        if not is_float_array or X_transformed.shape != X.shape:
            return None
        features = []
        for feature in self._features:
            if feature.categories:
                codes, first_rows, inverse = np.unique(
                    feature.find_nearest_codes(X), return_index=True, return_inverse=True
                )
                block = X_transformed[:, feature.column_indices]
                codewords = block[first_rows]
                are_distinct = len(np.unique(codewords, axis=0)) == len(codewords)
                if not (are_distinct and np.allclose(block, codewords[inverse])):
                    return None
                categories = tuple(feature.categories[code] for code in codes)
                feature = feature._replace(categories=categories, codewords=codewords)
            features.append(feature)
        return ColumnLayout(features)
