"""The query's nearest hits and misses under the metric of the frame, and their margins."""

from functools import partial

import panel as pn

from histolearn.explain.shares import Neighborhood, hits_and_misses, neighbors_used
from histolearn_app.figures.neighborhood import (
    count_of_negative,
    distance_axis,
    gallery,
    pair_table,
)
from histolearn_app.figures.words import span
from histolearn_app.panels.base import View, card
from histolearn_app.state.store import Store
from histolearn_app.training.frame import Frame
from histolearn_app.widgets.diagram import Diagram
from histolearn_app.widgets.panes import panes
from histolearn_app.widgets.plain import button
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.text import Text

_DISTANCE_NAMES = {"chi2": "χ²", "euclidean": "Euclidean distance"}


def neighborhood_in(frame: Frame, sample: int) -> Neighborhood:
    split, model = frame.split, frame.model
    rows, k = split.transform(model), neighbors_used(model)
    return hits_and_misses(rows, split.codes, split.n_train, sample, k, model.distance)


class HitsAndMisses(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._title, self._gallery, self._table = Text(), Diagram(), Diagram()
        self._axis = Plot("Distances to hits and misses")
        self.follow(self._draw, "frame", "query")

    def __panel__(self) -> pn.Column:
        left = panes(self._gallery, self._axis, template="1fr max(5.2rem, 30%) / 100%", gap="0")
        body = panes(
            left, self._table, template="100% / 1fr minmax(14.5rem, 30%)", phone="1fr 12rem / 100%"
        )
        body.margin = (4, 0, 0, 0)
        another = button("Another", partial(self.store.next_query, hard=True), "link")
        return card("hits", self._title, body, tools=(another,))

    def _draw(self) -> None:
        frame, sample = self.store.frame, self.store.query_sample()
        split, found = frame.split, neighborhood_in(frame, sample)
        part = "held out, so among training rows" if sample >= split.n_train else "training"
        self._title.spans = [
            span("Hits and misses", "title"),
            span(f"of {split.name(sample)} ({part})", "aside"),
            span(count_of_negative(found.margins), "strong"),
        ]
        self._gallery.draw(*gallery(split, sample, found))
        name = _DISTANCE_NAMES[frame.model.distance]
        self._axis.scene = distance_axis(found, f"learned {name}; ρ = to a miss − to a hit")
        self._table.draw(pair_table("Margins ρ", found.margins))
