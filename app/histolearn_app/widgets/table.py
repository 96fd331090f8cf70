"""A table in Panel's DataFrame pane, whose cells are always shown as text.

Tabulator is not used. It takes a heading such as "<i>b" for HTML, gives the table no name for
screen readers, and adds 0.5 MB of script to the first page (Panel 1.9.6).
"""

from collections.abc import Sequence
from html import escape
from typing import Any

import pandas as pd
import panel as pn
import param

from histolearn_app.widgets.base import asset

TableCell = Sequence[str]  # plain text, a `span` whose kind is in table.css, or `pictured`

_CSS = asset("table.css")


def pictured(text: str, urls: Sequence[str]) -> TableCell:
    """A cell with thumbnails above its text."""
    return [text, "pictured", *urls] if urls else text


def _text_and_kind(cell: TableCell) -> tuple[str, str]:
    return (cell, "") if isinstance(cell, str) else (cell[0], cell[1])


def _html(cell: TableCell, heading: TableCell) -> str:
    text, kind = _text_and_kind(cell)
    _, column_kind = _text_and_kind(heading)
    content = f'<span class="{escape(kind)}">{escape(text)}</span>'
    if kind == "pictured":
        pictures = "".join(f'<img alt="" src="{escape(url)}">' for url in cell[2:])
        content = f"<div>{pictures}</div>{content}"
    return f'<div class="number">{content}</div>' if column_kind == "number" else content


class Table(pn.viewable.Viewer):
    """`layout` holds the pane's options, such as its margin."""

    columns = param.List(doc='The headings. Those of kind "number" align their column right.')
    rows = param.List()
    label = param.String(doc="The table's name for screen readers.")

    def __init__(
        self,
        label: str,
        columns: Sequence[TableCell],
        rows: Sequence[Sequence[TableCell]] = (),
        **layout: Any,
    ) -> None:
        super().__init__(label=label, columns=list(columns), rows=list(rows))
        look = {"margin": 0, "sizing_mode": "stretch_width", "stylesheets": [_CSS], "design": None}
        self._pane = pn.pane.DataFrame(classes=[], disable_math=True, **(look | layout))
        self._draw()

    def __panel__(self) -> pn.pane.DataFrame:
        return self._pane

    @param.depends("columns", "rows", watch=True)
    def _draw(self) -> None:
        cells = pd.DataFrame(
            [list(map(_html, row, self.columns)) for row in self.rows],
            columns=[_html(heading, heading) for heading in self.columns],
        )
        self._pane.object = cells.style.hide(axis="index").set_caption(escape(self.label))
