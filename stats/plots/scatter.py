"""Scatter plots of scores against time, model size or published values."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from fuzzybench.stats.inference.frequentist import orient_scores
from fuzzybench.stats.inference.result import MAX_DETAILED_METHODS
from fuzzybench.stats.plots.style import (
    COLORS,
    FONT_SIZE,
    HIGHLIGHT_COLOR,
    MARKERS,
    MAX_MARGIN_LABELS,
    add_margin_labels,
    create_axes,
    format_axes,
)
from fuzzybench.stats.tables.published import format_table_label


def _select_labeled_methods(
    scores: pd.Series, highlight: str | None, lower_is_better: bool
) -> pd.Index:
    """Select `highlight`, then the Pareto front, then the best. `scores` is sorted by cost."""
    if len(scores) <= MAX_DETAILED_METHODS:
        return scores.index
    oriented = orient_scores(scores, lower_is_better)
    priorities = pd.DataFrame(
        {
            "is_highlighted": scores.index == highlight,
            "is_pareto_optimal": oriented >= oriented.cummax(),
            "score": oriented,
        }
    )
    return priorities.sort_values(list(priorities), ascending=False).index[:MAX_MARGIN_LABELS]


def _plot_score_against_cost(
    scores: pd.Series,
    costs: pd.Series,
    *,
    highlight: str | None,
    ax: Axes | None,
    lower_is_better: bool,
    x_label: str,
    y_label: str,
) -> Axes:
    points = pd.DataFrame({"cost": costs, "score": scores}).dropna().sort_values("cost")
    # The logarithmic axis cannot show a cost of 0.
    positive_costs = points["cost"][points["cost"] > 0]
    min_cost = positive_costs.min() / 2 if len(positive_costs) else 1
    points["cost"] = points["cost"].clip(lower=min_cost)
    labeled_methods = _select_labeled_methods(points["score"], highlight, lower_is_better)
    if n_unlabeled := len(points) - len(labeled_methods):
        x_label += f"\n({n_unlabeled} grey points are not named)"
    is_new_figure = ax is None
    ax = ax or create_axes(height=2.8)
    is_labeled = points.index.isin(labeled_methods)
    for mask, marker, color, marker_size in (
        (~is_labeled, "o", "0.7", 3),
        (is_labeled, "o", "k", 4),
        (points.index == highlight, "D", HIGHLIGHT_COLOR, 5),
    ):
        x, y = points[mask].to_numpy().T
        ax.plot(x, y, marker, color=color, markersize=marker_size, zorder=4)
    labeled_points = {method: tuple(points.loc[method]) for method in labeled_methods}
    add_margin_labels(ax, labeled_points, highlight, resize_figure=is_new_figure)
    if len(points):
        ax.set_xscale("log")
        low, high = np.log10(ax.get_xlim())
        ax.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.minorticks_off()
    format_axes(ax, x_label=x_label, y_label=y_label)
    return ax


def plot_time(
    scores: pd.Series,
    seconds: pd.Series,
    highlight: str | None = None,
    ax: Axes | None = None,
    title: str = "Score",
    lower_is_better: bool = False,
) -> Axes:
    """Plot each method's score against its running time, on a logarithmic axis.

    With more than 20 methods, 12 are labelled: the highlighted method, then the Pareto front, then
    the best of the rest.

    Parameters
    ----------
    scores : Series
        The scores, indexed by method.
    seconds : Series
        The time to fit and predict one fold, indexed by method. A method that is missing from
        either series is not drawn.
    highlight : str, optional
        The method to emphasize.
    ax : Axes, optional
        The axes to draw on. By default, a new figure is created.
    title : str, default="Score"
        The label of the y axis.
    lower_is_better : bool, default=False
        Whether a lower score is better. It affects only which methods are labelled.

    Returns
    -------
    Axes
        The axes. Save the figure with `ax.figure.savefig`.
    """
    return _plot_score_against_cost(
        scores,
        seconds,
        highlight=highlight,
        ax=ax,
        lower_is_better=lower_is_better,
        x_label="Seconds to fit and predict one fold",
        y_label=title,
    )


def plot_size(
    scores: pd.Series,
    sizes: pd.Series,
    highlight: str | None = None,
    ax: Axes | None = None,
    title: str = "Score",
    unit: str = "Rules",
    lower_is_better: bool = False,
) -> Axes:
    """Plot each method's score against the size of its model, on a logarithmic axis.

    With more than 20 methods, 12 are labelled: the highlighted method, then the Pareto front, then
    the best of the rest.

    Parameters
    ----------
    scores : Series
        The scores, indexed by method.
    sizes : Series
        The model sizes, indexed by method. A method that is missing from either series is not
        drawn.
    highlight : str, optional
        The method to emphasize.
    ax : Axes, optional
        The axes to draw on. By default, a new figure is created.
    title : str, default="Score"
        The label of the y axis.
    unit : str, default="Rules"
        The unit of `sizes`, which labels the x axis.
    lower_is_better : bool, default=False
        Whether a lower score is better. It affects only which methods are labelled.

    Returns
    -------
    Axes
        The axes. Save the figure with `ax.figure.savefig`.
    """
    return _plot_score_against_cost(
        scores,
        sizes,
        highlight=highlight,
        ax=ax,
        lower_is_better=lower_is_better,
        x_label=unit,
        y_label=title,
    )


def plot_published(versus: pd.DataFrame, ax: Axes | None = None, title: str = "Score") -> Axes:
    """Plot measured values against published values, with the line of equality.

    Parameters
    ----------
    versus : DataFrame
        The columns are `published`, `measured` and `table`. Each table gets a different marker.
    ax : Axes, optional
        The axes to draw on. By default, a new figure is created.
    title : str, default="Score"
        The name of the metric, for the labels of both axes.

    Returns
    -------
    Axes
        The axes. Save the figure with `ax.figure.savefig`.
    """
    ax = ax or create_axes(height=3.9)
    for index, (table_id, group) in enumerate(versus.groupby("table", sort=False)):
        ax.plot(
            group["published"],
            group["measured"],
            MARKERS[index % len(MARKERS)],
            color=COLORS[index % len(COLORS)],
            markerfacecolor="none",
            markersize=4,
            markeredgewidth=0.7,
            label=format_table_label(table_id),
        )
    values = versus[["published", "measured"]].to_numpy()
    limits = [values.min(), values.max()]
    ax.plot(limits, limits, color="0.5", linewidth=0.7, zorder=0)
    for text in ax.legend(loc="lower right", fontsize=FONT_SIZE).texts:
        text.set_parse_math(False)
    format_axes(ax, x_label=f"{title}, as published", y_label=f"{title}, reproduced")
    return ax
