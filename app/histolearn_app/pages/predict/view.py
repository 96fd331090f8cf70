"""Drop new samples, and get their labels from the verdict's method, or from another model."""

from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import panel as pn

from histolearn.datasets import Dataset
from histolearn.distances.neighbors import VOTERS
from histolearn.io.folders.listing import IMAGE_SUFFIXES
from histolearn.models.samples import expected_by, intake_of, read_expected
from histolearn_app.figures.words import span
from histolearn_app.pages.compare.comparison import Recommended, current_comparison, name_of_data
from histolearn_app.pages.data.opening import is_model_file
from histolearn_app.pages.data.upload import Upload
from histolearn_app.pages.predict.reading import ReadingForm
from histolearn_app.pages.predict.results import LabelResults
from histolearn_app.pages.predict.work import (
    NO_BETTER_THAN_GUESSING,
    Result,
    Source,
    apply,
    describe,
    model_of,
)
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.store import OWN_DATA, Store
from histolearn_app.training.frame import Frame
from histolearn_app.training.uploads import read_safely
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.dropper import Drop, Inbox, drops_of
from histolearn_app.widgets.plain import Select, button, download, grid, row, styled
from histolearn_app.widgets.text import Text

# What the work reports: its progress, the samples as they were read, and then the result.
_Report = str | Dataset | Result
_VOTERS = {"default": 0} | {str(count): count for count in (1, VOTERS, 5, 10, 20)}
_MOST_FILES = 10_000
_BUILT_IN = "That is a built-in set. For a model of your own, drop labelled samples under Files."


class KeptLabels(NamedTuple):
    """What a reload needs to bring this step back."""

    upload: Upload | None
    model_file: Path | None
    prefers_train: bool
    voters: int
    tried: Recommended | Path | None  # a frame does not outlive its tab
    samples: Dataset | None
    result: Result | None
    drops: tuple[Drop, ...]


class Predict(View):
    def __init__(self, store: Store, get_verdict: Callable[[], None]) -> None:
        super().__init__(store)
        self.active = self._is_restored = False
        self._model_file: Path | None = None
        self._prefers_train = False
        self._upload: Upload | None = None
        self._samples: Dataset | None = None  # as they were last read
        self._job: Background[_Report] | None = None
        self._results: LabelResults | None = None
        self._tried: Source | None = None
        self._inbox = Inbox(
            self._receive,
            self._complain,
            prompt="Drop new samples or a saved model here, or click to choose",
            most=_MOST_FILES,
            folders=True,
        )
        self._about_model = Text(css_classes=["labeller"])
        self._about_model.styles = {"flex": "1 1 20rem"}
        self._verdict = button("Get the verdict", get_verdict, "filled")
        self._to_recommended = button("Use the recommended method", self.use_recommended)
        self._to_train = button("Use the model on Train", self._use_train)
        self._save = download("Download model", "model.histolearn", self._model_bytes)
        self._voters = Select(label="Neighbours that vote", options=_VOTERS, **styled(width=180))
        self._voters.param.watch(self._change_voters, "value")
        self._status = Text(role="status", css_classes=["predict-status"])
        self._retry = button("Try again", self._label, visible=False)
        self._reading = ReadingForm(self._correct)
        self._outcome = grid(visible=False)
        self._outcome.styles |= {"flex": "none"}
        store.param.watch(self._follow, ["frame", "study", "dataset", "own_data", "seed"])
        self.param.watch(self._follow, "active")
        self._draw_model()

    def __panel__(self) -> pn.Column:
        title = heading(
            "Label new samples",
            "a table, whose bins are matched by name, some images, or a folder or zip",
        )
        buttons = self._verdict, self._to_recommended, self._to_train, self._save
        model = row(self._about_model, *buttons, self._voters, align="end", wrap=True)
        status = row(self._status, self._retry)
        return sheet(framed(title, self._inbox, model, status, self._reading.layout), self._outcome)

    def close(self) -> None:
        self._cancel()
        self._inbox.close()

    def restore(self) -> None:
        """Bring back the files and the labels from before a reload."""
        kept: KeptLabels | None = self.store.study.get("labels")
        if kept is not None and self._upload is None:
            self._voters.value = kept.voters
            self._upload, self._model_file = kept.upload, kept.model_file
            self._prefers_train = kept.prefers_train
            if kept.upload is not None and kept.result is not None:
                self._tried, self._samples = kept.tried, kept.samples
                self._show_result(kept.result)
                self._reading.show(kept.samples, kept.upload.corrections, None)
        self._is_restored = True
        self._follow()

    def take(self, upload: Upload) -> None:
        """Keep samples that were dropped on another step, and label them once this is shown."""
        self._upload = upload
        self._reading.clear()
        self._forget()
        self._keep()

    def use_recommended(self) -> None:
        self._model_file, self._prefers_train = None, False
        if self._tried is not self._source:
            self._forget()
        self.store.view = "predict"
        self._keep()

    def _use_train(self) -> None:
        self._model_file, self._prefers_train = None, True
        self._label()

    def _change_voters(self, _: Any) -> None:
        if self._upload is not None:
            self._label()

    @property
    def _recommended(self) -> Recommended | None:
        comparison = current_comparison(self.store)
        return None if comparison is None else comparison.recommended

    @property
    def _trained(self) -> Frame | None:
        """The Train view's frame, if it has learned from the data as it is now read."""
        progress = self.store.progress
        if progress is None or progress.recipe.source != self.store.recipe().source:
            return None
        return None if progress.frame is None or progress.frame.is_untrained else progress.frame

    @property
    def _source(self) -> Source | None:
        if self._model_file is not None:
            return self._model_file
        if self._prefers_train or current_comparison(self.store) is None:
            return self._trained or self._recommended
        return self._recommended

    def _keep(self) -> None:
        upload, tried = self._upload, None if isinstance(self._tried, Frame) else self._tried
        kept = KeptLabels(
            upload,
            self._model_file,
            self._prefers_train,
            self._voters.value,
            tried,
            self._samples,
            None if self._results is None else self._results.result,
            drops_of([self._model_file, None if upload is None else upload.samples]),
        )
        self.store.keep_study("labels", kept)

    def _model_bytes(self) -> BytesIO:
        source = self._source
        return BytesIO((source.file if isinstance(source, Recommended) else None) or b"")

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

    def _correct(self, option: str, value: object) -> None:
        if self._upload is not None:
            self._upload = self._upload.corrected(option, value)
            self._label()

    def _follow(self, *_: Any) -> None:
        """Labels follow the verdict unasked. Frames come too fast, so those are only marked."""
        if not (self.active and self._is_restored):
            return
        source, results = self._source, self._results
        if self._tried is None and results and source and describe(source) == results.result.by:
            self._tried = source  # the frame that a reload has replayed
        if source is not self._tried:
            is_of_verdict = Recommended in (type(source), type(self._tried))
            is_waiting = self._upload is not None and self._tried is None and results is None
            if is_of_verdict or is_waiting:
                self._label()
        self._draw_model()

    def _draw_model(self) -> None:
        source, comparison = self._source, current_comparison(self.store)
        is_comparing = comparison is not None and not comparison.outcome
        has_answer = comparison is not None and comparison.has_answer
        self._verdict.visible = not (is_comparing or has_answer or isinstance(source, Path))
        self._to_recommended.visible = self._recommended not in (None, source)
        self._to_train.visible = self._trained not in (None, source)
        self._save.visible = isinstance(source, Recommended) and source.file is not None
        # The recommended method labels as it did when it was measured.
        self._voters.visible = isinstance(source, Frame | Path)
        if source is None:
            self._about_model.spans = self._why_no_model(is_comparing)
        else:
            self._about_model.spans = self._on_model(source)
        has_changed = self._tried is not source
        if self._results is not None:
            self._results.mark(has_changed, has_model=source is not None)
        # A file that one model refused may suit the next.
        is_refused = self._upload is not None and not (self._job or self._results)
        is_unfitted = isinstance(source, Recommended) and source.file is None and not self._job
        self._retry.visible = is_unfitted or (is_refused and has_changed and source is not None)

    def _why_no_model(self, is_comparing: bool) -> list[list[str]]:
        why = f"No method is recommended for {name_of_data(self.store)}, as it is now read."
        if is_comparing:
            why = "The methods are still being compared."
        if self._upload is not None and self._results is None:
            why += f" {self._upload.samples.name} is labelled as soon as there is a model."
        return [span("No model yet", "strong line"), span(why, "aside")]

    def _on_model(self, source: Source) -> list[list[str]]:
        if isinstance(source, Path):
            about = "Its own gallery, if it has one, holds the known samples."
        elif isinstance(source, Recommended):
            about = f"The verdict recommends it. It knows {len(source.dataset.y):,} samples."
            about += " Their counts, labels and names can be recovered from the downloaded model."
        else:
            about = f"It is the one on Train, and knows {len(source.split.dataset.y):,} samples."
        if not isinstance(source, Path) and self.store.dataset != OWN_DATA:
            about += f" {_BUILT_IN}"
        spans = [span(f"Model: {describe(source)}", "strong line"), span(about, "aside")]
        if isinstance(source, Recommended) and not source.beats_guessing:
            spans.append(span(NO_BETTER_THAN_GUESSING, "warning line"))
        return spans

    def _forget(self) -> None:
        self._cancel()
        self._results, self._outcome.visible, self._outcome.objects = None, False, []
        self._samples = self._tried = None
        self._status.spans = []

    def _label(self) -> None:
        self._forget()
        source = self._tried = self._source
        if source is None:
            self._reading.clear()
        else:
            needs_fit = isinstance(source, Recommended) and source.file is None
            self._say("Fitting the model…" if needs_fit else "Working…")
            voters = None if isinstance(source, Recommended) else self._voters.value or None
            work = _work(source, self._upload, voters)
            self._job = Background(work, self._show, self._end)
        self._keep()
        self._draw_model()

    def _show(self, items: list[_Report]) -> None:
        for item in items:
            if isinstance(item, Dataset):
                self._samples = item
            elif isinstance(item, Result):
                self._show_result(item)
        if isinstance(items[-1], str):
            self._say(items[-1])

    def _show_result(self, result: Result) -> None:
        self._results = LabelResults(result, self._label)
        self._draw_model()
        self._outcome.param.update(objects=[self._results.__panel__()], visible=True)

    def _end(self, error: Exception | None) -> None:
        self._job = None
        self._keep()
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
