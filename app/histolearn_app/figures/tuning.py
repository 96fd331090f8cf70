"""The error of each candidate in a search, and the error along one slider."""

from collections.abc import Mapping, Sequence

import numpy as np

from histolearn_app.figures import style
from histolearn_app.figures.figure import round_up
from histolearn_app.figures.scene import Layer, Limits, Line, Points, Ring, Rule, Scene


def search_errors(
    errors: np.ndarray, rounds: Sequence[int], texts: Sequence[str], marks: Mapping[int, str]
) -> Scene:
    """A point for each candidate, and a labelled ring around the marked ones."""
    x = np.arange(1, len(errors) + 1)
    by_round = style.class_looks([""] * (1 + max(rounds)))
    looks = [
        (*by_round[n][:2], f"round {n}: {text}") for n, text in zip(rounds, texts, strict=True)
    ]
    layers: list[Layer] = [
        Points(np.column_stack([x, errors]), x - 1, looks),
        *(Ring((x[index], errors[index]), text) for index, text in marks.items()),
    ]
    return Scene(
        (0, len(x) + 3),
        _error_axis(errors.max()),
        layers,
        x_label="candidate, with a colour for each round",
        y_label="validation error, %",
        whole=True,
    )


def sweep_errors(
    symbol: str, values: Sequence[float], train: np.ndarray, test: np.ndarray, plain: float
) -> Scene:
    """The errors at as many of a setting's values as have been tried, against the plain one."""
    x = np.arange(len(test))
    looks = [(style.BLUE, "circle", f"held-out: {error:.1f} %") for error in test]
    layers: list[Layer] = [
        Rule(style.GREY, y=plain, dash="dashed", width=2),
        Line(x, train, style.ORANGE, name="training", width=1.5),
        Line(x, test, style.BLUE, name="held-out", width=3),
        Points(np.column_stack([x, test]), x, looks),
    ]
    return Scene(
        (-0.3, len(values) - 0.7),
        _error_axis(max([plain, *train, *test])),
        layers,
        x_label=symbol,
        y_label="error, %",
        x_ticks=[f"{value:g}" for value in values],
    )


def _error_axis(worst: float) -> Limits:
    return 0, min(100, round_up(1.05 * worst))
