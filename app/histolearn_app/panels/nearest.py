"""The task in small: a new sample, six known ones, and the vote of the nearest."""

import panel as pn

from histolearn_app.figures.articles import TRUE_LABEL, articles, votes
from histolearn_app.figures.words import span
from histolearn_app.panels.base import View, card
from histolearn_app.state.store import Store
from histolearn_app.widgets.diagram import Diagram
from histolearn_app.widgets.panes import prose

_DISTANCES = {"euclidean": "Euclidean distance", "chi2": "χ²"}


class Nearest(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._verdict, self._articles = prose(), Diagram(margin=(6, 0, 0, 0))
        store.param.watch(self._draw, "reveal")  # needs no frame, so it waits for none
        self._draw()

    def __panel__(self) -> pn.Column:
        return card("nearest", self._verdict, self._articles)

    def _draw(self, *_: object) -> None:
        reveal = self.store.reveal
        metric = reveal if reveal in _DISTANCES else None
        self._articles.draw(articles(metric, tells_label=bool(reveal)))
        if metric is None:
            self._verdict.spans = [span("One new sample, and six known ones", "strong")]
            return
        counted = votes(metric)
        tally = ", ".join(f"{count} for {label}" for label, count in counted)
        is_right = counted[0][0] == TRUE_LABEL
        text = f"Votes by {_DISTANCES[metric]}: {tally}. {'Right' if is_right else 'Wrong'}."
        self._verdict.spans = [span(text, "note line" if is_right else "warning line")]
