"""A query made by hand, whose neighbours Retrieval shows."""

import panel as pn

from histolearn.datasets.handwriting import can_be_drawn
from histolearn_app.figures.sketch import bars, pad
from histolearn_app.panels.base import FigureView, card
from histolearn_app.state.store import Store
from histolearn_app.training.query import OutsideQuery
from histolearn_app.training.sketch import Bars, Drawing
from histolearn_app.widgets.plain import button
from histolearn_app.widgets.plot import Pad


class Sketch(FigureView):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "sketch", "Your own query")
        self._plot = Pad("Your own query", self._press, self._lift)
        self._work: Drawing | Bars | None = None
        self._sent: OutsideQuery | None = None
        self._begun_at: tuple[object, ...] = ()
        self.follow(self._keep_up, "split", "query", "outside_query")

    def __panel__(self) -> pn.Column:
        tools = (
            button("Start from the query", self._copy_query, "link"),
            button("Clear", self._clear, "link"),
        )
        return card("sketch", self._title, self._plot, self._legend, tools=tools)

    def _keep_up(self) -> None:
        """Begin again when other data or another query has taken the sketch's place."""
        store = self.store
        if self._begun_at == (store.split, store.query) and store.outside_query is self._sent:
            return
        split, self._sent, self._begun_at = store.split, None, (store.split, store.query)
        if can_be_drawn(split.dataset):
            self._work = Drawing(split)
        elif (dropped := store.outside_query) is not None and dropped.split is split:
            self._work = Bars(split, dropped.row[0])
        else:
            self._work = Bars(split, split.dense(store.query_sample()))
        self._draw()

    def _copy_query(self) -> None:
        if isinstance(self._work, Bars):
            self._work.values = self._work.start.copy()
        elif self._work is not None:
            self._work = Drawing(self.store.split, self.store.query_sample())
        self._send()

    def _clear(self) -> None:
        if isinstance(self._work, Bars):
            self._work.values[:] = 0
        elif self._work is not None:
            self._work = Drawing(self.store.split)
        self._send()

    def _lift(self) -> None:
        if isinstance(self._work, Drawing):
            self._work.lift()

    def _press(self, place: list[float]) -> None:
        if self._work is not None:
            self._work.press(place)
            self._send()

    def _send(self) -> None:
        if self._work is None:
            return
        query, sent = self._work.query(), self._sent
        if query is None or sent is None or not query.is_like(sent):
            self._sent = query
            self.store.param.update(outside_query=query, neighbor=None)
        if not self.store.shows("retrieval") and not self.store.enlarged:
            self.store.open_panel("retrieval")
        self._draw()

    def _draw(self) -> None:
        if self._work is not None:
            self.display(pad(self._work) if isinstance(self._work, Drawing) else bars(self._work))
