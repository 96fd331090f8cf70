"""Drop files, check what was understood, and hand the data on."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import panel as pn

from histolearn.datasets import Dataset
from histolearn.evaluation.processes import start_idle_worker
from histolearn.io.folders import FOLDER_FORMATS
from histolearn.io.formats import FORMATS, Format
from histolearn_app.figures.words import span
from histolearn_app.pages.data.card import KeptCard, UploadCard
from histolearn_app.pages.data.opening import data_for, is_model_file, open_model, show_model
from histolearn_app.pages.data.pairing import arrange, place
from histolearn_app.pages.data.upload import Upload
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.store import KEPT_MINUTES, OWN_DATA, Store
from histolearn_app.training.uploads import read_safely
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.dropper import MOST_BYTES, Inbox
from histolearn_app.widgets.plain import button, grid, row
from histolearn_app.widgets.table import Table
from histolearn_app.widgets.text import Text

_PROMPT = "Drop a file here, with its table of labels if it has one, or click to choose"


class KeptFiles(NamedTuple):
    cards: tuple[KeptCard, ...]  # the latest first
    handed_on: Dataset | None


class OwnData(View):
    """Keeps two uploads, so that a wrong drop loses neither a preview nor its corrections.

    `changed` is called whenever a reading begins or ends, or another upload comes to the front.
    """

    def __init__(
        self,
        store: Store,
        get_verdict: Callable[[], None],
        take_new_samples: Callable[[Upload], None],
        changed: Callable[[], None],
    ) -> None:
        super().__init__(store)
        self._get_verdict, self._take_new_samples = get_verdict, take_new_samples
        self._changed = changed
        self._handed_on: Dataset | None = None
        start_idle_worker()
        self._job: Background[Any] | None = None
        self._inbox = Inbox(self._receive, self._complain, prompt=_PROMPT, most=3, folders=True)
        self._status = Text(role="status", css_classes=["drop-status"], visible=False)
        self._latest: UploadCard | None = None
        self._earlier: UploadCard | None = None
        self._cards = grid(gap="10px", visible=False)
        self._cards.styles |= {"flex": "none"}
        self._back = button("", self._go_back, "link", visible=False)

    def __panel__(self) -> pn.Column:
        every: list[Format[Any]] = [*FORMATS, *FOLDER_FORMATS]
        formats = [[f.label, " ".join(f.suffixes), f.hint] for f in every]
        formats.append(["Saved model", "", "Opens on the data that is on screen."])
        title = heading(
            "Your data",
            f"up to {MOST_BYTES // 2**20} MB; a server keeps your files for this browser "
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
        for card in self._kept():
            card.close()
        self._inbox.close()

    def restore(self) -> None:
        """Bring back the cards from before a reload."""
        kept: KeptFiles | None = self.store.study.get("files")
        if kept is None or self._latest is not None:
            return
        self._handed_on = kept.handed_on
        cards = [self._new_card(card.upload) for card in kept.cards]
        self._latest, self._earlier = [*cards, None, None][:2]
        for card, (upload, dataset, _) in zip(cards, kept.cards, strict=True):
            card.read(upload, dataset)

    def hand_on(self) -> None:
        """Let the other views have the data as it is now read, unless they have had it."""
        if (dataset := self._pending()) is not None:
            self._use(dataset)

    def unread(self) -> str:
        """Why the latest files cannot be handed on, if they cannot."""
        card = self._latest
        if card is None or card.is_ready:
            return ""
        in_use = self.store.own_data if self.store.dataset == OWN_DATA else None
        if card.unsorted is not None and in_use is not None and in_use.options is not None:
            is_sorted = self.store.study.get("sorted") == card.upload.samples
            if is_sorted and in_use.name == card.unsorted.dataset.name:
                return ""
        state = "is still being read" if card.is_reading else "is not ready: see why under Files"
        return f"{card.upload.samples.name} {state}."

    def _pending(self) -> Dataset | None:
        dataset = None if self._latest is None else self._latest.dataset
        return None if dataset is self._handed_on else dataset

    def _use(self, dataset: Dataset) -> None:
        self._handed_on = dataset
        if self.store.recipe().source is not dataset:
            self.store.playing = False  # or the new run would get a head start of chance length
            self.store.use(dataset)
        self._keep()

    def _go_to(self, card: UploadCard, view: str) -> None:
        if view == "predict":
            self._take_new_samples(card.upload)
            self._remove(card)
            self.store.view = view
        elif view == "collection":
            if card.unsorted is not None and self.store.view == "data":
                self.store.sort(card.unsorted)
        elif card.dataset is not None:
            if card is self._earlier:
                self._go_back()
            self._use(card.dataset)
            if view == "compare":
                self._get_verdict()
            else:
                self.store.param.update(view=view, playing=True)

    def _keep(self) -> None:
        cards = tuple(card.kept() for card in self._kept())
        self.store.keep_study("files", KeptFiles(cards, self._handed_on if cards else None))

    def _new_card(self, upload: Upload) -> UploadCard:
        return UploadCard(upload, self._lay_out, self._remove, self._go_to)

    def _kept(self) -> list[UploadCard]:
        return [card for card in (self._latest, self._earlier) if card is not None]

    def _cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _receive(self, paths: list[Path]) -> None:
        self._cancel()
        self._inbox.keep_only(paths)  # the cards hold their own files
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
            dataset = self._pending() or self.store.split.dataset
            yield partial(self._show_model, model, data_for(model, dataset))
        elif len(paths) > 1:
            yield partial(self._add, *read_safely(paths, arrange, *paths))
        elif (card := self._latest) is None:
            yield partial(self._add, Upload(paths[0]))
        else:
            both = [*paths, card.upload.samples]
            placed = read_safely(both, place, card.upload, paths[0], card.is_ready, card.bins)
            if isinstance(placed, Path):
                yield partial(self._set_aside, placed)
            elif placed is not None:
                yield partial(self._extend, card, placed)
            else:
                yield partial(self._add, Upload(paths[0]))

    def _end(self, error: Exception | None) -> None:
        self._job = None
        if error is not None:
            self._complain(str(error) or type(error).__name__)

    def _show_model(self, *model_and_data: Any) -> None:
        before = self._handed_on
        self._handed_on = self._pending() or before  # handing it on later would close the model
        try:
            show_model(self.store, *model_and_data)
        except ValueError as error:
            self._handed_on = before
            self._complain(str(error))
        else:
            self._status.visible = False

    def _extend(self, card: UploadCard, upload: Upload) -> None:
        """First or mended labels are tried in place. All else gets a card, and so a way back."""
        before = card.upload.labels
        replaces = before and upload.labels and before.name != upload.labels.name
        if card is self._latest and upload.samples == card.upload.samples and not replaces:
            self._status.visible = False
            card.read(upload, is_new=True)
        else:
            self._add(upload)

    def _set_aside(self, path: Path) -> None:
        self._take_new_samples(Upload(path))
        self._say(f"{path.name} is taken for new samples, and is kept under New samples.", "note")

    def _add(self, upload: Upload, new_samples: Path | None = None) -> None:
        before = self._kept()
        # A table that waited for its samples lives on in the new card.
        others = [card for card in before if card.is_ready or card.upload.paths != [upload.labels]]
        self._earlier, self._latest = max(others, key=_worth, default=None), self._new_card(upload)
        self._latest.read(upload, is_new=True)
        for card in before:
            if card is not self._earlier:
                card.close()
        self._status.visible = False
        if new_samples is not None:
            self._set_aside(new_samples)

    def _remove(self, card: UploadCard) -> None:
        self._latest = next((other for other in self._kept() if other is not card), None)
        self._earlier = None
        card.close()
        self._inbox.keep_only(())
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
            samples, labels = earlier.upload.samples, earlier.upload.labels
            self._back.label = f"Back to {samples.name}"
            if latest and labels and latest.upload.samples.name == samples.name:
                self._back.label += f" with {labels.name}"
        self._cards.param.update(objects=[card.layout for card in shown], visible=bool(shown))
        self._keep()
        self._changed()

    def _say(self, text: str, kind: str) -> None:
        self._status.param.update(spans=[span(text, kind)], visible=True)

    def _complain(self, text: str) -> None:
        self._say(text, "warning")


def _worth(card: UploadCard) -> tuple[bool, bool]:
    """A file that waits for a choice is worth more than one that was refused outright."""
    return card.has_preview, card.has_form
