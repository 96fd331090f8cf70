"""Which classes are taken for which, under the plain and the learned distance."""

import panel as pn

from histolearn_app.figures.confusion import Matrices
from histolearn_app.figures.figure import Figure
from histolearn_app.figures.words import hint, span
from histolearn_app.panels.base import FigureView, card
from histolearn_app.state.store import Store
from histolearn_app.training.confusion_cell import ConfusionCell
from histolearn_app.widgets.plain import field
from histolearn_app.widgets.plot import RowPlot


class Confusion(FigureView):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "confusion", "Confusions")
        # It waits for a whole click: the board then scrolls, and a finger may only be passing.
        self._plot = RowPlot("Confusions", self._pick)
        self._matrices: Matrices | None = None
        self.follow(self._draw, "frame", "cell")

    def __panel__(self) -> pn.Column:
        marks = field(self.store.param.mark_changes)
        return card("confusion", self._title, self._plot, self._legend, tools=(marks,))

    def _pick(self, place: list[float]) -> None:
        if self._matrices is None or (found := self._matrices.cell_at(place)) is None:
            return
        store, (cell, plain) = self.store, found
        samples = cell.under(store.frame, plain) or cell.samples(store.frame)
        query = int(store.frame.split.rows[samples[0]]) if samples else store.query
        store.param.update(cell=f"{cell.true},{cell.called}", query=query, outside_query=None)
        if samples and not store.enlarged:  # an enlarged panel has Retrieval under it
            store.open_panel("retrieval")

    def _draw(self) -> None:
        frame = self.store.frame
        cell = ConfusionCell.read(self.store.cell, frame)
        self._matrices = Matrices(frame, cell)
        figure = self._matrices.figure()
        legend = list(figure.legend)
        if cell is None:
            legend += [span("", "aside"), hint("click a cell to make its samples the queries")]
        self.display(Figure(figure.scene, figure.title, legend))
