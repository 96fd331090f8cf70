"""Tells a notebook's live output from one that was saved, or has lost its kernel."""

from collections.abc import Callable
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import panel as pn
import param
from bokeh.document import Document

from histolearn_app.widgets.base import Component, asset

NOT_LIVE = "No kernel is answering this output. Unless the kernel is busy, run this cell again."
OLD_RUN = "This is of an old run: its explore(…) has been run again. Run this cell again too."


class Lifeline(Component):
    """Calls the kernel every second. Without answers, it hides the layout that holds it.

    While answers come, the cell's output area has the class `live-{run}`. Where that area has no
    element of the class `still-{run}` to stand in, the layout stays in view, under a notice.
    """

    run = param.String()
    answer = param.List(doc="The caller and a count. jupyter_bokeh would not deliver a message.")
    notice = param.String(NOT_LIVE)
    is_old = param.Boolean(False, doc="Whether a later run has taken this one's place.")

    _esm = asset("lifeline.js")

    def __init__(
        self, run: str, displayed: Callable[[Document], None], heard: Callable[[], None]
    ) -> None:
        super().__init__(run=run)
        self._displayed, self._heard = displayed, heard
        self._count = count()
        self._first_callers: WeakKeyDictionary[Document, str] = WeakKeyDictionary()

    def retire(self) -> None:
        self.param.update(notice=OLD_RUN, is_old=True)

    def open_in_notebook(self, doc: Document) -> None:
        self._displayed(doc)

    def _handle_msg(self, data: Any) -> None:
        # A later caller is a saved copy, which has missed every change since the cell ran.
        doc = pn.state.curdoc
        if (
            doc is not None
            and not self.is_old
            and self._first_callers.setdefault(doc, data) == data
        ):
            self.answer = [data, next(self._count)]
            self._heard()
