"""Correct results against the number retrieved."""

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource, HoverTool

from histolearn_app import style
from histolearn_app.components.text import Text, span
from histolearn_app.state import Store
from histolearn_app.views.base import PLAIN_NAMES, View, card, heading, round_up


class RetrievalCurve(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._legend = Text()
        self._fig = fig = style.plot("retrieval", "number retrieved", "correct")
        self._source = ColumnDataSource({"n": [], "plain": [], "learned": []}, name="correct")
        fig.line("n", "plain", source=self._source, color=style.GREY, line_dash="dashed", width=2)
        learned = fig.line("n", "learned", source=self._source, color=style.BLUE, line_width=3)
        tips = [("retrieved", "@n"), ("learned", "@learned{0.0}"), ("plain", "@plain{0.0}")]
        fig.add_tools(HoverTool(renderers=[learned], tooltips=tips, mode="vline"))
        self.follow(self._draw, "frame")

    def __panel__(self) -> pn.Column:
        title = heading("Correct results", "mean over held-out queries")
        return card("retrieval-curve", title, self._legend, self._fig)

    def _draw(self) -> None:
        split, learned = self.store.split, self.store.frame.reading.correct
        plain = split.baselines[split.plain].correct
        self._source.data = {"n": np.arange(1.0, len(plain) + 1), "plain": plain, "learned": learned}
        self._fig.x_range.end = len(plain)
        self._fig.y_range.end = min(len(plain), round_up(max(plain[-1], learned[-1])))
        self._legend.spans = [
            span("learned", "key", style.BLUE),
            span(PLAIN_NAMES[split.plain], "key dashed", style.GREY),
        ]
