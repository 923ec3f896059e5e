"""The exit statuses and argument types that the commands share."""

import argparse
import re

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def split_names(text: str) -> list[str]:
    """Split at commas, except inside brackets."""
    return [name.strip() for name in re.split(r",(?![^(]*\))", text) if name.strip()]
