"""Importing the class or function that a config names."""

from importlib import import_module
from pathlib import Path

from fuzzybench.benchmarks.config.base import normalize_name
from fuzzybench.benchmarks.errors import UserError, suggest_choice
from fuzzybench.benchmarks.methods.references import ImportReference
from fuzzybench.benchmarks.methods.user_code import UserCode, find_module_file


class NotInstalledError(UserError):
    """A library is not installed, or cannot be loaded."""


def parse_path(text: str) -> Path:
    """Convert a path from a config, which may contain backslashes or `~`."""
    return Path(text.replace("\\", "/")).expanduser()


def import_reference(text: str, directory: Path, kind: str = "class") -> ImportReference:
    """Import `package.Name`, or `file.py:Name` with a path relative to `directory`.

    `kind` is "class" or "function", for error messages.
    """
    module_name, _, attribute = text.rpartition(":" if ":" in text else ".")
    if attribute == "py" or not module_name:
        raise UserError(
            f"name the file and the {kind}, as in my_method.py:MyClassifier; got '{text}'."
        )
    code = None
    if module_name.endswith(".py"):
        path = directory / parse_path(module_name)
        # The prefix prevents a file such as random.py from shadowing a library.
        module_name = f"user_{normalize_name(path.stem)}"
        code = UserCode.capture(module_name, path, path.parent)
    elif module_file := find_module_file(directory, module_name):
        code = UserCode.capture(module_name, module_file, directory)
    if code:
        code.activate()
    try:
        module = import_module(module_name)
    except (ModuleNotFoundError, OSError) as error:
        if "libomp" in str(error):
            raise NotInstalledError(
                f"{text} needs the OpenMP library. On macOS: `brew install libomp`."
            ) from None
        if isinstance(error, OSError):
            raise
        if error.name == "imblearn":
            raise NotInstalledError(
                f'{error}. Install the `imbalanced` extra: `pip install ".[imbalanced]"`.'
            ) from None
        raise NotInstalledError(f"{error}. Install it, or correct the name.") from None
    if not callable(getattr(module, attribute, None)):
        names = [name for name in dir(module) if name[0].isupper() or kind != "class"]
        raise UserError(
            f"there is no {kind} '{attribute}' there. {suggest_choice(attribute, names)}"
        )
    return ImportReference(module_name, attribute, code, text)
