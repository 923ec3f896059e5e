"""The base model of every config section: it expands short forms and rejects unknown keys."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from fuzzybench.benchmarks.errors import suggest_choice


def _wrap_in_list(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def make_choice_validator(*choices: str) -> BeforeValidator:
    """Return a validator that accepts one of `choices` in any letter case."""

    def match_choice(value: Any) -> str:
        for choice in choices:
            if choice.casefold() == str(value).strip().casefold():
                return choice
        raise ValueError(f"'{value}' is not known. {suggest_choice(value, choices)}")

    return BeforeValidator(match_choice)


def normalize_name(name: str) -> str:
    """Remove letter case, spaces and punctuation, which built-in names ignore."""
    return "".join(filter(str.isalnum, name)).casefold()


def _coerce_name(value: Any) -> Any:
    return " ".join(str(value).split()) if type(value) in (str, int, float) else value


AsList = BeforeValidator(_wrap_in_list)
Name = Annotated[str, BeforeValidator(_coerce_name), Field(min_length=1)]
Params = Annotated[dict[str, Any], BeforeValidator(lambda value: {} if value is None else value)]


class ConfigModel(BaseModel):
    """An immutable section of a config."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Convert a short form to the full mapping."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, value: Any) -> Any:
        value = cls.expand(value)
        if isinstance(value, dict):
            valid_keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in value:
                if key not in valid_keys:
                    raise UnknownKeyError(key, f"unknown key. {suggest_choice(key, valid_keys)}")
        return value


class UnknownKeyError(ValueError):
    """A section contains `key`, which its model does not define."""

    def __init__(self, key: Any, message: str) -> None:
        super().__init__(message)
        self.key = key
