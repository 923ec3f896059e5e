import pickle

import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import recall_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier

from fuzzybench.classifiers import IFPIFSKernelClassifier
from fuzzybench.classifiers.kernel.distances import KERNELS, LandmarkSpace
from fuzzybench.classifiers.kernel.regions import FuzzyRegion
from fuzzybench.classifiers.kernel.ridge import (
    LowRankRidge,
    solve_exact_ridge,
    split_groups_by_size,
)
from fuzzybench.classifiers.kernel.views import FeatureViews

# The tests have more than 300 and fewer than 2500 training samples.
parametrize_exact_and_local = pytest.mark.parametrize("n_landmarks", [2500, 300])


@pytest.fixture
def regression_data():
    rng = np.random.default_rng(0)
    kernel = rbf_kernel(rng.normal(size=(40, 3)))
    return kernel, rng.normal(size=(40, 2)), rng.uniform(0.2, 5, 40)


@pytest.mark.parametrize("n_groups", [40, 23, 2])
def test_held_out_predictions_equal_refits(regression_data, n_groups):
    kernel, targets, weights = regression_data
    groups = np.arange(40) % n_groups
    _, held_out = solve_exact_ridge(
        kernel.copy(), targets, 0.1 / weights, split_groups_by_size(groups)
    )
    for group in range(n_groups):
        is_test = groups == group
        refit = KernelRidge(0.1, kernel="precomputed")
        refit.fit(kernel[~is_test][:, ~is_test], targets[~is_test], weights[~is_test])
        assert np.allclose(held_out[is_test], refit.predict(kernel[is_test][:, ~is_test]))


def test_low_rank_ridge_is_exact_when_every_sample_is_a_landmark(regression_data):
    kernel, targets, weights = regression_data
    folds = np.arange(40) % 3
    ridge = LowRankRidge(kernel, penalty=0.1, n_folds=3, n_targets=2)
    for fold in range(3):
        in_fold = folds == fold
        ridge.add_batch(fold, kernel[in_fold], targets[in_fold], weights[in_fold])
    full_coefficients, fold_coefficients = ridge.solve()
    for excluded_fold, coefficients in enumerate([*fold_coefficients, full_coefficients]):
        is_train = folds != excluded_fold
        exact = KernelRidge(0.1, kernel="precomputed")
        exact.fit(kernel[is_train][:, is_train], targets[is_train], weights[is_train])
        assert np.allclose(kernel @ coefficients, exact.predict(kernel[:, is_train]), atol=1e-4)


@pytest.mark.parametrize(("norm", "name"), [(1, "cityblock"), (2, "sqeuclidean")])
def test_landmark_distances_match_scipy(norm, name):
    landmarks, queries = np.split(np.random.default_rng(0).random((500, 7)), [130])
    distances = LandmarkSpace(landmarks, norm).compute_distances(queries)
    assert np.allclose(distances, cdist(queries, landmarks, name))


@pytest.mark.parametrize("n_features", [5, 50])
def test_whitening_uses_shrunken_within_class_covariance(n_features):
    X = np.random.default_rng(0).random((30, n_features))
    y = np.arange(30) % 2
    scaled = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    within = sum(np.cov(scaled[y == label].T) for label in (0, 1))
    shrunken = 0.7 * within / (0.3 * np.trace(within) / n_features) + np.eye(n_features)
    whitened = FeatureViews(X, y, ["whitened"]).transform(X, ["whitened"])["whitened"]
    assert np.allclose(whitened, scaled @ np.linalg.inv(sqrtm(shrunken)))


@parametrize_exact_and_local
def test_probabilities_are_calibrated(n_landmarks):
    X, y = make_classification(6000, 8, n_informative=5, n_classes=3, flip_y=0.2, random_state=0)
    model = IFPIFSKernelClassifier(n_landmarks).fit(X[:1000], y[:1000])
    confidence = model.predict_proba(X[1000:]).max(axis=1)
    is_correct = model.predict(X[1000:]) == y[1000:]
    assert is_correct.mean() > 0.65
    for quartile in np.split(confidence.argsort(), 4):
        assert confidence[quartile].mean() == pytest.approx(is_correct[quartile].mean(), abs=0.1)


def test_large_fit_learns_from_samples_that_are_not_landmarks():
    X, y = make_classification(5000, 10, n_informative=8, n_classes=4, random_state=0)
    small_model = IFPIFSKernelClassifier().fit(X[:150], y[:150])
    large_model = IFPIFSKernelClassifier(n_landmarks=150).fit(X[:3000], y[:3000])
    assert large_model.score(X[3000:], y[3000:]) > small_model.score(X[3000:], y[3000:]) + 0.05


@parametrize_exact_and_local
def test_groups_prevent_overconfidence_from_repeated_subjects(n_landmarks):
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(80), 5)
    X = rng.normal(size=(80, 6))[subjects] + 0.01 * rng.normal(size=(400, 6))
    y = subjects % 2
    new_subjects = rng.normal(size=(300, 6))

    def compute_mean_confidence(groups):
        model = IFPIFSKernelClassifier(n_landmarks).fit(X, y, groups)
        return model.predict_proba(new_subjects).max(axis=1).mean()

    assert compute_mean_confidence(groups=subjects) < 0.62
    assert compute_mean_confidence(groups=None) > 0.62


@pytest.mark.parametrize("support_size", [2, 7, 100])
@pytest.mark.parametrize("n_levels", [1, 2, 10**9])
def test_regions_are_bounded_and_cover_every_point_despite_duplicates(support_size, n_levels):
    rng = np.random.default_rng(0)
    points = rng.integers(0, n_levels, (333, 3)) / n_levels
    root = FuzzyRegion.build_tree(points, rng.geometric(0.6, 333) - 1, support_size)
    max_memberships = np.zeros(len(points))
    for leaf in root.get_leaves():
        assert len(leaf.support) <= support_size
        max_memberships[leaf.support] = np.maximum(max_memberships[leaf.support], leaf.memberships)
    assert np.allclose(max_memberships, 1)

    queries = np.vstack([points, rng.normal(size=(50, 3))])
    max_memberships = np.zeros(len(queries))
    for _, rows, memberships in root.locate_points(queries):
        max_memberships[rows] = np.maximum(max_memberships[rows], memberships)
    assert np.allclose(max_memberships, 1)


def test_region_membership_is_zero_at_end_of_support():
    root = FuzzyRegion.build_tree(np.arange(100.0)[:, None], np.zeros(100, int), support_size=50)
    # The first of four regions contains 0 to 24, is split at 24.5, and has the support 0 to 49.
    first_leaf = next(leaf for leaf in root.get_leaves() if 0 in leaf.support)
    assert sorted(first_leaf.support) == list(range(50))
    queries = np.array([-9, 24.5, 37.25, 49.4, 60])[:, None]
    [(_, rows, memberships)] = [
        result for result in root.locate_points(queries) if result[0] is first_leaf
    ]
    assert rows.tolist() == [0, 1, 2, 3]
    assert memberships == pytest.approx([1, 1, 0.25, 0], abs=1e-3)


def test_large_fit_recalls_ten_classes_of_five_samples_among_25000():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(10, 10))
    centres *= 7 / np.linalg.norm(centres, axis=1, keepdims=True)

    def draw_samples(n_common, n_per_rare_class):
        common = rng.normal(size=(n_common, 10))
        noise = 0.3 * rng.normal(size=(10 * n_per_rare_class, 10))
        rare = np.repeat(centres, n_per_rare_class, axis=0) + noise
        labels = np.r_[common[:, 0] > 0, np.repeat(range(2, 12), n_per_rare_class)]
        return np.vstack([common, rare]), labels

    model = IFPIFSKernelClassifier().fit(*draw_samples(25_000, 5))
    queries, y_true = draw_samples(500, 20)
    recalls = recall_score(y_true, model.predict(queries), average=None)
    assert recalls[:2].min() > 0.98
    assert recalls[2:].min() >= 0.9


def test_local_models_learn_fine_structure_among_irrelevant_features():
    X = np.random.default_rng(0).random((4000, 5))
    y = (X[:, :2] * 5).astype(int).sum(axis=1) % 2
    model = IFPIFSKernelClassifier(n_landmarks=200).fit(X[:3000], y[:3000])
    knn_accuracy = KNeighborsClassifier(1).fit(X[:3000], y[:3000]).score(X[3000:], y[3000:])
    global_scores = model.prior_ + model.model_.global_model.predict(X[3000:])
    global_accuracy = np.mean(global_scores.argmax(axis=1) == y[3000:])
    assert model.score(X[3000:], y[3000:]) > max(knn_accuracy, global_accuracy) + 0.1


@parametrize_exact_and_local
def test_balanced_weights_give_boundary_and_probabilities_of_equal_priors(n_landmarks):
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 12 == 0
    y_true = np.arange(2000) % 2 == 0
    X = rng.normal(size=(len(y), 2)) + 1.2 * y[:, None]
    queries = rng.normal(size=(len(y_true), 2)) + 1.2 * y_true[:, None]
    unweighted = IFPIFSKernelClassifier(n_landmarks).fit(X, y)
    balanced = IFPIFSKernelClassifier(n_landmarks, class_weight="balanced").fit(X, y)
    assert recall_score(y_true, unweighted.predict(queries)) < 0.45
    # The Bayes classifier has a recall of 0.80 on each class.
    assert recall_score(y_true, balanced.predict(queries), average=None).min() > 0.7
    assert balanced.predict_proba(queries)[:, 1].mean() == pytest.approx(0.5, abs=0.06)


@parametrize_exact_and_local
def test_class_weights_are_keyed_by_label_and_scale_invariant(n_landmarks):
    X, _ = make_classification(400, 4, random_state=0)
    y = np.where(np.arange(400) % 5, "0", "1")

    def fit_predict_proba(class_weight):
        model = IFPIFSKernelClassifier(n_landmarks, class_weight=class_weight)
        return model.fit(X, y).predict_proba(X)

    balanced = fit_predict_proba("balanced")
    assert np.allclose(fit_predict_proba({"1": 4}), balanced)
    assert np.allclose(fit_predict_proba({"1": 4e300, "0": 1e300}), balanced)
    assert np.allclose(fit_predict_proba({"1": 3, "0": 3}), fit_predict_proba(None))
    assert np.isfinite(fit_predict_proba({"1": 1e300, "0": 1e-300})).all()


@pytest.mark.parametrize(
    "class_weight", ["balance", {0: 0, 1: 0}, {0: -1}, {0: np.nan}, [1, 2], {7: 2}]
)
def test_invalid_class_weight_is_rejected(class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        IFPIFSKernelClassifier(class_weight=class_weight).fit([[0], [1]], [0, 1])


@parametrize_exact_and_local
@pytest.mark.filterwarnings("error")
def test_extreme_units_change_no_probability(n_landmarks):
    X, y = make_classification(700, 4, n_redundant=0, random_state=0)
    rescaled = X * [1e300, 1e-300, 1, 1e307]
    model = IFPIFSKernelClassifier(n_landmarks)
    expected = model.fit(X[:500], y[:500]).predict_proba(X[500:])
    actual = model.fit(rescaled[:500], y[:500]).predict_proba(rescaled[500:])
    assert np.allclose(expected, actual, atol=1e-3)


@parametrize_exact_and_local
@pytest.mark.parametrize("value", [1e300, -1e300, -1.7e308, 5e-324])
@pytest.mark.filterwarnings("error")
def test_extreme_sample_does_not_reduce_accuracy(n_landmarks, value):
    X = np.random.default_rng(0).normal(size=(700, 3))
    y = X[:, 0] > X[:, 1]
    X[0] = value
    X[1] = 0
    assert IFPIFSKernelClassifier(n_landmarks).fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.95


@pytest.mark.parametrize("n_landmarks", [2, 3, 40])
@pytest.mark.parametrize("n_groups", [1, 2, 30])
@pytest.mark.filterwarnings("error")
def test_model_with_few_landmarks_or_groups_fits_and_pickles(n_landmarks, n_groups):
    X = np.random.default_rng(0).normal(size=(60, 2))
    groups = np.arange(60) % n_groups
    model = IFPIFSKernelClassifier(n_landmarks).fit(X, X[:, 0] > 0, groups)
    assert model.blend_
    assert set(model.blend_) <= set(KERNELS)
    assert min(model.blend_.values()) > 0
    assert (pickle.loads(pickle.dumps(model)).predict_proba(X) == model.predict_proba(X)).all()


def test_random_state_affects_only_large_fit():
    X, y = make_classification(200, 4, random_state=0)

    def fit_predict_proba(n_landmarks, seed):
        return IFPIFSKernelClassifier(n_landmarks, seed).fit(X, y).predict_proba(X).tolist()

    assert fit_predict_proba(200, seed=0) == fit_predict_proba(200, seed=1)
    assert fit_predict_proba(100, seed=0) == fit_predict_proba(100, seed=0)
    assert fit_predict_proba(100, seed=0) != fit_predict_proba(100, seed=1)
