"""The Verdict step: run methods on shared splits, and watch the results arrive."""

import time
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from typing import Any

import pandas as pd
import panel as pn

from histolearn.datasets import Dataset
from histolearn.evaluation.comparison import describe_splits
from histolearn.evaluation.methods import by_label, label_of
from histolearn.evaluation.trials import Trial, Trials, usual_splits
from histolearn.learners.common.settings import phrases
from histolearn_app.figures.words import span
from histolearn_app.pages.compare.choices import Choices
from histolearn_app.pages.compare.comparison import (
    Comparison,
    current_comparison,
    current_dataset,
    name_of_data,
)
from histolearn_app.pages.compare.results import ComparisonResults, hideable
from histolearn_app.panels.base import View, framed, sheet
from histolearn_app.state.store import Store
from histolearn_app.training.recipe import Recipe
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import button, csv_file, download, grid, row, styled
from histolearn_app.widgets.text import Text

_SPLITS = {f"{count} splits": count for count in (2, 3, 5, 10, 20, 50)}
_PLOT_SECONDS = 8  # between two drawings of a run's plots, which slow the other tabs
_UNFOLD = "Choose methods"
_FINISHED = "Finished."
_INVITATION = (
    span("Which metric suits this data?", "big strong line"),
    span("Press Run.", "line"),
    span(
        "Each method learns from the same four fifths of the samples and is tested on the rest, "
        "once for every split. You learn whether a learned metric beats a plain distance, a "
        "classifier and guessing, and whether a lead is more than luck.",
        "aside line",
    ),
)


class Compare(View):
    def __init__(self, store: Store, label_new_samples: Callable[[], None]) -> None:
        super().__init__(store)
        self._job: Background[Trial | str] | None = None
        self._comparison: Comparison | None = None  # the one on screen
        self._dataset: Dataset | None = None
        self._refusal = ""
        self._next_plots = 0.0
        self._is_restored = False

        self._choices = Choices(self._show_state)
        self._splits = pn.widgets.Select(options=_SPLITS, value=10, **styled(width=130))
        self._splits.param.watch(lambda _: self._show_state(), "value")
        self._folded = hideable(grid(self._choices, self._splits), visible=False)
        self._unfold = button(_UNFOLD, self._toggle_choices, "link")
        self._plan = Text(css_classes=["comparison-plan"])
        self._run = button("Run", self.run, "filled", width=84)
        self._cancel = button("Cancel", self.cancel, width=84)
        self._bar = pn.Spacer(height=6, width=180, margin=0)
        self._status = Text(
            role="status", css_classes=["comparison-status"], styles={"flex": "1 1 12rem"}
        )
        self._download = download("Download CSV", "comparison.csv", self._csv)
        self._report = button("See the report", lambda: setattr(store, "view", "report"))
        self._label = button("", label_new_samples, "filled")
        self._results = ComparisonResults(self._download, row(self._label, self._report, wrap=True))
        centred = {"text-align": "center", "max-width": "32rem", "margin": "9rem auto"}
        self._invitation = framed(Text(*_INVITATION, styles=centred))
        followed = ["dataset", "own_data", "split", "seed", "params", "view"]
        self._watcher: Any = store.param.watch(self._follow_store, followed)
        self._follow_store()

    def __panel__(self) -> pn.Column:
        methods = framed(
            row(self._plan, self._unfold),
            self._folded,
            row(self._run, self._cancel, self._bar, self._status, wrap=True),
        )
        page = sheet(methods, self._invitation, self._results)
        page.css_classes = ["compare"]
        return page

    def restore(self) -> None:
        """Show the comparison from before a reload, with its choices, and go on with it."""
        self._is_restored = True
        self._follow_store()

    def run_if_needed(self) -> None:
        if self._comparison is None or not self._comparison.has_answer:
            self.run()

    def run(self) -> None:
        data = current_dataset(self.store)
        if self._job is not None or data is None or not self._has_methods():
            return
        methods = by_label(self._choices.ticked) if self._choices.ticked else {}
        own_settings = {}
        if self._includes_own():
            recipe = self._own_recipe()
            label = f"Your {recipe.kind.label}"
            methods[label] = recipe.learner(self.store.split)
            own_settings[label] = _settings(recipe)
        try:
            trials = Trials(data, methods, self._splits.value, random_state=self.store.seed)
        except ValueError as error:
            self._refusal = str(error)
            self._show_state()
            return
        self._open(Comparison(self.store.recipe().source, data, trials, own_settings))
        self.store.keep_study("comparison", self._comparison)

    def cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()
            self._end("Cancelled. The results so far are kept.")

    def close(self) -> None:
        """Stop the work, for the tab has closed."""
        self._stop()
        if self._watcher is not None:
            self.store.param.unwatch(self._watcher)
        self._watcher = None

    def _stop(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _toggle_choices(self) -> None:
        self._folded.visible = not self._folded.visible
        self._unfold.label = "Hide the methods" if self._folded.visible else _UNFOLD

    def _has_methods(self) -> bool:
        return bool(self._choices.ticked) or self._includes_own()

    def _includes_own(self) -> bool:
        return self._choices.includes_own and self.store.split is not None

    def _own_recipe(self) -> Recipe:
        """What the Train view's controls show."""
        recipe = replace(self.store.recipe(), params=self.store.shown_params)
        return replace(recipe, params=recipe.params_for(self.store.split))

    def _follow_store(self, *_: Any) -> None:
        dataset = current_dataset(self.store)
        if dataset is not None and dataset is not self._dataset:
            self._dataset, self._refusal = dataset, ""
            self._choices.suit(dataset)
            self._splits.value = usual_splits(dataset)
        if self.store.split is not None:
            recipe = self._own_recipe()
            self._choices.show_own(": ".join(filter(None, [recipe.kind.label, _settings(recipe)])))
        if self._comparison is not None and not self._comparison.is_for(self.store):
            self._stop()
            self._comparison = None
        kept = current_comparison(self.store) if self._is_restored else None
        if self._comparison is None and kept is not None and dataset is not None:
            names = [method for method in kept.trials.methods.values() if isinstance(method, str)]
            self._choices.tick(names, own=bool(kept.own_settings))
            self._splits.value = kept.trials.n_splits
            self._open(kept)
        self._show_state()

    def _open(self, comparison: Comparison) -> None:
        """Show it, and do what is left of it."""
        self._comparison, self._refusal, self._next_plots = comparison, "", 0
        if not comparison.outcome:
            self._job = Background(comparison.work(), self._receive, self._finish)
        self._draw(with_details=True)

    def _receive(self, items: list[Trial | str]) -> None:
        before = self._comparison
        assert before is not None
        self._comparison = now = replace(
            before,
            done=(*before.done, *(item for item in items if isinstance(item, Trial))),
            permutation=next((item for item in items if isinstance(item, str)), ""),
        )
        has_ended_split = _split_under_way(now) != _split_under_way(before)
        is_due = has_ended_split and bool(now.waiting()) and time.monotonic() > self._next_plots
        if is_due:
            self._next_plots = time.monotonic() + _PLOT_SECONDS
        if has_ended_split:
            self.store.keep_study("comparison", now)
        self._draw(with_details=is_due)

    def _finish(self, error: Exception | None) -> None:
        self._end(_FINISHED if error is None else f"Stopped: {error}")

    def _end(self, outcome: str) -> None:
        assert self._comparison is not None
        self._job, self._comparison = None, self._comparison.ended(outcome)
        self.store.keep_study("comparison", self._comparison)
        self._draw(with_details=True)

    def _draw(self, *, with_details: bool) -> None:
        comparison = self._comparison
        assert comparison is not None
        table, trials = comparison.table(), comparison.trials
        splits = describe_splits(trials, comparison.done)
        caption = f"{comparison.dataset.name}, seed {trials.seed}. {splits}"
        advice = table.attrs["advice"] if comparison.outcome else ""
        with pn.io.hold():
            self._results.draw(table, caption, advice, comparison.permutation)
            if with_details:
                self._results.draw_details(table, trials)
            self._show_state()

    def _show_state(self) -> None:
        comparison, running = self._comparison, self._job is not None
        is_loaded = current_dataset(self.store) is not None
        self._run.disabled = running or not is_loaded or not self._has_methods()
        self._cancel.visible = self._bar.visible = self._splits.disabled = running
        self._invitation.visible = comparison is None
        self._results.layout.visible = comparison is not None
        self._download.disabled = comparison is None or not comparison.done
        self._report.visible = comparison is not None and comparison.has_answer
        self._run.css_classes = ["outlined" if self._report.visible else "filled"]
        recommended = None if comparison is None else comparison.recommended
        self._label.visible = recommended is not None
        if recommended is not None:
            how = f"with {recommended.label}" if recommended.beats_guessing else "anyway"
            self._label.label = f"Label new samples {how}"
            self._label.css_classes = ["filled" if recommended.beats_guessing else "outlined"]
        if running and comparison is not None:
            share = len(comparison.done) / (len(comparison.done) + len(comparison.waiting()))
            fill = f"linear-gradient(90deg, var(--mui-palette-primary-main, #0072b2) {share:.1%}"
            self._bar.styles = {"background": f"{fill}, #8884 0)", "border-radius": "3px"}
        labels = [label_of(name) for name in self._choices.ticked]
        labels += ["the settings on the Train view"] if self._includes_own() else []
        plan = f"{', '.join(labels)}; {self._splits.value} splits" if labels else ""
        self._plan.spans = [
            span(f"Compare methods on {name_of_data(self.store)}", "title"),
            span(plan, "aside"),
        ]
        self._status.spans = [self._message()]

    def _message(self) -> list[str]:
        comparison = self._comparison
        if comparison is not None and self._job is not None:
            if not (waiting := comparison.waiting()):
                return span("Finishing…")
            split, method = waiting[0]
            return span(f"Split {split + 1} of {comparison.trials.n_splits}: {method}…")
        if current_dataset(self.store) is None:
            return span("Waiting for the data set…", "aside")
        if not self._has_methods():
            return span("Tick at least one method.")
        if self._refusal:
            return span(self._refusal, "warning")
        if comparison is not None:
            return span(comparison.outcome)
        if "comparison" in self.store.study and current_comparison(self.store) is None:
            return span("The data, its reading or the seed has changed since the last run.", "note")
        return span("")

    def _csv(self) -> BytesIO:
        if self._comparison is None:
            return BytesIO()
        table = self._comparison.table()
        for name in [name for name in table if name.endswith("_interval")]:
            stem = name.removesuffix("_interval")
            table[[f"{stem}_low", f"{stem}_high"]] = table.pop(name).tolist()
        classes = pd.DataFrame(table.pop("class_errors").tolist(), index=table.index)
        return csv_file(pd.concat([table, classes.add_prefix("error of ")], axis=1))


def _split_under_way(comparison: Comparison) -> int | None:
    return next((split for split, _ in comparison.waiting()), None)


def _settings(recipe: Recipe) -> str:
    return ", ".join(phrases(recipe.kind.settings, recipe.params))
