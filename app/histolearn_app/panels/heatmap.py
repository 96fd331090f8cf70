"""The learned matrix, with its row norms beside it."""

import json

import panel as pn

from histolearn_app.figures.heatmap import Window, heatmap, row_norms, row_pictures, whole_window
from histolearn_app.figures.heatmap_cells import merged_order, tile_edges
from histolearn_app.figures.pictures import picture_url
from histolearn_app.figures.samples import PATCH_SIZE, bin_names
from histolearn_app.figures.scene import Limits
from histolearn_app.panels.base import View, card
from histolearn_app.state.store import Store
from histolearn_app.widgets.plain import field
from histolearn_app.widgets.plot import Plot, RowPlot
from histolearn_app.widgets.text import Text

# A narrow card gives the title a line of its own, and a very narrow one leaves out the norms.
_TITLE_CSS = "@container card (max-width: 34rem) { :host { flex-basis: 100% !important; } }"
_NORMS_CSS = "@container card (max-width: 22rem) { :host { display: none !important; } }"


class Heatmap(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._title = Text()
        self._plot = RowPlot("Heatmap", self._pick, zoom=self._zoom)
        self._norms = Plot("Row norms", sizing_mode="stretch_height", styles={"width": "5.5rem"})
        self._bounds: Window = {}
        self._window: Window = {}
        self._tiles: list[tuple[Limits, Limits]] = []  # of the rows, if they are shown as pictures
        switches = ("show_change", "group_columns", "as_pictures")
        self._switches = {name: field(store.param[name]) for name in switches}
        self._switches["as_pictures"].visible = False
        self.follow(self._name_bins, "split")
        self.follow(self._draw, "frame", "row", "extra", "closed", "panels", *switches)

    def __panel__(self) -> pn.Column:
        self._title.stylesheets = [*self._title.stylesheets, _TITLE_CSS]
        self._norms.stylesheets = [*self._norms.stylesheets, _NORMS_CSS]
        body = pn.Row(
            self._plot, self._norms, sizing_mode="stretch_both", styles={"min-height": "0"}
        )
        return card("heatmap", self._title, body, tools=tuple(self._switches.values()))

    def _name_bins(self) -> None:
        patches = self.store.split.dataset.bin_pictures
        urls = [] if patches is None else [picture_url(patch, PATCH_SIZE) for patch in patches]
        self._plot.names = json.dumps({"columns": bin_names(self.store.split), "pictures": urls})

    def _zoom(self, window: dict[str, list[float]]) -> None:
        self._window = {axis: (float(window[axis][0]), float(window[axis][1])) for axis in "xy"}
        self._draw()

    def _pick(self, place: list[float]) -> None:
        x, y = place
        row: int | None = round(y)
        if self._tiles:
            hits = (
                i for i, (xs, ys) in enumerate(self._tiles) if _within(x, xs) and _within(y, ys)
            )
            row = next(hits, None)
        if row is not None and 0 <= row < len(self.store.frame.step.components):
            self.store.row = row
            self.store.open_panel("merged")

    def _draw(self) -> None:
        store, frame = self.store, self.store.frame
        matrix, name = frame.step.components, frame.model.matrix_name
        moves_mass, shape = frame.model.distance == "chi2", store.split.dataset.image_shape
        self._switches["group_columns"].visible = moves_mass
        self._switches["as_pictures"].visible = can_picture = bool(shape) and not moves_mass
        self._switches["show_change"].visible = comparable = frame.start.shape == matrix.shape
        start = frame.start if store.show_change and comparable else None
        if (bounds := whole_window(matrix)) != self._bounds:
            self._bounds = self._window = bounds

        is_explained = store.row is not None and store.row < len(matrix) and store.shows("merged")
        marked = store.row if is_explained else None
        if can_picture and store.as_pictures:
            window, self._tiles = bounds, tile_edges(len(matrix), shape)
            figure = row_pictures(matrix, name, shape, start=start, marked=marked)
        else:
            window, self._tiles = self._window, []
            order = merged_order(matrix) if moves_mass and store.group_columns else None
            figure = heatmap(
                matrix,
                name,
                moves_mass,
                order=order,
                start=start,
                window=window,
                meaning=frame.model.describe_matrix(),
                marked=marked,
            )
        self._title.spans, self._plot.scene = figure.title, figure.scene
        self._norms.scene = row_norms(matrix, window)


def _within(value: float, limits: Limits) -> bool:
    return limits[0] <= value <= limits[1]
