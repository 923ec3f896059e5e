"""The similarity classifier, with Archimedean-Dombi aggregation and three other operators."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from fuzzybench.classifiers.core.base import Array, ScoringClassifier, apply_in_batches
from fuzzybench.classifiers.core.feature_weights import compute_class_means
from fuzzybench.classifiers.core.parameters import Choice, Number, Ranges
from fuzzybench.classifiers.core.scaling import MagnitudeScaler, MinMax, Scaler
from fuzzybench.classifiers.core.ties import argmax_with_ties, enforce_argmax

# Similarities are clipped to [_CLIP_MARGIN, 1 − _CLIP_MARGIN], so that their logits are finite.
_CLIP_MARGIN = 1e-12
_BATCH_ELEMENTS = 100_000
_SCALERS: dict[str, Callable[[Array], Scaler]] = {"max": MagnitudeScaler, "minmax": MinMax}


def _compute_log_norm(log_values: Array, alpha: float) -> Array:
    """Return ln (Σ xᵅ)^(1/α), given ln x."""
    return logsumexp(alpha * log_values, axis=-1) / alpha


def _clip_similarities(similarities: Array) -> Array:
    return similarities.clip(_CLIP_MARGIN, 1 - _CLIP_MARGIN)


def _aggregate_archimedean_dombi(similarities: Array, alpha: float) -> Array:
    log_terms = np.log(np.expm1(np.maximum(similarities, 1e-300)))
    return np.logaddexp(0, _compute_log_norm(log_terms, alpha))


def _aggregate_dombi_conjunctive(similarities: Array, alpha: float) -> Array:
    return -_compute_log_norm(-logit(_clip_similarities(similarities)), alpha)


def _aggregate_dombi_disjunctive(similarities: Array, alpha: float) -> Array:
    return _compute_log_norm(logit(_clip_similarities(similarities)), alpha)


def _aggregate_product(similarities: Array, alpha: float) -> Array:
    return np.log(_clip_similarities(similarities)).sum(axis=-1)


# Each operator is two functions. The first gives the key on which classes are compared: the total
# similarity S, its logit or its logarithm, whichever does not saturate. The second converts keys to
# scores that are proportional to S.
AGGREGATIONS: dict[str, tuple[Callable[[Array, float], Array], Callable[[Array], Array]]] = {
    "archimedean_dombi": (_aggregate_archimedean_dombi, np.asarray),
    "dombi_conjunctive": (_aggregate_dombi_conjunctive, expit),
    "dombi_disjunctive": (_aggregate_dombi_disjunctive, expit),
    "product": (_aggregate_product, partial(softmax, axis=-1)),
}


class SimilarityClassifier(ScoringClassifier):
    """Classifier that aggregates per-feature similarities to each class's ideal vector.

    The ideal vector v is a generalised mean, and the similarities are s = (1 − |xᵖ − vᵖ|)^(1/p).

    Our interpretations: the Archimedean-Dombi total is ln(1 + (Σ(eˢ − 1)ᵅ)^(1/α)), to which the
    paper's three generators all reduce, and its "Dombi product" is the product of the
    similarities. Our additions: min-max scaling for features of mixed sign, and clipping to [0, 1].

    Parameters
    ----------
    aggregation : str, default="archimedean_dombi"
        The operator: "archimedean_dombi", "dombi_conjunctive", "dombi_disjunctive" or "product".
    alpha : float, default=1
        The Dombi exponent, greater than 0.
    p : float, default=1
        The exponent of the similarity, at least 1.
    m : float, default=1
        The exponent of the generalised mean, greater than 0.
    scaling : {"max", "minmax"}, default="max"
        "max" divides a single-signed feature by its extreme value, and min-max scales the others.
        "minmax" min-max scales every feature.

    Attributes
    ----------
    ideals_ : ndarray of shape (n_classes, n_features)
        The ideal vector of each class, in scaled units.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Column names seen in `fit`. Defined only if `X` has string column names.

    References
    ----------
    - Saha, Reddy and Kumar, "A Fuzzy Similarity Based Classification with Archimedean-Dombi
      Aggregation Operator", Journal of Intelligent Management Decision 1(2), 2022.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> SimilarityClassifier().fit(X, list("aaabbb")).predict([[6]]).tolist()
    ['b']
    """

    ranges = Ranges(
        aggregation=Choice(*AGGREGATIONS),
        alpha=Number(0, above=True),
        p=Number(1),
        m=Number(0, above=True),
        scaling=Choice(*_SCALERS),
    )

    def __init__(
        self,
        aggregation: str = "archimedean_dombi",
        alpha: float = 1.0,
        p: float = 1.0,
        m: float = 1.0,
        scaling: str = "max",
    ) -> None:
        self.aggregation = aggregation
        self.alpha = alpha
        self.p = p
        self.m = m
        self.scaling = scaling

    def _fit(self, X: Array, y: Array) -> None:
        self.scale_ = _SCALERS[self.scaling](X)
        self.ideals_ = compute_class_means(self.scale_(X) ** self.m, y) ** (1 / self.m)

    def _class_scores(self, X: Array) -> Array:
        aggregate, convert_to_scores = AGGREGATIONS[self.aggregation]

        def compute_keys(scaled: Array) -> Array:
            differences = np.abs(scaled[:, None] ** self.p - self.ideals_**self.p)
            return aggregate(np.maximum(1 - differences, 0) ** (1 / self.p), self.alpha)

        keys = apply_in_batches(compute_keys, self.scale_(X), _BATCH_ELEMENTS // self.ideals_.size)
        return enforce_argmax(convert_to_scores(keys), argmax_with_ties(keys))
