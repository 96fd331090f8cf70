"""The task, the result in one line, and a word of advice when it is poor."""

from typing import Any

import panel as pn

from histolearn_app.figures import style
from histolearn_app.figures.run import result, task
from histolearn_app.figures.words import span
from histolearn_app.panels.advice import advice, pin_summary
from histolearn_app.panels.base import View
from histolearn_app.state.store import Store
from histolearn_app.widgets.text import Text


class Headline(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._task = Text(css_classes=["aim"], sizing_mode=None, styles={"flex": "1 1 100%"})
        self._result = Text(css_classes=["headline"], sizing_mode=None)
        self._advice = Text(css_classes=["advice"], role="status", align="center")
        store.param.watch(self._show_advice, ["progress", "playing", "pinned", "hide", "controls"])
        self._show_advice()
        self.follow(self._show_result, "frame", "method")
        self.follow(self._show_task, "split", "lesson", "projector")

    def __panel__(self) -> pn.Row:
        styles = {"align-items": "center", "min-height": "3.1rem"}
        styles |= {"gap": "0 16px", "flex-wrap": "wrap"}
        self._result.styles = {"flex": "0 1 27rem", "min-width": "0"}
        self._advice.styles = {"flex": "1 1 20rem"}
        parts = self._task, self._result, self._advice
        return pn.Row(*parts, sizing_mode="stretch_width", margin=0, styles=styles)

    def _show_task(self) -> None:
        # A lesson or a lecturer says it, and large type needs the room.
        is_said = bool(self.store.lesson or self.store.projector)
        self._task.param.update(spans=task(self.store.split), visible=not is_said)

    def _show_result(self) -> None:
        frame, chosen = self.store.frame, self.store.learner.label
        *errors, detail = result(frame)
        if frame.model.label != chosen:  # which was refused, or waits for a long iteration to end
            detail = span(f"Still showing {frame.model.label}, not {chosen}", "aside line")
        self._result.spans = [*errors, detail]

    def _show_advice(self, *_: Any) -> None:
        said = advice(self.store)
        if not self.store.pinned:
            self._advice.spans = [said]
            return
        pinned = span(pin_summary(self.store), "key broad wraps line", style.GHOST)
        # Beside a pinned run, only a warning or a pause is worth the room.
        is_small_talk = said[1] == "aside" and self.store.playing
        self._advice.spans = [pinned] if is_small_talk else [pinned, said]
