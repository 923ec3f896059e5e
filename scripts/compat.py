"""Install a wheel with other versions of Python and the libraries, and run every method briefly.

The arguments select targets; the default is all. A Python that is not on the PATH is installed
from conda-forge, with micromamba, mamba or conda.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
ENVIRONMENTS_DIRECTORY = ROOT / ".compat"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# Every method is fitted on a table with categories and missing values, and on one with groups.
CONFIG: dict[str, Any] = {
    "datasets": ["heart", {"path": "clinic.csv", "target": "dx", "groups": "patient"}],
    "against": "all",
    "cv": {"folds": 3, "repeats": 1},
    "metrics": ["Acc", "AUC"],
    "extras": ["grid_curves", "size", "per_class"],
}
COMMANDS = (
    "run c.yaml --out out",
    "compare out/summary.csv",
    "fit c.yaml --classifier FURIA --dataset clinic --predict clinic.csv --out predictions.csv",
)


class Target(NamedTuple):
    """A Python version, the arguments of `pip install`, and the classifier entry to run."""

    python_version: str
    requirements: list[str]
    classifier: object = "Majority"


def pin_lowest_version(requirement: str) -> str:
    """Convert `numpy>=2.4` to `numpy==2.4.*`, which skips a yanked first build."""
    specifier, semicolon, marker = requirement.partition(";")
    package, _, version = specifier.partition(">=")
    if "." not in version:
        version += ".0"
    return f"{package}=={version}.*{semicolon}{marker}"


TARGETS = {
    "lowest": Target("3.14", [str(ROOT), *map(pin_lowest_version, PROJECT["dependencies"])]),
    "latest": Target("3.15", [str(ROOT)]),
    "imbalanced": Target(
        "3.14",
        [f"{ROOT}[imbalanced]"],
        {"name": "SMOTE", "class": "k-NN", "steps": ["imblearn.over_sampling.SMOTE"]},
    ),
}


def run_command(*arguments: object, **options: Any) -> None:
    """Run a command, and raise `CalledProcessError` if it fails."""
    subprocess.run(list(map(str, arguments)), check=True, **options)


def find_python(version: str) -> str:
    """Return the path of a Python interpreter, and install one if necessary."""
    path = shutil.which(f"python{version}")
    if path and subprocess.run([path, "-V"], capture_output=True).returncode == 0:
        return path
    prefix = ENVIRONMENTS_DIRECTORY / f"python{version}"
    if not prefix.exists():
        conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
        if conda is None:
            sys.exit(f"error: install Python {version}, or micromamba to download it.")
        run_command(conda, "create", "-qy", "-p", prefix, "-c", "conda-forge", f"python={version}")
    return str(prefix / "bin" / "python")


def make_clinic_csv() -> str:
    """Return a table with a title, semicolons, decimal commas, missing values and groups."""
    lines = ["Export", "patient;dose;site;dx"]
    for row in range(90):
        patient = row // 3
        dose = f"{row * 37 % 11},{row}" if row % 7 else ""
        lines.append(f"p{patient};{dose};{'ab'[row % 2]};{patient % 2}")
    return "\n".join(lines) + "\n"


def check_target(name: str) -> None:
    """Install the package in a new environment, and run `COMMANDS` outside the checkout."""
    target = TARGETS[name]
    environment = ENVIRONMENTS_DIRECTORY / name
    run_command(find_python(target.python_version), "-m", "venv", "--clear", environment)
    # setuptools would include the files of an earlier build.
    shutil.rmtree(ROOT / "build", ignore_errors=True)
    pip_options = ("--quiet", "--no-compile", "--only-binary", "numpy,scipy")
    run_command(environment / "bin/pip", "install", *pip_options, *target.requirements)
    with tempfile.TemporaryDirectory() as directory:
        config = CONFIG | {"classifiers": [target.classifier]}
        Path(directory, "c.yaml").write_text(json.dumps(config))
        Path(directory, "clinic.csv").write_text(make_clinic_csv())
        for command in COMMANDS:
            run_command(
                environment / "bin/fuzzybench",
                *command.split(),
                cwd=directory,
                env=os.environ | {"FUZZYBENCH_OFFLINE": "1"},
                stdout=subprocess.DEVNULL,
            )
    print(f"{name}: passed", flush=True)


def main() -> None:
    """Check the targets in `sys.argv`."""
    for name in sys.argv[1:] or TARGETS:
        if name not in TARGETS:
            sys.exit(f"error: '{name}' is not one of the targets {', '.join(TARGETS)}.")
        try:
            check_target(name)
        except subprocess.CalledProcessError as error:
            sys.exit(f"error: {name}: {error}")


if __name__ == "__main__":
    main()
