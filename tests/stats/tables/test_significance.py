import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats

from fuzzybench import stats
from fuzzybench.stats.tables.significance import build_focus_table


def test_focus_table_corrects_over_all_pairs_only_without_focus():
    scores = pd.DataFrame(np.random.default_rng(1).normal([1.2, 0, 0.3, 0.6], 1, (15, 4)))
    result = stats.compare(scores.set_axis(list("ABCD"), axis=1))
    raw = [scipy_stats.wilcoxon(scores[0], scores[baseline]).pvalue for baseline in (1, 2, 3)]

    def read_p_values(focus):
        table = build_focus_table(result, "Acc", focus, rope=1)
        cells = pd.DataFrame(table.rows, columns=table.header).set_index("Against")
        return [float(cells.loc[baseline, "p Wilcoxon"].strip("<+− ")) for baseline in "BCD"]

    assert read_p_values("A") == pytest.approx(np.maximum(stats.holm(raw), 0.001), abs=5e-4)
    # Selecting the best ranked method involves all six pairs.
    all_pairs = stats.pairwise_wilcoxon(scores)[0][1:]
    assert read_p_values(None) == pytest.approx(np.maximum(all_pairs, 0.001), abs=5e-4)
    assert read_p_values(None) != read_p_values("A")
