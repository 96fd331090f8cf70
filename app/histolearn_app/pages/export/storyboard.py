"""A run as a short series of shots, which the GIF and the replay both show."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from histolearn.learners.common.settings import phrases
from histolearn_app.figures import run
from histolearn_app.figures.figure import Figure
from histolearn_app.figures.heatmap import heatmap
from histolearn_app.figures.heatmap_cells import merged_order
from histolearn_app.figures.losses import fitting_reach, losses
from histolearn_app.figures.scene import Limits
from histolearn_app.figures.words import Span, without_hints
from histolearn_app.training.frame import Frame, RunState

MOST_SHOTS = 48
_MOST_CURVE_POINTS = 300


@dataclass(frozen=True)
class Card:
    """A figure, with its scene as scene.js reads it."""

    title: list[Span]
    legend: list[Span]
    scene: dict[str, Any]


@dataclass(frozen=True)
class Shot:
    iteration: int
    about: str
    settings: str
    headline: list[Span]
    cards: dict[str, Card]


def chosen_frames(progress: RunState, most: int = MOST_SHOTS) -> list[Frame]:
    """The first frame, the last, and most of the rest where L moves fast: after each change."""
    frames = progress.frames
    if len(frames) <= most:
        return list(frames)
    iterations = np.array([frame.iteration for frame in frames])
    starts = np.array([segment.start for segment in progress.segments])
    age = iterations - starts[np.searchsorted(starts, iterations, side="right") - 1]
    # A clock that runs fast just after a change of settings, and slows as the change ages.
    clock = np.cumsum(np.diff(iterations, prepend=iterations[0]) / np.sqrt(1 + age))
    kept = list(range(len(frames)))
    while len(kept) > most:
        # Drop the inner frame whose two neighbours are closest on that clock.
        gaps_if_dropped = clock[kept[2:]] - clock[kept[:-2]]
        del kept[1 + int(np.argmin(gaps_if_dropped))]
    return [frames[index] for index in kept]


def shots(progress: RunState, frames: Sequence[Frame]) -> Iterator[Shot]:
    """The dashboard's own figures at each frame, on the axes that they have at the last."""
    last = frames[-1]
    stride = math.ceil(len(progress.history) / _MOST_CURVE_POINTS)
    shown = {*range(0, last.iteration, stride), *(frame.iteration for frame in frames)}
    progress = replace(progress, history=tuple(p for p in progress.history if p.iteration in shown))

    # The dashboard's axis may end below the first errors. Here it must reach them, or the first
    # shots would show no curve.
    worst = max(max(point.train_error, point.test_error) for point in progress.history)
    top = max(run.errors(as_at(last, progress), last.split).scene.y[1], 1.03 * worst)
    objective_limits = run.objective(as_at(last, progress)).scene.y
    margins, loss = run.margins_and_loss(last)
    reach = fitting_reach(margins, loss.margin)
    loss_limits = losses(margins, loss, reach).scene.y

    for frame, matrix in zip(frames, _heatmaps(frames), strict=True):
        then = as_at(frame, progress)
        figures = {
            "heatmap": matrix,
            "map": run.sample_map(frame, "the samples under the learned metric"),
            "errors": _up_to(last, run.errors(then, frame.split), (-top / 100, top)),
            "objective": _up_to(last, run.objective(then), objective_limits),
        }
        if "losses" in frame.model.shows:
            figure = losses(*run.margins_and_loss(frame), reach)
            figures["losses"] = replace(figure, scene=replace(figure.scene, y=loss_limits))
        settings = phrases(frame.model.settings, then.segments[-1].params)
        yield Shot(
            frame.iteration,
            f"{frame.model.label} on {frame.split.dataset.name}",
            ", ".join([*settings, f"seed {progress.recipe.seed}"]),
            run.result(frame),
            {name: _card(figure) for name, figure in figures.items()},
        )


def _card(figure: Figure) -> Card:
    scene = json.loads(figure.scene.to_json())
    return Card(without_hints(figure.title), without_hints(figure.legend), scene)


def as_at(frame: Frame, progress: RunState) -> RunState:
    """The run as it was when this frame was the newest."""
    history = tuple(point for point in progress.history if point.iteration <= frame.iteration)
    segments = tuple(segment for segment in progress.segments if segment.start <= frame.iteration)
    return replace(progress, frame=frame, history=history, segments=segments)


def _up_to(last: Frame, curves: Figure, y: Limits) -> Figure:
    """Curves on an axis that ends at the last frame."""
    x = (0, last.iteration) if last.iteration else (-0.5, 0.5)
    ticks = None
    if last.iteration < 10:  # or the ticks would fall between iterations
        ticks = [str(iteration) for iteration in range(last.iteration + 1)]
    return replace(curves, scene=replace(curves.scene, x=x, y=y, x_ticks=ticks))


def _heatmaps(frames: Sequence[Frame]) -> Iterator[Figure]:
    """L on one colour scale, with its columns in the order that suits the last frame."""
    model, final = frames[-1].model, frames[-1].step.components
    moves_mass = model.distance == "chi2"
    order = merged_order(final) if moves_mass else None
    peak = max(float(np.abs(frame.step.components).max()) for frame in frames)
    for frame in frames:
        matrix = frame.step.components
        figure = heatmap(
            matrix,
            model.matrix_name,
            moves_mass,
            order=order,
            peak=peak,
            meaning=frame.model.describe_matrix(),
        )
        if moves_mass:
            scene = replace(figure.scene, x_label=f"{figure.scene.x_label} in the end")
            figure = replace(figure, scene=scene)
        yield figure
