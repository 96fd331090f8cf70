"""A line at the top that stays until it is dismissed."""

from typing import Any

import panel as pn

from histolearn_app.figures.words import span
from histolearn_app.panels.base import View
from histolearn_app.state.store import Store
from histolearn_app.widgets.plain import button, row
from histolearn_app.widgets.text import Text


class Notice(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._text = Text(role="status", css_classes=["notice"])
        self._row = row(self._text, button("Dismiss", store.dismiss_notices, "link"))
        self._row.margin = (6, 12, 0, 12)
        store.param.watch(self._show, "notices")
        self._show()

    def __panel__(self) -> pn.Row:
        return self._row

    def _show(self, *_: Any) -> None:
        self._text.spans = [span(self.store.notice, "note line")]
        self._row.visible = bool(self.store.notice)
