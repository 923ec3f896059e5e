"""The layout of the diagram for many methods, with a row for each. Lengths are in inches."""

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
    HIGHLIGHT_COLOR,
    SMALL_FONT_SIZE,
    SMALL_TEXT_STYLE,
    count_lines,
    get_highlight_style,
    measure_text_width,
    select_displayed_methods,
    wrap_text,
)

_ROW_HEIGHT = 0.135
_BAR_SPACING = 0.055
_BAR_OVERHANG = 0.04
# Mean-rank tests give fewer bars than rows. Only pairwise tests can exceed this.
_MAX_BARS = 60


def draw_vertical_diagram(
    comparison: Comparison, *, highlight: str | None, ax: Axes | None, title: str, note: str
) -> Axes:
    """Draw the diagram with a row for each method, and vertical bars on the right."""
    methods = select_displayed_methods(comparison.methods, highlight)
    reference = comparison.get_reference_method(highlight)
    value_labels = format_ranking_values(comparison)
    name_labels = {method: wrap_text(method, 36) for method in methods}
    groups = comparison.find_groups(methods, max_groups=_MAX_BARS + 1)
    member_masks = [] if len(groups) > _MAX_BARS else [np.isin(methods, group) for group in groups]
    bar_columns = _assign_bar_columns(member_masks)

    name_right = PADDING + max(
        measure_text_width(text, SMALL_FONT_SIZE, bold=method == highlight)
        for method, text in name_labels.items()
    )
    longest_value = max(value_labels.values(), key=len)
    value_right = name_right + 0.08 + measure_text_width(longest_value, SMALL_FONT_SIZE, bold=True)
    left_margin = value_right + 0.15
    right_margin = 0.2 + _BAR_SPACING * (max(bar_columns, default=0) + 1)
    layout = DiagramLayout(comparison, title, get_diagram_width(left_margin + right_margin, ax))
    axis = DiagramAxis(comparison, methods, left=left_margin, right=layout.width - right_margin)
    axis_y = layout.content_top + 0.28
    row_heights = np.array([_ROW_HEIGHT * count_lines(text) for text in name_labels.values()])
    row_ys = axis_y + 0.04 + row_heights.cumsum() - row_heights / 2
    bottom = axis_y + 0.08 + row_heights.sum()

    legend = _build_legend(comparison, methods=methods, groups=groups, reference=reference)
    ax = layout.prepare_axes(ax, content_bottom=bottom, legend=legend, note=note)
    axis.draw(ax, axis_y)
    if distance := comparison.critical_distance:
        band_xs = axis.to_x(comparison.ranking_values[reference] + np.array([-distance, distance]))
        band_xs = band_xs.clip(axis.left, axis.right)
        ax.fill_between(band_xs, axis_y, bottom, color="#e3effa", linewidth=0)
    ax.hlines(row_ys, axis.left, layout.width - PADDING, colors="0.85", linewidth=0.4, zorder=1)
    for method, y in zip(methods, row_ys, strict=True):
        style = SMALL_TEXT_STYLE | get_highlight_style(method == highlight)
        ax.text(name_right, y, name_labels[method], ha="right", va="center", **style)
        ax.text(value_right, y, value_labels[method], ha="right", va="center", **style)
    method_xs = axis.to_x(comparison.ranking_values[methods].to_numpy())
    is_different = comparison.significantly_different.loc[reference, methods].to_numpy()
    ax.plot(
        method_xs[is_different],
        row_ys[is_different],
        "o",
        markersize=3.5,
        color="k",
        markerfacecolor="white",
        markeredgewidth=0.7,
        gid="significant",
    )
    ax.plot(method_xs[~is_different], row_ys[~is_different], "o", markersize=3.5, color="k")
    if highlight in methods:
        index = methods.index(highlight)
        ax.plot(method_xs[index], row_ys[index], "D", markersize=5, color=HIGHLIGHT_COLOR)
    for is_member, column in zip(member_masks, bar_columns, strict=True):
        _draw_bar(ax, row_ys, is_member, x=axis.right + 0.16 + _BAR_SPACING * column)
    return ax


def _build_legend(
    comparison: Comparison, methods: list[str], groups: list[list[str]], reference: str
) -> list[str]:
    legend = []
    if len(methods) < len(comparison.methods):
        legend.append(f"{len(methods)} of the {len(comparison.methods)} methods are shown.")
    if comparison.procedure:
        legend.append(f"An open dot differs significantly from {reference}.")
        if len(groups) > _MAX_BARS:
            legend.append("There are too many bars to draw.")
        else:
            legend += describe_bars(groups, methods)
    if comparison.critical_distance:
        legend.append(f"The band reaches one CD from {reference}.")
    return legend


def _assign_bar_columns(member_masks: list[Array]) -> list[int]:
    """Assign each bar to the first column that leaves an empty row above it."""
    last_rows: dict[int, int] = {}
    columns = []
    for is_member in member_masks:
        first_row, last_row = np.flatnonzero(is_member)[[0, -1]]
        free_columns = [column for column, row in last_rows.items() if row < first_row - 1]
        column = min(free_columns, default=len(last_rows))
        last_rows[column] = last_row
        columns.append(column)
    return columns


def _draw_bar(ax: Axes, row_ys: Array, is_member: Array, x: float) -> None:
    """Draw a solid bar beside the members, and a dotted line with crosses beside non-members."""
    runs = find_consecutive_runs(is_member)
    ys = []
    for run in runs:
        # NaN separates the segments of one line.
        ys += [row_ys[run[0]] - _BAR_OVERHANG, row_ys[run[-1]] + _BAR_OVERHANG, np.nan]
    ax.plot([x] * len(ys), ys, color="0.15", linewidth=2, solid_capstyle="butt", gid="bar")
    if len(runs) > 1:
        spanned_rows = slice(runs[0][0], runs[-1][-1] + 1)
        connector_ys = row_ys[spanned_rows]
        ax.plot(
            [x] * len(connector_ys),
            connector_ys,
            ":x",
            color="0.15",
            linewidth=0.6,
            markersize=2.5,
            markevery=list(~is_member[spanned_rows]),
        )
