"""Live text that is never parsed as HTML."""

from typing import Any

import param

from histolearn_app.widgets.base import Component, asset
from histolearn_app.widgets.glossary import TERM_CSS


class Text(Component):
    spans = param.List()
    role = param.String(doc="The ARIA role.")
    has_terms = param.Boolean(False, doc="Whether the glossary's terms in it are explained.")

    _esm = asset("text.js")
    _stylesheets = [asset("text.css") + TERM_CSS]  # noqa: RUF012

    def __init__(self, *spans: list[str], **params: Any) -> None:
        super().__init__(spans=list(spans), **params)
