"""Why χ²: its contours against Euclidean ones, around a histogram that can be dragged."""

from functools import partial

import numpy as np
import panel as pn

from histolearn.explain import triangle as maths
from histolearn_app.figures import style
from histolearn_app.figures.simplex import contours, share_bars
from histolearn_app.figures.words import hint, span
from histolearn_app.panels.base import View, card, heading
from histolearn_app.state.store import Store
from histolearn_app.widgets.diagram import Diagram
from histolearn_app.widgets.drag_plot import DragPlot
from histolearn_app.widgets.panes import panes, prose
from histolearn_app.widgets.phone import restyle_on_phone
from histolearn_app.widgets.plain import button
from histolearn_app.widgets.slider import share_slider, show_share

_BINS = ("bin 1", "bin 2", "bin 3")
_LOOKS = {"euclidean": ("Euclidean", style.ORANGE), "chi2": ("χ²", style.BLUE)}
_PLACES = {
    "Centre": tuple(maths.CENTRE.tolist()),
    "Edge": (0.5, 0.49, 0.01),
    "Corner": (0.94, 0.04, 0.02),
}


class Triangle(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._plots = {
            m: DragPlot(f"{name} contours", self._drag) for m, (name, _) in _LOOKS.items()
        }
        self._costs = {metric: prose() for metric in _LOOKS}
        self._sliders = [share_slider(partial(self._slide, i), n) for i, n in enumerate(_BINS)]
        self._bars, self._readout = Diagram(), prose()
        store.param.watch(self._draw, "point")  # needs no frame, so it waits for none
        self._draw()

    def __panel__(self) -> pn.Column:
        sides = [
            panes(
                self._plots[metric],
                self._costs[metric],
                template="1fr auto / 100%",
                phone="100% / 1fr 6.5rem",
            )
            for metric in _LOOKS
        ]
        histogram = panes(
            self._bars,
            *self._sliders,
            template="1fr auto auto auto / 100%",
            phone="1fr auto / repeat(3, minmax(0, 1fr))",
        )
        restyle_on_phone(self._bars, "grid-column: span 3")
        body = panes(
            *sides,
            histogram,
            template="100% / 5fr 5fr minmax(8rem, 2.4fr)",
            phone="1fr 1fr 8rem / 100%",
        )
        body.margin = (6, 0)
        title = heading(
            "Equal distances", "Each point is a histogram; a ring joins equally far ones."
        )
        title.spans = [*title.spans, hint(" Drag.", works_in_site=True)]
        tools = tuple(
            button(name, partial(setattr, self.store, "point", place), "link")
            for name, place in _PLACES.items()
        )
        return card("triangle", title, body, self._readout, tools=tools)

    def _drag(self, place: list[float]) -> None:
        self.store.point = tuple(maths.from_plane(place).tolist())

    def _slide(self, index: int, share: float) -> None:
        self.store.point = tuple(maths.with_share(self.store.point, index, share).tolist())

    def _draw(self, *_: object) -> None:
        point = np.array(self.store.point, float)
        move, central = maths.move_cost(point), maths.move_cost(maths.CENTRE)
        for metric, (name, color) in _LOOKS.items():
            self._plots[metric].scene = contours(_BINS, point, move.end, metric, color)
            cost, central_cost = move.costs[metric], central.costs[metric]
            self._costs[metric].spans = [
                span(name, "big strong"),
                span(f" {cost / central_cost:.1f} ×", "big"),
                span(f"The move costs {cost:.4f} here,", "line"),
                span(f"and {central_cost:.4f} at the centre.", "line"),
            ]
        for slider, share in zip(self._sliders, point, strict=True):
            show_share(slider, share)
        self._bars.draw(share_bars(_BINS, point))
        self._readout.spans = [
            span(
                f"The arrow moves {maths.MOVED_MASS:g} of the mass from {_BINS[move.source]} to "
                f"{_BINS[move.target]}, which holds {point[move.target]:.2f}.",
                "note line",
            )
        ]
