"""The result type of every leakage check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from fuzzybench.benchmarks.data.dataset import Array, Splits


class FindingKind(Enum):
    """The kinds of evidence that the checks report. `policy.POLICY` has a rule for each."""

    RECORD_ID = auto()
    POSSIBLE_RECORD_ID = auto()
    SUBJECT_ID = auto()
    SUBJECT_PREFIX = auto()
    POSSIBLE_SUBJECT_ID = auto()
    CATEGORY_OR_SUBJECT_ID = auto()
    DUPLICATES = auto()
    DUPLICATES_ACROSS_SUBJECTS = auto()
    DUPLICATES_ACROSS_MOST_SUBJECTS = auto()
    RELABELLED_TARGET = auto()
    INFORMATIVE_MISSINGNESS = auto()
    SUBJECT_FEATURE = auto()
    REPEATED_MEASUREMENTS = auto()
    TIME_SERIES = auto()
    SEPARATING_FEATURE = auto()
    SINGLETON_CLASS = auto()
    SPLIT_OVERLAP = auto()
    MAJORITY_SPLIT_OVERLAP = auto()


@dataclass(frozen=True, eq=False)
class Finding:
    """Evidence of leakage, with the data that an action on it requires.

    Attributes
    ----------
    kind : FindingKind
        Selects the policy's rule.
    details : mapping of str to object
        The values of the fields in the rule's message.
    column_index : int or None
        The table column to exclude from the features.
    groups : ndarray of shape (n_samples,) or None
        Group codes that keep the dependent rows together, including any earlier groups.
    splits : tuple of (ndarray, ndarray)
        The predefined splits without the training rows that overlap their test rows.
    """

    kind: FindingKind
    details: Mapping[str, object] = field(default_factory=dict)
    column_index: int | None = None
    groups: Array | None = None
    splits: Splits = ()
