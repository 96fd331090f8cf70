"""What the panels share."""

from collections.abc import Callable
from typing import Any

import panel as pn
import param

from histolearn_app.figures.figure import Figure
from histolearn_app.figures.words import titled
from histolearn_app.state.store import Store
from histolearn_app.widgets.phone import restyle_on_phone
from histolearn_app.widgets.plain import row
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.text import Text

CARD = {
    "background": "var(--mui-palette-background-paper, transparent)",
    "border": "1px solid #8883",
    "border-radius": "10px",
    "padding": "8px 12px",
    "box-sizing": "border-box",
    "min-width": "0",
    "min-height": "0",
}
# The grid sizes a card, so new text in it need not lay out the page.
_CONTAINED = {"contain": "size layout", "container": "card / size"}


class View(pn.viewable.Viewer):
    active = param.Boolean(True, doc="Whether the view is on screen.")
    in_sight = param.Boolean(True, doc="False while it is scrolled out of view.")

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store

    def follow(self, draw: Callable[[], None], *names: str) -> None:
        """Draw now, and whenever one of these changes, once there is a frame to draw.

        Out of sight, new frames wait until the view is seen or the run stands still.
        """
        is_drawn = is_behind = False

        def can_wait() -> bool:
            return is_drawn and self.store.running and not self.in_sight

        def redraw(*_: Any) -> None:
            nonlocal is_drawn, is_behind
            if self.active and self.store.frame is not None:
                is_drawn, is_behind = True, False
                draw()

        def take_change(*events: param.parameterized.Event) -> None:
            nonlocal is_behind
            if can_wait() and all(event.name in ("frame", "progress") for event in events):
                is_behind = True
            else:
                redraw()

        def catch_up(*events: param.parameterized.Event) -> None:
            has_other_data = any(event.name == "split" for event in events)
            if is_behind and (has_other_data or not can_wait()):
                redraw()

        self.store.param.watch(take_change, list(names))
        self.store.param.watch(catch_up, ["playing", "progress", "split"], precedence=1)
        self.param.watch(redraw, "active")
        self.param.watch(catch_up, "in_sight")
        redraw()


class FigureView(View):
    """A card that shows one figure. `name` is its CSS class, and `label` its first title."""

    def __init__(
        self,
        store: Store,
        name: str,
        label: str,
        press: Callable[[list[float]], None] | None = None,
    ) -> None:
        super().__init__(store)
        self._name = name
        self.figure: Figure | None = None
        self._title, self._legend, self._plot = heading(label), Text(), Plot(label, press)

    def __panel__(self) -> pn.Column:
        return card(self._name, self._title, self._legend, self._plot)

    def display(self, figure: Figure) -> None:
        self.figure = figure
        self._title.spans, self._legend.spans = figure.title, figure.legend
        self._plot.scene = figure.scene


def heading(title: str, caption: str = "") -> Text:
    return Text(*titled(title, caption))


def card(name: str, *parts: Any, tools: tuple[Any, ...] = ()) -> pn.Column:
    """A framed panel; `tools` stand at the right of its first part."""
    first, *rest = parts
    if tools:
        first.styles = {**first.styles, "flex": "1 1 9rem"}
        restyle_on_phone(first, "flex-basis: 100%")
        first = row(first, *tools, align="start", gap="0 10px", wrap=True)
    return pn.Column(
        first,
        *rest,
        sizing_mode="stretch_both",
        margin=0,
        styles=CARD | _CONTAINED,
        css_classes=[name],
    )


def framed(*parts: Any, **options: Any) -> pn.Column:
    """A card as tall as its contents."""
    styles = {**CARD, "gap": "8px", "flex": "none"}
    return pn.Column(*parts, styles=styles, margin=0, sizing_mode="stretch_width", **options)


def sheet(*cards: Any) -> pn.Column:
    """A view that scrolls."""
    styles = {"gap": "10px", "padding": "12px", "overflow-y": "auto", "min-height": "0"}
    return pn.Column(*cards, styles=styles, margin=0, sizing_mode="stretch_both")
