"""A run that is kept for comparison with the next."""

from dataclasses import dataclass, replace

import numpy as np

from histolearn_app.training.frame import Point, RunState
from histolearn_app.training.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Pin:
    """The curves up to the frame that was on screen. It holds no frames, which are large."""

    recipe: Recipe
    data_name: str
    history: tuple[Point, ...]
    correct: np.ndarray

    @classmethod
    def of(cls, progress: RunState | None) -> "Pin | None":
        if progress is None or (frame := progress.frame) is None:
            return None
        history = progress.history[: frame.iteration + 1]
        begun = [segment for segment in progress.segments if segment.start < frame.iteration]
        last = begun[-1] if begun else progress.segments[0]
        recipe = progress.recipe.with_params(last.params)
        recipe = replace(recipe, params=recipe.params_for(frame.split))
        return cls(recipe, frame.split.dataset.name, history, frame.reading.correct)
