"""The in-memory representation of a data set, independent of its source."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Array = NDArray[Any]
type Splits = tuple[tuple[Array, Array], ...]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A classification data set: features, class labels, groups and provenance.

    Parameters
    ----------
    name : str
        The name under which the data set appears in the results.
    X : ndarray of shape (n_samples, n_features)
        The feature matrix, with NaN for a missing value. A text feature holds the index of each
        value in `categories`; it is one-hot encoded later, inside each training fold.
    y : ndarray of shape (n_samples,)
        The integer class labels that classifiers receive.
    class_names : tuple of str
        The name of each class, in the order of `classes`.
    feature_names : tuple of str
        The name of each column of `X`.
    source : str
        The origin of the data, as recorded in the manifest.
    categories : dict of int to tuple of str, default={}
        The sorted categories of each text feature, by column index.
    groups : ndarray of shape (n_samples,), default=None
        The group of each row. No split separates the rows of a group. None means that all rows
        are independent.
    notes : tuple of str, default=()
        The decisions and warnings that were recorded during loading.
    predefined_splits : tuple of (ndarray, ndarray), default=()
        The training and test row indices of each predefined split. If there are any, they
        replace the config's cross-validation scheme.
    positive_index : int, default=None
        For two classes, the index in `classes` of the config's `positive` class.
    title : str, default=""
        The published name of a catalogue data set.
    legacy_encoding : str, default=None
        The encoding of the data file, if it is not UTF-8 or UTF-16.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted distinct values of `y`.
    y_encoded : ndarray of shape (n_samples,)
        The index in `classes` of each row's label.
    text_features : tuple of int
        The sorted column indices of the text features.
    n_missing : int
        The number of missing values in `X`.
    fingerprint : str
        The SHA-256 hash of `X`, `y`, `groups` and `text_features`.

    See Also
    --------
    load_catalogue : Load a data set of the catalogue by name.
    """

    name: str
    X: Array
    y: Array
    class_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    source: str
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)
    groups: Array | None = None
    notes: tuple[str, ...] = ()
    predefined_splits: Splits = ()
    positive_index: int | None = None
    title: str = ""
    legacy_encoding: str | None = None

    @property
    def text_features(self) -> tuple[int, ...]:
        """The sorted column indices of the text features."""
        return tuple(sorted(self.categories))

    @cached_property
    def classes(self) -> Array:
        """The sorted distinct values of `y`."""
        return np.unique(self.y)

    @cached_property
    def y_encoded(self) -> Array:
        """The index in `classes` of each row's label."""
        return np.searchsorted(self.classes, self.y)

    @cached_property
    def n_missing(self) -> int:
        """The number of missing values in `X`."""
        return int(np.isnan(self.X).sum())

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 hash of the values that a fit can depend on."""
        digest = hashlib.sha256(repr((self.X.shape, self.text_features)).encode())
        digest.update(to_canonical_bytes(self.X))
        digest.update(to_canonical_bytes(self.y))
        if self.groups is not None:
            digest.update(to_canonical_bytes(self.groups))
        return digest.hexdigest()

    def describe(self) -> str:
        """Summarize the size of the data set in one line.

        Returns
        -------
        str
            The numbers of rows, features, classes, missing values and, if any, groups.
        """
        features = f"{self.X.shape[1]} features"
        if self.text_features:
            features += f" ({len(self.text_features)} text)"
        counts = [
            f"{len(self.y)} rows",
            features,
            f"{len(self.classes)} classes",
            f"{self.n_missing} missing values",
        ]
        if self.groups is not None:
            counts.append(f"{len(np.unique(self.groups))} groups")
        return ", ".join(counts)


def sort_categories(categories: Iterable[str]) -> tuple[str, ...]:
    """Sort `categories` case-insensitively, breaking ties by code point."""
    return tuple(sorted(sorted(categories), key=str.casefold))


def encode_categories(column: pd.Series) -> tuple[Array, tuple[str, ...]]:
    """Return the category index of each value (NaN if missing), and the sorted categories."""
    categories = sort_categories(column.dropna().unique())
    codes = pd.Index(categories).get_indexer(column)
    return np.where(codes < 0, np.nan, codes), categories


def to_canonical_bytes(values: Any) -> bytes:
    """Serialize `values` independently of dtype, the sign of zero and NaN payloads."""
    numbers = np.asarray(values, dtype="<f8") + 0.0
    return np.where(np.isnan(numbers), np.inf, numbers).tobytes()
