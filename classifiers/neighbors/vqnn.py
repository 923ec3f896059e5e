"""VQNN: a class scores by whether "some" and "most" of the neighbours belong to it."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE, argmax_with_ties, enforce_argmax, tally
from fuzzybench.classifiers.measures.search import compute_grouped_distances
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier


class VQNN(NeighborsClassifier):
    """Vaguely quantified nearest neighbours classifier (VQNN).

    A neighbour's similarity is 1 minus its largest difference in any feature. The fuzzy quantifiers
    "some" and "most" apply to each class's fraction of the total similarity, and the largest
    fraction wins.

    KEEL's FRNN-VQRS applies the quantifiers to single neighbours, has a quantifier that decreases,
    and leaves some samples unclassified. This class does none of these.

    Parameters
    ----------
    n_neighbors : int, default=3
        Number of neighbours that vote. It is limited to the number of training samples.
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two scaled samples and returns their distance. Numba compiles it if possible.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Jensen and Cornelis, Transactions on Rough Sets 13, 56–72, 2011.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> VQNN().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        neighbors = self.search_.points[rows]
        similarities = 1 - compute_grouped_distances(queries, neighbors, "chebyshev")
        similarities[similarities.max(axis=1) < TIE_TOLERANCE] = 1
        fractions = tally(self.labels_[rows], len(self.classes_), weights=similarities)
        fractions /= fractions.sum(axis=1, keepdims=True)
        some_degrees = _apply_quantifier(fractions, low=0.1, high=0.6)
        most_degrees = _apply_quantifier(fractions, low=0.2, high=1.0)
        return enforce_argmax((some_degrees + most_degrees) / 2, argmax_with_ties(fractions))


def _apply_quantifier(fractions: Array, low: float, high: float) -> Array:
    """Evaluate the S-shaped quantifier that increases from 0 at `low` to 1 at `high`."""
    z = ((fractions - low) / (high - low)).clip(0, 1)
    return np.where(z <= 0.5, 2 * z**2, 1 - 2 * (1 - z) ** 2)
