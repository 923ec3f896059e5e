"""The result type of the checks of a table's reading."""

from dataclasses import dataclass
from enum import Enum, auto


class Topic(Enum):
    """The part of a reading that a finding puts in doubt."""

    # Whether a column or row holds scores.
    LABEL = auto()
    # Which axis holds the methods.
    ORIENTATION = auto()
    # Whether lower or higher scores are better.
    DIRECTION = auto()


@dataclass(frozen=True)
class Finding:
    """Evidence that conflicts with the reading, or is absent.

    Attributes
    ----------
    topic : Topic
        What is in doubt.
    reason : str
        The evidence, as a clause.
    subject : str
        The name of the column, row or metric, if the finding is about one.
    """

    topic: Topic
    reason: str
    subject: str = ""
