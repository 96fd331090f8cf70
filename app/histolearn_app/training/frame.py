"""What the training thread hands to the views."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from histolearn.evaluation.monitor import Reading
from histolearn.learners.common.base import Step
from histolearn_app.training.recipe import Recipe, Segment
from histolearn_app.training.split import Split

Phase = Literal["preparing", "running", "finished", "failed", "unsuited"]


@dataclass(frozen=True)
class Point:
    """One iteration on the curves."""

    iteration: int
    objective: float
    terms: Mapping[str, float]
    train_error: float
    test_error: float


@dataclass(frozen=True, eq=False)
class Frame:
    """One iteration in full."""

    split: Split
    iteration: int
    model: Any  # the learner, frozen at this iteration
    step: Step
    start: np.ndarray  # the components at iteration 0
    reading: Reading
    map: np.ndarray
    began_trained: bool = False  # whether the run started from a model that had been trained
    labels_by_scores: bool = False  # whether the model names a class with no vote of neighbours

    @property
    def is_untrained(self) -> bool:
        return self.iteration == 0 and self.model.iterates and not self.began_trained

    @property
    def metric_name(self) -> str:
        return "untrained" if self.is_untrained else "learned"

    def held_out_rows(self) -> np.ndarray | None:
        """The data set's rows that this model cannot have seen; unknown for one from a file."""
        return None if self.began_trained else self.split.rows[self.split.n_train :]

    def caveat(self) -> str:
        """What is estimated or sampled in this frame, if anything is."""
        most, rows = self.model.most_rows, self.split.n_train
        if most is not None and rows > most:
            return f"{self.model.label} trains on a random {most:,} of the {rows:,} training rows."
        if self.step.estimated:
            return (
                "The search is approximate, so the objective, the margins and the training error "
                "are estimates. The held-out error is exact."
            )
        return ""

    def describe(self) -> str:
        what = f"{self.model.label} on {self.split.dataset.name}"
        if self.iteration == 0 and not self.is_untrained:  # tuned, opened, or fitted in one go
            return what
        return f"{what}, at iteration {self.iteration}"


@dataclass(frozen=True, eq=False)
class RunState:
    """The run so far, and the frame of it to show."""

    recipe: Recipe
    phase: Phase
    frame: Frame | None = None
    history: tuple[Point, ...] = ()
    segments: tuple[Segment, ...] = ()
    message: str = ""
    frames: tuple[Frame, ...] = ()  # the timeline, which may be thinned
    pending: tuple[Segment, ...] = ()  # what is left of a link's replay, with the present segment
    can_go_on: bool = False  # whether training can bend, or go past its end, from this frame

    @property
    def is_only_shown(self) -> bool:
        """Whether the run is a tuned or saved model that cannot be trained on."""
        return self.recipe.start is not None and self.phase == "finished" and len(self.history) == 1

    def shown_recipe(self) -> Recipe:
        """The recipe at the frame, which may stand before a change of settings."""
        begun = [
            segment
            for segment in self.segments
            if self.frame and segment.start <= self.frame.iteration
        ]
        if not begun or (len(begun) == len(self.segments) and not self.pending):
            return self.recipe
        return self.recipe.with_params(begun[-1].params)

    def params_at(self, iteration: int) -> Mapping[str, Any]:
        begun = [segment for segment in self.segments if segment.start <= iteration]
        return begun[-1].params

    def earlier_segments(self) -> tuple[Segment, ...]:
        """The segments that come before the one with the recipe's own parameters."""
        return (*self.segments[:-1], *self.pending)
