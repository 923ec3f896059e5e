"""The classifiers against reference predictions, and against literal transcriptions."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

from fuzzybench import classifiers
from fuzzybench.classifiers.core.feature_weights import CORRELATIONS, feature_weights

import oracles

LOADERS = {
    "wine": load_wine,
    "breast_cancer": load_breast_cancer,
    "diabetes": partial(load_diabetes, scaled=False),
}
REFERENCE_MODELS = {
    "FPFS-EC": classifiers.FPFSEC("pearson"),
    "FPFS-AC": classifiers.FPFSAC("pearson"),
    "FPFS-CMC": classifiers.FPFSCMC("pearson"),
    "FPFS-3NN(P)": classifiers.FPFSKNN(3, "pearson"),
    "FPFS-3NN(S)": classifiers.FPFSKNN(3, "spearman"),
    "FPFS-3NN(K)": classifiers.FPFSKNN(3, "kendall"),
    "IFPIFSC(5;0.5)": classifiers.IFPIFSC(5, 0.5, "pearson"),
    "IFPIFSC(5;2)": classifiers.IFPIFSC(5, 2, "pearson"),
}
MODELS_AND_ORACLES = [
    (classifiers.FSSC(), partial(oracles.predict_unweighted_mean, name="FSSC")),
    (classifiers.FussCyier(), partial(oracles.predict_unweighted_mean, name="FussCyier")),
    (classifiers.HDFSSC(), partial(oracles.predict_unweighted_mean, name="HDFSSC")),
    (classifiers.FPFSCC(), partial(oracles.predict_weighted_mean, measure="chebyshev")),
    (
        classifiers.FPFSNHC("pearson"),
        partial(oracles.predict_weighted_mean, measure="hamming", correlation="pearson"),
    ),
    (classifiers.FPFSEC(), oracles.predict_fpfs_ec),
    (classifiers.FPFSAC(), oracles.predict_fpfs_ac),
    (classifiers.FPFSCMC(), oracles.predict_fpfs_cmc),
    (classifiers.FPFSKNN(), oracles.predict_fpfs_knn),
    (
        classifiers.FPFSKNN(5, "kendall"),
        partial(oracles.predict_fpfs_knn, k=5, correlation="kendall"),
    ),
    (classifiers.IFPIFSC(), oracles.predict_ifpifsc),
    (classifiers.IFPIFSC(10, 0.5), partial(oracles.predict_ifpifsc, lambda1=10, lambda2=0.5)),
    (classifiers.FuzzyKNN(), oracles.predict_fuzzy_knn),
    (classifiers.NRCS(), oracles.predict_nrcs),
]


def make_dataset(seed):
    """Vary the size around one tile, with a constant column, a singleton class and many ties."""
    rng = np.random.default_rng(seed)
    n_samples = [9, 63, 64, 65, 140, 200][seed % 6]
    n_features = rng.integers(2, 12)
    X = rng.normal(size=(n_samples + 25, n_features))
    if seed % 2:
        X = X.round()
    if seed % 3 == 0:
        X[:, 1] = 3
    y = np.append(11, rng.choice([1, 2, 5, 7], n_samples - 1))
    X[:n_samples, 0] += y % 3
    return X[:n_samples], y, np.vstack([X[n_samples:], X[:5]])


def load_reference_split(fixtures, dataset):
    table = pd.read_csv(fixtures / "reference_predictions.csv").query("dataset == @dataset")
    train = table[table["split"] == "train"]
    test = table[table["split"] == "test"]
    X = LOADERS[dataset]().data
    return X[train["row"]], train["label"], X[test["row"]], test


@pytest.mark.parametrize("dataset", LOADERS)
@pytest.mark.parametrize("column", REFERENCE_MODELS)
def test_soft_set_predictions_match_reference(fixtures, dataset, column):
    X, y, queries, expected = load_reference_split(fixtures, dataset)
    assert REFERENCE_MODELS[column].fit(X, y).predict(queries).tolist() == expected[column].tolist()


@pytest.mark.parametrize("dataset", LOADERS)
def test_frnn_matches_fuzzy_rough_learn(fixtures, dataset):
    X, y, queries, _ = load_reference_split(fixtures, dataset)
    expected = pd.read_csv(fixtures / "frnn_predictions.csv").query("dataset == @dataset")
    model = classifiers.FRNN().fit(X, y)
    assert model.predict(queries).tolist() == expected["FRNN"].tolist()
    assert np.allclose(
        model.predict_proba(queries).max(axis=1), expected["share"], rtol=0, atol=1e-8
    )


@pytest.mark.parametrize(
    ("model", "oracle"), MODELS_AND_ORACLES, ids=[repr(model) for model, _ in MODELS_AND_ORACLES]
)
def test_predictions_match_oracle(model, oracle):
    for X, y, queries in map(make_dataset, range(12)):
        assert model.fit(X, y).predict(queries).tolist() == oracle(X, y, queries)


@pytest.mark.parametrize("inference", ["smooth", "classic"])
def test_mamdani_inference_matches_oracle(inference):
    for X, y, queries in map(make_dataset, range(4)):
        model = classifiers.MamdaniClassifier(n_clusters=4, inference=inference).fit(X, y)
        expected = oracles.predict_mamdani(X, y, queries, model.centres_, inference)
        assert model.predict(queries).tolist() == expected


@pytest.mark.parametrize("correlation", CORRELATIONS)
def test_feature_weights_match_scipy(correlation):
    for X, y, _ in map(make_dataset, range(12)):
        classes, y_encoded = np.unique(y, return_inverse=True)
        actual = feature_weights(X, y_encoded, classes, correlation)
        assert np.allclose(actual, oracles.compute_weights(X, y, correlation), rtol=0, atol=1e-12)


def test_prefilter_rounding_changes_no_prediction():
    rng = np.random.default_rng(0)
    X = np.vstack([0.5 + 1e-8 * rng.random((150, 4)), np.zeros(4), np.ones(4)])
    y = rng.integers(0, 5, len(X))
    queries = 0.5 + 1e-8 * rng.random((20, 4))
    predictions = classifiers.FPFSEC().fit(X, y).predict(queries)
    assert predictions.tolist() == oracles.predict_fpfs_ec(X, y, queries)

    X[:150] = 0.5 + 1e4 * (X[:150] - 0.5)
    queries = 0.5 + 1e4 * (queries - 0.5)
    predictions = classifiers.IFPIFSC().fit(X, y).predict(queries)
    assert predictions.tolist() == oracles.predict_ifpifsc(X, y, queries)


def test_code_averaging_fuzzy_knn_predicts_rounded_mean_code():
    X = [[0], [2], [50]]
    y = [1, 3, 2]
    assert classifiers.FuzzyKNN(2).fit(X, y).predict([[1]]) == 1
    assert classifiers.CodeAveragingFuzzyKNN(2).fit(X, y).predict([[1]]) == 2
    assert classifiers.CodeAveragingFuzzyKNN(2).fit(X, [1, 2, 3]).predict([[1]]) == 2
