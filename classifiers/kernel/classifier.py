"""The IFPIFS-Kernel estimator and its probability calibration."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length

from fuzzybench.classifiers.core.base import Array, ScoringClassifier
from fuzzybench.classifiers.core.class_weight import (
    CLASS_WEIGHT,
    ClassWeight,
    resolve_class_weights,
)
from fuzzybench.classifiers.core.parameters import Number, Ranges
from fuzzybench.classifiers.core.ties import argmax_with_ties, enforce_argmax, tally
from fuzzybench.classifiers.kernel.distances import KERNELS
from fuzzybench.classifiers.kernel.ensemble import KernelEnsemble, TrainingSet, fit_exact_ensemble
from fuzzybench.classifiers.kernel.local_rules import LocalRuleModel

# The minimum class weight relative to the largest, which keeps every ridge penalty finite.
_MIN_RELATIVE_WEIGHT = 1e-12


class IFPIFSKernelClassifier(ScoringClassifier):
    """Kernel ridge ensemble on IFPIFSC's embedding, with no hyperparameter to tune.

    This method is original to this project. Each of ten fixed kernels is fitted to the centred
    one-hot labels. Their leave-one-out predictions, which have a closed form, determine the
    ensemble weights and the softmax temperature, so the probabilities are calibrated. The order of
    the classes does not matter.

    Parameters
    ----------
    n_landmarks : int, default=2500
        The maximum number of training samples for an exact fit. With more, a global low-rank fit on
        at most `n_landmarks` landmarks is corrected by exact fits in overlapping fuzzy regions of
        0.4 × `n_landmarks` samples.
    random_state : int, RandomState or None, default=0
        Seeds the landmarks, folds and feature weights of the low-rank fit. An exact fit is
        deterministic.
    class_weight : dict, "balanced" or None, default=None
        The weight of each class in the ridge fits, the ensemble weights and the calibration. A dict
        maps labels to non-negative weights, with 1 for an omitted label. Only their ratios matter,
        and a ratio below 1e-12, including 0, counts as 1e-12. "balanced" gives all classes equal
        total weight.

    Attributes
    ----------
    blend_ : dict
        The weight of each kernel in use. With fuzzy regions, it is the kernel's global weight plus
        its mean local weight.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Memiş et al., Axioms 12(5), 463, 2023, doi:10.3390/axioms12050463, for the embedding.

    Examples
    --------
    >>> X = [[0, 1], [1, 1], [8, 3], [9, 4]]
    >>> IFPIFSKernelClassifier().fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['b']
    """

    ranges = Ranges(n_landmarks=Number(2, whole=True), class_weight=CLASS_WEIGHT)

    def __init__(
        self,
        n_landmarks: int = 2500,
        random_state: int | np.random.RandomState | None = 0,
        class_weight: ClassWeight = None,
    ) -> None:
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the classifier to the training data.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            The class labels.
        groups : array-like of shape (n_samples,) or None, default=None
            The group of each sample, such as its subject. Each group is held out as a whole. If
            subjects repeat, holding out single samples is biased towards narrow kernels.

        Returns
        -------
        Self
            The fitted estimator.
        """
        samples, y_encoded = self._validate_fit_input(X, y)
        check_consistent_length(samples, groups)
        self._fit(samples, y_encoded, None if groups is None else np.asarray(groups))
        return self

    def _fit(self, X: Array, y: Array, groups: Array | None = None) -> None:
        weights = self._compute_sample_weights(y)
        self.prior_ = np.bincount(y, weights) / len(y)
        one_hot = tally(y[:, None], len(self.classes_))
        data = TrainingSet(
            X,
            y,
            targets=one_hot - self.prior_,
            weights=weights,
            groups=_encode_groups(groups, len(y)),
        )
        self.model_: KernelEnsemble | LocalRuleModel
        if len(y) <= self.n_landmarks:
            self.model_, held_out_scores = fit_exact_ensemble(data, KERNELS)
        else:
            self.model_ = LocalRuleModel(self.n_landmarks, check_random_state(self.random_state))
            held_out_scores = self.model_.fit(data)
        self.blend_ = self.model_.weights
        self.inverse_temperature_ = _fit_inverse_temperature(
            self.prior_ + held_out_scores, one_hot, weights
        )

    def _compute_sample_weights(self, y: Array) -> Array:
        """Return the weight of each sample under `class_weight`, with mean 1."""
        if self.class_weight is None:
            return np.ones(len(y))
        if isinstance(self.class_weight, str):
            class_weights = 1 / np.bincount(y)
        else:
            class_weights = resolve_class_weights(self.class_weight, self.classes_)
        weights = np.maximum(class_weights / class_weights.max(), _MIN_RELATIVE_WEIGHT)[y]
        return weights / weights.mean()

    def _class_scores(self, X: Array) -> Array:
        scores = self.prior_ + self.model_.predict(X)
        probabilities = softmax(self.inverse_temperature_ * scores, axis=1)
        return enforce_argmax(probabilities, argmax_with_ties(scores))


def _encode_groups(groups: Array | None, n_samples: int) -> Array:
    """Return group indices. With fewer than two groups, each sample is its own group."""
    if groups is not None:
        unique_groups, group_indices = np.unique(groups, return_inverse=True)
        if len(unique_groups) > 1:
            return group_indices
    return np.arange(n_samples)


def _fit_inverse_temperature(scores: Array, one_hot: Array, weights: Array) -> float:
    """Return the factor on the held-out `scores` that minimises the log loss of their softmax."""
    # As in Platt scaling, label smoothing keeps the factor finite when no sample is misclassified.
    smoothing = 1 / (len(one_hot) + 2)
    targets = weights[:, None] * ((1 - smoothing) * one_hot + smoothing / one_hot.shape[1])

    def compute_loss(log_factor: float) -> float:
        return -(targets * log_softmax(np.exp(log_factor) * scores, axis=1)).sum()

    return float(np.exp(minimize_scalar(compute_loss, bounds=(-2, 5), method="bounded").x))
