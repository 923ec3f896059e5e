"""The claims that a published table makes about its scores, and the results of checking them."""

from dataclasses import dataclass, field
from enum import Enum

import pandas as pd


class SummaryKind(Enum):
    """The statistic that a summary row holds."""

    MEAN = "mean"
    MEDIAN = "median"
    SUM = "sum"
    MEAN_RANK = "mean rank"
    RANK_SUM = "rank sum"
    # A row named only "Rank" may hold mean ranks, rank sums or final ranks.
    RANK = "rank"
    WINS = "wins"
    RECORD = "wins/ties/losses"
    # A statistic that cannot be derived from the scores, such as a p-value.
    OTHER = "other"


@dataclass(frozen=True)
class SummaryRow:
    """A row that aggregates over data sets. Each series is indexed by method."""

    name: str
    kind: SummaryKind
    values: pd.Series
    # Half a unit of each value's last digit.
    margins: pd.Series
    # The data sets since the previous summary row, for a table with subtotals.
    block: tuple[str, ...] = ()
    # Each method's wins, ties and losses.
    records: dict[str, tuple[int, int, int]] = field(default_factory=dict)


class BoldMeaning(Enum):
    """The meaning of bold type, according to the caption."""

    BEST = "best"
    SIGNIFICANCE = "significance"
    UNSTATED = "unstated"


@dataclass(frozen=True)
class PublishedTable:
    """One metric's scores. Each frame has data sets in its index and methods in its columns."""

    metric: str
    scores: pd.DataFrame
    # The maximum rounding error of each score.
    margins: pd.DataFrame
    lower_is_better: bool = False
    bold: pd.DataFrame | None = None
    ranks: pd.DataFrame | None = None
    summaries: tuple[SummaryRow, ...] = ()
    meaning_of_bold: BoldMeaning = BoldMeaning.UNSTATED

    @property
    def is_rounded(self) -> bool:
        """Whether every score has fewer than seven digits. If not, equal scores are exact ties."""
        return not (self.margins < 1e-7 * self.scores.abs()).any(axis=None)


@dataclass(frozen=True)
class ClaimCheck:
    """A published value, and the bounds within which it is consistent with the scores."""

    claim: str
    method: str
    published: float
    low: float
    high: float
    # For a bold cell, the methods that could have the best score of its row.
    best_methods: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        """Whether the published value is within the bounds."""
        # Allows for a value that was computed in single precision.
        tolerance = 1e-6 * abs(self.published) + 1e-12
        return bool(self.low - tolerance <= self.published <= self.high + tolerance)


@dataclass
class TableAudit:
    """The checks of one metric's table."""

    checks: list[ClaimCheck] = field(default_factory=list)
    # How a claim was interpreted, or why it was not checked.
    notes: list[str] = field(default_factory=list)

    @property
    def failures(self) -> list[ClaimCheck]:
        """The checks that do not hold."""
        return [check for check in self.checks if not check.holds]
