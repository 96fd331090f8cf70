"""Run AutoMetric, show its search, and move the sliders to its choice of maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import panel as pn

from histolearn import CDML, AutoMetric
from histolearn.evaluation.methods import make_learner
from histolearn.evaluation.processes import run_in_process
from histolearn.learners.common.settings import phrases
from histolearn_app.figures.tuning import search_errors
from histolearn_app.figures.words import PLAIN_NAMES, span
from histolearn_app.pages.tune import choice
from histolearn_app.panels.base import View, framed, heading
from histolearn_app.state.store import Store, starting_params
from histolearn_app.training.tuning import SearchEntry, SearchProgress, search
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import button, row, wrapping_grid
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.table import Table
from histolearn_app.widgets.text import Text

_HEADINGS = [
    "Candidate",
    *(span(text, "number") for text in (*choice.SETTINGS.values(), "error, %", "score")),
]
_LEADERS = 6
_AT_THE_CHOICE = (
    "The sliders have moved to this choice. They train one map, while the tuned model joins "
    "several and adds class scores, so its error differs."
)


def _leading_rows(candidates: Sequence[SearchEntry], marks: dict[int, str]) -> list[list[Any]]:
    """The marked candidates, and then those with the best scores."""
    ranked = sorted(range(len(candidates)), key=lambda index: candidates[index]["loss"])
    rows = []
    for index in list(dict.fromkeys([*marks, *ranked]))[:_LEADERS]:
        candidate, mark = candidates[index], marks.get(index)
        name = f"No. {index + 1}: {mark}" if mark else f"No. {index + 1}"
        is_plain = candidate["blend"] == 1
        settings = [
            "–" if is_plain and key not in ("power", "blend") else f"{candidate[key]:.3g}"
            for key in choice.SETTINGS
        ]
        scores = [f"{candidate[key]:.1f}" for key in ("error", "loss")]
        rows.append([span(name, "good" if mark == "chosen" else ""), *settings, *scores])
    return rows


class AutoTune(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._job: Background[SearchProgress] | None = None
        self._model: Any = None
        self._split: Any = None
        self._error, self._seed = 0.0, 0
        self._button = button("Search", self._toggle, "filled")
        self._show = button("Show the tuned model", self._open, visible=False)
        self._status = Text(role="status", css_classes=["tune-status"])
        self._candidates: Sequence[SearchEntry] = ()
        self._adopted: dict[str, Any] | None = None  # the sliders at the choice
        self._sliders = Text(role="status", css_classes=["tune-sliders"])
        self._restore = button("Move the sliders to it", self._adopt, visible=False)
        self._plot = Plot("Search", sizing_mode="stretch_width", height=220)
        self._table = Table("Leading candidates", _HEADINGS)
        self._search = pn.Column(
            wrapping_grid(self._plot, self._table, least_rem=26),
            Text(span(choice.KEY, "aside")),
            sizing_mode="stretch_width",
            margin=0,
            visible=False,
        )
        store.param.watch(lambda _: self._start(), "tune")
        store.param.watch(self._forget, "split")
        store.param.watch(self._compare_sliders, ["params", "method", "opened"], precedence=1)
        self.follow(self._take_up, "split")

    def __panel__(self) -> pn.Column:
        title = heading(
            "Auto-tune",
            "AutoMetric tries settings on the training rows alone, then adds class scores",
        )
        controls = row(self._button, self._status, self._show)
        return framed(title, controls, row(self._sliders, self._restore), self._search)

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job, self._button.label = None, "Search"

    def _forget(self, *_: Any) -> None:
        """A result holds for one split of one data set."""
        if self._split is None or self._split is self.store.split:
            return
        self.close()
        self._model = self._split = self._adopted = None
        self._compare_sliders()
        self._show.visible = self._search.visible = False
        self._status.spans = [span("The data or the seed has changed. Search again.", "aside")]

    def _toggle(self) -> None:
        if self._job is None:
            self._start()
        else:
            self.close()
            self._status.spans = [span("Cancelled.")]

    def _start(self) -> None:
        self.close()
        self._split = split = self.store.split
        if split is None or not split.suits(AutoMetric):
            self._status.spans = [span("Auto-tune needs a data set of counts.", "warning")]
            return
        self._seed = self.store.seed
        self._model, model = None, make_learner("auto", {}, self._seed)
        self._button.label, self._show.visible, self._adopted = "Cancel", False, None
        self._compare_sliders()
        self._search.visible = False
        self._status.spans = [span("Searching…")]
        self._job = Background(run_in_process(search, model, split), self._draw, self._end)

    def _draw(self, searches: list[SearchProgress]) -> None:
        self._candidates, self._model, self._error = searches[-1]
        if self._candidates:
            self._draw_candidates({})
            self._status.spans = [span(f"Searching: {len(self._candidates)} candidates so far…")]

    def _draw_candidates(self, marks: dict[int, str]) -> None:
        candidates = self._candidates
        errors = np.array([candidate["error"] for candidate in candidates])
        rounds = [candidate["round"] for candidate in candidates]
        texts = list(map(choice.describe, candidates))
        self._plot.scene = search_errors(errors, rounds, texts, marks)
        self._table.rows = _leading_rows(candidates, marks)
        self._search.visible = True

    def _end(self, error: Exception | None) -> None:
        self.close()
        if error is not None:
            self._status.spans = [span(str(error), "warning")]
            return
        self.store.keep_tuning("search", SearchProgress(self._candidates, self._model, self._error))
        self._show_result()
        # Any other model on screen is the user's own choice, and stays.
        if self._adopted is not None and self.store.method == "cdml" and self.store.opened is None:
            self._adopt()

    def _take_up(self) -> None:
        """Show the search from before a reload."""
        if self._split is None and (kept := self.store.kept_tuning("search")) is not None:
            self._candidates, self._model, self._error = kept
            self._split, self._seed = self.store.split, self.store.seed
            self._show_result()

    def _show_result(self) -> None:
        split, candidates = self._split, self._candidates
        chosen = choice.chosen_index(candidates, self._model.best_params_)
        marks = {chosen: "chosen"}
        marks.setdefault(choice.lowest_index(candidates, chosen), "fewest errors")
        self._draw_candidates(marks)
        before = f"{PLAIN_NAMES[split.plain]} {split.baselines[split.plain].test_error:.1f} %"
        data = f"{split.dataset.name}, seed {self._seed}"
        self._show.visible = True
        self._status.spans = [
            span(
                f"Error on {split.n_test:,} held-out samples: {before} → tuned {self._error:.1f} %",
                "title line",
            ),
            span(f"Chosen for {data}: {choice.describe(candidates[chosen])}.", "line"),
            span(choice.why_chosen(candidates, chosen), "line"),
        ]
        if candidates[chosen]["blend"] < 1:
            best, usual = self._model.best_params_, starting_params(CDML)
            self._adopted = {name: best.get(name, usual[name]) for name in usual}
        self._compare_sliders()

    def _adopt(self) -> None:
        store = self.store
        store.param.update(opened=None, method="cdml")
        store.adopt_params(self._adopted or {})
        store.restart(playing=store.playing)
        self._compare_sliders()

    def _compare_sliders(self, *_: Any) -> None:
        """Say whether what Train shows still has to do with the result."""
        store, adopted = self.store, self._adopted
        has_left, now = False, [store.learner.label]
        if adopted is not None and store.method == "cdml" and store.opened is None:
            used = store.recipe().params_as_used(self._split)
            now = phrases(store.learner.settings, used, unlike=adopted)
        if adopted is None:
            self._sliders.spans = []
        elif store.opened is self._model:
            self._sliders.spans = [span("Train shows the tuned model.", "aside")]
        elif not now:
            self._sliders.spans = [span(_AT_THE_CHOICE, "aside")]
        else:
            has_left = True
            words = f"The controls are not at this choice: Train has {', '.join(now)}."
            self._sliders.spans = [span(words, "warning")]
        self._restore.visible = has_left

    def _open(self) -> None:
        if self._model is not None:
            self.store.show(self._model)
