"""Expansion of a config's `datasets` into one named entry per data set."""

import glob
from collections.abc import Sequence
from pathlib import Path

from fuzzybench.benchmarks.config.datasets import DatasetEntry, derive_dataset_name
from fuzzybench.benchmarks.data.sources.catalogue import CATALOGUE
from fuzzybench.benchmarks.data.sources.suites import SUITES
from fuzzybench.benchmarks.errors import UserError, suggest_choice


class EntryError(UserError):
    """An invalid entry of `datasets`, with its index in that list."""

    def __init__(self, entry_index: int, message: str) -> None:
        super().__init__(message)
        self.entry_index = entry_index


def expand_entries(
    entries: Sequence[DatasetEntry], config_directory: Path
) -> list[tuple[int, DatasetEntry]]:
    """Expand suites and wildcards.

    Parameters
    ----------
    entries : sequence of DatasetEntry
        The config's `datasets`.
    config_directory : Path
        The base of relative paths.

    Returns
    -------
    list of (int, DatasetEntry)
        For each data set, the index in `entries` that it came from, and its own entry.
    """
    entries_by_name: dict[str, tuple[int, DatasetEntry]] = {}
    for index, entry in enumerate(entries):
        try:
            members = _expand_entry(entry, config_directory)
        except UserError as error:
            raise EntryError(index, str(error)) from None
        for member in members:
            if member.name not in entries_by_name:
                entries_by_name[member.name] = (index, member)
                continue
            # Suites overlap, and a data set that belongs to two of them is run once.
            previous_index, previous_member = entries_by_name[member.name]
            involves_suite = entry.suite or entries[previous_index].suite
            if not (involves_suite and _is_unmodified(previous_member) and _is_unmodified(member)):
                raise EntryError(
                    index, f"two data sets are named '{member.name}'; each `name` must be unique."
                )
    return list(entries_by_name.values())


def _is_unmodified(entry: DatasetEntry) -> bool:
    """Return whether `entry` is a catalogue data set under its own name, with no options."""
    return (
        entry.is_from_catalogue
        and entry.catalogue in (None, entry.name)
        and not (entry.drop or entry.features or entry.positive)
    )


def _expand_entry(entry: DatasetEntry, config_directory: Path) -> list[DatasetEntry]:
    if entry.suite:
        return [DatasetEntry(name=name) for name in SUITES[entry.suite]]
    name = entry.catalogue or entry.name
    if entry.is_from_catalogue and name not in CATALOGUE:
        if name in SUITES:
            advice = f"For the suite, write {{suite: {name}}}."
        else:
            advice = f"{suggest_choice(name, CATALOGUE)} For other data, set `path` or `uci`."
        raise UserError(f"'{name}' is not in the catalogue. {advice}")
    if entry.path is None or not {"*", "?"} & set(entry.path):
        return [entry]
    if entry.test is not None:
        raise UserError(f"`test` requires a single file, but path='{entry.path}' has a wildcard.")
    # Brackets are common in file names, so they are matched literally.
    pattern = str(Path(entry.path).expanduser()).replace("[", "[[]")
    matches = sorted(glob.glob(pattern, root_dir=config_directory, recursive=True))  # noqa: PTH207
    # Excel creates a lock file, ~$NAME, beside an open workbook.
    paths = [path for path in map(Path, matches) if not path.name.startswith("~$")]
    if not paths:
        raise UserError(f"no file matches {config_directory / entry.path}.")
    names = [derive_dataset_name(path.name) for path in paths]
    if len(set(names)) < len(names):
        names = [path.as_posix() for path in paths]
    prefix = "" if entry.name == entry.path else f"{entry.name} "
    return [
        entry.model_copy(update={"name": prefix + name, "path": path.as_posix()})
        for name, path in zip(names, paths, strict=True)
    ]
