"""Public components from which to build a new classifier."""

from fuzzybench.classifiers.core.base import ScoringClassifier
from fuzzybench.classifiers.core.embedding import embed, fuzzify
from fuzzybench.classifiers.core.feature_weights import feature_weights
from fuzzybench.classifiers.core.parameters import Choice, Number, Ranges
from fuzzybench.classifiers.core.scaling import MinMax
from fuzzybench.classifiers.core.ties import settle, tally
from fuzzybench.classifiers.core.votes import fuzzy_vote, fuzzy_weights, majority_vote, soft_labels
from fuzzybench.classifiers.measures.definitions import METRICS, SIX_MEASURES
from fuzzybench.classifiers.measures.search import make_search, nearest_others
from fuzzybench.classifiers.neighbors.base import NeighborsClassifier

__all__ = [
    "METRICS",
    "SIX_MEASURES",
    "Choice",
    "MinMax",
    "NeighborsClassifier",
    "Number",
    "Ranges",
    "ScoringClassifier",
    "embed",
    "feature_weights",
    "fuzzify",
    "fuzzy_vote",
    "fuzzy_weights",
    "majority_vote",
    "make_search",
    "nearest_others",
    "settle",
    "soft_labels",
    "tally",
]
