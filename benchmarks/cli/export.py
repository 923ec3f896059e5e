"""`fuzzybench export`."""

import sys

from fuzzybench.benchmarks.cli.common import Commands


def register(commands: Commands) -> None:
    """Add the `export` command and its options."""
    parser = commands.add_parser(
        "export", help="print a finished run's splits, predictions or confusion matrices as CSV"
    )
    parser.set_defaults(command=execute)
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("table", choices=("splits", "predictions", "scores", "confusion"))


def execute(directory: str, table: str) -> None:
    """Write one table of the run in `directory` to standard output."""
    from fuzzybench.benchmarks.outputs.results import Results
    from fuzzybench.stats.tables.table import encode_csv

    results = Results(directory)
    frame = (
        results.predictions(with_scores=True) if table == "scores" else getattr(results, table)()
    )
    sys.stdout.buffer.write(encode_csv(frame))
