"""The critical-difference diagram, in a horizontal and a vertical layout."""

from matplotlib.axes import Axes

from fuzzybench.stats.inference.result import Comparison
from fuzzybench.stats.plots import fonts
from fuzzybench.stats.plots.critical_difference.horizontal import draw_horizontal_diagram
from fuzzybench.stats.plots.critical_difference.vertical import draw_vertical_diagram


def plot_critical_difference(
    comparison: Comparison,
    highlight: str | None = None,
    ax: Axes | None = None,
    title: str = "",
    note: str = "",
) -> Axes:
    """Draw a critical-difference diagram.

    The axis shows mean ranks, or mean scores for a single data set, with the best on the left. Two
    methods are joined by a bar exactly if they do not differ significantly. With more than 20
    methods, each gets a row and the bars are vertical. With more than 60, only the best 40 and the
    highlighted method are shown.

    Parameters
    ----------
    comparison : Comparison
        The result of `compare`, `compare_folds` or `compare_rows`.
    highlight : str, optional
        The method to emphasize.
    ax : Axes, optional
        The axes to draw on. By default, a new figure of a suitable size is created.
    title : str, default=""
        The name of the metric, for the heading.
    note : str, default=""
        Text to append to the caption, which describes the test.

    Returns
    -------
    Axes
        The axes. Save the figure with `ax.figure.savefig`.

    References
    ----------
    - Demšar, JMLR 7, 2006.
    """
    draw = draw_vertical_diagram if comparison.has_many_methods else draw_horizontal_diagram
    ax = draw(comparison, highlight=highlight, ax=ax, title=title, note=note)
    fonts.add_fallbacks(ax)
    return ax
