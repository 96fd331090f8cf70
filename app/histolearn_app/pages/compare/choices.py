"""The tick boxes for the methods."""

from collections.abc import Callable, Collection, Iterable

import panel as pn

from histolearn.datasets import Dataset
from histolearn.distances import DISTANCES
from histolearn.evaluation.classifiers import CLASSIFIERS
from histolearn.evaluation.holdout import holds_counts
from histolearn.evaluation.methods import distance_of, label_of, usual_methods
from histolearn.learners import LEARNERS
from histolearn_app.figures.words import span
from histolearn_app.widgets.plain import checkbox, grid, row
from histolearn_app.widgets.text import Text

_SLOW = ("emd",)
_NEGATIVE = "Histogram methods are off: they need counts, and this data has negative values."


def _caption(name: str) -> str:
    return f"{label_of(name)} (slow)" if name in _SLOW else label_of(name)


def _needs_counts(name: str) -> bool:
    return name not in CLASSIFIERS and DISTANCES[distance_of(name)].needs_histograms


def _title(text: str) -> Text:
    return Text(span(text, "aside"), width=68, sizing_mode=None)


def _line(title: str, parts: Iterable[pn.viewable.Viewable]) -> pn.Row:
    boxes = row(*parts, gap="4px 16px", wrap=True)
    return row(_title(title), boxes, align="start")


class Choices(pn.viewable.Viewer):
    """Counts and other numbers each have their own ticks, which start at the usual methods."""

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self._counts = True
        self._ticks = {counts: usual_methods(counts) for counts in (True, False)}
        self._boxes = {
            name: checkbox(_caption(name), ticked=name in self._ticks[self._counts])
            for name in (*DISTANCES, *LEARNERS, *CLASSIFIERS)
        }
        self._own = checkbox("The settings on the Train view", ticked=False)
        self._own_settings = Text()
        for box in (*self._boxes.values(), self._own):
            box.param.watch(lambda _: changed(), "value")
        self._reason = Text(span(_NEGATIVE, "note"), visible=False)

    def __panel__(self) -> pn.Column:
        kinds: dict[str, Iterable[str]] = {
            "Plain": DISTANCES,
            "Learned": LEARNERS,
            "Classifiers": CLASSIFIERS,
        }
        lines = [_line(title, (self._boxes[n] for n in names)) for title, names in kinds.items()]
        own = row(_title("Yours"), self._own, self._own_settings, align="start")
        return grid(*lines, own, self._reason)

    @property
    def ticked(self) -> list[str]:
        return [name for name, box in self._boxes.items() if box.value and not box.disabled]

    @property
    def includes_own(self) -> bool:
        return bool(self._own.value)

    def tick(self, names: Collection[str], *, own: bool) -> None:
        for name, box in self._boxes.items():
            box.value = box.values if name in names else []
        self._own.value = self._own.values if own else []

    def show_own(self, settings: str) -> None:
        self._own_settings.spans = [span(settings, "aside")]

    def suit(self, dataset: Dataset) -> None:
        negative = bool(dataset.X.min() < 0)
        self._ticks[self._counts] = self.ticked
        self._counts = holds_counts(dataset)
        for name, box in self._boxes.items():
            off = negative and _needs_counts(name)
            ticked = name in self._ticks[self._counts] and not off
            box.param.update(disabled=off, value=box.values if ticked else [])
        self._reason.visible = negative
