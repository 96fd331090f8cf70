"""The learner that a run gives, whether or not a browser has shown it."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from histolearn_app.training.frame import Frame, RunState
from histolearn_app.training.recipe import Recipe
from histolearn_app.training.run import Run


def run_to_end(recipe: Recipe, so_far: RunState | None) -> RunState:
    """Where the run that has come `so_far` will end, its bends included. It uses no thread."""
    run = Run(replace(recipe, before=so_far.earlier_segments()) if so_far else recipe)
    while not run.finished:
        run.advance()
    run.shrink()
    return run.progress()


def learner_at(frame: Frame, progress: RunState) -> Any:
    """A copy that shares nothing with the run, and whose history goes back past any bend."""
    learner = copy.deepcopy(frame.model)
    start = progress.recipe.start
    if start is not None and frame.iteration == 0:
        learner.history_, learner.n_iter_ = start.history_.copy(), start.n_iter_
    elif len(progress.segments) > 1 or start is None:
        points = progress.history[: frame.iteration + 1]
        learner.history_ = np.array([point.objective for point in points])
        learner.n_iter_ = frame.iteration
    if learner.resumes:
        learner.set_params(warm_start=False)
    return learner
