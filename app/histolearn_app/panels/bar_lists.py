"""What the panels that list bins share."""

from collections.abc import Sequence
from typing import Any

import panel as pn

from histolearn_app.figures.bar_lists import BarList, bar_overlay, bar_scene
from histolearn_app.figures.figure import Figure
from histolearn_app.figures.words import Span, span
from histolearn_app.panels.base import FigureView, card
from histolearn_app.state.store import Store
from histolearn_app.widgets.diagram import Diagram
from histolearn_app.widgets.phone import HIDDEN, off_phone, on_phone
from histolearn_app.widgets.plot import Plot

_COVERING = {"position": "absolute", "inset": "0"}


class BarListView(FigureView):
    def __init__(self, store: Store, name: str, label: str, *tools: Any) -> None:
        super().__init__(store, name, label)
        self._tools = tools
        self._overlay = Diagram(styles=_COVERING)
        # The server does not know the screen's width, so it draws both and the browser shows one.
        self._stacked, self._stacked_overlay = Plot(f"{label}, stacked"), Diagram(styles=_COVERING)

    def __panel__(self) -> pn.Column:
        wide = _layered(self._plot, self._overlay, on_phone(HIDDEN))
        stacked = _layered(self._stacked, self._stacked_overlay, off_phone(HIDDEN))
        return card(self._name, self._title, self._legend, wide, stacked, tools=self._tools)

    def show_lists(self, title: list[Span], caption: str, lists: Sequence[BarList]) -> None:
        self.display(Figure(bar_scene(lists), title, [span(caption, "aside")]))
        self._overlay.draw(bar_overlay(lists))
        self._stacked.scene = bar_scene(lists, stacked=True)
        self._stacked_overlay.draw(bar_overlay(lists, stacked=True))


def _layered(plot: Plot, overlay: Diagram, css: str) -> pn.Column:
    room = {"position": "relative", "min-height": "0"}
    return pn.Column(plot, overlay, sizing_mode="stretch_both", styles=room, stylesheets=[css])
