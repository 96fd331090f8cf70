"""A lesson's page: its text, a prediction, and the way on."""

from collections.abc import Callable
from typing import Any

import param

from histolearn_app.widgets.base import Component, asset
from histolearn_app.widgets.glossary import TERM_CSS


class LessonCard(Component):
    content = param.Dict({}, doc="Titles are text. The rest is HTML that lessons/prose.py made.")
    stage = param.String(
        doc="asking, chosen, running, and told while the result is on screen. Else past (it was),"
        " stopped (it did not come) or void (the page's change does nothing)."
    )
    note = param.String(doc="Text that says what the stage means.")
    chosen = param.Integer(-1)

    _esm = asset("lesson_progress.js") + asset("lesson_card.js")
    _stylesheets = [asset("lesson_card.css"), asset("lesson_prose.css") + TERM_CSS]  # noqa: RUF012

    def __init__(self, act: Callable[[Any], None], **params: Any) -> None:
        super().__init__(**params)
        self._act = act

    def _handle_msg(self, data: Any) -> None:
        self._act(data)
