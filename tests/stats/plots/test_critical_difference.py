"""Two methods are joined by a bar exactly if they do not differ significantly."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

from fuzzybench.stats import Comparison, compare, plot_critical_difference
from fuzzybench.stats.inference.result import Procedure


def get_line_xs(ax, gid):
    return [line.get_xdata() for line in ax.lines if line.get_gid() == gid]


def read_drawn_groups(comparison):
    """Draw the diagram, and recover the groups from the markers on its bars."""
    ax = plot_critical_difference(comparison)
    method_xs = {
        line.get_xdata()[0]
        for line in ax.lines
        if len(line.get_xdata()) == 3 and line.get_marker() == "None"
    }
    methods_by_x = dict(zip(sorted(method_xs), comparison.methods, strict=True))
    return [[methods_by_x[x] for x in xs] for xs in get_line_xs(ax, "members")]


def make_comparison(scores, ab, bc, ac):
    """Return a comparison of A, B and C with the given p-value for each pair."""
    p_values = pd.DataFrame([[1, ab, ac], [ab, 1, bc], [ac, bc, 1]], list("ABC"), list("ABC"))
    return Comparison(
        scores,
        lower_is_better=False,
        alpha=0.05,
        procedure=Procedure("A test", "a test"),
        p_values=p_values,
    )


def get_figure_text(ax):
    return " ".join(" ".join(text.get_text().split()) for text in ax.texts)


@pytest.mark.parametrize("order", list(permutations("ABC")))
def test_overlapping_bars_are_independent_of_column_order(ordered_scores, order):
    result = compare(ordered_scores[list(order)])
    assert round(result.critical_distance, 3) == 1.914
    assert result.groups == [["A", "B"], ["B", "C"]]
    assert read_drawn_groups(result) == result.groups
    assert "Not separated: A, B\nNot separated: B, C" in str(result)


def test_caption_describes_test(ordered_scores):
    text = get_figure_text(plot_critical_difference(compare(ordered_scores)))
    for phrase in ("Nemenyi", "corrects for all pairs", "α = 0.05", "N = 3", "CD = 1.914", "2.00"):
        assert phrase in text


def test_bar_between_close_ranks_is_visible():
    rows = [[4, 3, 2, 1]] * 43 + [[4, 2, 3, 1]] * 46 + [[4, 2, 1, 3]] * 7 + [[4, 1, 2, 3]] * 4
    result = compare(pd.DataFrame(rows, columns=list("ABCD")))
    assert result.groups in ([["C", "B"]], [["B", "C"]])
    assert abs(result.mean_ranks["B"] - result.mean_ranks["C"]) <= 0.02
    (bar_xs,) = get_line_xs(plot_critical_difference(result), "bar")
    assert np.ptp(bar_xs) > 0.1


def test_bar_skips_non_member_between_members(ordered_scores):
    result = make_comparison(ordered_scores, ab=0.01, bc=0.01, ac=0.5)
    ax = plot_critical_difference(result)
    assert result.groups == [["A", "C"]]
    assert read_drawn_groups(result) == result.groups
    middle_x = np.mean(get_line_xs(ax, "members"))
    assert not any(left <= middle_x <= right for left, right in get_line_xs(ax, "bar"))
    assert "A cross marks" in get_figure_text(ax)


def test_groups_with_common_member_are_not_merged(ordered_scores):
    result = make_comparison(ordered_scores, ab=0.5, bc=0.01, ac=0.5)
    assert result.groups == [["A", "B"], ["A", "C"]]
    assert read_drawn_groups(result) == result.groups


@pytest.mark.parametrize("posthoc", ["nemenyi", "wilcoxon"])
def test_horizontal_bars_join_exactly_the_nonsignificant_pairs(posthoc):
    rng = np.random.default_rng(0)
    n_significant = 0
    for _ in range(30):
        n_datasets = rng.integers(4, 30)
        n_methods = rng.integers(3, 9)
        noise = rng.normal(size=(n_datasets, n_methods)) * rng.exponential(size=n_methods)
        result = compare(pd.DataFrame(noise + 2 * rng.random(n_methods)), posthoc=posthoc)
        groups = read_drawn_groups(result) if result.mean_ranks.is_unique else result.groups
        for a, b in combinations(result.methods, 2):
            is_significant = result.friedman.p_value < 0.05 and result.p_values.loc[a, b] < 0.05
            assert any({a, b} <= set(group) for group in groups) == (not is_significant)
            n_significant += is_significant
    assert n_significant > 30


@pytest.mark.parametrize("posthoc", ["nemenyi", "wilcoxon"])
def test_vertical_bars_join_exactly_the_nonsignificant_pairs(make_scores, posthoc):
    result = compare(make_scores(n_methods=24, n_datasets=16), posthoc=posthoc)
    ax = plot_critical_difference(result, highlight="m9")
    label_ys = {text.get_text(): text.get_position()[1] for text in ax.texts}
    groups = [
        {
            method
            for top, bottom, _ in line.get_ydata().reshape(-1, 3)
            for method in result.methods
            if top < label_ys[method] < bottom
        }
        for line in ax.lines
        if line.get_gid() == "bar"
    ]
    for a, b in combinations(result.methods, 2):
        assert any({a, b} <= group for group in groups) != result.significantly_different.loc[a, b]
    (open_markers,) = (line for line in ax.lines if line.get_gid() == "significant")
    n_significant = result.significantly_different["m9"].sum()
    assert n_significant > 0
    assert len(open_markers.get_ydata()) == n_significant


def test_179_methods_are_reduced_to_best_and_highlight(make_scores):
    result = compare(make_scores(179))
    assert len(str(result)) < 600
    texts = {text.get_text() for text in plot_critical_difference(result, highlight="m150").texts}
    assert texts & set(result.methods) == {*result.methods[:40], "m150"}


def test_caption_reports_critical_distance_above_any_possible_difference():
    result = compare(pd.DataFrame([range(9)] * 2))
    assert round(result.critical_distance, 3) == 8.494
    assert "nothing can be separated" in get_figure_text(plot_critical_difference(result))


def test_caption_reports_omnibus_test_that_does_not_reject():
    result = compare(pd.DataFrame([[1, 2, 3], [3, 2, 1], [2, 3, 1]]))
    assert "The Friedman test does not reject" in get_figure_text(plot_critical_difference(result))
