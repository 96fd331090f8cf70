"""The offer to download photographs, for the places where their lack shows."""

from collections.abc import Callable, Iterator, Sequence

import panel as pn

from histolearn.datasets.domain_photographs import attach_photographs
from histolearn.datasets.download import Transfer, download
from histolearn.datasets.photographs import COLLECTIONS, DOMAINS, megabytes
from histolearn_app.figures.words import span
from histolearn_app.panels.base import View
from histolearn_app.state.store import Store
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import button, row
from histolearn_app.widgets.text import Text


def _downloads(names: Sequence[str]) -> Iterator[Transfer]:
    for name in names:
        yield from download(name)


class Offer(pn.viewable.Viewer):
    """A sentence and a button; then progress and Cancel. Hidden while nothing is lacking."""

    def __init__(self, arrived: Callable[[], None]) -> None:
        super().__init__()
        self._arrived = arrived
        self._names: Sequence[str] = ()
        self._reason = ""
        self._job: Background[Transfer] | None = None
        self._status = Text(role="status")
        self._get = button("Download", self._start)
        self._cancel = button("Cancel download", self._stop, visible=False)
        self._layout = pn.Column(
            self._status,
            row(self._get, self._cancel),
            visible=False,
            margin=0,
            sizing_mode="stretch_width",
            styles={"gap": "6px", "flex": "none", "overflow-wrap": "anywhere"},
            css_classes=["photographs"],
        )

    def __panel__(self) -> pn.Column:
        return self._layout

    def propose(self, names: Sequence[str], reason: str) -> None:
        """Offer these collections; with no reason, hide. A running download stays in view."""
        if (names, reason) != (self._names, self._reason):
            self._names, self._reason = names, reason
            if self._job is None:
                self._show(reason)

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _start(self) -> None:
        if self._job is None and self._names:
            self._job = Background(_downloads(self._names), self._advance, self._end)
            self._show(f"Downloading {COLLECTIONS[self._names[0]].title}…")

    def _stop(self) -> None:
        self.close()
        self._arrived()  # the first of two collections may be whole
        self._show(f"Cancelled. {self._reason}" if self._names else self._reason)

    def _advance(self, transfers: list[Transfer]) -> None:
        last = transfers[-1]
        if 0 < last.done < last.total:
            self._show(f"{last.what}: {last.done // 10**6} of {last.total / 1e6:.0f} MB")
        else:
            self._show(f"{last.what}…")

    def _end(self, error: Exception | None) -> None:
        self._job = None
        self._arrived()
        # What is on screen by now may lack nothing, and then has no button to try again with.
        if error is None or not self._names:
            self._show(self._reason)
        else:
            self._show(str(error), "warning")

    def _show(self, status: str, tone: str = "aside") -> None:
        running = self._job is not None
        self._status.spans = [span(status, tone)]
        self._get.label = f"Download photographs ({megabytes(self._names)})"
        self._get.visible, self._cancel.visible = bool(self._names) and not running, running
        self._layout.visible = bool(status)


class DatasetOffer(View):
    """The offer for the data set on screen, whose run goes on and gains the pictures."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._offer = Offer(self._take)
        self.follow(self._look, "split")
        self.follow(self._propose, "frame")  # another tab may have fetched them

    def __panel__(self) -> pn.Column:
        return self._offer.__panel__()

    def _is_bare(self) -> bool:
        dataset = self.store.split.dataset
        is_domain = dataset is not self.store.own_data and dataset.name in DOMAINS
        return is_domain and dataset.pictures is None

    def _look(self) -> None:
        if self._is_bare():
            attach_photographs(self.store.split.dataset)
        self._propose()

    def _take(self) -> None:
        self._look()
        self.store.param.trigger("frame")

    def _propose(self) -> None:
        notes = self.store.split.dataset.notes
        if not self._is_bare():
            self._offer.propose([], "")
        elif notes:  # a zip is there but unfit, and a download would not replace it
            self._offer.propose([], " ".join(notes))
        else:
            reason = "Bars stand in for the photographs until they are downloaded from GitHub."
            self._offer.propose(["office-caltech"], reason)
