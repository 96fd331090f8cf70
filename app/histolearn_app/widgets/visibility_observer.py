"""Tells whether a card is scrolled into view."""

from collections.abc import Callable
from typing import Any

from histolearn_app.widgets.base import Component, asset

_COVER = {"position": "absolute", "inset": "0", "pointer-events": "none"}


class VisibilityObserver(Component):
    """Lies unseen over the card that holds it, and reports when that enters or leaves the view."""

    _esm = asset("visibility_observer.js")

    def __init__(self, report: Callable[[bool], None]) -> None:
        super().__init__(styles=_COVER, sizing_mode="stretch_both")
        self._report = report
        self._seen_in: set[str] = set()  # a notebook may show one card in several outputs

    def _handle_msg(self, data: Any) -> None:
        if data["seen"]:
            self._seen_in.add(data["output"])
        else:
            self._seen_in.discard(data["output"])
        self._report(bool(self._seen_in))
