"""Drop new samples, and get their labels from the model on screen or from a saved one."""

from collections.abc import Iterator
from pathlib import Path

import panel as pn

from histolearn.datasets import Dataset
from histolearn.distances.neighbors import VOTERS
from histolearn.io.folders.listing import IMAGE_SUFFIXES
from histolearn.models.samples import expected_by, intake_of, read_expected
from histolearn_app.figures.words import span
from histolearn_app.pages.data.opening import is_model_file
from histolearn_app.pages.data.upload import Upload
from histolearn_app.pages.predict.reading import ReadingForm
from histolearn_app.pages.predict.results import Results
from histolearn_app.pages.predict.work import (
    UNTRAINED,
    Result,
    Source,
    apply,
    describe,
    is_untrained,
    model_of,
)
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.store import OWN_DATA, Store
from histolearn_app.training.uploads import read_safely
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.dropper import Inbox
from histolearn_app.widgets.plain import Select, button, grid, row, styled
from histolearn_app.widgets.text import Text

# What the work reports: its progress, the samples as they were read, and then the result.
_Report = str | Dataset | Result
_VOTERS = {"default": 0} | {str(count): count for count in (1, VOTERS, 5, 10, 20)}
_MOST_FILES = 10_000
_BUILT_IN = (
    "That is a built-in set. For a model of your own samples, drop labelled ones under Data, "
    "and press “Train on this”."
)


class Predict(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._model_file: Path | None = None
        self._upload: Upload | None = None
        self._samples: Dataset | None = None  # as they were last read
        self._job: Background[_Report] | None = None
        self._results: Results | None = None
        self._tried: Source | None = None
        self._inbox = Inbox(
            self._receive,
            self._complain,
            prompt="Drop new samples or a saved model here, or click to choose",
            most=_MOST_FILES,
            folders=True,
        )
        self._about_model = Text(css_classes=["labeller"])
        self._to_screen = button("Use the model on screen", self._drop_model_file, visible=False)
        self._voters = Select(label="Neighbours that vote", options=_VOTERS, **styled(width=180))
        self._voters.param.watch(lambda _: self._label(), "value")
        self._status = Text(role="status", css_classes=["predict-status"])
        self._retry = button("Try again", self._label, visible=False)
        self._reading = ReadingForm(self._correct)
        self._outcome = grid(visible=False)
        self._outcome.styles |= {"flex": "none"}
        self.follow(self._draw_model, "frame")

    def __panel__(self) -> pn.Column:
        title = heading(
            "Label new samples",
            "a table, whose bins are matched by name, some images, or a folder or zip",
        )
        model = row(self._about_model, self._to_screen, self._voters, align="end")
        status = row(self._status, self._retry)
        return sheet(framed(title, self._inbox, model, status, self._reading.layout), self._outcome)

    def close(self) -> None:
        self._cancel()
        self._inbox.close()

    @property
    def _source(self) -> Source | None:
        return self._model_file or self.store.frame

    def _cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _receive(self, paths: list[Path]) -> None:
        models = [path for path in paths if is_model_file(path)]
        samples = [path for path in paths if path not in models]
        if len(samples) > 1 and any(path.suffix.lower() in IMAGE_SUFFIXES for path in samples):
            samples = [self._inbox.gather(samples, "the dropped images")]
        if len(models) > 1 or len(samples) > 1:
            self._complain(
                "Drop one table, one folder or zip, or some images, with at most one model."
            )
        else:
            if models:
                self._model_file = models[0]
            if samples:
                self._upload = Upload(samples[0])
                self._reading.clear()
            self._label()
        in_use = self._model_file, self._upload.samples if self._upload else None
        self._inbox.keep_only([path for path in in_use if path])

    def _drop_model_file(self) -> None:
        self._model_file = None
        self._label()

    def _correct(self, option: str, value: object) -> None:
        if self._upload is not None:
            self._upload = self._upload.corrected(option, value)
            self._label()

    def _draw_model(self) -> None:
        source = self._source
        self._to_screen.visible = isinstance(source, Path)
        if source is None:
            self._about_model.spans = []
            return
        if isinstance(source, Path):
            gallery = "Its own gallery, if it has one, holds the known samples."
        else:
            gallery = f"The known samples are all {len(source.split.dataset.y):,} of that set."
        spans = [
            span(f"Model: {describe(source)}", "strong line"),
            span(gallery, "aside"),
        ]
        if is_untrained(source) and self._results is None:  # results carry their own warning
            spans.append(span(UNTRAINED, "warning line"))
        elif not isinstance(source, Path) and self.store.dataset != OWN_DATA:
            spans[-1] = span(f"{gallery} {_BUILT_IN}", "aside")
        self._about_model.spans = spans
        has_changed = self._tried is not source
        if self._results is not None:
            self._results.mark(has_changed)
        # A file that one model refused may suit the next.
        is_refused = self._upload is not None and not (self._job or self._results)
        self._retry.visible = is_refused and has_changed

    def _label(self) -> None:
        self._cancel()
        self._results, self._outcome.visible, self._outcome.objects = None, False, []
        self._samples = None
        source = self._tried = self._source
        self._draw_model()
        if source is None:
            self._complain("No model was on screen yet.")
            return
        self._say("Working…")
        work = _work(source, self._upload, self._voters.value or None)
        self._job = Background(work, self._show, self._end)

    def _show(self, items: list[_Report]) -> None:
        for item in items:
            if isinstance(item, Dataset):
                self._samples = item
            elif isinstance(item, Result):
                self._results = Results(item, self._label)
                self._draw_model()
                self._outcome.param.update(objects=[self._results.__panel__()], visible=True)
        if isinstance(items[-1], str):
            self._say(items[-1])

    def _end(self, error: Exception | None) -> None:
        self._job = None
        if self._upload is not None:
            self._reading.show(self._samples, self._upload.corrections, error)
        if error is not None:
            self._complain(self._reading.in_words(error))
            if self._tried is not None:
                tried = span(f"Tried with {describe(self._tried)}.", "aside")
                self._status.spans = [*self._status.spans, tried]
            self._draw_model()
        elif self._upload is None:
            self._say("Now drop the samples.")
        else:
            self._status.spans = []

    def _say(self, text: str) -> None:
        self._status.spans = [span(text, "note")]

    def _complain(self, text: str) -> None:
        self._status.spans = [span(text, "warning")]


def _work(source: Source, upload: Upload | None, voters: int | None) -> Iterator[_Report]:
    model = model_of(source)
    if upload is None:
        return
    path = upload.samples

    def progress(done: int, total: int, what: str) -> None:
        Background.report(f"{path.name}: {what}, {done:,} of {total:,}")

    expected = expected_by(intake_of(model))
    samples = read_safely(
        [path], read_expected, path, expected, progress=progress, **upload.corrections
    )
    yield samples
    yield apply(source, model, samples, voters)
