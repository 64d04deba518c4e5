"""A DataFrame that knows how it should look in print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from .escaping import for_latex, for_spreadsheet, one_line

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

_LATEX_WIDTH = 90  # characters that fit across a page


class PrintedTable(pd.DataFrame):
    """A DataFrame with ``summary()``, and LaTeX and CSV in which text stays text."""

    _title: ClassVar[str] = ""
    _notes: ClassVar[Sequence[str]] = ()
    # Each column's heading in print, its decimals, and what it is multiplied by.
    _formats: ClassVar[dict[str, tuple[str, int | None, float]]] = {}

    @property
    def _constructor(self) -> type[Self]:
        return type(self)  # so that a sorted or trimmed table still escapes its names

    def summary(self) -> "Summary":
        """Return the table as it would be printed in a paper, in as many panels as fit the page."""
        from . import tables

        headers, rows = self._cells()
        return tables.Report(
            tables.wide_tables(["", *headers[1:]], rows, self._title, self.index.nlevels),
            self._notes,
        )

    def to_latex(self, buf: Any = None, **options: Any) -> Any:
        """Write the printed table as LaTeX, which needs the booktabs package.

        Parameters
        ----------
        buf, **options
            As in `pandas.DataFrame.to_latex`, such as ``caption`` and ``label``. A table that is
            too wide for the page continues in further panels.

        Returns
        -------
        str or None
            The LaTeX, unless it was written to `buf`.
        """
        from pandas.io.common import get_handle

        from .tables import panels

        headers, rows = self._cells()
        cells = pd.DataFrame(rows, columns=headers).map(for_latex).rename(columns=for_latex)
        texts = []
        for place, panel in enumerate(
            panels(headers, rows, self.index.nlevels, _LATEX_WIDTH - len(headers))
        ):
            layout = {"index": False, "column_format": "l" + "r" * (len(panel) - 1)}
            own = {
                name: value
                for name, value in options.items()
                if not place or name not in ("caption", "label", "position")
            }
            texts.append(cells.iloc[:, panel].to_latex(None, **layout | own | {"escape": False}))
        opening, ending, closing = texts[0].partition("\\end{table}")
        text = "\n\\medskip\n".join([opening, *texts[1:]]) + ending + closing
        if buf is None:
            return text
        with get_handle(buf, "w", encoding=options.get("encoding") or "utf-8") as file:
            file.handle.write(text)
        return None

    def to_csv(self, *arguments: Any, **options: Any) -> Any:
        """Write every number as `pandas.DataFrame.to_csv` does, with no name left as a formula."""

        def as_text(value: Any) -> Any:
            return for_spreadsheet(value) if isinstance(value, str) else value

        plain = pd.DataFrame(self).map(as_text).rename(index=as_text, columns=as_text)
        return plain.to_csv(*arguments, **options)

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        table = pd.DataFrame(self)
        names = [table.index.get_level_values(k) for k in range(table.index.nlevels)]
        columns = [[one_line(str(label)) for label in level] for level in names]
        columns[0] = [
            name if not k or name != columns[0][k - 1] else "" for k, name in enumerate(columns[0])
        ]
        columns += [self._column(name, values) for name, values in table.items()]
        headers = [str(level.name or "") for level in names] + [
            self._formats.get(name, [str(name)])[0] for name in table
        ]
        return list(map(one_line, headers)), [list(row) for row in zip(*columns, strict=True)]

    def _column(self, name: Any, values: pd.Series) -> list[str]:
        from .tables import fixed, number

        _, decimals, factor = self._formats.get(name, ("", None, 1))

        def cell(value: Any) -> str:
            if not isinstance(value, float):
                return one_line(str(value))
            if pd.isna(value):
                return ""
            return number(value * factor) if decimals is None else fixed(value * factor, decimals)

        return list(map(cell, values))
