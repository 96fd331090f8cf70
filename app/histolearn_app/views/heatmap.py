"""The learned matrix, with its row norms beside it."""

from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
from bokeh import palettes
from bokeh.events import RangesUpdate
from bokeh.models import (
    ColorBar,
    ColumnDataSource,
    CustomJS,
    CustomJSHover,
    HoverTool,
    LinearColorMapper,
    Range1d,
    WheelZoomTool,
)

from histolearn_app import style
from histolearn_app.components.text import Text, span
from histolearn_app.pictures import picture_url
from histolearn_app.state import Store
from histolearn_app.views.base import View, card, round_up
from histolearn_app.views.heatmap_cells import merged_order, pool, visible


def _stretched(palette: tuple[str, ...], signed: bool) -> list[str]:
    """Spend more of a palette on values near 0, where most entries lie."""
    ramp = np.linspace(-1 if signed else 0, 1, 511)
    ramp = np.sign(ramp) * np.sqrt(np.abs(ramp))
    positions = (ramp + 1) / 2 if signed else ramp
    return [palette[round(position * (len(palette) - 1))] for position in positions]


_MASS = _stretched(palettes.Viridis256, signed=False)
_SIGNED = _stretched(palettes.interp_palette(palettes.RdBu11, 255), signed=True)
_LOOK_UP = """
const column = order.data.bin[Math.round(special_vars.x)]
if (format == "row") return String(Math.round(special_vars.y))
return bins.data[format][column] ?? ""
"""
_TIP = "<div>{picture}$x{{name}} → row $x{{row}}: <b>@image{{0.0000}}</b></div>"
_PATCH = '<img src="$x{picture}" alt="" style="vertical-align: middle; margin-right: 6px">'


class Heatmap(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._title = Text()
        self._shape = (0, 0)
        self._window = (slice(0), slice(0))
        empty = {name: [] for name in ("image", "x", "y", "dw", "dh")}
        self._image = ColumnDataSource(empty, name="heatmap-cells")
        self._order = ColumnDataSource({"bin": []}, name="heatmap-order")
        self._bins = ColumnDataSource({"name": [], "picture": []})
        self._norms = ColumnDataSource({"top": [], "bottom": [], "norm": []}, name="row-norms")
        self._colors = LinearColorMapper(_MASS, low=0, high=1)
        self._build_figures()
        self.follow(self._load, "split")
        self.follow(self._draw, "frame", "show_change", "group_columns")

    def _build_figures(self) -> None:
        self._fig = fig = style.plot("heatmap", "input bin", "row", tools="pan")
        cells = fig.image(
            "image", "x", "y", "dw", "dh", source=self._image, color_mapper=self._colors
        )
        fig.grid.visible = False
        look_up = CustomJSHover(args={"order": self._order, "bins": self._bins}, code=_LOOK_UP)
        self._hover = HoverTool(renderers=[cells], formatters={"$x": look_up})
        zoom = WheelZoomTool(maintain_focus=False)
        fig.add_tools(self._hover, zoom)
        fig.toolbar.active_scroll = zoom
        fig.js_on_event("doubletap", CustomJS(args={"fig": fig}, code="fig.reset.emit()"))
        fig.on_event(RangesUpdate, self._zoomed)
        bar = ColorBar(color_mapper=self._colors, width=10, padding=4, background_fill_alpha=0)
        fig.add_layout(bar, "right")
        self._side = side = style.plot("norms", "row norm", y_range=fig.y_range)
        side.quad(0, "norm", "top", "bottom", source=self._norms, color=style.BLUE, line_width=0)
        side.yaxis.visible = side.grid.visible = False
        side.xaxis.ticker.desired_num_ticks = 2
        for axis in (*fig.xaxis, *fig.yaxis):
            axis.ticker.min_interval = 1

    def __panel__(self) -> pn.Column:
        tools = tuple(
            pmui.Switch.from_param(
                self.store.param[name],
                size="small",
                margin=(0, 0, 0, 8),
                sx={"& .MuiFormControlLabel-label": {"fontSize": "0.8125rem"}, "mr": 0},
            )
            for name in ("show_change", "group_columns")
        )
        self._side.update(sizing_mode="stretch_height", width=96)
        body = pn.Row(
            pn.pane.Bokeh(self._fig, sizing_mode="stretch_both", margin=0),
            pn.pane.Bokeh(self._side, sizing_mode="stretch_height", width=96, margin=0),
            sizing_mode="stretch_both",
            styles={"min-height": "0"},
        )
        return card("heatmap", self._title, body, tools=tools)

    def _load(self) -> None:
        dataset, bins = self.store.split.dataset, self.store.split.X.shape[1]
        patches = dataset.bin_pictures
        self._bins.data = {
            "name": list(dataset.feature_names or (f"bin {i}" for i in range(bins))),
            "picture": [""] * bins if patches is None else [picture_url(p, 36) for p in patches],
        }
        self._hover.tooltips = _TIP.format(picture="" if patches is None else _PATCH)

    def _zoomed(self, event: Any) -> None:
        if self.store.frame is not None:
            rows, columns = self._shape
            self._window = visible(event.y0, event.y1, rows), visible(event.x0, event.x1, columns)
            self._draw()

    def _frame_axes(self, rows: int, columns: int) -> None:
        self._shape, self._window = (rows, columns), (slice(0, rows), slice(0, columns))
        for axis, start, end in (
            (self._fig.x_range, -0.5, columns - 0.5),
            (self._fig.y_range, rows - 0.5, -0.5),
        ):
            assert isinstance(axis, Range1d)
            axis.update(
                start=start,
                end=end,
                reset_start=start,
                reset_end=end,
                bounds=(min(start, end), max(start, end)),
            )

    def _draw(self) -> None:
        store, frame = self.store, self.store.frame
        matrix = frame.step.components
        if matrix.shape != self._shape:
            self._frame_axes(*matrix.shape)
        order = merged_order(matrix) if store.group_columns else np.arange(matrix.shape[1])
        if not np.array_equal(order, self._order.data["bin"]):
            self._order.data = {"bin": order.astype(np.int32)}
        rows, columns = self._window
        shown = matrix[rows] - frame.start[rows] if store.show_change else matrix[rows]
        cells, height, width = pool(shown.take(order[columns], axis=1))
        self._image.data = {
            "image": [cells],
            "x": [columns.start - 0.5],
            "y": [rows.start - 0.5],
            "dw": [cells.shape[1] * width],
            "dh": [cells.shape[0] * height],
        }
        self._scale_colors(cells)
        self._draw_norms(np.linalg.norm(matrix, axis=1)[rows], rows.start, height)
        self._describe(height, width)

    def _scale_colors(self, cells: np.ndarray) -> None:
        if self.store.show_change:
            limit = round_up(float(np.abs(cells).max()))
            self._colors.update(palette=_SIGNED, low=-limit, high=limit)
        else:
            self._colors.update(palette=_MASS, low=0, high=1)

    def _draw_norms(self, norms: np.ndarray, first: int, height: int) -> None:
        starts = np.arange(0, len(norms), height)
        top, gap = first + starts - 0.5, 0.1 * (len(starts) <= 40)
        tallest = np.maximum.reduceat(norms, starts)
        self._norms.data = {"top": top + gap, "bottom": top + height - gap, "norm": tallest}
        self._side.x_range.end = round_up(float(tallest.max()))

    def _describe(self, height: int, width: int) -> None:
        rows, columns = self._shape
        pooled = f"A cell shows the largest of {height} × {width} entries. " * (height * width > 1)
        self._title.spans = [
            span("L − start" if self.store.show_change else "L", "title"),
            span(f"{rows} × {columns}: where each bin sends its mass", "muted"),
            span(f"{pooled}Scroll to zoom, double-click to undo.", "muted line"),
        ]
        self._fig.xaxis.axis_label = "input bin" + ", grouped by row" * self.store.group_columns
