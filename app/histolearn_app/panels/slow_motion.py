"""The coming iteration of CDML, in four captioned phases, on the real numbers."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import panel as pn

from histolearn.explain.step import Rehearsal, can_rehearse, telling_bins
from histolearn.learners import CDML
from histolearn_app.figures import slow_phases as phases
from histolearn_app.figures import style
from histolearn_app.figures.diagram import box
from histolearn_app.figures.figure import Figure
from histolearn_app.figures.neighborhood import distance_axis, gallery, pair_table
from histolearn_app.figures.samples import bin_name
from histolearn_app.figures.words import span
from histolearn_app.panels.base import View, card
from histolearn_app.state.store import Store
from histolearn_app.training.frame import Frame
from histolearn_app.widgets.diagram import Diagram
from histolearn_app.widgets.panes import panes, prose
from histolearn_app.widgets.phone import restyle_on_phone
from histolearn_app.widgets.plain import button, row
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.text import Text

_PHASES = ("Find neighbours", "Weigh margins", "Take the step", "Project back")
_LAST = len(_PHASES)


def _hideable(part: pn.viewable.Viewable, grow: float = 1) -> pn.Column:
    """A grid keeps its place when it is made invisible; this wrapper does not."""
    styles = {"flex": f"{grow} 1 0", "min-width": "0", "min-height": "0"}
    return pn.Column(part, sizing_mode="stretch_both", margin=0, styles=styles)


class SlowMotion(View):
    """The sample is the query, and the column is that of the sample's most telling bin."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._rehearsed: tuple[Frame, Rehearsal] | None = None
        self._title, self._caption = Text(), prose()
        self._steps = Diagram(sizing_mode="stretch_width", styles={"height": "2.1rem"})
        self._back = button("Back", partial(self._turn, -1))
        self._next = button("Next", partial(self._turn, 1), "filled")
        self._switch = button("Switch to CDML, projected", self._switch_learner, "filled")
        self._tools = (
            button("Another sample", self._next_sample, "link"),
            button("Another column", self._next_column, "link"),
        )
        self._gallery, self._table = Diagram(), Diagram()
        self._axis = Plot("Distances in slow motion")
        self._charts = [(Text(), Plot(f"Slow motion, plot {i}")) for i in (1, 2, 3)]
        self._finding = _hideable(
            panes(self._gallery, self._axis, template="1fr max(5.2rem, 30%) / 100%")
        )
        self._weights = _hideable(self._table, grow=1.25)
        self._weights.styles |= {"min-width": "min(13rem, 45%)"}  # room for its numbers
        self._frames = [
            _hideable(panes(*chart, template="auto 1fr / 100%", gap="0")) for chart in self._charts
        ]
        self._bar = row(self._steps, self._back, self._next, gap="0.4rem")
        self._bar.margin, self._caption.margin = (6, 0, 0, 0), (8, 0)
        self._show_only()
        self.follow(self._find_columns, "split")
        self.follow(self._draw, "frame", "phase", "query")

    def __panel__(self) -> pn.Column:
        body = pn.Row(
            self._finding,
            *self._frames,
            self._weights,
            sizing_mode="stretch_both",
            margin=0,
            styles={"gap": "0.5rem", "min-height": "0"},
        )
        restyle_on_phone(body, "flex-direction: column")
        restyle_on_phone(self._bar, "flex-wrap: wrap")
        restyle_on_phone(self._steps, "flex: 0 0 100%")
        parts = self._title, self._bar, self._caption, self._switch, body
        return card("slow", *parts, tools=self._tools)

    def _turn(self, by: int) -> None:
        store = self.store
        if store.phase + by > _LAST:
            store.param.trigger("step")
            store.phase = 1
        else:
            store.param.update(phase=max(1, store.phase + by), playing=False)

    def _switch_learner(self) -> None:
        exact = {"method": "cdml", "solver": "projected", "search": "exact"}
        self.store.apply(exact | {"opened": None, "playing": False})

    def _find_columns(self) -> None:
        split = self.store.split
        self._columns = telling_bins(split.X[: split.n_train])

    def _sample(self) -> int:
        """The query or, as held-out rows take no part in training, the nearest that does."""
        split, query = self.store.split, self.store.query_sample()
        if query < split.n_train:
            return query
        return int(split.neighbors(query, split.baselines[split.plain])[0])

    def _choose_next(self, suitable: np.ndarray) -> None:
        following = np.roll(np.arange(len(suitable)), -1 - self._sample())
        self.store.query = int(self.store.split.rows[following[suitable[following].argmax()]])

    def _next_sample(self) -> None:
        if can_rehearse(self.store.frame.model, self.store.frame.step):
            self._choose_next(self._rehearsal().has_negative_margin())

    def _next_column(self) -> None:
        columns = np.unique(self._columns)
        following = np.searchsorted(columns, self._columns[self._sample()], side="right")
        self._choose_next(self._columns == columns[following % len(columns)])

    def _rehearsal(self) -> Rehearsal:
        frame = self.store.frame
        if self._rehearsed is None or self._rehearsed[0] is not frame:
            split, n = frame.split, frame.split.n_train
            rehearsal = Rehearsal(frame.model, frame.step, split.counts[:n], split.codes[:n])
            self._rehearsed = frame, rehearsal
        return self._rehearsed[1]

    def _show_only(self, *shown: pn.viewable.Viewable) -> None:
        parts = self._bar, *self._tools, self._switch, self._finding, *self._frames, self._weights
        for part in parts:
            part.visible = part in shown

    def _draw(self) -> None:
        frame, phase = self.store.frame, self.store.phase
        if not can_rehearse(frame.model, frame.step):
            self._draw_needs()
            return
        split, rehearsal, sample = frame.split, self._rehearsal(), self._sample()
        found, index = rehearsal.neighborhood(sample), int(self._columns[sample])
        column, name = rehearsal.column(index), bin_name(split, index)
        charts: list[Figure] = []
        extras = []
        if phase == 1:
            caption, extras = phases.finding_caption(found, split.name(sample)), [self._finding]
            self._gallery.draw(*gallery(split, sample, found))
            self._axis.scene = distance_axis(found, "χ² under the present L")
        elif phase == 2:
            loss = frame.model.margin_loss()
            caption, extras = phases.weighing_caption(found, loss), [self._weights]
            charts = phases.weighing_charts(rehearsal, found.margins, loss)
            self._table.draw(pair_table("Weights", found.margins, rehearsal.loss(found.margins)[1]))
        elif phase == 3:
            caption = phases.stepping_caption(rehearsal, column, name)
            charts = phases.stepping_charts(rehearsal, column)
        else:
            caption = phases.returning_caption(rehearsal, column)
            charts = phases.returning_charts(rehearsal, column)
        self._title.spans = [
            span(f"Iteration {frame.iteration} → {frame.iteration + 1}", "title"),
            span(f"{split.name(sample)} (training), and the column of “{name}”", "aside"),
        ]
        self._caption.spans = [span(caption)]
        self._draw_steps((*_PHASES[:-1], "Soft-max back") if rehearsal.softmax else _PHASES)
        for chart, (text, plot) in zip(charts, self._charts, strict=False):
            text.spans, plot.scene = chart.title, chart.scene
        self._show_only(self._bar, *self._tools, *self._frames[: len(charts)], *extras)

    def _draw_steps(self, names: Iterable[str]) -> None:
        phase = self.store.phase
        steps = [
            box(
                "step caption now" if i == phase else "step caption",
                f"{i}  {name}",
                tone=style.BLUE,
            )
            for i, name in enumerate(names, 1)
        ]
        self._steps.draw(box("steps", *steps))
        self._back.disabled = phase == 1

    def _draw_needs(self) -> None:
        frame = self.store.frame
        suits = frame.split.counts is not None
        if not suits:
            reason = "CDML needs counts, and this set has negative values. Choose another set."
        elif frame.step.estimated:
            reason = "It also needs the exact search, and this run's is approximate."
        elif isinstance(frame.model, CDML):
            reason = "This run takes Adam steps, which also depend on all earlier gradients."
        else:
            reason = f"This run is of {frame.model.label}."
        needs = "Slow motion follows CDML with its projected or its soft-max solver."
        self._title.spans = [span("Slow motion", "title")]
        self._caption.spans = [span(f"{needs} {reason}", "note")]
        self._show_only()
        self._switch.visible = suits
