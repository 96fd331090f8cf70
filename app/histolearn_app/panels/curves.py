"""The panels that show one plot of curves and have no controls."""

from histolearn_app.figures.curves import retrieval_curves
from histolearn_app.figures.losses import PAPER_REACH, fitting_reach, losses
from histolearn_app.figures.run import errors, margins_and_loss, objective
from histolearn_app.panels.base import FigureView
from histolearn_app.state.store import Store


class ErrorCurves(FigureView):
    """The kNN error against the iteration."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, "errors", "kNN error")
        self.follow(self._draw, "progress", "pinned")

    def _draw(self) -> None:
        if self.store.progress.history:
            self.display(errors(self.store.progress, self.store.split, self.store.pinned))


class ObjectiveCurves(FigureView):
    """The objective and its terms against the iteration."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, "objective", "Objective")
        self.follow(self._draw, "progress", "pinned")

    def _draw(self) -> None:
        if self.store.progress.history:
            self.display(objective(self.store.progress, self.store.pinned))


class RetrievalCurve(FigureView):
    """Correct results against the number retrieved."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, "retrieval-curve", "Correct results")
        self.follow(self._draw, "frame", "pinned")

    def _draw(self) -> None:
        frame, split, pin = self.store.frame, self.store.split, self.store.pinned
        plain, learned = split.baselines[split.plain].correct, frame.reading.correct
        self.display(retrieval_curves(split.plain, plain, learned, pinned=pin and pin.correct))


class Losses(FigureView):
    """Logistic against hinge, over the margins that occur."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, "losses", "Logistic against hinge")
        self._reach = PAPER_REACH
        self.follow(self._draw, "frame")

    def _draw(self) -> None:
        margins, loss = margins_and_loss(self.store.frame)
        self._reach = fitting_reach(margins, loss.margin, self._reach)
        self.display(losses(margins, loss, self._reach))
