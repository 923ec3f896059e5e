"""`fuzzybench run`."""

import sys

from fuzzybench.benchmarks.cli.common import FAILED, Commands, split_names


def register(commands: Commands) -> None:
    """Add the `run` command and its options."""
    parser = commands.add_parser("run", help="run an experiment")
    parser.set_defaults(command=execute)
    parser.add_argument(
        "config", metavar="CONFIG", help="a YAML file, or a bundled name such as paper"
    )
    parser.add_argument("--out", metavar="DIR", help="default: results/<config's name>")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="worker processes; default: one per core"
    )
    parser.add_argument(
        "--datasets", type=split_names, metavar="a,b", help="run only these entries of the config"
    )
    parser.add_argument(
        "--classifiers",
        type=split_names,
        metavar="a,b",
        help="run only these entries of the config",
    )
    parser.add_argument("--repeats", type=int, metavar="N", help="replaces cv.repeats")
    parser.add_argument(
        "--refit",
        nargs="?",
        type=split_names,
        const=True,
        default=False,
        metavar="a,b",
        help="fit these classifiers, or all, even if they are stored or precomputed",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="fit on this Dask cluster")


def execute(config: str, **options: object) -> int:
    """Run the experiment, print its failures, and return the exit status."""
    from fuzzybench.benchmarks.runner import run

    failures = run(config, **options).failures  # type: ignore[arg-type]
    for failure in failures:
        print("error: {classifier} failed on {dataset}: {error}".format(**failure), file=sys.stderr)
    if failures:
        print(
            "These have no score. The same command retries them, and refits nothing else.",
            file=sys.stderr,
        )
    return FAILED if failures else 0
