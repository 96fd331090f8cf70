"""Downloads, films for slides, the code that repeats the run, and a fit on all rows."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from sklearn.base import clone

from histolearn import save
from histolearn.datasets import Dataset
from histolearn.evaluation.monitor import learner_inputs
from histolearn.io.assemble import assemble
from histolearn.learners.common.advice import describe_collapse
from histolearn.learners.common.base import Learner
from histolearn_app.figures.words import span
from histolearn_app.pages.export.recording import Recording
from histolearn_app.pages.export.replay import replay_html
from histolearn_app.pages.export.snippet import snippet
from histolearn_app.pages.export.storyboard import Shot
from histolearn_app.pages.export.tables import (
    components_table,
    history_table,
    how_to_apply,
    transformed_table,
)
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.store import Store
from histolearn_app.training.frame import Frame
from histolearn_app.training.outcome import learner_at
from histolearn_app.training.recipe import Recipe
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import (
    button,
    checkbox,
    csv_file,
    download,
    grid,
    row,
    wrapping_grid,
)
from histolearn_app.widgets.text import Text


def _aside(words: str) -> Text:
    return Text(span(words, "aside"))


def _gif(shots: Iterable[Shot]) -> bytes:
    from histolearn_app.pages.export.gif import animated_gif  # matplotlib is slow to import

    return animated_gif(shots)


def _model_file(
    learner: Learner, dataset: Dataset, with_gallery: bool, held_out: np.ndarray | None = None
) -> BytesIO:
    file, gallery = BytesIO(), dataset if with_gallery else None
    with warnings.catch_warnings(action="ignore"):  # the page says what is left out
        save(assemble(learner, dataset), file, gallery=gallery, held_out=held_out)
    file.seek(0)
    return file


_OUTDATED = "The data or the settings have changed since this fit began. Fit again to use them."
_UNTRAINED = "Nothing is learned yet. Press Play under Train, or fit on all rows below."
_FILMS = (
    ("GIF", "training.gif", "An animation that loops, for any slide or page.", _gif),
    ("replay", "replay.html", "One HTML file with a timeline. It needs no network.", replay_html),
)


class Export(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._progress: Any = None  # the last that had a frame
        self._job: Background[Any] | None = None
        # The model of all rows, with and without a gallery, and the recipe that was on screen then.
        self._whole: dict[bool, bytes] = {}
        self._whole_recipe: Recipe | None = None
        self._gallery = checkbox("Save models with their gallery", True)
        self._gallery.param.watch(lambda _: self._draw(), "value")
        self._about_model, self._outdated = Text(css_classes=["about-model"]), Text()
        self._title, self._status = Text(), Text(role="status", css_classes=["whole-status"])
        self._code = Text(css_classes=["snippet"])
        self._about_matrix = Text()
        self._fit = button("Fit on all rows", self._fit_whole, "filled")
        self._take_model = download("Model", "model.histolearn", self._model, disabled=True)
        self._take_whole = download(
            "Model of all rows", "model.histolearn", self._whole_model, visible=False
        )
        self._recordings = [Recording(*film, lambda: self._progress) for film in _FILMS]
        self.follow(self._draw, "progress")

    def __panel__(self) -> pn.Column:
        def table(make: Callable[[], pd.DataFrame]) -> Callable[[], BytesIO]:
            return lambda: csv_file(make())

        store = self.store
        offers = (
            (
                "Matrix L",
                "L.csv",
                table(lambda: components_table(store.frame)),
                self._about_matrix,
            ),
            (
                "Transformed data",
                "transformed.csv",
                table(lambda: transformed_table(store.frame)),
                _aside("Each row's name, class, part and new values."),
            ),
            (
                "History",
                "history.csv",
                table(lambda: history_table(self._progress)),
                _aside("Errors, objective and settings by iteration."),
            ),
        )
        files = [grid(self._take_model, self._about_model, gap="4px")] + [
            grid(download(label, filename, make), about, gap="4px")
            for label, filename, make, about in offers
        ]
        script = download("Script", "run.py", lambda: BytesIO(self._snippet().encode()))
        whole = heading(
            "Use every row", "a fresh fit with the present settings, nothing held out or subsampled"
        )
        return sheet(
            framed(self._title, wrapping_grid(*files, least_rem=9, gap="8px 16px"), self._gallery),
            framed(
                heading("For slides", "the run so far, from its first iteration"),
                grid(*self._recordings, columns=2, gap="16px"),
            ),
            framed(whole, row(self._fit, self._take_whole, self._status), self._outdated),
            framed(
                row(heading("The same run in Python", "slider changes included"), script),
                self._code,
            ),
        )

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()
        for recording in self._recordings:
            recording.close()

    def _model(self) -> BytesIO:
        frame = self.store.frame
        learner = learner_at(frame, self._progress)
        return _model_file(
            learner, frame.split.dataset, bool(self._gallery.value), frame.held_out_rows()
        )

    def _whole_model(self) -> BytesIO:
        return BytesIO(self._whole.get(bool(self._gallery.value), b""))

    def _describe_model(self, frame: Frame) -> str:
        if frame.is_untrained:
            return _UNTRAINED
        dataset = frame.split.dataset
        if not self._gallery.value:
            steps = [dataset.feature_step, frame.model]
            lost = [step.without_samples()[1] for step in steps if hasattr(step, "without_samples")]
            words = "It holds no sample, so it can map new ones but not label them."
            return words + "".join(f" Left out: {what}." for what in lost if what)
        return (
            f"It carries all {len(dataset.y):,} samples as a gallery, so it can label new ones. "
            "Their counts, names and classes can be recovered from the file."
        )

    def _snippet(self) -> str:
        return snippet(self._progress, self._progress.frame)

    def _draw(self) -> None:
        if (frame := self.store.progress.frame) is None:
            return
        self._progress = self.store.progress
        about = frame.describe()
        self._title.spans = [span("Take it home", "title"), span(about, "aside")]
        self._take_model.disabled = frame.is_untrained
        self._about_model.spans = [span(self._describe_model(frame), "aside")]
        is_outdated = self._whole_recipe not in (None, self._progress.shown_recipe())
        self._outdated.spans = [span(_OUTDATED, "warning")] if is_outdated else []
        self._about_matrix.spans = [span(how_to_apply(frame), "aside")]
        self._code.spans = [span(self._snippet(), "code")]

    def _fit_whole(self) -> None:
        if (frame := self.store.frame) is None:
            return
        learner, dataset = clone(frame.model), frame.split.dataset
        about = f"{learner.label} on all {len(dataset.y):,} rows of {dataset.name}"

        def work() -> Iterator[str]:
            rows = learner_inputs(dataset, learner)
            for step in learner.steps(rows, dataset.y, groups=dataset.groups):
                yield f"Fitting {about}: iteration {step.iteration}…"
            yield f"Measuring how far to trust {about}…"
            self._whole = {
                kept: _model_file(learner, dataset, kept).read() for kept in (True, False)
            }
            remark = f" {describe_collapse(learner)}" if step.collapsed else ""
            yield f"Fitted {about}.{remark}"

        def finish(error: Exception | None) -> None:
            self._job, self._fit.disabled, self._take_whole.visible = None, False, error is None
            if error is not None:
                self._whole_recipe, self._outdated.spans = None, []
                self._status.spans = [span(str(error), "warning")]

        self._fit.disabled, self._take_whole.visible = True, False
        self._whole_recipe, self._outdated.spans = self._progress.shown_recipe(), []
        self._job = Background(work(), self._report, finish)

    def _report(self, lines: list[str]) -> None:
        self._status.spans = [span(lines[-1])]
