"""The samples in two dimensions, under the current metric."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, HoverTool, Range1d

from histolearn_app import style
from histolearn_app.components.text import Text, span
from histolearn_app.state import Store
from histolearn_app.views.base import View, card, heading

_MOST_KEYS = 12


def _look(code: int) -> tuple[str, str]:
    markers = style.CLASS_MARKERS
    return style.CLASS_COLORS[code % len(style.CLASS_COLORS)], markers[code % len(markers)]


class SampleMap(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._legend = Text()
        reach = {"x_range": Range1d(-1.08, 1.08), "y_range": Range1d(-1.08, 1.08)}
        self._fig = fig = style.plot("map", **reach)
        fig.axis.visible = fig.grid.visible = False
        columns = ("x", "y", "color", "marker", "label", "row")
        self._points = ColumnDataSource({name: [] for name in columns}, name="map-points")
        self._query = ColumnDataSource({"x": [], "y": []}, name="map-query")
        dots = fig.scatter(
            source=self._points,
            x="x",
            y="y",
            marker="marker",
            fill_color="color",
            line_color=None,
            fill_alpha=0.75,
            size=6,
        )
        for color, width in (("white", 5), ("black", 2)):
            fig.scatter(
                "x", "y", source=self._query, size=15, fill_color=None, line_color=color, line_width=width
            )
        fig.add_tools(HoverTool(renderers=[dots], tooltips="@label, row @row", limit=1))
        fig.on_event(Tap, self._pick)
        self.follow(self._load, "split")
        self.follow(self._draw, "frame", "query")

    def __panel__(self) -> pn.Column:
        title = heading("Map", "click a sample to make it the query")
        return card("map", title, self._fig, self._legend)

    def _pick(self, event: Any) -> None:
        if (frame := self.store.frame) is not None:
            nearest = np.argmin(np.linalg.norm(frame.map - (event.x, event.y), axis=1))
            self.store.query = int(frame.split.rows[nearest])

    def _load(self) -> None:
        split = self.store.split
        colors, markers = zip(*map(_look, split.codes), strict=True)
        self._points.data = {
            "x": np.zeros(len(colors), np.float32),
            "y": np.zeros(len(colors), np.float32),
            "color": list(colors),
            "marker": list(markers),
            "label": [split.classes[code] for code in split.codes],
            "row": split.rows.astype(np.int32),
        }
        keys = [
            span(name, f"key {_look(code)[1]}", _look(code)[0])
            for code, name in enumerate(split.classes)
        ]
        self._legend.spans = keys if len(keys) <= _MOST_KEYS else []

    def _draw(self) -> None:
        x, y = self.store.frame.map.T.copy()
        self._points.data.update(x=x, y=y)
        query = self.store.query_sample()
        self._query.data = {"x": [float(x[query])], "y": [float(y[query])]}
