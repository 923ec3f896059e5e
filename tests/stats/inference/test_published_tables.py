"""The published means of Memiş et al. (2023) reproduce the paper's statistics."""

from importlib.resources import files

import pandas as pd
import pytest

from fuzzybench import stats

METRICS = ["Acc", "Pre", "Rec", "MacF", "MicF"]
PUBLISHED = pd.read_csv(files("fuzzybench.configs") / "published" / "memis2023.csv")
# (table, classifier, metric): the published count, and the count that the published means give.
KNOWN_MISMATCHES = {
    (4, "FussCyier", "MicF"): (20, 19),
    (4, "FPFS-EC", "MicF"): (17, 18),
    (4, "FPFS-CMC", "MacF"): (19, 18),
}


def get_published_means(table, metric):
    rows = PUBLISHED.query("table == @table and metric == @metric and dataset != 'mean'")
    return rows.pivot(index="dataset", columns="classifier", values="published")


@pytest.mark.parametrize(
    ("table", "statistics", "critical_value", "distance"),
    [
        (2, [108.60, 106.69, 90.48, 108.51, 110.43], 21.03, 4.080),
        (5, [48.65, 45.28, 39.93, 45.64, 48.65], 11.07, 1.686),
    ],
)
def test_friedman_and_critical_distance_match_paper(table, statistics, critical_value, distance):
    results = [stats.compare(get_published_means(table, metric)) for metric in METRICS]
    assert [round(result.friedman.statistic, 2) for result in results] == statistics
    assert round(results[0].friedman.critical_value, 2) == critical_value
    assert round(results[0].critical_distance, 3) == distance


def test_win_counts_match_tables_3_4_6_and_7(fixtures):
    counts = pd.read_csv(fixtures / "memis2023_counts.csv").melt(["table", "classifier"])
    assert len(counts) == 180
    mismatches = {}
    for table, classifier, metric, published in counts.itertuples(index=False):
        scores = get_published_means(2 if table < 5 else 5, metric)
        if table in (3, 6):
            computed = stats.best_counts(scores)[classifier]
        else:
            computed = 20 - stats.wins_ties_losses(scores, "IFPIFSC").loc[classifier, "losses"]
        if computed != published:
            mismatches[table, classifier, metric] = (published, int(computed))
    assert mismatches == KNOWN_MISMATCHES
