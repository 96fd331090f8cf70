"""The samples in two dimensions, under the current metric."""

from dataclasses import replace
from functools import partial

import panel as pn

from histolearn.explain.maps import nearest_place
from histolearn_app.figures.run import map_places, sample_map
from histolearn_app.figures.words import hint
from histolearn_app.panels.base import FigureView, card
from histolearn_app.state.store import Store
from histolearn_app.widgets.plain import button


class SampleMap(FigureView):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "map", "Map", press=self._pick)
        self._unmark = button(
            "Show classes", partial(setattr, store, "mark_changes", False), "link"
        )
        self.follow(self._draw, "frame", "query", "outside_query", "mark_changes")

    def __panel__(self) -> pn.Column:
        return card("map", self._title, self._plot, self._legend, tools=(self._unmark,))

    def _pick(self, place: list[float]) -> None:
        if (frame := self.store.frame) is not None:
            row = int(frame.split.rows[nearest_place(map_places(frame), place)])
            self.store.param.update(query=row, cell="", outside_query=None)

    def _draw(self) -> None:
        query = self.store.query_sample() if self.store.outside_query is None else None
        self._unmark.visible = marks = self.store.mark_changes
        figure = sample_map(self.store.frame, "", query, mark_changes=marks)
        title = [*figure.title, hint("click a sample to make it the query")]
        self.display(replace(figure, title=title))
