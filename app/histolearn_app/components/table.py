"""A light table whose cells are never parsed as HTML."""

from typing import Any

import param
from panel.custom import JSComponent


class Table(JSComponent):
    """A cell is a string, or a `span` whose kind is a class in table.css."""

    columns = param.List(doc='The headings. Those of kind "number" align their column right.')
    rows = param.List()
    label = param.String(doc="The table's name for screen readers.")

    _esm = "table.js"
    _stylesheets = ["table.css"]  # noqa: RUF012

    def __init__(self, label: str, columns: list[Any], **params: Any) -> None:
        defaults = {"margin": 0, "sizing_mode": "stretch_width"}
        super().__init__(label=label, columns=columns, **(defaults | params))
