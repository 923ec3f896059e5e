import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans

from fuzzybench.classifiers.rules.clustering import find_centres


def test_ward_centres_match_scipy_linkage():
    for seed in range(20):
        values = np.random.default_rng(seed).exponential(size=60)
        clusters = fcluster(linkage(values[:, None], "ward"), 6, "maxclust")
        expected = sorted(values[clusters == cluster].mean() for cluster in set(clusters))
        assert np.allclose(find_centres(values, 6, "ward"), expected)


def test_kmeans_centres_match_scikit_learn_from_same_initialization():
    values = np.random.default_rng(0).normal(size=300)
    initial_centres = find_centres(values, 5, "ward")[:, None]
    expected = (
        KMeans(5, init=initial_centres, n_init=1, tol=0).fit(values[:, None]).cluster_centers_
    )
    assert np.allclose(find_centres(values, 5, "kmeans"), np.sort(expected.ravel()))


def test_fuzzy_c_means_converges_to_fixed_point():
    values = np.random.default_rng(0).normal(np.repeat([0, 5, 12], 40))
    centres = find_centres(values, 3, "fcm")
    inverse_squares = (values[:, None] - centres) ** -2.0
    weights = (inverse_squares / inverse_squares.sum(axis=1, keepdims=True)) ** 2
    assert np.allclose(centres, values @ weights / weights.sum(axis=0), rtol=0, atol=1e-3)
