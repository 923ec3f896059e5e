"""The first stage of every pipeline, which converts `Dataset.X` to the classifier's input."""

from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder

from fuzzybench.benchmarks.data.dataset import Array, Dataset
from fuzzybench.benchmarks.execution.column_layout import ColumnLayout, EncodedFeature

MAX_CATEGORIES = 100


def create_one_hot_encoder() -> OneHotEncoder:
    """Return a dense encoder that encodes an unseen category as all zeros."""
    return OneHotEncoder(
        handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False
    )


class NumericEncoder:
    """Imputes missing values with the median of `X`, and one-hot encodes its categories.

    The one-hot columns follow the numeric ones or, with `keep_order`, replace their feature.
    """

    def __init__(self, dataset: Dataset, X: Array, keep_order: bool) -> None:
        self._feature_names = dataset.feature_names
        self._categories = dataset.categories
        self._categorical_indices = list(dataset.text_features)
        self._X_numeric = self._select_numeric(X)
        # A median is computed when a missing value first needs it.
        self._medians = np.full(self._X_numeric.shape[1], np.nan)
        # The feature index of each output column, and its category if it is a one-hot column.
        self._columns: list[tuple[int, str | None]] = [
            (index, None) for index in range(X.shape[1]) if index not in self._categories
        ]
        self._column_order = None
        if not self._categorical_indices:
            return
        self._one_hot_encoder = create_one_hot_encoder().fit(X[:, self._categorical_indices])
        self._columns += self._list_one_hot_columns()
        if keep_order:
            self._column_order = np.argsort([index for index, _ in self._columns], stable=True)
            self._columns = [self._columns[index] for index in self._column_order]

    def _list_one_hot_columns(self) -> list[tuple[int, str]]:
        columns = []
        prefixes = list(map(str, self._categorical_indices))
        for encoded_name in self._one_hot_encoder.get_feature_names_out(prefixes):
            prefix, _, code = encoded_name.partition("_")
            if code == "nan":
                category = "(missing)"
            elif code == "infrequent_sklearn":
                category = "(other)"
            else:
                category = self._categories[int(prefix)][int(float(code))]
            columns.append((int(prefix), category))
        return columns

    def _select_numeric(self, X: Array) -> Array:
        return np.delete(X, self._categorical_indices, axis=1) if self._categorical_indices else X

    def transform(self, X: Array) -> Array:
        """Return the numeric features and the one-hot columns."""
        X_numeric = self._select_numeric(X)
        is_missing = np.isnan(X_numeric)
        if is_missing.any():
            for index in np.flatnonzero(is_missing.any(axis=0) & np.isnan(self._medians)):
                column = self._X_numeric[:, index]
                observed = column[~np.isnan(column)]
                # The values are halved, since the sum of the middle two may overflow.
                self._medians[index] = 2 * np.median(observed / 2) if len(observed) else 0
            X_numeric = np.where(is_missing, self._medians, X_numeric)
        if not self._categorical_indices:
            return X_numeric
        X_one_hot = self._one_hot_encoder.transform(X[:, self._categorical_indices])
        X_encoded = np.hstack([X_numeric, X_one_hot])
        if self._column_order is not None:
            X_encoded = X_encoded[:, self._column_order]
        return np.ascontiguousarray(X_encoded)

    def get_feature_names_out(self, input_features: object = None) -> list[str]:
        """Return the names of the output columns, such as `colour = red`."""
        names = self._feature_names
        return [
            names[index] if category is None else f"{names[index]} = {category}"
            for index, category in self._columns
        ]

    def create_layout(self) -> ColumnLayout | None:
        """Return the layout of the output, or None if no feature is categorical."""
        if not self._categorical_indices:
            return None
        indices_by_feature = defaultdict(list)
        for column_index, (feature_index, _) in enumerate(self._columns):
            indices_by_feature[feature_index].append(column_index)
        features = []
        for feature_index, name in enumerate(self._feature_names):
            indices = indices_by_feature[feature_index]
            feature = EncodedFeature(name, np.array(indices))
            if feature_index in self._categories:
                categories = tuple(str(self._columns[index][1]) for index in indices)
                feature = feature._replace(categories=categories, codewords=np.eye(len(indices)))
            features.append(feature)
        return ColumnLayout(features)


class DataFrameEncoder:
    """Creates a DataFrame with missing values and categorical columns."""

    def __init__(self, dataset: Dataset) -> None:
        self._feature_names = dataset.feature_names
        self._dtypes = {
            index: pd.CategoricalDtype(categories)
            for index, categories in dataset.categories.items()
        }

    def transform(self, X: Array) -> pd.DataFrame:
        """Return `X` with the data set's column names and categories."""
        if not self._dtypes:
            return pd.DataFrame(X, columns=self._feature_names)
        columns = dict(enumerate(X.T))
        for index, dtype in self._dtypes.items():
            codes = np.nan_to_num(columns[index], nan=-1).astype(int)
            columns[index] = pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
        return pd.DataFrame(columns).set_axis(self._feature_names, axis=1)

    def get_feature_names_out(self, input_features: object = None) -> list[str]:
        """Return the data set's column names."""
        return list(self._feature_names)
