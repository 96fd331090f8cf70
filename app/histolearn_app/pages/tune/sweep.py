"""Error against one slider."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import panel as pn

from histolearn.evaluation.monitor import Reading
from histolearn.evaluation.processes import run_in_process
from histolearn.learners.common.settings import Number, phrases
from histolearn_app.figures import style
from histolearn_app.figures.tuning import sweep_errors
from histolearn_app.figures.words import PLAIN_NAMES, span
from histolearn_app.panels.base import View, framed, heading
from histolearn_app.state.stops import stops_of
from histolearn_app.state.store import Store
from histolearn_app.training.recipe import Recipe
from histolearn_app.training.split import Split
from histolearn_app.training.tuning import sweep
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import Select, button, row, styled
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.text import Text

_POINTS = 9
_CAUTION = "Click a point to train that run. A value picked by held-out error flatters that error."


class _Swept(NamedTuple):
    recipe: Recipe
    split: Split
    setting: Number

    def other_settings(self, recipe: Recipe, unlike: Recipe | None = None) -> list[str]:
        """A recipe's settings but the swept one; with `unlike`, only those that differ from it."""
        others = tuple(s for s in self.recipe.kind.settings if s is not self.setting)
        compared = unlike.params_as_used(self.split) if unlike else None
        return phrases(others, recipe.params_as_used(self.split), unlike=compared)


class Sweep(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._job: Background[Reading] | None = None
        self._swept: _Swept | None = None
        self._values: list[float] = []
        self._errors: list[tuple[float, float]] = []
        self._setting = Select(label="Slider", **styled(width=200))
        self._button = button("Sweep", self._toggle, "filled")
        self._status = Text(role="status", css_classes=["sweep-status"])
        self._legend = Text(css_classes=["sweep-legend"])
        self._outdated = Text(role="status", css_classes=["sweep-outdated"], visible=False)
        self._plot = Plot(
            "Sweep", press=self._pick, sizing_mode="stretch_width", height=220, visible=False
        )
        store.param.watch(self._offer, "params")
        store.param.watch(self._forget, ["split", "method"])
        store.param.watch(self._mark_outdated, "params", precedence=1)
        self._offer()
        self.follow(self._take_up, "split")

    def __panel__(self) -> pn.Column:
        title = heading(
            "Sweep", "a fresh fit at each value of one slider, with the others as they are"
        )
        controls = row(self._setting, self._button, self._status, align="end")
        return framed(title, controls, self._outdated, self._legend, self._plot)

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job, self._button.label = None, "Sweep"

    def _forget(self, *_: Any) -> None:
        """A sweep holds for one learner, on one split of one data set."""
        if self._swept is None:
            return
        self.close()
        self._swept, self._plot.visible, self._legend.spans = None, False, []
        self._status.spans = [span("The data, seed or method has changed. Sweep again.", "aside")]
        self._mark_outdated()

    def _take_up(self) -> None:
        """Show the sweep from before a reload."""
        store, kept = self.store, self.store.kept_tuning("sweep")
        if self._swept is None and kept is not None and kept[0].method == store.method:
            recipe, name, self._values, self._errors = kept
            setting = store.declared[name]
            assert isinstance(setting, Number)
            self._swept = _Swept(recipe, store.split, setting)
            self._draw([])
            self._mark_outdated()
            self._status.spans = [span(_CAUTION, "aside")]

    def _mark_outdated(self, *_: Any) -> None:
        swept, now = self._swept, self.store.recipe()
        changed = []
        if swept is not None and swept.recipe.method == now.method:
            changed = swept.other_settings(now, unlike=swept.recipe)
        words = f"Out of date: the controls now have {', '.join(changed)}. Sweep again."
        self._outdated.param.update(spans=[span(words, "warning")], visible=bool(changed))
        self._plot.styles = self._plot.styles | {"opacity": "0.45" if changed else "1"}

    def _offer(self, *_: Any) -> None:
        store = self.store
        options = {
            f"{setting.symbol} {setting.label}": setting
            for setting in store.learner.settings
            if isinstance(setting, Number) and not setting.why_idle(store.params)
        }
        offered, chosen = list(options.values()), self._setting.value
        value = chosen if chosen in offered else next(iter(offered), None)
        self._setting.param.update(options=options, value=value)
        self._button.disabled = not offered

    def _toggle(self) -> None:
        split, setting, recipe = self.store.split, self._setting.value, self.store.recipe()
        if self._job is not None or split is None:
            self.close()
            self._status.spans = [span("Cancelled.")]
            return
        stops = stops_of(setting, split.most_components)
        places = np.unique(np.linspace(0, len(stops) - 1, _POINTS).round().astype(int))
        self._swept = _Swept(replace(recipe, start=None), split, setting)
        self._values, self._errors = [stops[i] for i in places], []
        self._mark_outdated()
        self._job = Background(
            run_in_process(sweep, recipe, split, setting.name, self._values), self._draw, self._end
        )
        self._button.label = "Cancel"
        self._draw([])

    def _end(self, error: Exception | None) -> None:
        self.close()
        if error is None and self._swept is not None:
            recipe, _, setting = self._swept
            self.store.keep_tuning("sweep", (recipe, setting.name, self._values, self._errors))
        self._status.spans = [
            span(_CAUTION, "aside") if error is None else span(str(error), "warning")
        ]

    def _pick(self, place: list[float]) -> None:
        if self._swept is None:
            return
        store, (recipe, _, setting) = self.store, self._swept
        value = self._values[min(max(round(place[0]), 0), len(self._values) - 1)]
        store.opened = None
        store.set_params({**recipe.params, setting.name: value})
        store.param.update(before=(), iteration=0)
        # Each point is a fit from the start, which a run that goes on from its end is not.
        store.param.trigger("replay")
        store.playing = True
        if self._job is None:
            chosen = span(f"Started the run at {setting.phrase(value)}, under Train.", "strong")
            self._status.spans = [chosen, span(_CAUTION, "aside")]

    def _draw(self, readings: list[Reading]) -> None:
        assert self._swept is not None
        recipe, split, setting = self._swept
        about = [f"seed {recipe.seed}", *self._swept.other_settings(recipe)]
        self._errors += [(reading.train_error, reading.test_error) for reading in readings]
        self._status.spans = [span(f"{len(self._errors)} of {len(self._values)} fits…")]
        train, test = np.reshape(self._errors, (-1, 2)).T
        plain = split.baselines[split.plain].test_error
        self._plot.scene = sweep_errors(setting.symbol, self._values, train, test, plain)
        self._plot.visible = True
        self._legend.spans = [
            span("held-out", "key", style.BLUE),
            span("training", "key", style.ORANGE),
            span(PLAIN_NAMES[split.plain], "key dashed", style.GREY),
            span(f"{recipe.kind.label} on {split.dataset.name}, with {', '.join(about)}", "aside"),
        ]
