"""One upload on screen: its files, how they were read, and the ways on."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from histolearn.datasets import Dataset, Guess
from histolearn.io import ChoiceError
from histolearn.io.errors import NoLabelsError, ReadError
from histolearn_app.figures.words import Span, span
from histolearn_app.pages.data.guesses import explanation, form, with_offers, with_questions
from histolearn_app.pages.data.preview import preview, preview_of_corner
from histolearn_app.pages.data.upload import Upload
from histolearn_app.pages.data.wording import for_the_form, title_of
from histolearn_app.panels.base import framed
from histolearn_app.training.split import check_trainable
from histolearn_app.training.unsorted import Unsorted, lacks_labels, n_blank
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.dropper import Drop, Inbox, drops_of
from histolearn_app.widgets.plain import button, grid, row
from histolearn_app.widgets.text import Text

_ABOUT_LABELS = ("label", "label_pattern", "labelled", "metadata")
_SELDOM_WRONG = ("separator", "decimal", "encoding", "header", "skip", "quotes")
_MORE = "More choices"
_UNLABELLED = "To learn from these samples, add a table of their labels, or sort them yourself."
_FEW_LABELS = "Most of these samples have no label. Sort them yourself, or add a table of labels."


class KeptCard(NamedTuple):
    """What a reload needs to bring a card back."""

    upload: Upload
    dataset: Dataset | None  # None unless it is ready
    drops: tuple[Drop, ...]


class UploadCard:
    """Empty until `read` is called.

    `changed` is called as a reading begins and ends, and `remove` to take the files away.
    `go_to` gets the card, and the view that the user wants to see its samples in.
    """

    def __init__(
        self,
        upload: Upload,
        changed: Callable[[], None],
        remove: Callable[["UploadCard"], None],
        go_to: Callable[["UploadCard", str], None],
    ) -> None:
        self.upload, self._changed, self._remove = upload, changed, remove
        self._go_to = go_to
        self._drops: tuple[Drop, ...] = ()
        self._job: Background[str | Dataset] | None = None
        self._dataset: Dataset | None = None  # of the last reading
        self._guesses: dict[str, Guess] = {}
        self._before_swap: Upload | None = None
        self.unsorted: Unsorted | None = None  # all samples, if few or none have a label
        self._opens_itself = False
        self.is_ready = False
        self.has_preview = False  # of a reading that worked

        self._files, self._preview = row(gap="4px 10px", wrap=True), grid()
        self._form = row(gap="10px 16px", align="start", wrap=True)
        self._further = row(gap="10px 16px", align="start", wrap=True)
        self._further.visible = False
        self._unfold = button(_MORE, self._toggle_further, "link", visible=False)
        self._status = Text(role="status", css_classes=["file-status"])
        self._help, self._stale = Text(visible=False), Text(visible=False)
        self._stale.spans = [span("This preview is of the last reading that worked.", "aside")]
        self._labels = Inbox(
            self._take_labels,
            self._complain,
            prompt="Add a table of labels",
            compact=True,
            sizing_mode=None,
        )
        self._undo = button("Undo corrections", self._undo_corrections, "link")
        self._compare = button("Get the verdict", partial(go_to, self, "compare"), "filled")
        self._train = button("Train on this", partial(go_to, self, "train"))
        self._as_new = button("These are new samples", partial(go_to, self, "predict"))
        self._sort = button("Sort them in Collection", partial(go_to, self, "collection"), "filled")
        ways_on = self._as_new, self._train, self._compare, self._sort
        self._status.styles = {"flex": "1 1 20rem"}
        self.layout = framed(
            self._files,
            row(self._status, self._undo, *ways_on, wrap=True),
            self._form,
            self._unfold,
            self._further,
            self._help,
            self._stale,
            self._preview,
            css_classes=["upload"],
        )

    @property
    def dataset(self) -> Dataset | None:
        """The samples as they are now read, if they are fit to learn from."""
        return self._dataset if self.is_ready else None

    @property
    def bins(self) -> tuple[str, ...]:
        return (self._dataset and self._dataset.feature_names) or ()

    @property
    def is_reading(self) -> bool:
        return self._job is not None

    @property
    def has_form(self) -> bool:
        return bool(self._form.objects or self._further.objects)

    def kept(self) -> KeptCard:
        return KeptCard(self.upload, self.dataset, self._drops)

    def close(self) -> None:
        """Stop reading, and let go of the files."""
        self._cancel()
        self._labels.close()
        self._drops = ()

    def read(self, upload: Upload, known: Dataset | None = None, *, is_new: bool = False) -> None:
        """`known` is what these files were read as before a reload.

        A new drop that plainly lacks labels goes on to Collection.
        """
        self._cancel()
        self.unsorted, self._sort.visible, self._opens_itself = None, False, is_new
        self.upload, self._dataset = upload, known
        self._drops = drops_of(upload.paths)
        self._labels.close()
        self._show_files()
        self._set_ready(False)
        self._undo.visible, self._as_new.visible = bool(upload.corrections), False
        if known is not None:
            self._end(None)
            return
        self._status.spans = [span(f"Reading {upload.samples.name}…", "note")]
        self._job = Background(_reading(upload), self._receive, self._end)
        self._changed()

    def _toggle_further(self) -> None:
        self._further.visible = not self._further.visible
        self._unfold.label = "Fewer choices" if self._further.visible else _MORE

    def _cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _set_ready(self, is_ready: bool) -> None:
        self.is_ready = is_ready
        self._train.disabled = self._compare.disabled = not is_ready

    def _show_files(self) -> None:
        samples, labels = self.upload.samples, self.upload.labels
        if labels is None:
            parts = [*_file("Samples", samples, partial(self._remove, self)), self._labels]
        else:
            parts = [
                *_file("Samples", samples, partial(self.read, Upload(labels))),
                *_file("Labels", labels, self._remove_labels),
                button("Swap the two", partial(self._swap, Upload(labels, samples)), "link"),
            ]
        for part in parts:
            part.align = ("start", "center")
        self._files.objects = parts

    def _swap(self, swapped: Upload) -> None:
        """A second swap undoes the first, and brings back the corrections."""
        before, self._before_swap = self._before_swap, self.upload
        self.read(before if before is not None and before.paths == swapped.paths else swapped)

    def _take_labels(self, paths: list[Path]) -> None:
        self.read(self.upload.with_labels(paths[0]))

    def _remove_labels(self) -> None:
        self.read(self.upload.with_labels(None))

    def _correct(self, option: str, value: Any) -> None:
        self.read(self.upload.corrected(option, value))

    def _undo_corrections(self) -> None:
        self.read(replace(self.upload, corrections={}))

    def _receive(self, reports: list[str | Dataset]) -> None:
        for report in reports:
            if isinstance(report, Dataset):
                self._dataset = report
        if isinstance(reports[-1], str):
            self._status.spans = [span(reports[-1], "note")]

    def _end(self, error: Exception | None) -> None:
        self._job, dataset = None, self._dataset
        self._show_form(error)  # first: who sees the new preview may type into the form at once
        if dataset is not None:
            self._preview.objects, self.has_preview = preview(dataset), True
        elif isinstance(error, ChoiceError) and error.corner:
            self._preview.objects, self.has_preview = preview_of_corner(error.corner), False
        elif not self.has_preview:
            self._preview.objects = []
        self._stale.visible = dataset is None and self.has_preview
        if dataset is not None and n_blank(dataset):
            self.unsorted = Unsorted(dataset, self.upload.samples, self._drops)
        self._sort.visible = self.unsorted is not None
        is_a_choice = isinstance(error, ChoiceError) and not isinstance(error, NoLabelsError)
        self._sort.css_classes = ["outlined" if is_a_choice else "filled"]
        self._set_ready(error is None and self.unsorted is None)
        has_no_labels = isinstance(error, ChoiceError) and any(
            question.option == "labelled" for question in (error, *error.others)
        )
        self._as_new.visible = has_no_labels and self.upload.labels is None
        self._status.spans = self._verdict(error)
        self._changed()
        if self._opens_itself and self.unsorted is not None:
            samples = self.unsorted.dataset
            # A table with no labels stays here, since they are often in a second file.
            is_folder = isinstance(error, NoLabelsError) and samples.pictures is not None
            if is_folder or (error is None and samples.y is not None):
                self._go_to(self, "collection")

    def _show_form(self, error: Exception | None) -> None:
        corrections, before = self.upload.corrections, self._guesses
        guesses = dict(self._dataset.guesses if self._dataset else {})
        guesses |= getattr(error, "guesses", {})
        if error is not None:  # the correction that caused it must stay within reach
            guesses |= {
                name: Guess(corrections[name], before[name].choices)
                for name in corrections
                if name in before and name not in guesses
            }
        asked = with_questions(guesses, error)
        guesses = with_offers(guesses, self._dataset)
        guesses.pop("labelled", None)  # samples without labels are previewed unasked
        if self.upload.labels is not None:
            guesses.pop("metadata", None)
        self._guesses = guesses
        # The open questions stand out, with the answers so far, and the rest folds away.
        in_front = {name for name in guesses if name in {*asked, *corrections}}
        if in_front.isdisjoint(asked):
            in_front = {
                name for name in guesses if name not in _SELDOM_WRONG or name in corrections
            }
        front = {name: guesses[name] for name in guesses if name in in_front}
        back = {name: guesses[name] for name in guesses if name not in in_front}
        self._form.objects = form(front, corrections, asked, self._correct)
        self._further.objects = form(back, corrections, asked, self._correct)
        self._unfold.visible = bool(back)
        help_text = explanation(front)
        self._help.param.update(spans=[span(help_text, "aside")], visible=bool(help_text))

    def _verdict(self, error: Exception | None) -> list[Span]:
        if error is None and self.unsorted is not None:
            return [span(_FEW_LABELS, "note")]
        if error is None:
            return [span("Check the guesses below, and correct any that is wrong.", "aside")]
        if not isinstance(error, ChoiceError):
            return [span(for_the_form(str(error)) or type(error).__name__, "warning")]
        return [span(self._wording(question), "warning") for question in (error, *error.others)]

    def _wording(self, question: ChoiceError) -> str:
        fault = for_the_form(question.args[0])
        if question.option == "labelled" and self.upload.labels is None:
            return f"{fault} {_UNLABELLED}"
        if question.option in self._guesses:
            return f"{fault} Choose below, under “{title_of(question.option)}”."
        return fault

    def _complain(self, text: str) -> None:
        self._status.spans = [span(text, "warning")]


def _file(role: str, path: Path, remove: Callable[[], None]) -> list[Any]:
    name = Text(span(role, "aside"), span(path.name, "title"), sizing_mode=None)
    return [name, button(f"Remove the {role.lower()}", remove, "link")]


def _reading(upload: Upload) -> Iterator[str | Dataset]:
    """Where the labels are in doubt, the samples are previewed without them."""

    def progress(done: int, total: int, what: str) -> None:
        Background.report(f"{upload.samples.name}: {what}, {done:,} of {total:,}")

    try:
        dataset = upload.read(progress)
    except ReadError as error:
        option = getattr(error, "option", None)
        with suppress(ValueError):
            if option in _ABOUT_LABELS:
                yield upload.corrected("labelled", False).read(progress)
            elif option in (None, "empty"):  # it may be labels that are missing
                everything = upload.read(progress, keeps_unlabelled=True)
                if everything.y is not None and n_blank(everything):
                    yield everything
                    if lacks_labels(everything):
                        return
        raise
    if lacks_labels(dataset):
        yield upload.read(progress, keeps_unlabelled=True)
    else:
        yield dataset
        check_trainable(dataset)
