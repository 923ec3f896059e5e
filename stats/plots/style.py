"""The dimensions, text style and export that all figures use. Lengths are in inches."""

import io
import re
import textwrap
from math import ceil
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from PIL import Image

from fuzzybench.stats.plots import fonts

# Scaled to a journal's column width of 3.5 inches, FONT_SIZE stays above 6 points.
FIGURE_WIDTH = 4.8
FONT_SIZE = 8.5
SMALL_FONT_SIZE = 7.5
_POINTS_PER_INCH = 72
LINE_HEIGHT = 1.25 * FONT_SIZE / _POINTS_PER_INCH
_DPI = 200
# With more methods than the first, only the second number of best methods is shown.
_MAX_DISPLAYED_METHODS = 60
_N_TOP_METHODS = 40
MAX_MARGIN_LABELS = 12
HIGHLIGHT_COLOR = "#0060a8"
MARKERS = "os^Dv<>PX*"
# Okabe and Ito's palette, which is safe for colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
# Names are drawn literally, never parsed as mathtext.
TEXT_STYLE: dict[str, Any] = {"fontsize": FONT_SIZE, "parse_math": False}
SMALL_TEXT_STYLE: dict[str, Any] = TEXT_STYLE | {"fontsize": SMALL_FONT_SIZE}


def create_axes(height: float, width: float = FIGURE_WIDTH) -> Axes:
    """Create a figure with one pair of axes."""
    ax = Figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.tick_params(labelsize=FONT_SIZE)
    return ax


def create_panel_axes(titles: list[str], panel_height: float, max_columns: int) -> list[Axes]:
    """Create a figure with a grid of axes, one for each title."""
    n_columns = min(max_columns, len(titles))
    n_rows = ceil(len(titles) / n_columns)
    width = max(FIGURE_WIDTH, 1.87 * n_columns)
    figure = Figure(figsize=(width, panel_height * n_rows + 0.7), layout="constrained")
    axes = []
    for number, title in enumerate(titles, 1):
        ax = figure.add_subplot(n_rows, n_columns, number)
        ax.set_title(wrap_text(title), **TEXT_STYLE)
        axes.append(ax)
    return axes


def get_root_figure(ax: Axes) -> Figure:
    """Return the top-level figure that contains `ax`."""
    figure = ax.get_figure(root=True)
    assert figure
    return figure


def wrap_text(text: object, max_characters: int = 22) -> str:
    """Wrap `text` to lines of at most `max_characters`."""
    return textwrap.fill(str(text), max_characters)


def count_lines(text: str) -> int:
    """Count the lines of `text`."""
    return text.count("\n") + 1


def measure_text_width(text: str, font_size: float = FONT_SIZE, bold: bool = False) -> float:
    """Measure the longest line of `text`, in inches."""
    font = FontProperties(
        family=fonts.get_font_families(text), size=font_size, weight="bold" if bold else "normal"
    )
    widths = [
        text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
        for line in text.split("\n")
    ]
    return max(widths) / _POINTS_PER_INCH


def wrap_to_width(text: str, width: float, font_size: float = SMALL_FONT_SIZE) -> str:
    """Wrap `text` so that its lines fit in `width` inches."""
    # No-break spaces keep a symbol on the same line as its operands.
    text = re.sub(r"([†=<]) ", "\\1\u00a0", text)
    text = re.sub(r" ([=<])", "\u00a0\\1", text)
    max_characters = int(width * _POINTS_PER_INCH / font_size / 0.5)
    while max_characters > 10:
        if measure_text_width(wrap_text(text, max_characters), font_size) <= width:
            break
        max_characters -= 3
    return wrap_text(text, max_characters)


def select_displayed_methods(methods: list[str], highlight: str | None) -> list[str]:
    """Return all `methods` if they fit on a page, and otherwise the first ones and `highlight`."""
    if len(methods) <= _MAX_DISPLAYED_METHODS:
        return methods
    return [
        method
        for index, method in enumerate(methods)
        if index < _N_TOP_METHODS or method == highlight
    ]


def get_highlight_style(is_highlighted: bool) -> dict[str, Any]:
    """Return the text colour and font weight for a method's name."""
    if is_highlighted:
        return {"color": HIGHLIGHT_COLOR, "weight": "bold"}
    return {"color": "k", "weight": "normal"}


def format_axes(ax: Axes, x_label: str, y_label: str) -> None:
    """Label the axes, remove the top and right spines, and add fallback fonts."""
    ax.set_xlabel(x_label, **TEXT_STYLE)
    ax.set_ylabel(y_label, **TEXT_STYLE)
    ax.tick_params(labelsize=SMALL_FONT_SIZE)
    ax.spines[["top", "right"]].set_visible(False)
    fonts.add_fallbacks(ax)


def add_margin_labels(
    ax: Axes,
    points: dict[str, tuple[float, float]],
    highlight: str | None,
    resize_figure: bool,
    line_colors: dict[str, str] | None = None,
) -> None:
    """Label `points` at even intervals in the right margin, so that no labels overlap."""
    line_colors = line_colors or {}
    methods = sorted(points, key=lambda name: points[name][1], reverse=bool(ax.yaxis_inverted()))
    labels = [wrap_text(method, 24) for method in methods]
    # In lines of text, including the spacing.
    heights = [count_lines(label) + 0.3 for label in labels]
    if resize_figure:
        figure = get_root_figure(ax)
        figure.set_figheight(max(figure.get_figheight(), LINE_HEIGHT * sum(heights) + 0.7))
    line_style = {"arrowstyle": "-", "linewidth": 0.5, "relpos": (0, 0.5), "patchA": None}
    for index, method in enumerate(methods):
        y = (sum(heights[:index]) + heights[index] / 2) / sum(heights)
        ax.annotate(
            labels[index],
            xy=points[method],
            xytext=(1.06, y),
            textcoords="axes fraction",
            va="center",
            arrowprops=line_style | {"color": line_colors.get(method, "0.7")},
            **get_highlight_style(method == highlight),
            **TEXT_STYLE,
        )


def add_footnote(ax: Axes, note: str) -> None:
    """Add `note` below the figure of `ax`, and increase the figure's height to fit it."""
    if not note:
        return
    figure = get_root_figure(ax)
    note = wrap_to_width(note, figure.get_figwidth() - 0.25)
    figure.set_figheight(figure.get_figheight() + LINE_HEIGHT * count_lines(note))
    figure.supxlabel(note, x=0.015, ha="left", color="0.2", **SMALL_TEXT_STYLE)


def _encode_png(figure: Figure) -> bytes:
    """Encode `figure` with a palette, which gives less than a third of the size of RGB."""
    figure.set_dpi(_DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    rgb_image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image = rgb_image.quantize(method=Image.Quantize.FASTOCTREE)
    # Quantization averages white with similar colours, which would be visible on a white page.
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or ()])
    buffer = io.BytesIO()
    image.save(buffer, "png", dpi=(_DPI, _DPI))
    return buffer.getvalue()


def _encode_pdf(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    # Publishers reject matplotlib's default Type 3 fonts.
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()


def export_figure(ax: Axes) -> dict[str, bytes]:
    """Encode the figure of `ax` deterministically as PNG and PDF, keyed by file extension."""
    figure = get_root_figure(ax)
    fonts.add_fallbacks(figure)
    fonts.outline_fallback_text(figure)
    png = _encode_png(figure)
    # The PDF keeps the layout of the PNG.
    figure.set_layout_engine("none")
    return {"png": png, "pdf": _encode_pdf(figure)}
