"""`fuzzybench fetch`."""

from fuzzybench.benchmarks.cli.common import FAILED, Commands


def register(commands: Commands) -> None:
    """Add the `fetch` subcommand to `commands`."""
    parser = commands.add_parser("fetch", help="download and verify the catalogue's data sets")
    parser.set_defaults(command=execute)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="data sets or suites; default: all"
    )


def execute(names: list[str]) -> int:
    """Download and verify the data sets and suites in `names`, and return the exit status."""
    from fuzzybench.benchmarks.data.sources.catalogue import CATALOGUE
    from fuzzybench.benchmarks.data.sources.catalogue_loader import (
        UnavailableError,
        check_catalogue_name,
        load_verified_frame,
    )
    from fuzzybench.benchmarks.data.sources.download import Downloader
    from fuzzybench.benchmarks.data.sources.suites import SUITES

    names = [member for name in names for member in SUITES.get(name, [name])]
    for name in names:
        check_catalogue_name(name)
    downloader = Downloader()
    exit_status = 0
    for name in names or CATALOGUE:
        try:
            _, source = load_verified_frame(name, downloader)
        except UnavailableError as error:
            print(f"{name}: missing, because {error}", flush=True)
            exit_status = FAILED
        else:
            print(f"{name}: verified ({source})", flush=True)
    return exit_status
