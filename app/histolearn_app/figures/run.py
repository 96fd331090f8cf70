"""The figures of a run, which the panels and the films both show."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from histolearn.distances.histograms import densified
from histolearn.distances.neighbors import VOTERS
from histolearn.explain.maps import class_ellipses, upright
from histolearn.learners.common.base import MarginLoss
from histolearn_app.figures import style
from histolearn_app.figures.curves import error_curves, objective_curves
from histolearn_app.figures.figure import Figure, round_up
from histolearn_app.figures.losses import loss_of
from histolearn_app.figures.scene import Image, Layer, Line, Points, Ring, Rule, Scene
from histolearn_app.figures.words import PLAIN_NAMES, Span, class_keys, span, titled
from histolearn_app.training.frame import Frame, RunState
from histolearn_app.training.pin import Pin
from histolearn_app.training.split import Split

_BURST = 8  # iterations
_MOST_KEYS = 12
_INK = "#5f646d"  # of keys that stand for every class
_FAINT = "38"  # an opacity, in hexadecimal
_MAP_REACH = (-1.02, 1.02)


def task(split: Split) -> list[Span]:
    """What is being attempted, for someone who knows only what a histogram is."""
    compared = "histograms" if split.plain == "chi2" else "values"
    return [
        span(
            f"The task: tell what kind each of {split.n_test:,} held-out (unseen) samples is, from "
            f"the {VOTERS} known ones with the nearest {compared}. Training tries to improve "
            "what “nearest” means."
        )
    ]


def result(frame: Frame) -> list[Span]:
    """The plain and the learned error, in a line."""
    split, word = frame.split, frame.metric_name
    plain, learned = split.baselines[split.plain], frame.reading
    error = "Error" if frame.labels_by_scores else f"{VOTERS}-NN error"
    detail = f"{error} on {split.n_test:,} held-out test samples"
    if learned.test_error != plain.test_error and split.is_within_noise(learned):
        counts = f"{plain.wrong.sum()} against {learned.wrong.sum()} of {split.n_test:,}"
        detail = f"{error}: {counts} held-out samples, within the noise"
    return [
        span(f"{PLAIN_NAMES[split.plain]} {plain.test_error:.1f} % →", "big"),
        span(f"{word} {learned.test_error:.1f} %", "big strong"),
        span(detail, "aside line"),
    ]


def errors(progress: RunState, split: Split, pin: Pin | None = None) -> Figure:
    table = [(point.iteration, point.train_error, point.test_error) for point in progress.history]
    iterations, train, test = np.array(table).T
    baselines = {name: reading.test_error for name, reading in split.baselines.items()}
    pinned = [point.test_error for point in pin.history] if pin else []
    shown = min(progress.frame.iteration, len(test) - 1) if progress.frame else -1
    figure = error_curves(
        iterations, train, test, baselines, pinned=pinned, marks=_marks(progress), shown=shown
    )
    if len(test) == 1 and progress.phase == "finished" and len(pinned) <= 1:
        figure = _with_levels(figure, train[0], test[0])
    return _fit_axis(figure, progress, pinned)


def _with_levels(figure: Figure, train: float, test: float) -> Figure:
    """Draw the two errors as levels across the plot, where lone points would be overlooked."""
    across = [-0.4, 0.4]
    levels = [
        Line(across, [train] * 2, style.ORANGE, name="training", width=3),
        Line(across, [test] * 2, style.BLUE, name="held-out", width=6),
    ]
    scene = replace(figure.scene, layers=[*figure.scene.layers, *levels])
    return Figure(scene, figure.title, figure.legend)


def objective(progress: RunState, pin: Pin | None = None) -> Figure:
    if progress.is_only_shown and progress.recipe.kind.iterates:
        return _objective_as_saved(progress.recipe.start.history_)
    history = progress.history
    table = [(point.iteration, point.objective, *point.terms.values()) for point in history]
    iterations, total, *columns = np.array(table).T
    terms = dict(zip(history[0].terms, columns, strict=True))
    pinned = []
    if pin and pin.recipe.kind is progress.recipe.kind:  # other learners minimise other things
        pinned = [point.objective for point in pin.history]
    figure = objective_curves(iterations, total, terms, pinned=pinned, marks=_marks(progress))
    return _fit_axis(figure, progress, pinned)


def _objective_as_saved(history: np.ndarray) -> Figure:
    figure = objective_curves(np.arange(len(history)), history, {})
    return Figure(figure.scene, titled("Objective", "while this model was fitted"), figure.legend)


def _fit_axis(figure: Figure, progress: RunState, pinned: list[float]) -> Figure:
    """A closed form or a finished model has one point, and no iterations to count."""
    iterates = progress.recipe.kind.iterates
    if (iterates and not progress.is_only_shown) or len(pinned) > 1:
        return figure
    tick = "the finished model" if iterates else "solved in one step"
    scene = replace(figure.scene, x=(-0.5, 0.5), x_ticks=[tick], x_label="")
    return Figure(scene, figure.title, figure.legend)


def _marks(progress: RunState) -> list[Rule]:
    """A mark at each change of settings, or at the end of a burst, and one at the frame shown."""
    marks: dict[int, str] = {}
    burst: set[str] = set()
    settings = progress.recipe.kind.settings
    for before, segment in pairwise(progress.segments):
        changed = {
            name for name, value in segment.params.items() if before.params.get(name) != value
        }
        if not changed:
            continue
        if marks and segment.start - max(marks) < _BURST:
            marks.popitem()
            burst |= changed
        else:
            burst = changed
        moved = (setting for setting in settings if setting.name in burst)
        marks[segment.start] = ", ".join(
            setting.phrase(segment.params[setting.name]) for setting in moved
        )
    rules = [Rule(style.GREY, x=iteration, text=text) for iteration, text in marks.items()]
    if progress.frame is not None and progress.frame.iteration < progress.history[-1].iteration:
        rules.append(Rule(style.RED, x=progress.frame.iteration, width=2))
    return rules


def margins_and_loss(frame: Frame) -> tuple[np.ndarray, MarginLoss]:
    margins = frame.step.margins
    return np.zeros(0) if margins is None else margins, loss_of(frame.model)


def _has_an_up(split: Split) -> bool:
    return tuple(split.dataset.feature_names or ())[:2] == ("width", "height")


def map_places(frame: Frame) -> np.ndarray:
    """A map may lie at any angle. But where the data has a height, a tall class must stand."""
    return (
        upright(frame.map, densified(frame.split.X[:, [1]])[:, 0])
        if _has_an_up(frame.split)
        else frame.map
    )


def _changes(frame: Frame, places: np.ndarray) -> tuple[list[Layer], list[Span]]:
    """The held-out samples that the metric fixed and broke, over all samples in grey."""
    split = frame.split
    faint = [(style.SHADE, "circle", name) for name in split.classes]
    layers: list[Layer] = [Points(places, split.codes, faint, size=0.5)]
    legend = []
    kinds = ("fixed", style.BLUE, "triangle"), ("broken", style.RED, "square")
    for samples, (word, color, shape) in zip(split.changes(frame.reading), kinds, strict=True):
        if len(samples):
            looks = [(color, shape, f"{name}: {word}") for name in split.classes]
            layers.append(Points(places[samples], split.codes[samples], looks, size=1.1))
        legend.append(span(f"{len(samples):,} {word}", f"key {shape}", color))
    return layers, [*legend, span(f"held-out, against {PLAIN_NAMES[split.plain]}", "aside")]


def _tinted(looks: Sequence[Sequence[str]]) -> list[tuple[str, str, str]]:
    return [(color[:7] + _FAINT, shape, f"{name} (training)") for color, shape, name in looks]


def sample_map(
    frame: Frame, aside: str, query: int | None = None, *, mark_changes: bool = False
) -> Figure:
    """The samples in two dimensions, with the classes' Gaussians if the learner models them."""
    split, places = frame.split, map_places(frame)
    looks = style.class_looks(split.classes)
    # Training gathers its own samples by class even under random labels, so they stay faint.
    known, unseen = slice(split.n_train), slice(split.n_train, None)
    layers: list[Layer] = [
        Points(places[known], split.codes[known], _tinted(looks), size=0.45),
        Points(places[unseen], split.codes[unseen], looks, size=0.85),
    ]
    legend = class_keys(looks) if len(looks) <= _MOST_KEYS else []
    legend += [
        span("bold: held-out", "key circle", _INK),
        span("faint: training", "key circle", _INK + _FAINT),
    ]
    if mark_changes:
        layers, legend = _changes(frame, places)
    elif "divergences" in frame.model.shows:
        outlines = class_ellipses(places[: split.n_train], split.codes[: split.n_train])
        for outline, (color, _, _) in zip(outlines, looks, strict=True):
            layers.append(Line(outline[:, 0], outline[:, 1], color, width=1.5))
    if query is not None:
        layers.append(Ring(places[query], "query"))
    scene = Scene(_MAP_REACH, _MAP_REACH, layers, equal=_has_an_up(split), glides=True)
    return Figure(scene, titled("Map", aside), legend)


def divergences(matrix: np.ndarray) -> Figure:
    """The KL divergence between each two classes."""
    ends, values = (-0.5, len(matrix) - 0.5), (0, round_up(float(matrix.max())))
    # Transposed, so that the tip reads "from → to".
    image = Image(matrix.T, ends, ends, values, style.MASS, stretch=True)
    scene = Scene(ends, ends[::-1], [image], x_label="from class", y_label="to", whole=True)
    return Figure(scene, titled("Class divergences", "KL; dark pairs look alike"))
