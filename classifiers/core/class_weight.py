"""Validation of the `class_weight` parameter."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fuzzybench.classifiers.core.base import Array
from fuzzybench.classifiers.core.parameters import AnyOf, Choice, Number

type ClassWeight = str | Mapping[Any, float] | None


class _WeightMapping:
    """The range of mappings from class labels to non-negative weights."""

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, Mapping) and all(weight in Number(0) for weight in value.values())

    def __str__(self) -> str:
        return "a dict from class labels to weights of at least 0"


CLASS_WEIGHT = AnyOf(Choice(None, "balanced"), _WeightMapping())


def resolve_class_weights(class_weight: Mapping[Any, float], classes: Array) -> Array:
    """Return the weight of each of `classes`, with 1 for a label that `class_weight` omits."""
    labels = classes.tolist()
    unknown_labels = [label for label in class_weight if label not in labels]
    # A fold may lack a class, so an unknown label is an error only if a class has no weight.
    if unknown_labels and any(label not in class_weight for label in labels):
        raise ValueError(
            f"class_weight has the unknown labels {unknown_labels}; the classes are {labels}"
        )
    weights = np.array([class_weight.get(label, 1) for label in labels], float)
    if not weights.any():
        raise ValueError(
            f"class_weight must give at least one class a weight above 0; got {class_weight!r}"
        )
    return weights
