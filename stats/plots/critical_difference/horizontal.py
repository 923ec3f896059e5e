"""Demšar's layout of the diagram, with half of the names on each side. Lengths are in inches."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from fuzzybench.stats.inference.frequentist import Array
from fuzzybench.stats.inference.result import Comparison
from fuzzybench.stats.plots.critical_difference.layout import (
    PADDING,
    DiagramAxis,
    DiagramLayout,
    describe_bars,
    find_consecutive_runs,
    format_ranking_values,
    get_diagram_width,
)
from fuzzybench.stats.plots.style import (
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    SMALL_TEXT_STYLE,
    TEXT_STYLE,
    count_lines,
    get_highlight_style,
    measure_text_width,
    wrap_text,
)

_BAR_SPACING = 0.085
_BAR_OVERHANG = 0.06
_LABEL_OFFSET = 0.05


def draw_horizontal_diagram(
    comparison: Comparison, *, highlight: str | None, ax: Axes | None, title: str, note: str
) -> Axes:
    """Draw the diagram with horizontal bars below the axis."""
    methods = comparison.methods
    value_labels = format_ranking_values(comparison)
    name_labels = {method: wrap_text(method, 17) for method in methods}
    # Each side lists its methods from top to bottom.
    n_left = (len(methods) + 1) // 2
    left_methods = methods[:n_left]
    right_methods = methods[n_left:][::-1]
    value_width = max(measure_text_width(text, SMALL_FONT_SIZE) for text in value_labels.values())
    value_width += 0.1

    def measure_margin(side_methods: list[str]) -> float:
        name_widths = [
            measure_text_width(name_labels[method], bold=method == highlight)
            for method in side_methods
        ]
        return PADDING + max(name_widths, default=0) + _LABEL_OFFSET + value_width

    left_margin = measure_margin(left_methods)
    right_margin = measure_margin(right_methods)
    layout = DiagramLayout(comparison, title, get_diagram_width(left_margin + right_margin, ax))
    axis = DiagramAxis(comparison, methods, left=left_margin, right=layout.width - right_margin)
    distance = comparison.critical_distance or np.inf
    shows_distance = distance <= len(methods) - 1
    axis_y = layout.content_top + (0.48 if shows_distance else 0.28)
    label_ys: dict[str, float] = {}
    bottom = axis_y + 0.2 + _BAR_SPACING * len(comparison.groups)
    for row in range(n_left):
        row_methods = [side[row] for side in (left_methods, right_methods) if row < len(side)]
        n_lines = max(count_lines(name_labels[method]) for method in row_methods)
        row_height = 0.04 + LINE_HEIGHT * n_lines
        label_ys |= dict.fromkeys(row_methods, bottom + row_height / 2)
        bottom += row_height

    legend = describe_bars(comparison.groups, methods) if comparison.procedure else []
    ax = layout.prepare_axes(ax, content_bottom=bottom, legend=legend, note=note)
    axis.draw(ax, axis_y)
    if shows_distance:
        _draw_critical_distance(ax, axis, distance, y=axis_y - 0.3)

    method_xs = axis.to_x(comparison.ranking_values.to_numpy())
    for method, y in label_ys.items():
        is_left = method in left_methods
        style = get_highlight_style(method == highlight)
        x = method_xs[methods.index(method)]
        end_x = axis.left - value_width if is_left else axis.right + value_width
        ax.plot(
            [x, x, end_x],
            [axis_y, y, y],
            color=style["color"],
            linewidth=1.5 if method == highlight else 0.6,
        )
        ax.text(
            end_x - _LABEL_OFFSET if is_left else end_x + _LABEL_OFFSET,
            y,
            name_labels[method],
            ha="right" if is_left else "left",
            va="center",
            **style,
            **TEXT_STYLE,
        )
        ax.text(
            end_x,
            y - 0.01,
            value_labels[method],
            ha="left" if is_left else "right",
            va="bottom",
            color=style["color"],
            **SMALL_TEXT_STYLE,
        )
    for row, group in enumerate(comparison.groups):
        _draw_bar(ax, method_xs, np.isin(methods, group), y=axis_y + 0.12 + _BAR_SPACING * row)
    return ax


def _draw_critical_distance(ax: Axes, axis: DiagramAxis, distance: float, y: float) -> None:
    ax.plot(axis.to_x(np.array([1, 1 + distance])), [y, y], "k|-", linewidth=0.9, markersize=5)
    ax.text(axis.left - _LABEL_OFFSET, y, "CD", ha="right", va="center", **SMALL_TEXT_STYLE)


def _draw_bar(ax: Axes, method_xs: Array, is_member: Array, y: float) -> None:
    """Draw a solid bar over adjacent members, and a dotted line with crosses over non-members."""
    non_member_xs = method_xs[~is_member]
    runs = find_consecutive_runs(is_member)
    for run in runs:
        end_xs = method_xs[run[[0, -1]]]
        # The overhang makes the shortest bar visible, but never reaches a non-member.
        max_overhangs = [np.abs(non_member_xs - x).min(initial=np.inf) / 2 for x in end_xs]
        ax.plot(
            end_xs + np.minimum(max_overhangs, _BAR_OVERHANG) * [-1, 1],
            [y, y],
            color="0.15",
            linewidth=3.2,
            solid_capstyle="butt",
            zorder=3,
            gid="bar",
        )
    for previous_run, next_run in pairwise(runs):
        connector_xs = method_xs[previous_run[-1] : next_run[0] + 1]
        ax.plot(
            connector_xs,
            [y] * len(connector_xs),
            ":x",
            color="0.15",
            linewidth=0.8,
            markersize=5,
            markevery=slice(1, -1),
        )
    member_xs = method_xs[is_member]
    ax.plot(
        member_xs,
        [y] * len(member_xs),
        "o",
        markersize=2.3,
        markerfacecolor="white",
        markeredgecolor="0.15",
        markeredgewidth=0,
        zorder=4,
        gid="members",
    )
