"""Puts a prediction to the test, and knows whether its result is what is on screen."""

from dataclasses import replace
from typing import Any, Literal

from histolearn_app.state.lessons.course import Course
from histolearn_app.state.lessons.stage import Stage, run_keys, why_unapplied, why_unseen
from histolearn_app.state.settings import apply_settings
from histolearn_app.state.store import Store
from histolearn_app.training.frame import RunState

Standing = Literal["untried", "first run", "second run", "paused", "strayed", "failed", "shown"]


class PredictionCheck:
    """The page's own run goes to its end and is pinned. Then the change is made, and trained."""

    def __init__(self, store: Store, course: Course) -> None:
        self._store, self._course = store, course
        self._change_is_due = False
        self._is_staging = False
        self._replaced: RunState | None = None  # still in the store, until the new run has a frame
        store.param.watch(self._drop, ["lesson", "page"])
        store.param.watch(self._go_on, "progress")

    def begin(self, prediction: int) -> None:
        """Undo whatever the reader has changed, since the answer is for the page's settings."""
        store, page = self._store, self._course.page
        if page is None or page.question is None:
            return
        before = page.before
        self._is_staging = True
        store.prediction = prediction
        if before.settings["playing"] and self._unbent_run(before):
            apply_settings(store, before.views())
            if not self._has_finished(before):  # Play would take a finished run further
                store.playing = True
        else:
            self._course.stage(page, speed=store.speed)
            self._replaced = store.progress
        self._is_staging, self._change_is_due = False, True
        self._go_on()

    def standing(self) -> Standing:
        store, page = self._store, self._course.page
        if page is None or page.question is None or not store.prediction:
            return "untried"
        if self._is_staging:
            return "first run"
        stage = page.before if self._change_is_due else page.question.after
        if not stage.is_set_in(store):
            return "strayed"
        state = self._state()
        if state and state.phase == "failed":
            return "failed"
        if state and state.earlier_segments():
            return "strayed"
        if not self._change_is_due and (not stage.settings["playing"] or self._has_finished(stage)):
            return "shown"
        if not store.playing:
            return "paused"
        return "first run" if self._change_is_due else "second run"

    def fault(self) -> str:
        """Why the change did not take effect in the result that is shown; empty if it did."""
        page, state = self._course.page, self._state()
        if page is None or page.question is None:
            return ""
        if state is None or not state.segments:
            return page.question.fault
        trained = replace(state.recipe, params=state.segments[0].params)
        # What the file foretold does not hold for a learner that stands in for the page's.
        foretold = page.question.fault if state.recipe == page.question.after.recipe else ""
        changes = page.question.changes
        return why_unapplied(changes, trained) or why_unseen(changes, self._store) or foretold

    def _state(self) -> RunState | None:
        state = self._store.progress
        is_stale = state is None or state is self._replaced or state.recipe != self._store.recipe()
        return None if is_stale else state

    def _unbent_run(self, stage: Stage) -> RunState | None:
        """The run on screen, if it has had the stage's settings from its start."""
        state = self._state()
        if (
            state
            and state.frame
            and stage.is_trained_in(self._store)
            and not state.earlier_segments()
        ):
            return state
        return None

    def _has_finished(self, stage: Stage) -> bool:
        state = self._unbent_run(stage)
        return state is not None and state.phase == "finished"

    def _drop(self, *_: Any) -> None:
        self._change_is_due, self._replaced = False, None

    def _go_on(self, *_: Any) -> None:
        store, page = self._store, self._course.page
        if not self._change_is_due or page is None or page.question is None:
            return
        before = page.before
        if not before.is_set_in(store):
            self._change_is_due = False
            return
        is_new_run = not page.question.changes.keys().isdisjoint(run_keys())
        if is_new_run and not self._is_ready_to_pin(before):
            return
        self._is_staging, self._change_is_due = True, False
        pin = store.pin_of_run()
        apply_settings(store, page.question.changes)
        if is_new_run:
            if store.method == (wanted := page.question.after.recipe).method:
                store.set_params(wanted.params)  # another set may bring its own
            store.pinned, self._replaced = pin, store.progress
            store.restart(playing=page.question.changes.get("playing", True))
        self._is_staging = False

    def _is_ready_to_pin(self, stage: Stage) -> bool:
        """A page that opens paused is about the start of its run."""
        if stage.settings["playing"]:
            return self._has_finished(stage)
        return self._unbent_run(stage) is not None
