"""IFPIFSC: Algorithm 1 of Memiş et al. (2023)."""

from collections.abc import Sequence

import numpy as np

from fuzzybench.classifiers.core.base import Array, apply_in_batches
from fuzzybench.classifiers.core.embedding import embed
from fuzzybench.classifiers.core.parameters import AnyOf, Choice, ListOf, Number, Ranges
from fuzzybench.classifiers.core.ties import TIE_TOLERANCE, settle, tally
from fuzzybench.classifiers.measures.definitions import SIX_MEASURES, Measure
from fuzzybench.classifiers.measures.functions import FUNCTION, FunctionSearch
from fuzzybench.classifiers.measures.six_measures import SixMeasureSearch
from fuzzybench.classifiers.soft_set.weighted import WeightedClassifier

_BATCH_ELEMENTS = 100_000


class IFPIFSC(WeightedClassifier):
    """Intuitionistic fuzzy parameterized intuitionistic fuzzy soft classifier (IFPIFSC).

    The nearest training sample under each of the Hamming, Euclidean, Minkowski, Hausdorff, Jaccard
    and cosine similarities votes for its class. If the vote is tied, the six second-nearest
    samples vote instead, and so on.

    The paper does not state its `lambda1` and `lambda2`. The defaults are the best single setting
    on its 20 data sets.

    Parameters
    ----------
    lambda1 : float, default=5
        The exponent with which the feature weights are fuzzified, at least 0.
    lambda2 : float, default=2
        The exponent with which the feature values are fuzzified, at least 0.
    correlation : {"eta", "pearson", "spearman", "kendall"}, default="eta"
        The statistic that gives the feature weights. The paper uses Pearson's r, which with three
        or more classes depends on their order. The correlation ratio η is our addition: it does
        not depend on the order, and it equals |r| for two classes.
    n_jobs : int or None, default=None
        Number of threads for prediction. None means 1, and -1 means all processors.
    measures : list of str or callable, default=all six names
        The measures that vote: any of "hamming", "euclidean", "minkowski", "hausdorff", "jaccard"
        and "cosine", or functions. A function takes two points of shape (3, n_features), the
        weighted μ, ν and π, and returns their distance. Numba compiles it if possible.

    Attributes
    ----------
    weights_ : ndarray of shape (n_features,)
        The weight of each feature, in [0, 1].
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Memiş, Arslan, Aydın, Enginoğlu and Camcı, "Distance and Similarity Measures of
      Intuitionistic Fuzzy Parameterized Intuitionistic Fuzzy Soft Matrices and Their Applications
      to Data Classification in Supervised Learning", Axioms 12(5), 463, 2023,
      doi:10.3390/axioms12050463.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> IFPIFSC().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    ranges = Ranges(
        lambda1=Number(0),
        lambda2=Number(0),
        measures=ListOf(AnyOf(Choice(*SIX_MEASURES), FUNCTION)),
    )

    def __init__(
        self,
        lambda1: float = 5.0,
        lambda2: float = 2.0,
        correlation: str = "eta",
        n_jobs: int | None = None,
        measures: Sequence[str | Measure] = tuple(SIX_MEASURES),
    ) -> None:
        super().__init__(correlation, n_jobs)
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.measures = measures

    def _embed_samples(self, scaled: Array) -> Array:
        return embed(scaled, self.weights_, self.lambda1, self.lambda2)

    def _fit_scaled(self, scaled: Array, y: Array) -> None:
        points = self._embed_samples(scaled)
        self.labels_ = y
        self.builtin_indices_ = [
            list(SIX_MEASURES).index(measure)
            for measure in self.measures
            if isinstance(measure, str)
        ]
        self.search_ = SixMeasureSearch(points) if self.builtin_indices_ else None
        self.user_searches_ = [
            FunctionSearch(points, measure, atol=TIE_TOLERANCE)
            for measure in self.measures
            if callable(measure)
        ]

    def _find_neighbors(self, points: Array, k: int) -> Array:
        """Return row indices of shape (n_queries, n_measures, k)."""
        rows = [search.nearest(points, k)[1][:, None] for search in self.user_searches_]
        if self.search_:
            rows.append(self.search_.nearest(points, k)[:, self.builtin_indices_])
        return np.hstack(rows)

    def _score_scaled(self, scaled: Array) -> Array:
        return settle(self._find_decisive_votes(self._embed_samples(scaled), k=1))

    def _find_decisive_votes(self, points: Array, k: int) -> Array:
        """Return the votes at the first neighbour rank without a tie, or else at the first rank."""
        k = min(k, len(self.labels_))

        def count_votes(batch: Array) -> Array:
            voters = self.labels_[self._find_neighbors(batch, k)].transpose(0, 2, 1)
            votes = tally(voters.reshape(-1, voters.shape[2]), len(self.classes_))
            votes = votes.reshape(len(batch), k, -1)
            is_decisive = (votes == votes.max(axis=2, keepdims=True)).sum(axis=2) == 1
            decisive_votes = votes[np.arange(len(batch)), is_decisive.argmax(axis=1)]
            is_tied = ~is_decisive.any(axis=1)
            if k < len(self.labels_) and is_tied.any():
                decisive_votes[is_tied] = self._find_decisive_votes(batch[is_tied], k * 4)
            return decisive_votes

        return apply_in_batches(count_votes, points, _BATCH_ELEMENTS // k)
