"""An entry of a config's `datasets`."""

from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_serializer, model_validator

from fuzzybench.benchmarks.config.base import AsList, ConfigModel, Name, make_choice_validator
from fuzzybench.benchmarks.files import normalize_encoding

SUITE_NAMES = ("standard", "imbalanced", "paper")
_SOURCE_KEYS = ("suite", "catalogue", "uci", "keel", "openml", "path", "data")


def _coerce_to_string(value: Any) -> Any:
    """Restore a name that YAML parsed as a bool, float or date, such as True or 2020-01-31."""
    return str(value) if isinstance(value, bool | float) or hasattr(value, "isoformat") else value


def _check_groups(value: Any) -> Any:
    """Reject 0, which would validate as False, and report a wrong type in one message."""
    columns = value if isinstance(value, list | tuple) else [value]
    if not columns or any(isinstance(column, dict | list) for column in columns):
        raise ValueError("expected a column, a list of columns, or false")
    if value is not False and value == 0:
        raise ValueError("0 is not a column number; column numbers start at 1")
    return value


ColumnReference = Annotated[int | str, BeforeValidator(_coerce_to_string)]
ColumnReferences = Annotated[list[ColumnReference], AsList]
GroupColumns = Literal[False] | ColumnReference | list[ColumnReference]
CellValue = Annotated[Name, BeforeValidator(_coerce_to_string)]
RepositoryId = Annotated[int, Field(ge=1)]


class DatasetEntry(ConfigModel):
    """The source and the parsing options of one data set. docs/data.md describes each key."""

    name: Name
    suite: Annotated[str, make_choice_validator(*SUITE_NAMES)] | None = None
    catalogue: str | None = None
    uci: RepositoryId | None = None
    keel: Annotated[str, Field(pattern=r"^\w[\w.+-]*$")] | None = None
    openml: RepositoryId | None = None
    path: str | None = None
    # From Python: a DataFrame, a pair (X, y) or a Dataset.
    data: Any = Field(default=None, repr=False)
    # A path, or anything that `data` may be.
    test: Any = Field(default=None, repr=False)
    fold: ColumnReference | None = None
    target: ColumnReference | None = None
    positive: CellValue | None = None
    # False declares the rows independent, and disables the detection of groups.
    groups: Annotated[GroupColumns | None, BeforeValidator(_check_groups)] = None
    drop: ColumnReferences = []
    keep: ColumnReferences = []
    features: ColumnReferences = []
    categorical: ColumnReferences = []
    missing: Annotated[list[CellValue], AsList] = []
    header: bool | None = None
    sheet: Name | None = None
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    encoding: Annotated[Name, AfterValidator(normalize_encoding)] | None = None
    decimal: Literal[".", ","] | None = None
    letter_case: Literal["ignore", "keep"] | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Expand a name, a path or a `Dataset` into a mapping, and add the default `name`."""
        if isinstance(value, PurePath):
            value = {"path": value}
        elif isinstance(value, str):
            value = {"path" if PurePath(value).suffix or "/" in value else "name": value}
        elif hasattr(value, "class_names"):
            value = {"data": value}
        if not isinstance(value, dict):
            return value
        paths = {
            key: str(value[key]).replace("\\", "/")
            for key in ("path", "test")
            if isinstance(value.get(key), str | PurePath)
        }
        value = value | paths
        default_name = _get_default_name(value)
        return {"name": default_name, **value} if default_name else value

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        sources = [key for key in _SOURCE_KEYS if getattr(self, key) is not None]
        if len(sources) > 1:
            raise ValueError(f"set only one of `{sources[0]}` and `{sources[1]}`")
        if self.test is not None and self.fold is not None:
            raise ValueError("set only one of `test` and `fold`")
        explicit_keys = {key for key in self.model_fields_set if _has_value(getattr(self, key))}
        if self.suite and (invalid_keys := explicit_keys - {"name", "suite"}):
            raise ValueError(f"`{min(invalid_keys)}` cannot be set for the suite '{self.suite}'")
        invalid_keys = explicit_keys - {"name", "catalogue", "drop", "features", "positive"}
        if self.is_from_catalogue and invalid_keys:
            raise ValueError(
                f"`{min(invalid_keys)}` requires a `path` or a `uci` id; it cannot be set for the "
                f"catalogue data set '{self.catalogue or self.name}'"
            )
        return self

    @field_serializer("data", "test")
    def _serialize_data(self, value: Any) -> str | None:
        return value if value is None or isinstance(value, str) else f"<{type(value).__name__}>"

    @property
    def group_columns(self) -> list[int | str]:
        """The columns under `groups`, whose combined values identify a group."""
        if self.groups is None or self.groups is False:
            return []
        return self.groups if isinstance(self.groups, list) else [self.groups]

    @property
    def is_from_catalogue(self) -> bool:
        """Whether the entry names a catalogue data set, and no other source."""
        return all(getattr(self, key) is None for key in _SOURCE_KEYS if key != "catalogue")


def _has_value(value: Any) -> bool:
    return value is not None and not (isinstance(value, list) and not value)


def derive_dataset_name(path: str) -> str:
    """Return the file name in `path` without its format and compression suffixes."""
    for suffix in (".gz", ".bz2", ".xz"):
        path = path.removesuffix(suffix)
    return PurePath(path).stem or path


def _get_default_name(entry: dict[str, Any]) -> object:
    if isinstance(path := entry.get("path"), str):
        return path if "*" in path or "?" in path else derive_dataset_name(path)
    for source in ("uci", "openml"):
        if entry.get(source) is not None:
            return f"{source}_{entry[source]}"
    if entry.get("suite"):
        return f"suite {entry['suite']}"
    if hasattr(entry.get("data"), "class_names"):
        return entry["data"].name
    return entry.get("keel") or entry.get("catalogue")
