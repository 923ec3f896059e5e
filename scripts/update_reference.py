"""Copy the main output files of the full runs in results/ to results/reference/."""

import shutil
import sys
from pathlib import Path

from fuzzybench.benchmarks import Results, UserError
from fuzzybench.benchmarks.outputs.manifest import Manifest

RESULTS_DIRECTORY = Path("results")
REFERENCE_DIRECTORY = RESULTS_DIRECTORY / "reference"
SCORE_FILES = ("summary.csv", "ranks.csv", "friedman.csv", "versus_published.csv")
NUMBERED_FILES = ("tables/table[0-9]*.md", "figures/figure[0-9]*.png", "figures/published.png")
COMPANION_FILES = (*SCORE_FILES, "tables/*_scores.md")
PATTERNS_BY_RUN = {
    "paper": (*SCORE_FILES, *NUMBERED_FILES, "tables/*_friedman.md", "tables/published_*.md"),
    "fair": (*SCORE_FILES, "tables/*_acc.md", "tables/*_tests.md", "figures/*_cd_acc.png"),
    **dict.fromkeys(("dombi", "gnrcs", "flmda", "mamdani"), COMPANION_FILES),
}


def check_complete(name: str) -> None:
    """Reject a run that was restricted by an option, lacked data or had a failure."""
    manifest = Manifest.model_validate(Results(RESULTS_DIRECTORY / name).manifest)
    if manifest.excluded_datasets or manifest.failures or not manifest.is_complete:
        raise UserError(f"{RESULTS_DIRECTORY / name} is not a complete run of its config.")


def main() -> None:
    """Replace the reference files of every run."""
    for name in PATTERNS_BY_RUN:
        check_complete(name)
    for name, patterns in PATTERNS_BY_RUN.items():
        shutil.rmtree(REFERENCE_DIRECTORY / name, ignore_errors=True)
        for path in {
            path for pattern in patterns for path in (RESULTS_DIRECTORY / name).glob(pattern)
        }:
            target = REFERENCE_DIRECTORY / path.relative_to(RESULTS_DIRECTORY)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"error: {error} Run `make reproduce-all fair` first.")
