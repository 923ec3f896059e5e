"""`fuzzybench compare`."""

import argparse
import csv
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from fuzzybench.benchmarks.cli.common import Commands


def register(commands: Commands) -> None:
    """Add the `compare` subcommand to `commands`."""
    parser = commands.add_parser("compare", help="test and audit a table of scores from anywhere")
    parser.set_defaults(command=execute)
    parser.add_argument(
        "path", type=Path, metavar="SCORES", help="a CSV, Excel, LaTeX or Markdown file"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: results/compare_<file's name>"
    )
    direction_options = parser.add_mutually_exclusive_group()
    for direction in ("lower", "higher"):
        direction_options.add_argument(
            f"--{direction}-is-better",
            dest="lower_is_better",
            action="store_const",
            const=direction == "lower",
            help="for a metric whose direction the table does not give",
        )
    parser.add_argument("--alpha", type=float, default=0.05, help="default: 0.05")
    parser.add_argument(
        "--posthoc",
        metavar="TEST",
        help="the post-hoc test; default: nemenyi for the diagram, and wilcoxon for the focus",
    )
    parser.add_argument(
        "--focus", metavar="METHOD", help="the method to highlight and use as control"
    )
    parser.add_argument(
        "--rope", type=float, help="the largest difference that counts as practical equivalence"
    )
    parser.add_argument(
        "--test-share",
        type=_parse_fraction,
        metavar="SHARE",
        help="the fraction of the rows in each test fold, such as 1/5 or 0.2",
    )
    parser.add_argument("--table", metavar="NAME", help="a table's number or LaTeX label")
    parser.add_argument(
        "--transpose",
        action=argparse.BooleanOptionalAction,
        help="swap data sets and methods, or confirm that they were read correctly",
    )
    for option, description in (
        ("--drop", "columns or rows to exclude"),
        ("--keep", "columns or rows that do hold scores"),
    ):
        parser.add_argument(
            option,
            type=_parse_names,
            action="extend",
            default=[],
            metavar="COLUMN,...",
            help=description,
        )
    parser.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, if it is ambiguous"
    )
    parser.add_argument("--sheet", metavar="NAME", help="the worksheet, if there are several")


def _parse_names(text: str) -> list[str]:
    rows = csv.reader([" ".join(text.split())], skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def _parse_fraction(text: str) -> float:
    with suppress(ValueError, ZeroDivisionError):
        # An exponent is rejected first, because `Fraction` would expand 1e999999999 in full.
        if "e" not in text.lower() and 0 < (fraction := Fraction(text)) < 1:
            return float(fraction)
    raise argparse.ArgumentTypeError(
        f"'{text}' is not a fraction between 0 and 1, such as 1/5 or 0.2"
    )


def execute(path: Path, out: Path | None, **options: Any) -> None:
    """Compare the scores in `path`, write the outputs to `out`, and print the summary."""
    from fuzzybench.benchmarks.compare.baseline_means import load_baseline_means
    from fuzzybench.benchmarks.compare.command import CompareOptions, compare_file

    output_directory = out or Path("results", f"compare_{path.stem}")
    lines = compare_file(path, output_directory, CompareOptions(**options), load_baseline_means())
    print("\n".join(lines))
