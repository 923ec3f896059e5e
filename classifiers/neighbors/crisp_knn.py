"""The standard k-nearest neighbours classifier, on unscaled features."""

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.scaling import PowerOfTwoScaler, Scaler
from fuzzybench.classifiers.core.votes import majority_vote
from fuzzybench.classifiers.measures.search import Metric
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier


class CrispKNN(NeighborsClassifier):
    """k-nearest neighbours classifier with a majority vote.

    This is the classifier that follows `FLMDA` in its paper. It differs from scikit-learn's
    `KNeighborsClassifier` only in tie-breaking: a tied vote goes to the class with the nearest
    sample. Features are not scaled.

    Parameters
    ----------
    n_neighbors : int, default=5
        Number of neighbours that vote. It is limited to the number of training samples.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.
    metric : str or callable, default="euclidean"
        One of "euclidean", "manhattan", "chebyshev", "canberra" and "cosine", or a function that
        takes two samples and returns their distance. Numba compiles it if possible.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> CrispKNN().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    def __init__(
        self, n_neighbors: int = 5, n_jobs: int | None = None, metric: Metric = "euclidean"
    ) -> None:
        super().__init__(n_neighbors, metric, n_jobs)

    def _make_scaler(self, X: Array) -> Scaler:
        return PowerOfTwoScaler.from_samples(X, per_feature=False)

    def _vote(self, queries: Array, distances: Array, rows: Array) -> Array:
        return majority_vote(self.labels_[rows], len(self.classes_))
