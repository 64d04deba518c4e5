"""statsmodels' summary and tables, with every format escaped."""

import csv
import html
import io
import math
import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from statsmodels.iolib.summary import Summary
from statsmodels.iolib.table import SimpleTable

from ..arrays import Floats
from .escaping import for_latex, for_spreadsheet, one_line

WIDTH = 78
Pairs = Sequence[tuple[str, str]]


class TextTable(SimpleTable):
    """A `SimpleTable` whose cells stay text in HTML, LaTeX and CSV."""

    def __init__(
        self,
        cells: Sequence[Sequence[str]],
        aligns: str,
        headers: Sequence[str] | None = None,
        title: str = "",
        **text_format: Any,
    ) -> None:
        self._cells = [[one_line(cell) for cell in row] for row in cells]
        self._headers = headers
        self._aligns = aligns
        text_format |= {"data_aligns": aligns, "header_align": "r", "table_dec_below": "="}
        if headers and aligns[0] == "l":
            headers = [headers[0].ljust(text_format["colwidths"][0]), *headers[1:]]
        super().__init__(self._cells, headers, title=title, txt_fmt=text_format)

    def as_html(self, **options: Any) -> str:
        """Return the table as HTML."""
        style = 'style="text-align: {}; padding: 0.1em 0.6em"'.format
        layout = {
            "data_fmts": [
                f"<td {style('left' if a == 'l' else 'right')}>%s</td>" for a in self._aligns
            ],
            "header_fmt": f"<th {style('right')}>%s</th>",
        }
        rows = [list(map(html.escape, row)) for row in self._cells]
        headers = self._headers and list(map(html.escape, self._headers))
        table = SimpleTable(rows, headers, title=html.escape(self.title))
        return _without_mathjax(table.as_html(**layout | options))

    def as_latex_tabular(self, center: bool = True, **options: Any) -> str:
        """Return the table as a LaTeX tabular, which needs the booktabs package."""

        # statsmodels drops the title, and starts a new tabular wherever the alignment changes.
        def line(cells: Sequence[str]) -> str:
            return " & ".join(map(for_latex, cells)) + r" \\"

        aligns = self._aligns
        title = rf"\multicolumn{{{len(aligns)}}}{{c}}{{\textbf{{{for_latex(self.title)}}}}} \\"
        lines = [
            rf"\begin{{tabular}}{{@{{}}{aligns}@{{}}}}",
            *([title] if self.title else []),
            r"\toprule",
            *([line(self._headers), r"\midrule"] if self._headers else []),
            *map(line, self._cells),
            r"\bottomrule",
            r"\end{tabular}",
        ]
        size = r"\small\setlength{\tabcolsep}{4pt}"
        return "\n".join([r"\begin{center}" + size, *lines, r"\end{center}"] if center else lines)

    def as_csv(self, **options: Any) -> str:
        """Return the table as CSV."""
        heading = ([[self.title]] if self.title else []) + (
            [self._headers] if self._headers else []
        )
        return _csv([*heading, *self._cells])


class Report(Summary):
    """A statsmodels `Summary` that fits 80 columns and escapes users' text."""

    def __init__(self, tables: Sequence[TextTable], notes: Sequence[str] = ()) -> None:
        super().__init__()
        self.tables = list(tables)
        self._notes = [f"[{number}] {one_line(note)}" for number, note in enumerate(notes, 1)]
        if notes:
            self._notes.insert(0, "Notes:")
            self.extra_txt = self._wrapped_notes()

    def as_html(self) -> str:
        """Return the summary as HTML."""
        notes = "<br/>\n".join(map(html.escape, self._paragraphs()))
        return "\n".join(
            [table.as_html() for table in self.tables] + [_without_mathjax(f"<p>{notes}</p>")]
        )

    def as_latex(self) -> str:
        """Return the summary as LaTeX, which needs the booktabs package."""
        parts = [table.as_latex_tabular() for table in self.tables]
        return "\n\n".join(parts + [r"\noindent " + for_latex(note) for note in self._paragraphs()])

    def as_csv(self) -> str:
        """Return the summary as CSV."""
        notes = _csv([[note] for note in self._paragraphs()])
        return "\n".join([table.as_csv() for table in self.tables] + [notes])

    def _wrapped_notes(self) -> str:
        wrapper = textwrap.TextWrapper(WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        return "\n".join(map(wrapper.fill, self._notes))

    def _paragraphs(self) -> list[str]:
        """Return the notes unwrapped, unless the user has replaced them with `add_extra_txt`."""
        text = self.extra_txt or ""
        return self._notes if text == self._wrapped_notes() else text.splitlines()


def heading_table(title: str, *sentences: Sequence[str]) -> TextTable:
    """Lay out lines that hold users' text, breaking between phrases so that names stay whole."""
    lines: list[str] = []
    for phrases in sentences:
        lines += [" ".join(phrases)] if len(" ".join(phrases)) <= WIDTH else phrases
    wrapper = textwrap.TextWrapper(WIDTH, break_on_hyphens=False)
    cells = [[part] for line in lines for part in wrapper.wrap(one_line(line))]
    return TextTable(cells, "l", title=title, colwidths=WIDTH)


def two_column_table(left: Pairs, right: Pairs) -> TextTable:
    """Lay out labelled values in two columns, as at the top of an OLS summary."""
    cells = [[*a, *b] for a, b in zip_longest(left, right, fillvalue=("", ""))]
    widths = [max(len(row[k]) for row in cells) for k in range(4)]
    half = min(max(36, widths[0] + widths[1]), 72 - widths[2] - widths[3])
    widths[1], widths[3] = half - widths[0], 72 - half - widths[2]
    return TextTable(cells, "lrlr", colwidths=widths, colsep=2 * " ")


def number_table(
    headers: Sequence[str], rows: Sequence[Sequence[str]], title: str = ""
) -> TextTable:
    """Lay out rows of numbers, each led by its label."""
    widths = _natural_widths(headers, rows)
    share, rest = divmod(max(WIDTH - sum(widths) - len(widths) + 1, 0), len(widths))
    widths = [width + share + (k >= len(widths) - rest) for k, width in enumerate(widths)]
    return TextTable(rows, "r" * len(headers), headers, one_line(title), colwidths=widths)


def _natural_widths(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(headers, *rows, strict=True)]


def named_table(
    headers: Sequence[str], rows: Sequence[Sequence[str]], title: str = ""
) -> TextTable:
    """Lay out rows that each begin with a name, which gets the room that the numbers leave."""
    widths = _natural_widths(headers, rows)
    spare = max(WIDTH - sum(widths) - len(widths) + 1, 0)
    share = min(spare // (len(widths) - 1), 6)
    widths = [
        widths[0] + spare - share * (len(widths) - 1),
        *(width + share for width in widths[1:]),
    ]
    return TextTable(rows, "l" + "r" * (len(headers) - 1), headers, title, colwidths=widths)


def wide_tables(
    headers: Sequence[str], rows: Sequence[Sequence[str]], title: str, kept: int = 1
) -> list[TextTable]:
    """Lay out a table in as many panels as the page needs, each led by the first `kept` columns."""
    return [
        named_table(
            [headers[k] for k in panel],
            [[row[k] for k in panel] for row in rows],
            "" if place else title,
        )
        for place, panel in enumerate(panels(headers, rows, kept))
    ]


def panels(
    headers: Sequence[str], rows: Sequence[Sequence[str]], kept: int, room: int = WIDTH
) -> list[list[int]]:
    """Divide the columns evenly among the fewest panels that fit."""
    widths = np.array(_natural_widths(headers, rows)) + 1
    for count in range(1, len(widths) - kept + 1):
        parts = np.array_split(np.arange(kept, len(widths)), count)
        found = [[*range(kept), *part.tolist()] for part in parts]
        if (
            max(widths[panel].sum() for panel in found) <= room + 1
            or widths[:kept].sum() > room / 2
        ):
            return found
    return [list(range(len(widths)))]


def limit_headers(alpha: float) -> list[str]:
    """Return the headers of an interval's two columns."""
    return [f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]


def label(value: object) -> str:
    """Write a row's label."""
    if isinstance(value, tuple):
        return ", ".join(map(label, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


def stars(value: float) -> str:
    """Mark a p-value below 10%, 5% or 1%."""
    return "*" * sum(value < level for level in (0.1, 0.05, 0.01))


def number(value: float, digits: int = 4) -> str:
    """Format a number to some significant digits."""
    if not math.isfinite(value) or not value:
        return "n/a" if math.isnan(value) else f"{value:zg}"
    long_exponent = not 1e-99 < abs(value) < 1e99
    return f"{value:#.{digits - long_exponent}g}".removesuffix(".")


def fixed(value: float, decimals: int) -> str:
    """Format a number that is usually of moderate size."""
    return f"{value:z.{decimals}f}" if abs(value) < 1e5 else number(value, 3)


def pvalue(value: float) -> str:
    """Format a p-value with its relation, as in "p = 0.043"."""
    return "p < 0.001" if value < 0.001 else f"p = {fixed(value, 3)}"


def numbers(values: Floats) -> list[str]:
    """Format numbers with the same decimals, enough to tell them apart, if they then fit."""
    finite = values[np.isfinite(values)]
    size = float(np.abs(finite).max(initial=0))
    spread = float(np.ptp(finite)) if size else 0.0
    if 1e-4 < size < 1e9:
        detail = min(spread, size) if spread > 1e-9 * size else size
        room = 7 - max(math.floor(math.log10(size)) + 1, 1)
        decimals = max(min(3 - math.floor(math.log10(detail)), room), 0)
        return [f"{value:z.{decimals}f}".replace("nan", "n/a") for value in values]
    return [number(value) for value in values]


def _without_mathjax(markup: str) -> str:
    """Keep notebooks from typesetting whatever lies between two dollar signs."""
    attributes = 'class="tex2jax_ignore mathjax_ignore" style="margin-bottom: 0.8em"'
    return f"<div {attributes}>\n{markup}\n</div>"


def _csv(rows: Sequence[Sequence[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(for_spreadsheet, row) for row in rows)
    return buffer.getvalue()
