"""BM-FKNN: the nearest local Bonferroni mean."""

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import Number, Ranges
from fuzzybench.classifiers.measures.search import Metric
from fuzzybench.classifiers.neighbors.local_means import LocalMeanClassifier, NeighborGroups


class BMFKNN(LocalMeanClassifier):
    """Bonferroni-mean fuzzy k-nearest neighbours classifier (BM-FKNN).

    The neighbours of each class are averaged, feature by feature, as the (p + q)-th root of the
    mean of xᵢᵖ·xⱼ^q over pairs i ≠ j. The nearest such mean gives the class. Unlike in the
    authors' program, a mean that equals the query always wins.

    Parameters
    ----------
    n_neighbors : int, default=10
        Number of neighbours that vote. It is limited to the number of training samples.
    p : float, default=0.5
        The first exponent of the Bonferroni mean, at least 0.
    q : float, default=3
        The second exponent of the Bonferroni mean, greater than 0.
    m : float, default=1.5
        The fuzzifier, greater than 1. It changes the probabilities, but not the predicted class.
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
    - Kumbure, Luukka and Collan, Pattern Recognition Letters 140, 172–178, 2020,
      doi:10.1016/j.patrec.2020.10.005.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> BMFKNN().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    ranges = Ranges(p=Number(0), q=Number(0, above=True))

    def __init__(
        self,
        n_neighbors: int = 10,
        p: float = 0.5,
        q: float = 3.0,
        m: float = 1.5,
        metric: Metric = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_neighbors, metric, n_jobs)
        self.p = p
        self.q = q
        self.m = m

    def _compute_local_means(self, neighbors: Array, groups: NeighborGroups) -> Array:
        powers = neighbors**self.q
        other_power_sums = groups.sum_by_group(powers)[groups.group_indices] - powers
        n_pairs = groups.sizes * (groups.sizes - 1)
        means = groups.sum_by_group(neighbors**self.p * other_power_sums) / np.maximum(n_pairs, 1)
        # A single neighbour is its own mean.
        return np.where(n_pairs, means ** (1 / (self.p + self.q)), groups.sum_by_group(neighbors))
