"""A table of text, and its CSV, Markdown and LaTeX forms. Names are escaped in all of them."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fuzzybench.stats.inference.formatting import join_nonempty
from fuzzybench.stats.tables.latex import render_latex_table

# In characters. A column with a longer cell is wrapped.
_MAX_CELL_LENGTH = 44
_MAX_STEM_LENGTH = 80
_FORMULA_PREFIX = re.compile(r"[=@\t\r]|[-+](?![\d. ±]*$)")
# An underscore inside a word is not markup.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def make_file_stem(name: str, label: str = "") -> str:
    """Convert `label` and `name` to a stem that is valid on every file system and in LaTeX."""
    stem = re.sub(r"[^a-z0-9]+", "_", f"{label} {name}".lower()).strip("_")[:_MAX_STEM_LENGTH]
    return re.sub(r"^(table|figure)_(?=[0-9])", r"\1", stem) or "unnamed"


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(lambda match: f"\\{match[0]}", " ".join(text.split()))


def _escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text` as a formula."""
    return f"'{text}" if _FORMULA_PREFIX.match(text) else text


def encode_csv(frame: pd.DataFrame) -> bytes:
    """Encode `frame` as CSV, with formulas escaped and the same bytes on every platform."""
    frame = frame.rename(columns=_escape_formula)
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        replacements = {
            value: _escape_formula(value)
            for value in frame[column].unique()
            if isinstance(value, str) and _FORMULA_PREFIX.match(value)
        }
        if replacements:
            frame[column] = frame[column].replace(replacements)
    return frame.to_csv(index=False, lineterminator="\n", float_format="%.12g").encode()


@dataclass
class Table:
    """A table of formatted text, which can be exported as CSV, Markdown and LaTeX.

    Attributes
    ----------
    caption : str
        The caption.
    header : list of str
        The column headings.
    rows : list of list of str
        The cells, as plain text. Each export escapes them.
    n_label_columns : int, default=1
        The number of leading columns that identify a row. The other columns hold values.
    bold : set of (int, int)
        The row index and column index of each bold cell.
    n_footer_rows : int, default=0
        The number of trailing rows that summarize the others.
    note : str, default=""
        The text below the table.
    name : str, default=""
        The name for its files and its LaTeX label. If empty, the caption is used.
    label : str, default=""
        Its label in a paper, such as "Table 2".
    focus_first : bool, default=False
        Whether the first column of values belongs to the focus method, and is highlighted.
    """

    caption: str
    header: list[str]
    rows: list[list[str]]
    n_label_columns: int = 1
    bold: set[tuple[int, int]] = field(default_factory=set)
    n_footer_rows: int = 0
    note: str = ""
    name: str = ""
    label: str = ""
    focus_first: bool = False

    @property
    def stem(self) -> str:
        """The file name without a suffix, which is also used in the LaTeX label."""
        return make_file_stem(self.name or self.caption, self.label)

    @property
    def title(self) -> str:
        """The label, if there is one, followed by the caption."""
        return join_nonempty([self.label, self.caption], ". ")

    def format_cells(self, escape: Callable[[str], str], bold_template: str) -> list[list[str]]:
        """Convert the cells to a markup language.

        Parameters
        ----------
        escape : callable
            The function that escapes the text of a cell.
        bold_template : str
            The format string for a bold cell, such as `"**{}**"`.

        Returns
        -------
        list of list of str
            The converted rows, without the header.
        """
        rows = [[escape(cell) for cell in row] for row in self.rows]
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                if (row_index, column_index) in self.bold:
                    row[column_index] = bold_template.format(cell)
        return rows

    def to_csv(self) -> str:
        """Export the table as CSV.

        Returns
        -------
        str
            The header, the rows and any note. Text that a spreadsheet would evaluate as a formula
            gets a leading apostrophe.
        """
        rows = [self.header, *self.rows]
        if self.note:
            rows += [[], [self.note]]
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(map(_escape_formula, row) for row in rows)
        return buffer.getvalue()

    def to_markdown(self) -> str:
        """Export the table as Markdown.

        Returns
        -------
        str
            The title, a pipe table and any note.
        """
        header = list(map(_escape_markdown, self.header))
        alignments = [
            "---" if index < self.n_label_columns else "--:" for index in range(len(header))
        ]
        rows = [header, alignments, *self.format_cells(_escape_markdown, "**{}**")]
        body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        blocks = [_escape_markdown(self.title), body, _escape_markdown(self.note)]
        return join_nonempty(blocks, "\n\n") + "\n"

    def to_latex(self) -> str:
        """Export the table as LaTeX.

        Returns
        -------
        str
            A float that needs the packages booktabs and graphicx. A large table becomes several
            floats, each of which fits a page.
        """
        return render_latex_table(self)

    def _get_max_lengths(self) -> list[int]:
        return [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]

    def get_wrap_flags(self) -> list[bool]:
        """Determine which columns have text that is too long for one line.

        Returns
        -------
        list of bool
            Whether each column is wrapped.
        """
        return [length > _MAX_CELL_LENGTH for length in self._get_max_lengths()]

    def get_column_widths(self) -> list[int]:
        """Estimate the width of each column.

        Returns
        -------
        list of int
            The widths in characters, including the space between columns.
        """
        return [min(length, _MAX_CELL_LENGTH) + 2 for length in self._get_max_lengths()]

    def split_columns(self, max_width: int) -> list[list[int]]:
        """Split the columns evenly into the fewest panels that fit a width.

        Parameters
        ----------
        max_width : int
            The available width in characters.

        Returns
        -------
        list of list of int
            The column indices of each panel. Every panel starts with the label columns.
        """
        widths = np.array(self.get_column_widths())
        label_columns = list(range(self.n_label_columns))
        value_columns = np.arange(self.n_label_columns, len(widths))
        # The values get at least half of the width. Long labels are wrapped or scaled down.
        value_width = max(max_width - widths[label_columns].sum(), max_width / 2)
        for n_panels in range(1, max(len(value_columns), 1) + 1):
            panels = np.array_split(value_columns, n_panels)
            if all(widths[panel].sum() <= value_width for panel in panels):
                break
        return [label_columns + panel.tolist() for panel in panels]
