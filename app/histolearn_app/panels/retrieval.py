"""A query's nearest neighbours, under the plain and the learned distance."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import panel as pn
import param

from histolearn_app.figures.retrieval import outside_results, sample_results
from histolearn_app.panels.base import View, card
from histolearn_app.state.store import Store
from histolearn_app.training.confusion_cell import ConfusionCell
from histolearn_app.training.query import OutsideQuery, read_query
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.dropper import Dropper
from histolearn_app.widgets.plain import button
from histolearn_app.widgets.strip import Strip
from histolearn_app.widgets.text import Text


class Retrieval(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._title = Text()
        self._strip = Strip(
            partial(setattr, store, "neighbor"), sizing_mode="stretch_both", margin=(4, 0, 2, 0)
        )
        self._dropper = Dropper(
            self._take_query, self._complain, prompt="Drop a query", compact=True, sizing_mode=None
        )
        self._leave = button("All queries", partial(setattr, store, "cell", ""), "link")
        store.param.watch(self._leave_cell, ["query", "outside_query"])
        self.follow(self._draw, "frame", "query", "outside_query", "cell")
        self.follow(self._mark, "neighbor", "split")

    def __panel__(self) -> pn.Column:
        tools = (
            self._leave,
            button("Next query", self._next, "link"),
            button("Next hard one", self._next_hard, "link"),
            self._dropper,
        )
        return card("retrieval", self._title, self._strip, tools=tools)

    def _cell_samples(self) -> list[int]:
        frame = self.store.frame
        cell = None if frame is None else ConfusionCell.read(self.store.cell, frame)
        return [] if cell is None else cell.samples(frame)

    def _next(self) -> None:
        store = self.store
        if (samples := self._cell_samples()) and store.query_sample() in samples:
            following = (samples.index(store.query_sample()) + 1) % len(samples)
            store.query = int(store.split.rows[samples[following]])
        else:
            store.next_query(hard=False)

    def _next_hard(self) -> None:
        self.store.cell = ""
        self.store.next_query(hard=True)

    def _leave_cell(self, *events: param.parameterized.Event) -> None:
        """A query from elsewhere ends the walk through a cell."""
        store = self.store
        if store.outside_query is not None:
            store.cell = ""
        elif store.frame is not None and store.query is not None:
            is_new = any(event.name == "query" for event in events)
            if is_new and store.query_sample() not in self._cell_samples():
                store.cell = ""

    def _take_query(self, path: Path) -> None:
        if (split := self.store.split) is None:
            return

        def reading() -> Iterator[OutsideQuery]:
            yield read_query(path, split)

        def show(queries: list[OutsideQuery]) -> None:
            if self.store.split is split:
                self.store.param.update(outside_query=queries[0], notices=[])

        def end(error: Exception | None) -> None:
            self._dropper.close()
            if error is not None:
                self._complain(str(error))

        Background(reading(), show, end)

    def _complain(self, text: str) -> None:
        self.store.notify(text, replace=True)

    def _mark(self) -> None:
        self._strip.chosen = -1 if self.store.neighbor is None else self.store.neighbor

    def _draw(self) -> None:
        frame, outside = self.store.frame, self.store.outside_query
        cell, samples = ConfusionCell.read(self.store.cell, frame), self._cell_samples()
        self._leave.visible = cell is not None
        if outside is not None and outside.split is frame.split:
            results = outside_results(frame, outside)
        else:
            if samples and self.store.query_sample() not in samples:  # training has moved it out
                self.store.query = int(frame.split.rows[samples[0]])
            results = sample_results(frame, self.store.query_sample(), cell)
        self._title.spans = results.title
        self._strip.param.update(query=results.query, rows=results.rows)
