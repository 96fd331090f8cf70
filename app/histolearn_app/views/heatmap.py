"""The learned matrix, with its row norms beside it."""

import json

import numpy as np
import panel as pn

from histolearn_app import style
from histolearn_app.components.plot import Plot
from histolearn_app.components.scene import boxes, image, scene
from histolearn_app.components.text import Text, span
from histolearn_app.components.widgets import field
from histolearn_app.pictures import picture_url
from histolearn_app.state import Store
from histolearn_app.views.base import View, card, round_up
from histolearn_app.views.heatmap_cells import merged_order, pool, visible


class Heatmap(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._title = Text()
        self._plot = Plot("Heatmap", zoom=self._zoom)
        self._norms = Plot("Row norms", sizing_mode="stretch_height", styles={"width": "5.5rem"})
        self._bounds: dict[str, tuple[float, float]] = {}
        self._window = self._bounds
        self.follow(self._name_bins, "split")
        self.follow(self._draw, "frame", "show_change", "group_columns")

    def __panel__(self) -> pn.Column:
        tools = tuple(field(self.store.param[name]) for name in ("show_change", "group_columns"))
        body = pn.Row(
            self._plot, self._norms, sizing_mode="stretch_both", styles={"min-height": "0"}
        )
        return card("heatmap", self._title, body, tools=tools)

    def _name_bins(self) -> None:
        dataset, bins = self.store.split.dataset, self.store.split.X.shape[1]
        patches = () if dataset.bin_pictures is None else dataset.bin_pictures
        names = {
            "columns": list(dataset.feature_names or (f"bin {i}" for i in range(bins))),
            "pictures": [picture_url(patch, 36) for patch in patches],
        }
        self._plot.names = json.dumps(names)

    def _zoom(self, window: dict[str, list[float]]) -> None:
        self._window = {axis: (float(window[axis][0]), float(window[axis][1])) for axis in "xy"}
        self._draw()

    def _draw(self) -> None:
        store, frame = self.store, self.store.frame
        matrix = frame.step.components
        r, d = matrix.shape
        bounds = {"x": (-0.5, d - 0.5), "y": (r - 0.5, -0.5)}
        if bounds != self._bounds:
            self._bounds = self._window = bounds
        x, y = self._window["x"], self._window["y"]
        rows, columns = visible(*y, r), visible(*x, d)
        order = merged_order(matrix) if store.group_columns else np.arange(d)
        shown = matrix[rows] - frame.start[rows] if store.show_change else matrix[rows]
        cells, height, width = pool(shown.take(order[columns], axis=1))
        limit = round_up(float(np.abs(cells).max()))
        left, top = columns.start - 0.5, rows.start - 0.5
        layer = image(
            cells,
            (left, left + cells.shape[1] * width),
            (top, top + cells.shape[0] * height),
            *(((-limit, limit), style.SIGNED) if store.show_change else ((0, 1), style.MASS)),
            order=order,
            stretch=True,
            pooled=height * width > 1,
        )
        x_label = "input bin" + ", grouped by the row that takes most of it" * store.group_columns
        self._plot.scene = scene(
            x, y, [layer], x_label=x_label, y_label="row", whole=True, bounds=bounds
        )
        self._draw_norms(matrix[rows], top, height)
        pooled = f"A cell shows the largest of {height} × {width}. " * (height * width > 1)
        self._title.spans = [
            span("L − start" if store.show_change else "L", "title"),
            span(f"{r} × {d}: where each bin sends its mass", "aside"),
            span(f"{pooled}Scroll to zoom, double-click to undo.", "aside line"),
        ]

    def _draw_norms(self, rows: np.ndarray, top: float, height: int) -> None:
        starts = np.arange(0, len(rows), height)
        norms = np.maximum.reduceat(np.sqrt(np.einsum("ij,ij->i", rows, rows)), starts)
        gap = 0.1 * (len(starts) <= 40)
        bars = boxes(0, norms, top + starts + gap, top + starts + height - gap, style.BLUE)
        reach = (0, round_up(float(norms.max())))
        self._norms.scene = scene(reach, self._window["y"], [bars], x_label="row norm")
