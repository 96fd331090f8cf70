"""The training panels, and where each stands."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import panel as pn

from histolearn_app.figures.words import span
from histolearn_app.pages.train.menu import TITLES, menu_groups
from histolearn_app.panels.base import View
from histolearn_app.state.layouts import (
    BARS,
    COLUMNS,
    PANELS,
    narrow,
    narrow_and_low,
    split_off_bars,
)
from histolearn_app.state.store import Store
from histolearn_app.widgets.card_tools import BOARD_CSS, CARD_CSS, BoardTools, CardTools
from histolearn_app.widgets.chooser import Chooser
from histolearn_app.widgets.glossary import Glossary
from histolearn_app.widgets.phone import PHONE, on_phone, restyle_on_phone
from histolearn_app.widgets.text import Text
from histolearn_app.widgets.visibility_observer import VisibilityObserver

# By a row's first panel: its least height, and its share of the room.
_ROW_HEIGHTS = {
    # Lower on a narrow board, so that a projector shows two rows whole.
    **dict.fromkeys(("heatmap", "map"), ("clamp(13rem, 25cqw, 16rem)", 1.2)),
    "why": ("14rem", 1.3),
    "hits": ("16rem", 1.4),
    **dict.fromkeys(("merged", "bins", "confusion", "sketch"), ("20rem", 1.6)),
    **dict.fromkeys(("triangle", "mixer", "slow", "nearest"), ("26rem", 2)),
}
# On a phone each panel has a row of its own, of this height in rem.
_PHONE_HEIGHTS = {
    **dict.fromkeys(("heatmap", "map", "retrieval"), 19),
    **dict.fromkeys(("confusion", "sketch"), 17.5),
    **dict.fromkeys(("nearest", "equation"), 25),
    **dict.fromkeys(("hits", "why"), 29),
    **dict.fromkeys(("triangle", "merged", "bins"), 39),
    **dict.fromkeys(("mixer", "slow"), 41),
}
_USUAL_PHONE_HEIGHT = 15
# An enlarged panel whose gestures choose a query keeps the results in view.
_ASKS_QUERIES = ("confusion", "sketch")
# On a phone the board is as tall as its panels, and scrolls with the lesson above it.
_AS_TALL_AS_PARTS = ("flex: none", "height: auto", "min-height: 0", "max-height: none")
_PHONE_BOARD_CSS = f"""
@media {PHONE} {{
  :host(:not(:popover-open)) {{ position: relative !important; height: auto !important; }}
}}
"""
_USUAL_HEIGHT = ("13rem", 1)
_BAR_CSS = """
:host { display: grid; grid-template: var(--wide); gap: 4px 8px; padding: 6px 12px 0; }
@container (max-width: 48rem) { :host { grid-template: var(--narrow); } }
"""
_GRID_CSS = """
:host {
  display: grid; grid-template: var(--wide); gap: 8px; padding: var(--above-cards, 9px) 12px 10px;
}
@container (max-width: 48rem) { :host { grid-template: var(--narrow); } }
@container (30rem < width <= 48rem) and (max-height: 26rem) {
  :host { grid-template: var(--low); }
}
"""


def _height(row: list[str]) -> str:
    if row[0] in BARS:
        return "max-content"
    least, share = _ROW_HEIGHTS.get(row[0], _USUAL_HEIGHT)
    # No row is taller than the part of the board that is in view.
    return f"minmax(min({least}, 100cqh - 19px), {share}fr)"


def _template(rows: list[list[str]]) -> str:
    if not rows:
        return "none"
    lines = []
    for row in rows:
        cells = " ".join(name for name in row for _ in range(COLUMNS // len(row)))
        lines.append(f'"{cells}" {_height(row)}')
    return " ".join([*lines, "/", *["minmax(0, 1fr)"] * COLUMNS])


def _phone_template(rows: list[list[str]]) -> str:
    lines = []
    for name in dict.fromkeys(name for row in rows for name in row):
        height = "auto" if name in BARS else f"{_PHONE_HEIGHTS.get(name, _USUAL_PHONE_HEIGHT)}rem"
        lines.append(f'"{name}" {height}')
    return f"{' '.join(lines)} / minmax(0, 1fr)" if lines else "none"


def _templates(rows: list[list[str]]) -> dict[str, str]:
    shapes = {"--wide": rows, "--narrow": narrow(rows), "--low": narrow_and_low(rows)}
    templates = {name: _template(shape) for name, shape in shapes.items()}
    return templates | {"--phone": _phone_template(rows)}


def build_panel(name: str, store: Store) -> View:
    module, _, kind = PANELS[name].rpartition(".")
    return getattr(import_module(f"histolearn_app.{module}"), kind)(store)


class Board(View):
    """Builds a panel when it is first needed, and lets the hidden ones rest."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._bars = pn.Column(sizing_mode="stretch_width", margin=0, stylesheets=[_BAR_CSS])
        self._grid = pn.Column(sizing_mode="stretch_both", margin=0, stylesheets=[_GRID_CSS])
        stacked = "grid-template: var(--phone)"
        restyle_on_phone(self._bars, stacked)
        restyle_on_phone(self._grid, stacked, "row-gap: 14px", *_AS_TALL_AS_PARTS)
        self._built: dict[str, tuple[View, Any]] = {}
        self._rows: list[list[str]] = []
        self._chooser, self._board_tools = Chooser(self._choose), BoardTools(self._shrink)
        self._tools: dict[str, CardTools] = {}
        self._notice = Text(margin=(6, 12, 0, 12), visible=False)  # the page's own is covered
        self._calls = 0
        chosen = ["panels", "slow", "neighbor", "extra", "closed", "enlarged"]
        store.param.watch(self._arrange, ["frame", "progress", "view", *chosen])
        store.param.watch(self._show_tools, ["lesson", "method", "notices", *chosen])
        store.param.watch(lambda event: self._scroll_to(event.new), "sought")
        self._arrange()

    def __panel__(self) -> pn.Column:
        """The bars stay in view while the other panels scroll."""
        below = pn.Column(
            self._grid,
            sizing_mode="stretch_both",
            margin=(-3, 0, 0, 0),
            styles={"min-height": "9rem", "container-type": "size"},
            stylesheets=[on_phone("container-type: inline-size", *_AS_TALL_AS_PARTS)],
        )
        # Out of the flow, or any new text would have the page's flex boxes size each card twice.
        styles = {"position": "absolute", "inset": "0", "container-type": "inline-size"}
        board = pn.Column(
            self._bars,
            self._notice,
            below,
            self._board_tools,
            Glossary(),
            sizing_mode="stretch_both",
            margin=0,
            styles=styles,
            stylesheets=[BOARD_CSS, _PHONE_BOARD_CSS],
        )
        room = {"display": "block", "min-width": "0", "min-height": "9rem"}
        return pn.Column(
            board,
            sizing_mode="stretch_both",
            margin=0,
            styles=room,
            stylesheets=[on_phone(*_AS_TALL_AS_PARTS)],
        )

    def _wanted_rows(self) -> list[list[str]]:
        store, rows = self.store, self.store.shown_rows()
        if store.view != "train":
            return []
        if store.enlarged:
            rows = [["transport"]] if store.shows("transport") else []
            rows.append([store.enlarged])
            if store.enlarged in _ASKS_QUERIES:
                rows.append(["retrieval"])
        # Only the headline says why the other panels are empty or stale.
        stuck = store.frame is None or (store.progress and store.progress.phase == "failed")
        has_headline = any("headline" in row for row in rows)
        return [["headline"], *rows] if stuck and not has_headline else rows

    def _build(self, name: str) -> None:
        store = self.store
        view = build_panel(name, store)
        panel: Any = view.__panel__()
        panel.styles = {**panel.styles, "grid-area": name}
        for text in panel.select(Text):
            text.has_terms = True
        if name == "transport":
            panel.append(self._chooser)
        elif name not in BARS:
            actions: dict[str, Callable[[], None]] = {
                "enlarge": partial(setattr, store, "enlarged", name),
                "shrink": self._shrink,
                "close": partial(store.close_panel, name),
            }
            self._tools[name] = tools = CardTools(name, TITLES.get(name, name), actions)
            panel.stylesheets = [*panel.stylesheets, CARD_CSS]
            panel.extend([tools, VisibilityObserver(partial(setattr, view, "in_sight"))])
        self._built[name] = view, panel

    def _choose(self, name: str, ticked: bool) -> None:
        (self.store.open_panel if ticked else self.store.close_panel)(name)

    def _shrink(self) -> None:
        name, self.store.enlarged = self.store.enlarged, ""
        self._scroll_to(name)

    def _scroll_to(self, name: str) -> None:
        self._calls += 1
        for other, tools in self._tools.items():
            tools.calls = self._calls if other == name else 0

    def _show_tools(self, *_: Any) -> None:
        store = self.store
        shown = [name for row in store.shown_rows() for name in row]
        self._chooser.param.update(
            groups=menu_groups([*store.learner.shows, *shown]),
            ticked=shown,
            visible=not (store.lesson or store.slow or store.enlarged),
        )
        self._board_tools.enlarged = bool(store.enlarged) and store.view == "train"
        notice = [span(store.notice, "warning")] if store.enlarged and store.notice else []
        self._notice.param.update(spans=notice, visible=bool(notice))
        for name, tools in self._tools.items():
            tools.param.update(enlarged=name == store.enlarged, closable=name in store.extra)

    def _arrange(self, *_: Any) -> None:
        rows = self._wanted_rows()
        if rows == self._rows:
            return
        self._rows, wanted = rows, [name for row in rows for name in row]
        for name in dict.fromkeys(wanted):
            if name not in self._built:
                self._build(name)
        self._show_tools()
        for name, (view, panel) in self._built.items():
            view.active = panel.visible = name in wanted
        bars, others = split_off_bars(rows)
        self._bars.styles = _templates(bars) | {"flex": "none", "container": "bars / inline-size"}
        self._grid.styles = _templates(others) | {"min-height": "0", "overflow-y": "auto"}
        # A bar that a layout puts among the other panels scrolls with them.
        scrolling = {name for row in others for name in row}
        panels = {name: panel for name, (_, panel) in self._built.items()}
        above = [name for name in panels if name in BARS and name not in scrolling]
        below = [name for name in panels if name not in above]
        for column, names in (self._bars, above), (self._grid, below):
            if column.objects != (objects := [panels[name] for name in names]):
                column.objects = objects
