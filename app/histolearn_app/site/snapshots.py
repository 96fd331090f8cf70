"""Snapshots of Panel objects as plain data, in which nothing is stored twice."""

import base64
import gzip
import json
from typing import Any

import panel as pn

from histolearn_app.figures.words import Span, without_hints
from histolearn_app.widgets.base import Component
from histolearn_app.widgets.card_tools import BoardTools, CardTools
from histolearn_app.widgets.dropper import Dropper
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.text import Text
from histolearn_app.widgets.visibility_observer import VisibilityObserver

_NEED_A_SERVER = (BoardTools, CardTools, Dropper, VisibilityObserver)
_SIZES = ("width", "height", "min_width", "min_height", "max_width", "max_height")


class Snapshots:
    """A list of values. A snapshot refers to its parts by their places in the list."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}
        self.kinds: dict[str, Any] = {}  # the components' classes, whose scripts the page needs
        # The place of each list of recorded drags, by its settings. Pages share these lists.
        self.drags: dict[object, int] = {}

    def add(self, value: Any) -> int:
        """Store a value unless it is there already, and return its place."""
        text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
        return self._places.setdefault(text, len(self._places))

    def snapshot(self, part: Any) -> int:
        """Record a layout, a button or a component as it stands."""
        node: dict[str, Any] = {"look": self.add(_look(part))}
        if isinstance(part, Component):
            self.kinds[type(part).__name__] = type(part)
            values = {name: self.add(value) for name, value in _values(part).items()}
            node |= {"kind": type(part).__name__, "values": values}
        elif isinstance(part, pn.widgets.Button):
            node |= {"kind": "button", "label": part.label, "disabled": part.disabled}
        else:
            kind = "row" if isinstance(part, pn.Row) else "column"
            node |= {"kind": kind, "children": [self.snapshot(p) for p in shown_parts(part)]}
        return self.add(node)

    def script(self, contents: Any) -> bytes:
        """The recording as a script. A page opened from disk may load a script, but not JSON."""
        text = f'{{"contents":{json.dumps(contents)},"values":[{",".join(self._places)}]}}'
        packed = base64.b64encode(gzip.compress(text.encode(), mtime=0))
        return b'document.currentScript.recording = "' + packed + b'"\n'


def shown_parts(layout: Any) -> list[Any]:
    """The parts that a recording can show. The player has a transport of its own."""
    return [
        part
        for part in layout
        if isinstance(part, Component | pn.Row | pn.Column | pn.widgets.Button)
        and not isinstance(part, _NEED_A_SERVER)
        and part.visible
        and part.styles.get("grid-area") != "transport"
    ]


def _look(part: Any) -> dict[str, Any]:
    return {
        "sizing": part.sizing_mode or "",
        "sizes": {name: size for name in _SIZES if (size := getattr(part, name)) is not None},
        "margin": part.margin,
        "align": part.align,
        "styles": part.styles,
        "classes": part.css_classes,
        "sheets": [sheet for sheet in part.stylesheets if isinstance(sheet, str)],
    }


def _values(part: Component) -> dict[str, Any]:
    values = {name: getattr(part, name) for name in part.param if name not in Component.param}
    if "scope" in values:  # a page of the site holds one dashboard
        values["scope"] = ""
    if isinstance(part, Text):
        values["spans"] = _recorded_spans(part)
    if isinstance(part, Plot) and '"bounds"' in part.scene:
        # Without bounds a plot cannot be zoomed. Zooming needs a server to draw the new scene.
        values["scene"] = json.dumps(json.loads(part.scene) | {"bounds": None})
    return values


def _recorded_spans(part: Text) -> list[Span]:
    spans = without_hints(part.spans, for_site=True)
    if "advice" in part.css_classes:
        # Its asides tell what the trainer is doing, and the site has no trainer.
        spans = [[text, kind, color] for text, kind, color in spans if kind != "aside"]
    # The recorder keeps every run paused, which the site's reader need not know.
    return [[text.removeprefix("Paused. "), kind, color] for text, kind, color in spans]
