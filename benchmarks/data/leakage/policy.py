"""The policy that maps each kind of leakage finding to an action."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from fuzzybench.benchmarks.data.dataset import Array, Splits
from fuzzybench.benchmarks.data.leakage.findings import Finding, FindingKind
from fuzzybench.benchmarks.errors import UserError

_MAX_NOTES_PER_KIND = 5


class Action(Enum):
    """The response to a finding. Every action except ASK also adds a note."""

    EXCLUDE = auto()
    GROUP = auto()
    ASK = auto()
    NOTE = auto()


@dataclass(frozen=True)
class Rule:
    """An action, with message templates for the evidence and for the keys that override it."""

    action: Action
    evidence: str
    advice: str


POLICY = {
    FindingKind.RECORD_ID: Rule(
        Action.EXCLUDE,
        evidence="column '{column}' is excluded as an identifier",
        advice="if it is a real feature, list it under `keep`",
    ),
    FindingKind.POSSIBLE_RECORD_ID: Rule(
        Action.ASK,
        evidence="column '{column}' could be a record number, which would bias the scores",
        advice="List it under `drop` if it is, or under `keep` if it is a real feature.",
    ),
    FindingKind.SUBJECT_ID: Rule(
        Action.GROUP,
        evidence="column '{column}' is excluded from the features and groups the rows by subject",
        advice="override this with `groups` or `keep`",
    ),
    FindingKind.SUBJECT_PREFIX: Rule(
        Action.GROUP,
        evidence="rows are grouped by the prefix of '{column}', such as '{prefix}', so no split "
        "separates a subject",
        advice="override this with `groups: false`",
    ),
    FindingKind.POSSIBLE_SUBJECT_ID: Rule(
        Action.ASK,
        evidence="column {columns} may identify subjects with several rows, which no split may "
        "separate",
        advice="Set `groups` to the subject column, list a real feature under `keep`, or set "
        "`groups: false`.",
    ),
    FindingKind.CATEGORY_OR_SUBJECT_ID: Rule(
        Action.ASK,
        evidence="column {columns} has repeated values that could be categories, or identifiers "
        "of subjects with several rows",
        advice="Set `groups` to it if it identifies subjects, list it under `categorical` or "
        "`keep` if it is a real feature, or list it under `drop`.",
    ),
    FindingKind.DUPLICATES: Rule(
        Action.GROUP,
        evidence="{n_duplicates} duplicate rows are far more than chance explains, so equal rows "
        "are grouped",
        advice="override this with `groups: false`",
    ),
    FindingKind.DUPLICATES_ACROSS_SUBJECTS: Rule(
        Action.GROUP,
        evidence="{n_duplicates} duplicate rows are far more than chance explains, so subjects "
        "that share a row are merged into one group",
        advice="`groups: false` disables all grouping",
    ),
    FindingKind.DUPLICATES_ACROSS_MOST_SUBJECTS: Rule(
        Action.NOTE,
        evidence="{n_duplicates} duplicate rows are far more than chance explains, but they span "
        "too many groups to be kept together",
        advice="if they are not separate observations, remove them from the file",
    ),
    FindingKind.RELABELLED_TARGET: Rule(
        Action.ASK,
        evidence="column '{column}' is a relabelling of the target, which is target leakage",
        advice="List it under `drop`, or under `keep` if it is a real feature.",
    ),
    FindingKind.INFORMATIVE_MISSINGNESS: Rule(
        Action.ASK,
        evidence="whether column '{column}' has a value predicts whether the class is {classes} "
        "in {accuracy:.0%} of rows",
        advice="List it under `drop` if it is recorded after the class is known, which is target "
        "leakage, or under `keep` if it is a real feature.",
    ),
    FindingKind.SUBJECT_FEATURE: Rule(
        Action.ASK,
        evidence="rows that share a value in column '{column}' share their class far more often "
        "than chance explains",
        advice="Set `groups` to it if it identifies subjects, or list it under `drop` if it is "
        "target leakage, or under `keep` if it is a real feature.",
    ),
    FindingKind.REPEATED_MEASUREMENTS: Rule(
        Action.ASK,
        evidence="rows with equal values of {columns} form {n_subjects} sets that share their "
        "class far more often than rows with similar values do, as repeated measurements of "
        "subjects would",
        advice="Set `groups: {column_list}` if each set is one subject (these columns remain "
        "features only if they are also under `keep`), or `groups: false` if the rows are "
        "independent.",
    ),
    FindingKind.TIME_SERIES: Rule(
        Action.ASK,
        evidence="consecutive rows in the order of {order} have similar features and the same "
        "class, as in a time series, so a random split would bias the scores",
        advice="Set `groups` to a column that identifies the recording or period, split by time "
        "with `fold` or `test`, or set `groups: false` if the rows are independent.",
    ),
    FindingKind.SEPARATING_FEATURE: Rule(
        Action.NOTE,
        evidence="column '{column}' alone determines the class",
        advice="if that is target leakage, list it under `drop`",
    ),
    FindingKind.SINGLETON_CLASS: Rule(
        Action.NOTE,
        evidence="class '{class_name}' has only one row",
        advice="check its spelling",
    ),
    FindingKind.SPLIT_OVERLAP: Rule(
        Action.EXCLUDE,
        evidence="up to {n_overlapping} training rows of a predefined split are excluded, because "
        "they are duplicates of its test rows or belong to their subjects",
        advice="`groups: false` leaves the splits unmodified",
    ),
    FindingKind.MAJORITY_SPLIT_OVERLAP: Rule(
        Action.ASK,
        evidence="{n_overlapping} of {n_training} training rows are duplicates of test rows or "
        "belong to their subjects",
        advice="Split by subject with `fold` or `test`, or set `groups: false` if the rows are "
        "independent.",
    ),
}
_BENCHMARK_ADVICE = (
    "the run continues because this is KEEL's benchmark, but its scores may be optimistic"
)


@dataclass
class LeakagePolicy:
    """The decisions that `POLICY` has made for one data set.

    Attributes
    ----------
    location : str
        The name of the table in error messages.
    notes : list of str
        The list to which the notes are appended.
    is_keel_benchmark : bool
        Whether KEEL defines the features and folds, in which case ASK becomes NOTE.
    excluded_indices : set of int
        The table columns that are excluded from the features.
    groups : ndarray of shape (n_samples,) or None
        The group codes.
    splits : tuple of (ndarray, ndarray)
        The predefined splits, if training rows were excluded from them.
    """

    location: str
    notes: list[str]
    is_keel_benchmark: bool = False
    excluded_indices: set[int] = field(default_factory=set)
    groups: Array | None = None
    splits: Splits = ()

    def apply(self, findings: Iterable[Finding]) -> None:
        """Act on `findings` in order, raising `UserError` for the first that the user decides."""
        note_counts: Counter[FindingKind] = Counter()
        for finding in findings:
            rule = POLICY[finding.kind]
            evidence = rule.evidence.format_map(finding.details)
            advice = rule.advice.format_map(finding.details)
            match rule.action:
                case Action.ASK if not self.is_keel_benchmark:
                    raise UserError(f"{self.location}: {evidence}. {advice}")
                case Action.ASK:
                    advice = _BENCHMARK_ADVICE
                case Action.NOTE:
                    note_counts[finding.kind] += 1
                case Action.EXCLUDE:
                    self._exclude(finding)
                case Action.GROUP:
                    self._exclude(finding)
                    self.groups = finding.groups
            if note_counts[finding.kind] <= _MAX_NOTES_PER_KIND:
                self.notes.append(f"{evidence}; {advice}")

    def _exclude(self, finding: Finding) -> None:
        if finding.column_index is not None:
            self.excluded_indices.add(finding.column_index)
        self.splits = finding.splits or self.splits
