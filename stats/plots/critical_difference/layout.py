"""The axis, heading and caption of both layouts. Lengths are in inches, and y points down."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fuzzybench.stats.inference.formatting import join_nonempty
from fuzzybench.stats.inference.frequentist import Array
from fuzzybench.stats.inference.result import Comparison
from fuzzybench.stats.plots.style import (
    FIGURE_WIDTH,
    LINE_HEIGHT,
    SMALL_TEXT_STYLE,
    count_lines,
    wrap_to_width,
)

PADDING = 0.06
_MIN_AXIS_LENGTH = 2.2
_MIN_TICK_SPACING = 0.22
_HEADING_FONT_SIZE = 9


def get_diagram_width(total_margin: float, ax: Axes | None) -> float:
    """Return the width of `ax`, or that of a new figure with `total_margin` beside the axis."""
    if ax is None:
        return max(FIGURE_WIDTH, total_margin + _MIN_AXIS_LENGTH)
    return ax.bbox.width / ax.figure.dpi


def format_ranking_values(comparison: Comparison) -> dict[str, str]:
    """Format each method's mean rank or mean score."""
    values = comparison.ranking_values
    decimals = 2 if values.abs().max() > 1 or not comparison.is_single_dataset else 3
    return {method: f"{value:.{decimals}f}" for method, value in values.items()}


def find_consecutive_runs(is_member: Array) -> list[Array]:
    """Split the indices at which `is_member` is true into runs of consecutive indices."""
    indices = np.flatnonzero(is_member)
    return np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1)


def describe_bars(groups: list[list[str]], methods: list[str]) -> list[str]:
    """Explain the bars, and any crosses on them, for the caption."""
    sentences = ["Methods that share a bar do not differ significantly."]
    if any(len(find_consecutive_runs(np.isin(methods, group))) > 1 for group in groups):
        sentences.append("A cross marks a method outside the bar that passes it.")
    return sentences


def _choose_rank_ticks(max_rank: int, axis_length: float) -> Array:
    fitting_steps = [
        step for step in (1, 2, 5, 10, 20) if max_rank * _MIN_TICK_SPACING / step <= axis_length
    ]
    step = min(fitting_steps, default=50)
    if step <= 2:
        return np.arange(1, max_rank + 1, step)
    return np.array([1, *range(step, max_rank + 1, step)])


def _choose_value_ticks(values: pd.Series) -> Array:
    low = values.min()
    high = values.max()
    margin = 0.0
    if high - low <= 1e-9 * abs(high):
        margin = 0.01 * (abs(high) or 1)
    return np.asarray(MaxNLocator(4).tick_values(low - margin, high + margin))


class DiagramAxis:
    """The axis of ranking values, from the best at x = `left` to the worst at x = `right`."""

    def __init__(
        self, comparison: Comparison, methods: list[str], left: float, right: float
    ) -> None:
        self.left = left
        self.right = right
        values = comparison.ranking_values[methods]
        if comparison.is_single_dataset or comparison.aligned:
            ticks = _choose_value_ticks(values)
            is_ascending = comparison.aligned or comparison.lower_is_better
            self.ticks = ticks if is_ascending else ticks[::-1]
            self.limits = (self.ticks[0], self.ticks[-1])
        else:
            shows_all_methods = len(methods) == len(comparison.methods)
            max_rank = len(methods) if shows_all_methods else int(np.ceil(values.max())) + 1
            self.ticks = _choose_rank_ticks(max_rank, axis_length=right - left)
            self.limits = (1, max_rank)

    def to_x(self, values: Array) -> Array:
        """Convert ranking values to x coordinates."""
        first, last = self.limits
        return self.left + (values - first) / (last - first) * (self.right - self.left)

    def draw(self, ax: Axes, y: float) -> None:
        """Draw the axis line at `y`, with its ticks and their labels."""
        tick_xs = self.to_x(self.ticks)
        ax.hlines(y, self.left, self.right, colors="k", linewidth=0.9)
        ax.vlines(tick_xs, y - 0.05, y, colors="k", linewidth=0.8)
        for tick, x in zip(self.ticks, tick_xs, strict=True):
            ax.text(x, y - 0.07, f"{tick:g}", ha="center", va="bottom", **SMALL_TEXT_STYLE)


class DiagramLayout:
    """The heading above a diagram and the caption below it."""

    def __init__(self, comparison: Comparison, title: str, width: float) -> None:
        self.comparison = comparison
        self.width = width
        heading = join_nonempty([title, comparison.ranking_values.name], ": ")
        self.heading = wrap_to_width(heading, width - 2 * PADDING, _HEADING_FONT_SIZE)
        self.content_top = PADDING + LINE_HEIGHT * count_lines(self.heading)

    def prepare_axes(
        self, ax: Axes | None, content_bottom: float, legend: list[str], note: str
    ) -> Axes:
        """Draw the heading and the caption on `ax`, or on a new figure if `ax` is None."""
        sentences = [self.comparison.describe_test(), *legend, *self.comparison.notes, note]
        caption = wrap_to_width(join_nonempty(sentences), self.width - 2 * PADDING - 0.1)
        caption_top = content_bottom + 0.1
        height = caption_top + LINE_HEIGHT * 0.92 * count_lines(caption) + PADDING
        ax = ax or Figure(figsize=(self.width, height)).add_axes((0, 0, 1, 1))
        ax.set(xlim=(0, self.width), ylim=(height, 0), xticks=[], yticks=[])
        ax.set_axis_off()
        ax.text(
            self.width / 2,
            PADDING,
            self.heading,
            ha="center",
            va="top",
            fontsize=_HEADING_FONT_SIZE,
            parse_math=False,
        )
        ax.text(PADDING, caption_top, caption, va="top", color="0.2", **SMALL_TEXT_STYLE)
        return ax
