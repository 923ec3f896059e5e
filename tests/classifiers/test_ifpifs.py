from functools import partial

import numpy as np
import pytest

from fuzzybench.classifiers import ifpifs
from fuzzybench.classifiers.ifpifs import IfpifsMatrix

DISTANCES = [
    ifpifs.hamming_distance,
    ifpifs.euclidean_distance,
    partial(ifpifs.minkowski_distance, p=3),
    ifpifs.hausdorff_distance,
    partial(ifpifs.hausdorff_distance, p=2),
]
SIMILARITIES = [
    ifpifs.hamming_similarity,
    ifpifs.euclidean_similarity,
    partial(ifpifs.minkowski_similarity, p=3),
    ifpifs.hausdorff_similarity,
    ifpifs.jaccard_similarity,
    ifpifs.dice_similarity,
    ifpifs.cosine_similarity,
]


def generate_triples():
    rng = np.random.default_rng(0)
    for _ in range(100):
        degrees = rng.dirichlet([0.3] * 3, (3, rng.integers(2, 5), rng.integers(1, 5)))
        yield [IfpifsMatrix(entries[..., 0], entries[..., 1]) for entries in degrees]


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("normalized", [False, True])
def test_distance_satisfies_pseudo_metric_axioms(distance, normalized):
    d = partial(distance, normalized=normalized)
    for a, b, c in generate_triples():
        assert d(a, a) == 0
        assert d(a, b) == pytest.approx(d(b, a))
        assert 0 <= d(a, c) <= d(a, b) + d(b, c) + 1e-12
        assert not normalized or d(a, b) <= 1


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_similarity_satisfies_pseudo_similarity_axioms(similarity):
    for a, b, _ in generate_triples():
        assert similarity(a, a) == pytest.approx(1)
        assert similarity(a, b) == pytest.approx(similarity(b, a))
        assert 0 <= similarity(a, b) <= 1 + 1e-12


def test_measures_match_worked_example():
    # Under weights (1, 0), the rows are (0.8, 0.2) and (0.4, 0.1).
    a = IfpifsMatrix([[1, 1], [0.8, 0.2]], [[0, 0], [0, 0]])
    b = IfpifsMatrix([[1, 1], [0.4, 0.1]], [[0, 0], [0, 0]])
    assert ifpifs.hamming_distance(a, b) == pytest.approx(0.25)
    assert ifpifs.euclidean_distance(a, b) == pytest.approx(0.085**0.5)
    assert ifpifs.hausdorff_distance(a, b) == pytest.approx(0.2)
    assert ifpifs.jaccard_similarity(a, b, 0) == pytest.approx(0.34 / 0.51)
    assert ifpifs.dice_similarity(a, b, 0) == pytest.approx(0.68 / 0.85)
    assert ifpifs.cosine_similarity(a, b, 0) == pytest.approx(1)


def test_empty_and_universal_matrices_bound_every_matrix():
    for a, _, _ in generate_triples():
        empty = IfpifsMatrix.empty(a.mu.shape)
        universal = IfpifsMatrix.universal(a.mu.shape)
        assert empty <= a <= universal
        assert empty < universal
        assert not a < a
        assert ifpifs.hausdorff_similarity(empty, universal) == 0


def test_hamming_distance_violates_published_monotonicity():
    a = IfpifsMatrix(mu=[[0], [0]], nu=[[0], [0.5]])
    b = IfpifsMatrix(mu=[[0], [0]], nu=[[0], [0]])
    c = IfpifsMatrix(mu=[[0], [0.5]], nu=[[0], [0]])
    assert a <= b <= c
    assert ifpifs.hamming_distance(a, c) == 0
    assert ifpifs.hamming_distance(a, b) > 0


def test_matrix_rejects_degrees_that_sum_above_one():
    with pytest.raises(ValueError, match="row 1, column 0"):
        IfpifsMatrix([[1], [0.7]], [[0], [0.4]])
