"""Tick methods, run them on shared splits, and watch the results arrive."""

import time
from dataclasses import replace
from io import BytesIO
from typing import Any

import pandas as pd
import panel as pn

from histolearn.datasets import Dataset
from histolearn.evaluation.comparison import describe_splits, summarise
from histolearn.evaluation.methods import by_label
from histolearn.evaluation.processes import run_in_process
from histolearn.evaluation.trials import Trial, Trials
from histolearn.learners.common.settings import phrases
from histolearn_app.figures.words import span
from histolearn_app.pages.compare.choices import Choices
from histolearn_app.pages.compare.results import Results
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.store import Store
from histolearn_app.training.recipe import Recipe
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import button, csv_file, download, row, styled
from histolearn_app.widgets.text import Text

_SPLITS = {f"{count} splits": count for count in (2, 3, 5, 10, 20, 50)}
_PLOT_SECONDS = 8  # between two drawings of a run's plots, which slow the other tabs
_INVITATION = (
    span("Which metric suits this data?", "big strong line"),
    span("Tick some methods above, and press Run.", "line"),
    span(
        "Each learns from the same four fifths of the samples and is tested on the rest, once for "
        "every split. You learn whether a learned metric beats a plain distance, a classifier "
        "and guessing, and whether a lead is more than luck.",
        "aside line",
    ),
)


class Compare(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._job: Background[Trial] | None = None
        self._done: list[Trial] = []
        self._trials: Any = None
        self._dataset: Dataset | None = None
        self._compared: tuple[Dataset, int] | None = None  # what the results on screen are of
        self._caption = self._outcome = ""
        self._next_plots = 0.0
        self._own_settings: dict[str, str] = {}  # in words, under the method's label

        self._choices = Choices(self._show_state)
        self._splits = pn.widgets.Select(options=_SPLITS, value=10, **styled(width=130))
        self._run = button("Run", self.run, "filled", width=84)
        self._cancel = button("Cancel", self.cancel, width=84)
        self._bar = pn.Spacer(height=6, width=180, margin=0)
        self._status = Text(
            role="status", css_classes=["comparison-status"], styles={"flex": "1 1 12rem"}
        )
        self._download = download("Download CSV", "comparison.csv", self._csv)
        self._results = Results(self._download)
        centred = {"text-align": "center", "max-width": "32rem", "margin": "9rem auto"}
        self._invitation = framed(Text(*_INVITATION, styles=centred))
        followed = ["split", "seed", "params", "view"]
        self._watcher: Any = store.param.watch(self._follow_store, followed)
        self._follow_store()

    def __panel__(self) -> pn.Column:
        methods = framed(
            heading("Methods", "each at its default settings, unless it is yours"),
            self._choices,
            row(self._run, self._cancel, self._splits, self._bar, self._status, wrap=True),
        )
        page = sheet(methods, self._invitation, self._results)
        page.css_classes = ["compare"]
        return page

    def run(self) -> None:
        data, seed = self._dataset, self.store.seed
        if self._job is not None or data is None or not self._has_methods():
            return
        methods = by_label(self._choices.ticked) if self._choices.ticked else {}
        own_settings = {}
        if self._choices.includes_own:
            recipe = self._own_recipe()
            label = f"Your {recipe.kind.label}"
            methods[label] = recipe.learner(self.store.split)
            own_settings[label] = _settings(recipe)
        try:
            trials = Trials(data, methods, self._splits.value, random_state=seed)
        except ValueError as error:
            self._finish(error)
            return
        self._trials, self._done, self._compared = trials, [], (data, seed)
        self._caption = f"{data.name}, seed {seed}"
        self._own_settings = own_settings
        self._job = Background(run_in_process(iter, trials), self._receive, self._finish)
        self._receive([])

    def cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()
            self._job, self._outcome = None, "Cancelled. The results so far are kept."
            self._results.draw_details(self._table(), self._trials)
            self._show_state()

    def close(self) -> None:
        """Stop the work, for the tab has closed."""
        if self._job is not None:
            self._job.cancel()
        if self._watcher is not None:
            self.store.param.unwatch(self._watcher)
        self._job = self._watcher = None

    def _has_methods(self) -> bool:
        return bool(self._choices.ticked) or self._choices.includes_own

    def _own_recipe(self) -> Recipe:
        """What the Train view's controls show."""
        recipe = replace(self.store.recipe(), params=self.store.shown_params)
        return replace(recipe, params=recipe.params_for(self.store.split))

    def _follow_store(self, *_: Any) -> None:
        split = self.store.split
        if split is not None:
            if split.dataset is not self._dataset:
                self._dataset = split.dataset
                self._choices.suit(split.dataset)
            recipe = self._own_recipe()
            self._choices.show_own(": ".join(filter(None, [recipe.kind.label, _settings(recipe)])))
        self._show_state()

    def _receive(self, trials: list[Trial]) -> None:
        former_split = self._split_under_way()
        self._done += trials
        table = self._table()
        caption = f"{self._caption}. {describe_splits(self._trials, self._done)}"
        with pn.io.hold():
            self._invitation.visible = False
            self._results.draw(table, caption)
            split, now = self._split_under_way(), time.monotonic()
            due = split != former_split and now > self._next_plots
            if due or split is None or not self._done:
                self._results.draw_details(table, self._trials)
                self._next_plots = now + _PLOT_SECONDS if self._done else 0
            self._show_state()

    def _split_under_way(self) -> int | None:
        return next((split for split, _ in self._waiting()), None)

    def _finish(self, error: Exception | None) -> None:
        self._job, self._outcome = None, "Finished." if error is None else f"Stopped: {error}"
        if error is not None and self._done:
            self._results.draw_details(self._table(), self._trials)
        self._show_state()

    def _waiting(self) -> list[tuple[int, str]]:
        failed = {trial.method for trial in self._done if trial.failed}
        ended = {(trial.split, trial.method) for trial in self._done}
        return [
            (split, method)
            for split in range(self._trials.n_splits)
            for method in self._trials.methods
            if method not in failed and (split, method) not in ended
        ]

    def _show_state(self) -> None:
        running = self._job is not None
        self._run.disabled = running or self._dataset is None or not self._has_methods()
        self._cancel.disabled, self._splits.disabled = not running, running
        self._download.disabled = not self._done
        self._bar.visible = running
        if running:
            share = len(self._done) / (len(self._done) + len(self._waiting()))
            fill = f"linear-gradient(90deg, var(--mui-palette-primary-main, #0072b2) {share:.1%}"
            self._bar.styles = {"background": f"{fill}, #8884 0)", "border-radius": "3px"}
        self._status.spans = self._message()

    def _message(self) -> list[list[str]]:
        if self._dataset is None:
            return [span("Waiting for the data set…", "aside")]
        message = self._outcome
        if self._job is not None and (waiting := self._waiting()):
            split, method = waiting[0]
            message = f"Split {split + 1} of {self._trials.n_splits}: {method}…"
        elif self._job is not None:
            message = "Finishing…"
        elif not self._has_methods():
            message = "Tick at least one method."
        if self._compared in (None, (self._dataset, self.store.seed)):
            return [span(message)]
        return [span(message), span("These results are for the former data or seed.", "warning")]

    def _table(self) -> pd.DataFrame:
        table = summarise(self._trials, self._done)
        for label, settings in self._own_settings.items():
            table.loc[label, "note"] = f"{table.loc[label, 'note']} {settings}".strip()
        return table

    def _csv(self) -> BytesIO:
        table = self._table()
        classes = pd.DataFrame(table.pop("class_errors").tolist(), index=table.index)
        return csv_file(pd.concat([table, classes.add_prefix("error of ")], axis=1))


def _settings(recipe: Recipe) -> str:
    return ", ".join(phrases(recipe.kind.settings, recipe.params))
