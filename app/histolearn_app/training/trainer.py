"""The thread that drives a run. It exists only while there is work to do."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from joblib import cpu_count

from histolearn_app.training.frame import Phase, RunState
from histolearn_app.training.recipe import Recipe
from histolearn_app.training.run import NeedsCountsError, Run
from histolearn_app.training.threads import exiting, start_thread
from histolearn_app.training.turns import turns

THREAD_NAME = "histolearn-trainer"
_SECONDS_A_FRAME = 0.06  # a few times what a frame costs the event loop
# On two cores, training and painting compete. So a trainer that is this many frames ahead of the
# screen rests, unless nobody has looked for a while.
_MOST_AHEAD = 2 if cpu_count() <= 2 else math.inf
_UNWATCHED_SECONDS = 0.5
_REST_SHARE = 1  # of the last iteration's time
_log = logging.getLogger(__name__)


class Trainer:
    """Takes orders from any thread and publishes `progress`. Of like orders, the last wins."""

    kernels_loaded = False

    def __init__(self, notify: Callable[[], None]) -> None:
        self.progress: RunState | None = None
        self._notify = notify
        self._wake = threading.Condition()
        self._orders: dict[Callable[[Any], None], Any] = {}
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()  # cuts the thread's kernels short
        self._is_iterating = False
        self._recipe: Recipe | None = None
        self._run: Run | None = None
        self._opens_at = 0
        self._playing = False
        self._interval = 0.0
        self._last_advance = self._last_published = self._last_taken = 0.0
        self._ahead = 0
        self._spent = 0.0  # on the last iteration, in seconds

    def take_progress(self) -> RunState | None:
        """The newest progress, for the screen."""
        with self._wake:
            if self._ahead >= _MOST_AHEAD:
                self._wake.notify()
            self._ahead, self._last_taken = 0, time.monotonic()
            return self.progress

    @property
    def is_flat_out(self) -> bool:
        """Whether the last iteration took most of the time that the pace allows."""
        return self._playing and self._spent > self._interval / 2

    def train(self, recipe: Recipe) -> None:
        """An iteration under the old settings is abandoned, so that a slider need not wait."""
        with self._wake:
            if self._is_iterating and not self._orders:
                self._stop.set()
            self._order(self._apply, recipe)

    def replay(self, recipe: Recipe) -> None:
        """Begin anew, through the recipe's earlier settings."""
        self._order(self._replay, recipe)

    def restart(self) -> None:
        self._order(self._restart, None)

    def play(self, playing: bool) -> None:
        self._order(self._play, playing)

    def step(self) -> None:
        with self._wake:
            self._order(self._step, self._orders.get(self._step, 0) + 1)

    def seek(self, iteration: int) -> None:
        self._order(self._seek, iteration)

    def pace(self, per_second: float) -> None:
        with self._wake:
            self._interval = 1 / per_second
            self._wake.notify()

    def release(self) -> None:
        self._order(self._release, None)

    def _order(self, action: Callable[[Any], None], value: Any) -> None:
        with self._wake:
            self._orders.pop(action, None)
            self._orders[action] = value
            self._wake.notify()
            if self._thread is None:
                self._thread = start_thread(self._work, THREAD_NAME, self._stop)

    def _work(self) -> None:
        while not exiting.is_set() and (task := self._next_task()) is not None:
            action, value = task
            try:
                action(value)
                run = self._run
                if run is None or self._is_behind():
                    continue
                if action != self._play_on or self._is_due(run):
                    self._publish(run.progress())
            except CancelledError:
                continue  # by `train`, whose order comes next, or at exit
            except Exception as error:
                self._fail(error)

    def _next_task(self) -> tuple[Callable[[Any], None], Any] | None:
        with self._wake:
            if self._is_iterating and not exiting.is_set():
                self._stop.clear()
            self._is_iterating = False
            while not self._orders:
                if self._is_behind():
                    return self._catch_up, None
                if not self._playing or self._run is None or self._run.finished:
                    self._thread = None
                    return None
                wait = max(self._last_advance + self._interval, self._rested()) - time.monotonic()
                if wait <= 0:
                    self._last_advance, self._is_iterating = time.monotonic(), True
                    return self._play_on, None
                self._wake.wait(wait)
            action = next(iter(self._orders))
            return action, self._orders.pop(action)

    def _rested(self) -> float:
        """When to go on if the screen has not caught up by then."""
        is_watched = self._last_published - self._last_taken < _UNWATCHED_SECONDS
        if self._ahead < _MOST_AHEAD or not is_watched:
            return 0.0
        return self._last_published + _REST_SHARE * min(self._spent, _SECONDS_A_FRAME)

    def _apply(self, recipe: Recipe) -> None:
        self._recipe = recipe
        if self._run is not None and self._run.can_bend(recipe):
            self._opens_at = 0
            self._run.bend(recipe)
        else:
            self._restart(None)

    def _replay(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._restart(None)

    def _restart(self, _: None) -> None:
        if self._recipe is None:
            return
        if self._run is None or not self._run.recipe.same_run(self._recipe):
            self._publish(RunState(self._recipe, "preparing", message=self.waiting_for()))
        self._run = Run(self._recipe)
        self._opens_at = self._recipe.opens_at
        if self._is_behind():
            message = f"Training again, up to iteration {self._opens_at}…"
            self._publish(RunState(self._recipe, "preparing", message=message))
        self._recipe = replace(self._recipe, before=(), opens_at=0)  # Reset does not replay a link
        Trainer.kernels_loaded = True

    def _is_behind(self) -> bool:
        """Whether the run has yet to reach the iteration at which it opens."""
        run = self._run
        if run is None or run.finished or run.frame.iteration >= self._opens_at:
            self._opens_at = 0
        return self._opens_at > 0

    def _catch_up(self, _: None) -> None:
        """Unlike a frame in play, the one that this arrives at is never skipped."""
        self._play_on(None)

    @staticmethod
    def waiting_for() -> str:
        if Trainer.kernels_loaded:
            return "Preparing the run…"
        return "Loading the kernels. After an install they need compiling, which takes a moment…"

    def _play(self, playing: bool) -> None:
        self._playing = playing
        if playing:
            self._extend()

    def _play_on(self, _: None) -> None:
        with turns.take(self, lambda: bool(self._orders) or exiting.is_set()) as granted:
            if granted:
                self._step(1)
                self._spent = time.monotonic() - self._last_advance

    def _is_due(self, run: Run) -> bool:
        """In a crowd each tab gets fewer frames, which keeps the event loop free for sliders."""
        gap = turns.demand * _SECONDS_A_FRAME
        return run.finished or time.monotonic() - self._last_published >= gap

    def _step(self, count: int) -> None:
        for _ in range(count):
            self._extend()
            if self._run is not None:
                self._run.advance()

    def _extend(self) -> None:
        if self._run is None:  # the last attempt failed
            self._restart(None)
        elif self._run.finished and self._run.can_bend(self._run.recipe):
            self._run.bend(self._run.recipe)

    def _seek(self, iteration: int) -> None:
        self._opens_at = 0
        if self._run is not None:
            self._run.seek(iteration)

    def _release(self, _: None) -> None:
        self._playing, self._opens_at = False, 0
        if self._run is not None:
            self._run.shrink()

    def _fail(self, error: Exception) -> None:
        # At exit the kernels' thread pool closes first, which is no fault.
        if not isinstance(error, ValueError) and threading.main_thread().is_alive():
            _log.exception("Training failed")
        self._run = None
        if self._recipe is not None:
            phase: Phase = "unsuited" if isinstance(error, NeedsCountsError) else "failed"
            self._publish(RunState(self._recipe, phase, message=str(error) or repr(error)))

    def _publish(self, progress: RunState) -> None:
        with self._wake:
            self.progress, self._last_published = progress, time.monotonic()
            self._ahead += 1
        self._notify()
