"""One run of training that can be advanced, scrubbed and bent. It knows no threads."""

import copy
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from histolearn.explain.maps import lay_out
from histolearn.learners.common.advice import has_too_few_bins
from histolearn.learners.common.base import Step
from histolearn_app.training.frame import Frame, Phase, Point, RunState
from histolearn_app.training.recipe import Recipe, Segment
from histolearn_app.training.split import shared_split

TIMELINE_BYTES = 96 * 2**20


class NeedsCountsError(ValueError):
    """A histogram learner was given negative values."""


class Run:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._split = shared_split(recipe.source, recipe.seed)
        self._frames: list[Frame] = []
        self._history: list[Point] = []
        self._segments: list[Segment] = []
        self._cursor = -1
        self._steps: Iterator[Step] = iter(())
        self._exhausted = False
        model = recipe.learner(self._split)
        if not self._split.suits(model):
            raise NeedsCountsError(f"{model.label} needs counts, and this set has negative values.")
        self._pending = recipe.before if model.resumes else ()
        if recipe.start is None:
            self._begin_segment(model, recipe, at=0)
        else:
            self._open(recipe)

    def _open(self, recipe: Recipe) -> None:
        """Begin at a saved learner. One that cannot resume exactly there is only shown."""
        saved = recipe.start
        if saved.resumes:
            self._begin_segment(copy.copy(saved).set_params(warm_start=True), recipe, at=0)
            scale = np.abs(saved.components_).max()
            if np.allclose(self.frame.step.components, saved.components_, atol=1e-5 * scale):
                return
        self._model, self._frames, self._segments = saved, [], [Segment(0, recipe.params)]
        self._steps, self._exhausted = iter(()), True
        self._record(Step(0, saved.objective_, saved.components_, {}), 0)

    @property
    def frame(self) -> Frame:
        return self._frames[self._cursor]

    @property
    def finished(self) -> bool:
        return self._exhausted and self.frame is self._frames[-1]

    def progress(self) -> RunState:
        phase: Phase = "finished" if self.finished else "running"
        return RunState(
            self.recipe,
            phase,
            self.frame,
            tuple(self._history),
            tuple(self._segments),
            frames=tuple(self._frames),
            pending=self._pending,
            can_go_on=self.can_bend(self.recipe),
        )

    def advance(self) -> None:
        """Replay the next recorded frame or, at the end of the record, train one more."""
        if self.frame is not self._frames[-1]:
            self._cursor += 1
        elif (step := next(self._steps, None)) is not None:
            self._record(step, self.frame.iteration + 1)
            end = self._pending[0].end if self._pending else None
            if end is not None and self.frame.iteration >= end:
                self._next_segment()
        elif self._pending:
            self._next_segment()
        else:
            self._exhausted = True

    def _next_segment(self) -> None:
        self._pending = self._pending[1:]
        self._resume(self.recipe)

    def seek(self, iteration: int) -> None:
        kept = [frame.iteration for frame in self._frames]
        self._cursor = max(0, bisect_right(kept, iteration) - 1)

    def can_bend(self, recipe: Recipe) -> bool:
        return self._model.resumes and self.frame.iteration > 0 and self.recipe.same_run(recipe)

    def bend(self, recipe: Recipe) -> None:
        """Go on from the frame on screen with other parameters, dropping what came after it."""
        self._pending = ()
        self._resume(recipe)

    def _resume(self, recipe: Recipe) -> None:
        model = copy.copy(self.frame.model).set_params(warm_start=True)
        self._begin_segment(model, recipe, at=self.frame.iteration)

    def shrink(self) -> None:
        """Free the timeline, and keep what a last look or a later bend needs."""
        self._frames, self._cursor, self._pending = [self.frame], 0, ()
        del self._history[self.frame.iteration + 1 :]
        self._steps, self._exhausted = iter(()), True

    def _begin_segment(self, model: Any, recipe: Recipe, at: int) -> None:
        now = recipe.with_params(self._pending[0].params) if self._pending else recipe
        params = now.params_for(self._split)
        steps = self._split.train(model.set_params(**params))
        first = next(steps)  # a bad parameter raises here, before the record is touched
        self.recipe, self._model, self._steps = recipe, model, steps
        self._exhausted = not model.iterates
        earlier = [segment for segment in self._segments if segment.start < at]
        if earlier:
            earlier[-1] = replace(earlier[-1], end=at)
        self._segments = [*earlier, Segment(at, params)]
        self._record(first, at)

    def _record(self, step: Step, iteration: int) -> None:
        split, model = self._split, copy.copy(self._model)
        previous = self.frame if self._frames else None
        if previous and previous.iteration == iteration:
            reading, points = previous.reading, previous.map
            by_scores = previous.labels_by_scores
        else:
            rows = split.transform(model)
            reading = split.read(rows, model.distance, step, model)
            by_scores = model.own_labels(rows[:1]) is not None
            # A map that always fills its panel would hide a collapse.
            scale_of = split.X if step.collapsed and not has_too_few_bins(model) else None
            points = lay_out(rows, model.distance, previous.map if previous else None, scale_of)
        start = previous.start if previous else step.components
        frames = [frame for frame in self._frames if frame.iteration < iteration]
        began_trained = self.recipe.start is not None and bool(self.recipe.start.n_iter_)
        frames.append(
            Frame(split, iteration, model, step, start, reading, points, began_trained, by_scores)
        )
        self._frames = _within_budget(frames)
        self._cursor = len(self._frames) - 1
        self._history[iteration:] = [
            Point(iteration, step.objective, step.terms, reading.train_error, reading.test_error)
        ]


def _within_budget(frames: list[Frame]) -> list[Frame]:
    """Drop the frames that leave the smallest gaps, so that the timeline thins evenly."""
    last = frames[-1]
    held = [*vars(last.model).values(), *vars(last.step).values(), last.map, last.reading.neighbors]
    arrays = {id(item): item for item in held if isinstance(item, np.ndarray)}  # each only once
    size = sum(array.nbytes for array in arrays.values())
    while len(frames) > max(2, TIMELINE_BYTES // size):
        iterations = np.array([frame.iteration for frame in frames])
        gaps = iterations[2:] - iterations[:-2]  # what dropping each inner frame would leave
        del frames[1 + int(np.argmin(gaps))]
    return frames
