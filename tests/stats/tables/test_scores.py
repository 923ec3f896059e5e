import numpy as np
import pandas as pd
import pytest

from fuzzybench.stats import score_table

MEANS = pd.DataFrame({"A": [90, 70], "B": [90, 80.5]}, ["x", "y"])


def test_score_table_shows_sd_mean_rank_and_best_in_bold():
    assert score_table(MEANS, MEANS / 100).to_markdown().splitlines()[4:] == [
        "| x | **90.00 ± 0.90** | **90.00 ± 0.90** |",
        "| y | 70.00 ± 0.70 | **80.50 ± 0.81** |",
        "| Mean | 80.00 | **85.25** |",
        "| Mean rank | 1.75 | **1.25** |",
    ]


def test_score_table_shows_lowest_in_bold_when_lower_is_better():
    assert r"y & \textbf{70.00} & 80.50 \\" in score_table(MEANS, lower_is_better=True).to_latex()


def test_score_table_omits_mean_of_method_with_missing_score():
    rows = score_table(MEANS.assign(C=[99, np.nan])).rows
    assert [row[-1] for row in rows[:3]] == ["99.00", "–", "–"]


@pytest.mark.parametrize(("n_methods", "expected"), [(6, [6]), (7, [4, 3]), (13, [5, 4, 4])])
def test_wide_latex_table_is_scaled_then_split_evenly(n_methods, expected):
    means = pd.DataFrame(np.full((1, n_methods), 50.0), ["teaching_assistant"]).add_prefix("m")
    lines = score_table(means, means / 2).to_latex().splitlines()
    assert [line.count("&") for line in lines if line.startswith("teaching")] == expected
