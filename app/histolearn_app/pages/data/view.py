"""Drop files, check what was understood, and go on to train or compare."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn

from histolearn.evaluation.processes import start_idle_worker
from histolearn.io.folders import FOLDER_FORMATS
from histolearn.io.formats import FORMATS, Format
from histolearn_app.figures.words import span
from histolearn_app.pages.data.card import UploadCard
from histolearn_app.pages.data.opening import data_for, is_model_file, open_model, show_model
from histolearn_app.pages.data.pairing import arrange, extend
from histolearn_app.pages.data.upload import Upload
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.store import KEPT_MINUTES, Store
from histolearn_app.training.uploads import read_safely
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.dropper import MOST_BYTES, Inbox
from histolearn_app.widgets.plain import button, grid, row
from histolearn_app.widgets.table import Table
from histolearn_app.widgets.text import Text

_PROMPT = "Drop a file here, with its table of labels if it has one, or click to choose"


class OwnData(View):
    """Keeps two uploads, so that a wrong drop loses neither a preview nor its corrections."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        start_idle_worker()
        self._job: Background[Any] | None = None
        self._inbox = Inbox(self._receive, self._complain, prompt=_PROMPT, most=2, folders=True)
        self._status = Text(role="status", css_classes=["drop-status"], visible=False)
        self._latest: UploadCard | None = None
        self._earlier: UploadCard | None = None
        self._lenders: list[UploadCard] = []  # gone from view, but their labels are still read
        self._cards = grid(gap="10px", visible=False)
        self._cards.styles |= {"flex": "none"}
        self._back = button("", self._go_back, "link", visible=False)

    def __panel__(self) -> pn.Column:
        every: list[Format[Any]] = [*FORMATS, *FOLDER_FORMATS]
        formats = [[f.label, " ".join(f.suffixes), f.hint] for f in every]
        formats.append(["Saved model", "", "Opens on the data that is on screen."])
        title = heading(
            "Your data",
            f"up to {MOST_BYTES // 2**20} MB; a server keeps what you train on for this browser "
            f"alone, up to {KEPT_MINUTES} minutes after the tab closes",
        )
        return sheet(
            framed(row(title, self._back), self._inbox, self._status),
            self._cards,
            framed(
                heading("What it reads"),
                Table("Formats", ["Format", "Ends in", "Layout"], rows=formats),
            ),
        )

    def close(self) -> None:
        self._cancel()
        for card in [*self._kept(), *self._lenders]:
            card.close()
        self._inbox.close()

    def _kept(self) -> list[UploadCard]:
        return [card for card in (self._latest, self._earlier) if card is not None]

    def _cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _receive(self, paths: list[Path]) -> None:
        self._cancel()
        in_use = [path for card in self._kept() for path in card.upload.paths]
        self._inbox.keep_only([*paths, *in_use])
        self._say(f"Looking at {' and '.join(path.name for path in paths)}…", "note")
        self._job = Background(self._sort(paths), lambda actions: actions[-1](), self._end)

    def _sort(self, paths: list[Path]) -> Iterator[Callable[[], None]]:
        """Find out, in a thread, what was dropped, and yield what to do with it."""
        if any(map(is_model_file, paths)):
            if len(paths) > 1:
                raise ValueError("Drop the data first and train on it. Then drop the model alone.")
            if self.store.split is None:
                raise ValueError("Wait for a data set to load, then drop the model again.")
            model = open_model(paths[0])
            yield partial(self._show_model, model, data_for(model, self.store.split.dataset))
        elif len(paths) > 1:
            yield partial(self._add, read_safely(paths, arrange, *paths))
        else:
            card, upload = self._latest, None
            if card is not None:
                both = [*paths, card.upload.samples]
                upload = read_safely(both, extend, card.upload, paths[0], card.is_ready)
            if card is not None and upload is not None:
                yield partial(self._extend, card, upload)
            else:
                yield partial(self._add, Upload(paths[0]))

    def _end(self, error: Exception | None) -> None:
        self._job = None
        if error is not None:
            self._complain(str(error) or type(error).__name__)

    def _show_model(self, *model_and_data: Any) -> None:
        try:
            show_model(self.store, *model_and_data)
        except ValueError as error:
            self._complain(str(error))
        else:
            self._status.visible = False

    def _extend(self, card: UploadCard, upload: Upload) -> None:
        """New labels are tried in place. New samples get a card of their own."""
        if card is self._latest and upload.samples == card.upload.samples:
            self._status.visible = False
            card.read(upload)
        else:
            self._add(upload)

    def _add(self, upload: Upload) -> None:
        before = self._kept()
        # A table that waited for its samples lives on in the new card.
        others = [card for card in before if card.is_ready or card.upload.paths != [upload.labels]]
        self._earlier = max(others, key=_worth, default=None)
        self._latest = UploadCard(self.store, upload, self._lay_out, self._remove)
        self._let_go([card for card in before if card is not self._earlier])
        self._status.visible = False
        self._lay_out()

    def _let_go(self, cards: list[UploadCard]) -> None:
        in_use = [card.upload.labels for card in self._kept() if card.upload.labels]
        gone = [*self._lenders, *cards]
        self._lenders = [card for card in gone if card.upload.labels in in_use]
        for card in gone:
            card.close(keep=in_use if card in self._lenders else ())

    def _remove(self, card: UploadCard) -> None:
        self._latest = next((other for other in self._kept() if other is not card), None)
        self._earlier = None
        self._let_go([card])
        self._lay_out()

    def _go_back(self) -> None:
        self._latest, self._earlier = self._earlier, self._latest
        self._lay_out()

    def _lay_out(self) -> None:
        """The earlier preview stays in view until the latest upload has one of its own."""
        latest, earlier = self._latest, self._earlier
        shown = [] if latest is None else [latest]
        if latest and earlier and earlier.has_preview and not latest.has_preview:
            shown.append(earlier)
        self._back.visible = earlier is not None and earlier not in shown
        if earlier is not None:
            self._back.label = f"Back to {earlier.upload.samples.name}"
        self._cards.param.update(objects=[card.layout for card in shown], visible=bool(shown))

    def _say(self, text: str, kind: str) -> None:
        self._status.param.update(spans=[span(text, kind)], visible=True)

    def _complain(self, text: str) -> None:
        self._say(text, "warning")


def _worth(card: UploadCard) -> tuple[bool, bool]:
    """A file that waits for a choice is worth more than one that was refused outright."""
    return card.has_preview, card.has_form
