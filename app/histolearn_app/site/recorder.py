"""Trains runs, shows them on the dashboard's own board with no browser, and records that."""

import json
import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import panel as pn

from histolearn.explain.triangle import lattice, to_plane
from histolearn_app.pages.export.storyboard import as_at, chosen_frames
from histolearn_app.pages.train.board import Board
from histolearn_app.site.snapshots import Snapshots, shown_parts
from histolearn_app.state.settings import apply_settings, settings_of
from histolearn_app.state.store import FOR_ANY_NUMBERS, Store
from histolearn_app.training.frame import Frame, RunState
from histolearn_app.training.pin import Pin
from histolearn_app.training.run import NeedsCountsError, Run
from histolearn_app.widgets.plot import Plot

MOST_SHOTS = 24
_MOST_PRESSES = 10  # of one button in a row
_FIRST_FRAMES = 4  # which slow motion's Next steps through
# The panels whose point can be dragged, and into how many steps the triangle's side is cut.
_DRAG_STEPS = {"triangle": 24, "mixer": 10}
# By the panel that shows what a click chose: the plot's label, the gesture, the store's field
# that it sets, and how far from a whole number the middle of a row lies.
_CLICKS = {
    "merged": ("Heatmap", "pick", "row", 0.0),
    "confusion": ("Confusions", "pick", "cell", 0.5),
}
_MOST_CLICKED_ROWS = 40
_PROBES_PER_ROW = 160

Position = tuple[dict[str, Any], Frame]


class Runs:
    """Trains each recipe once, and keeps only the frames that a recording may show."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, bool], RunState] = {}

    def of(self, store: Store, to_the_end: bool) -> RunState:
        key = repr(store.recipe()), to_the_end
        if key not in self._kept:
            try:
                run = Run(store.recipe())
            except NeedsCountsError:
                store.method = FOR_ANY_NUMBERS  # as the dashboard does
                return self.of(store, to_the_end)
            while to_the_end and not run.finished:
                run.advance()
            state = run.progress()
            kept = {*state.frames[:_FIRST_FRAMES], *chosen_frames(state, MOST_SHOTS)}
            self._kept[key] = replace(state, frames=tuple(f for f in state.frames if f in kept))
        return self._kept[key]


class Recorder:
    """Records the board for one run under one set of settings."""

    def __init__(self, runs: Runs, settings: Mapping[str, Any], pinned: Pin | None = None) -> None:
        self.store = store = Store()
        apply_settings(store, settings)
        self._plays = bool(store.playing)
        is_still = not self._plays and store.panels and "transport" not in store.panels
        self._run = runs.of(store, to_the_end=not is_still)
        self._rest = self._run.frames[-1 if self._plays else 0]
        # The header and the controls are hidden, so that the advice does not refer to them.
        # The run is paused, because panels may skip frames while it plays.
        store.param.update(hide=["header", "controls"], playing=False, pinned=pinned)
        self._show(self._rest)
        apply_settings(store, {k: v for k, v in settings.items() if k in ("query", "neighbor")})
        self._board = Board(store).__panel__()
        store.param.watch(self._step, "step")

    def pin(self) -> Pin | None:
        self._show(self._rest)
        return self.store.pin_of_run()

    def record(self, snapshots: Snapshots, most_shots: int = MOST_SHOTS) -> dict[str, Any]:
        """A take: the run's shots, and the one at which it comes to rest."""
        shots = []
        for frame in chosen_frames(self._run, most_shots):
            self._show(frame)
            shots.append(self._shot(snapshots))
        return {"shots": shots, "rest": len(shots) - 1 if self._plays else 0}

    def record_gestures(
        self, snapshots: Snapshots, watched: Collection[str]
    ) -> list[dict[str, Any]]:
        """The shot at rest, then those that its buttons lead to; each with its drags.

        A button is followed for some presses in a row, and to any shot that is recorded anyway.
        """
        self._show(self._rest)
        start = self._position()
        positions, shots = [start], [self._shot(snapshots)]
        waiting = deque([(0, "", 0)])
        while waiting:
            number, came_by, presses = waiting.popleft()
            shots[number]["moves"] = moves = {}
            self._go_to(positions[number])
            for button in list(_buttons(self._board)):
                label = button.label
                button.clicks += 1
                reached = self._position()
                is_followed = came_by in ("", label) and presses < _MOST_PRESSES
                if reached not in positions and is_followed and self.store.current:
                    waiting.append((len(positions), label, presses + 1))
                    positions.append(reached)
                    shots.append(self._shot(snapshots))
                if reached in positions and len(positions) > 1:
                    moves[label] = positions.index(reached)
                self._go_to(positions[number])
        for position, shot in zip(positions, shots, strict=True):
            self._go_to(position)
            settings, frame = position
            is_unchanged = all(settings[name] == start[0][name] for name in watched)
            shot["keeps_result"] = is_unchanged and frame is self._rest
            shot["drags"] = self._drags(snapshots)
        self._go_to(start)
        shots[0]["drag_keeps_result"] = "point" not in watched
        return shots

    def record_clicks(self, snapshots: Snapshots, watched: Collection[str]) -> dict[str, Any]:
        """By a plot's label: its gesture, and the places that answer it at rest, with the board."""
        self._show(self._rest)
        start, clicks = self._position(), {}
        plots = {plot.label: plot for plot in self._board.select(Plot)}
        for panel, (label, gesture, field, middle) in _CLICKS.items():
            if not self.store.shows(panel) or label not in plots:
                continue
            setattr(self.store, field, self.store.param[field].default)
            scene, places = json.loads(plots[label].scene), []
            low, high = sorted(scene["y"])
            if high - low > _MOST_CLICKED_ROWS:
                continue
            rows = np.arange(math.ceil(low), high) + middle
            left, right = scene["x"]
            for y, x in product(rows.tolist(), np.linspace(left, right, _PROBES_PER_ROW).tolist()):
                was = getattr(self.store, field)
                plots[label]._handle_msg({gesture: [x, y]})
                if getattr(self.store, field) != was:
                    places.append([x, y, snapshots.snapshot(self._board)])
            clicks[label] = {
                "gesture": gesture,
                "places": places,
                "keeps_result": field not in watched,
            }
            self._go_to(start)
        return clicks

    def _drags(self, snapshots: Snapshots) -> int | None:
        """For each recorded point of the triangle: its place, and the board with it there."""
        steps = [n for panel, n in _DRAG_STEPS.items() if panel in self.store.panels]
        if not steps:
            return None
        key = repr(settings_of(self.store) | {"point": None}), self.store.frame.iteration
        if key not in snapshots.drags:
            drags = []
            for point in lattice(min(steps)):
                self.store.point = tuple(point.tolist())
                drags.append([*to_plane(point).tolist(), snapshots.snapshot(self._board)])
            snapshots.drags[key] = snapshots.add(drags)
        return snapshots.drags[key]

    def _shot(self, snapshots: Snapshots) -> dict[str, Any]:
        return {"board": snapshots.snapshot(self._board), "iteration": self.store.frame.iteration}

    def _show(self, frame: Frame) -> None:
        state = self._run
        if frame is not state.frame:
            state = replace(as_at(frame, state), phase="running")
        if self.store.split is not frame.split:
            self.store.param.update(split=frame.split, frame=frame, progress=state)
        elif self.store.frame is not frame:
            self.store.param.update(frame=frame, progress=state)

    def _step(self, *_: Any) -> None:
        for frame in self._run.frames:
            if frame.iteration == self.store.frame.iteration + 1:
                self._show(frame)
                return

    def _position(self) -> Position:
        self.store.playing = False
        return settings_of(self.store), self.store.frame

    def _go_to(self, position: Position) -> None:
        settings, frame = position
        now = settings_of(self.store)
        self._show(frame)
        self.store.apply({name: v for name, v in settings.items() if now.get(name) != v})


def _buttons(layout: Any) -> Iterator[pn.widgets.Button]:
    for part in shown_parts(layout):
        if isinstance(part, pn.Row | pn.Column):
            yield from _buttons(part)
        elif isinstance(part, pn.widgets.Button) and not part.disabled:
            yield part
