"""Errors that the user must correct, which are shown without a traceback."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path

_MAX_LISTED_CHOICES = 40


class UserError(Exception):
    """Invalid input. The message names the cause and its location."""


def format_exception(error: BaseException) -> str:
    """Format an exception from a user's code, with the file and line that raised it."""
    if isinstance(error, UserError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def suggest_choice(value: object, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the choice closest to `value`, or lists the choices."""
    choices_by_casefold = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(str(value).casefold(), choices_by_casefold, n=1)
    if matches:
        return f"Did you mean '{choices_by_casefold[matches[0]]}'?"
    names = list(choices_by_casefold.values())
    if len(names) > _MAX_LISTED_CHOICES:
        names = [*names[:_MAX_LISTED_CHOICES], "…"]
    return f"The choices are {', '.join(names)}."
