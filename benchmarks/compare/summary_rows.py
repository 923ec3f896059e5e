"""Recognition of summary rows and columns by their names."""

import pandas as pd

from fuzzybench.benchmarks.compare.cell_parser import parse_win_tie_loss
from fuzzybench.benchmarks.compare.vocabulary import classify_summary
from fuzzybench.stats.audit.claims import SummaryKind


def find_summary_rows(cells: pd.DataFrame, keys: list[str]) -> dict[str, SummaryKind]:
    """Return the kind of each summary among the labels in the columns `keys` of `cells`."""
    summary_kinds = {}
    for key in keys:
        names = list(cells[key].unique())
        trailing_names = find_trailing_summaries(names)
        for name in names:
            kind, is_certain = classify_summary(name)
            if kind and is_certain:
                values = cells.loc[cells[key] == name, "value"]
                # SD and WIN may abbreviate data sets, such as Wine.
                is_short = len(name) <= 3 and name.isascii() and kind is not SummaryKind.MEAN
                is_misplaced = name not in trailing_names and values.notna().any()
                has_fractional_wins = kind is SummaryKind.WINS and (values % 1 > 0).any()
                if not (is_short and (is_misplaced or has_fractional_wins)):
                    summary_kinds[name] = kind
        # A row of counts such as 12/3/5 is a summary, whatever its name.
        invalid_cells = cells[~cells["is_valid"]]
        is_win_tie_loss = invalid_cells["text"].map(parse_win_tie_loss).notna()
        for name in invalid_cells.loc[is_win_tie_loss, key].unique():
            if cells.loc[cells[key] == name, "value"].count() == 0:
                summary_kinds.setdefault(name, SummaryKind.OTHER)
    return summary_kinds


def find_trailing_summaries(names: list[str]) -> list[str]:
    """Return the names of summaries that end `names`."""
    start = len(names)
    while start and classify_summary(names[start - 1]).is_certain:
        start -= 1
    return names[start:]
