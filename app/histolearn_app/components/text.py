"""Live text that is never parsed as HTML."""

from typing import Any

import param
from panel.custom import JSComponent


def span(text: str, kind: str = "", color: str = "") -> list[str]:
    """A piece of text; `kind` is a class in text.css, and `color` tints its legend key."""
    return [text, kind, color]


class Text(JSComponent):
    spans = param.List()
    role = param.String(doc="The ARIA role.")

    _esm = "text.js"
    _stylesheets = ["text.css"]  # noqa: RUF012

    def __init__(self, *spans: list[str], **params: Any) -> None:
        defaults = {"margin": 0, "sizing_mode": "stretch_width"}
        super().__init__(spans=list(spans), **(defaults | params))
