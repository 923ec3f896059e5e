"""The model for large training sets: a Takagi-Sugeno system of local fits on a global one."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.random import RandomState

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.kernel.distances import KERNELS, LOCAL_KERNELS, Kernel, Landmarks
from fuzzybench.classifiers.kernel.ensemble import (
    KernelEnsemble,
    TrainingSet,
    fit_exact_ensemble,
    fit_low_rank_ensemble,
)
from fuzzybench.classifiers.kernel.regions import FuzzyRegion
from fuzzybench.classifiers.kernel.views import FeatureViews

_N_GLOBAL_KERNELS = 2
_N_FOLDS = 5
# A region's support size and the minimum landmark count, as fractions of `n_landmarks`.
_SUPPORT_FRACTION = 0.4
_MIN_LANDMARK_FRACTION = 0.25
# Regions are less local in high dimensions, so the global fit needs more landmarks there.
_LANDMARKS_PER_FEATURE = 30
# Added to each feature weight, because a globally unimportant feature may matter in one region.
_FEATURE_WEIGHT_OFFSET = 0.1
_N_TREES = 10
_MAX_SAMPLES_PER_TREE = 3000


class LocalRuleModel:
    """Rules that read: IF a sample is in a region THEN add its correction to the global scores."""

    def __init__(self, n_landmarks: int, rng: RandomState) -> None:
        self.n_landmarks = n_landmarks
        self.rng = rng
        self.support_size = max(2, int(_SUPPORT_FRACTION * n_landmarks))

    def fit(self, data: TrainingSet) -> Array:
        """Fit the global model and the local corrections, and return the held-out scores."""
        self.views = FeatureViews(data.X, data.y, {kernel.view for kernel in KERNELS})
        importances = _compute_feature_importances(self._blend_quantiles(data.X), data, self.rng)
        self.views.weights = importances
        self.global_model, held_out_scores = self._fit_global_model(data)

        residual_data = data._replace(targets=data.targets - held_out_scores)
        points = self._compute_region_coordinates(data.X)
        self.root_region = FuzzyRegion.build_tree(points, data.y, self.support_size)
        self.local_models: dict[FuzzyRegion, KernelEnsemble] = {}
        corrections = []
        for region in self.root_region.get_leaves():
            local_data = residual_data.take(region.support)
            local_model, scores = fit_exact_ensemble(local_data, LOCAL_KERNELS, importances)
            self.local_models[region] = local_model
            corrections.append((region.support, region.memberships, scores))
        return _add_corrections(held_out_scores, corrections)

    def predict(self, X: Array) -> Array:
        """Return the predicted targets, with shape (n_samples, n_targets)."""
        points = self._compute_region_coordinates(X)
        corrections = (
            (rows, memberships, self.local_models[region].predict(X[rows]))
            for region, rows, memberships in self.root_region.locate_points(points)
        )
        return _add_corrections(self.global_model.predict(X), corrections)

    @property
    def weights(self) -> dict[Kernel, float]:
        """Each kernel's weight in the global model, plus its mean weight in the local models."""
        totals = defaultdict(float, self.global_model.weights)
        for local_model in self.local_models.values():
            for kernel, weight in local_model.weights.items():
                totals[kernel] += weight / len(self.local_models)
        return dict(totals)

    def _fit_global_model(self, data: TrainingSet) -> tuple[KernelEnsemble, Array]:
        order = _shuffle_rare_classes_first(data.y, self.rng)
        subset = data.take(order[: self.support_size])
        pilot_model, _ = fit_exact_ensemble(subset, KERNELS, self.views.weights)
        ranked_kernels = sorted(KERNELS, key=lambda kernel: -pilot_model.weights.get(kernel, 0))
        kernels = ranked_kernels[:_N_GLOBAL_KERNELS]
        n_landmarks = max(
            _LANDMARKS_PER_FEATURE * data.X.shape[1], _MIN_LANDMARK_FRACTION * self.n_landmarks
        )
        landmark_rows = order[: min(int(n_landmarks), self.n_landmarks)]
        landmarks = Landmarks(self.views, data.X[landmark_rows], kernels)
        folds = self.rng.permutation(data.groups.max() + 1)[data.groups] % _N_FOLDS
        return fit_low_rank_ensemble(data, kernels, landmarks, folds)

    def _blend_quantiles(self, X: Array) -> Array:
        return self.views.transform(X, ["quantile-blended"])["quantile-blended"]

    def _compute_region_coordinates(self, X: Array) -> Array:
        return self._blend_quantiles(X) * np.sqrt(self.views.weights + _FEATURE_WEIGHT_OFFSET)


def _add_corrections(scores: Array, corrections: Iterable[tuple[Array, Array, Array]]) -> Array:
    """Add the membership-weighted mean of the regions' (rows, memberships, values) to `scores`."""
    weighted_sums = np.zeros(scores.shape)
    membership_sums = np.zeros(len(scores))
    for rows, memberships, values in corrections:
        weighted_sums[rows] += memberships[:, None] * values
        membership_sums[rows] += memberships
    return scores + weighted_sums / membership_sums[:, None]


def _compute_feature_importances(X: Array, data: TrainingSet, rng: RandomState) -> Array:
    """Return a small forest's importances, with maximum 1. Unlike η, they detect interactions."""
    # This import is slow, and most training sets are too small to need it.
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        n_estimators=_N_TREES,
        max_features=0.5,
        min_samples_leaf=5,
        max_samples=min(len(X), _MAX_SAMPLES_PER_TREE),
        random_state=rng,
    )
    importances = forest.fit(X, data.y, sample_weight=data.weights).feature_importances_.clip(0)
    return importances / importances.max() if importances.any() else np.ones(len(importances))


def _shuffle_rare_classes_first(y: Array, rng: RandomState) -> Array:
    """Return a random order whose prefixes sample each class by the square root of its size."""
    shuffled = rng.permutation(len(y))
    labels = y[shuffled]
    class_counts = np.bincount(y)
    ranks_in_class = np.empty(len(y))
    ranks_in_class[labels.argsort(kind="stable")] = np.arange(len(y))
    ranks_in_class -= (class_counts.cumsum() - class_counts)[labels]
    return shuffled[(ranks_in_class / np.sqrt(class_counts[labels])).argsort(kind="stable")]
