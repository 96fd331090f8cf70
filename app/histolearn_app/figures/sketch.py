"""The pad on which a digit is drawn, and the bars that can be dragged."""

import numpy as np

from histolearn_app.figures import style
from histolearn_app.figures.figure import Figure
from histolearn_app.figures.samples import bin_name, shortened
from histolearn_app.figures.scene import Boxes, Layer, Line, Note, Points, Scene
from histolearn_app.figures.words import hint, span, titled
from histolearn_app.training.sketch import Bars, Drawing

_TITLE = "Your own query"
_PREVIEW_LEFT = 1.15  # the pad spans x from 0 to 1, and its preview stands beside it
_FULL_INK = 16  # the darkest pixel of a digit
_LETTERS_ACROSS = 130  # how many fit under the bars, in two lines


def _square(ink: np.ndarray, left: float) -> list[Layer]:
    layers: list[Layer] = [Boxes(left, left + 1, 0, 1, style.GREY + "22")]
    side = 1 / len(ink)
    for level in np.unique(ink[ink > 0]):
        y, x = np.argwhere(ink == level).T / len(ink)
        alpha = round(255 * level / _FULL_INK)
        color = f"{style.BLUE}{alpha:02x}"
        layers.append(Boxes(left + x, left + x + side, y, y + side, color))
    return layers


def pad(drawing: Drawing) -> Figure:
    ink = drawing.ink()
    layers = [*_square(drawing.backdrop, 0), *_square(ink, _PREVIEW_LEFT)]
    for stroke in map(np.array, drawing.strokes):
        layers.append(Line(stroke[:, 0], stroke[:, 1], style.ORANGE, width=10))
    layers += [
        Note((0.5, 1), "your drawing", shift=(0, -0.9)),
        Note((_PREVIEW_LEFT + 0.5, 1), "as a sample, 8 × 8", shift=(0, -0.9)),
    ]
    if not ink.any():
        caption = "Nothing is drawn, so Retrieval shows another query."
    elif drawing.backdrop.any():
        caption = "Strokes add ink to the sample, where they are drawn."
    else:
        caption = "The drawing is centred and scaled, as the data's digits were."
    scene = Scene((0, _PREVIEW_LEFT + 1), (1, 0), layers, equal=True, pad=(0, 1))
    return Figure(scene, [*titled(_TITLE), hint("draw a digit")], [span(caption, "aside")])


def bars(sketch: Bars) -> Figure:
    bins = sketch.bins
    low, high = sketch.limits
    x, values = np.arange(len(bins)), sketch.values[bins]
    names = [bin_name(sketch.split, index) for index in bins]
    layers: list[Layer] = [
        Boxes(x - 0.45, x + 0.45, low, high, style.GREY + "14"),
        Boxes(x - 0.4, x - 0.25, 0, sketch.start[bins], style.GREY),
        Boxes(x - 0.22, x + 0.4, 0, values, style.BLUE),
        # Invisible points, so that hovering shows a bin's full name.
        Points(np.column_stack([x, values]), x, [(style.CLEAR, "circle", name) for name in names]),
    ]
    for i, name in enumerate(names):
        on_second_line = len(bins) > 4 and i % 2 == 1  # staggered, so that names do not overlap
        down = 1.9 if on_second_line else 0.8
        text = shortened(name, min(24, _LETTERS_ACROSS // len(bins)))
        layers.append(Note((i, low), text, shift=(0, -down)))
    legend = [span("at the start", "key block", style.GREY), span("yours", "key block", style.BLUE)]
    if not sketch.values.any():
        legend.append(span("Every bin is 0, so Retrieval shows another query.", "aside"))
    elif sketch.split.plain == "chi2":
        legend.append(span("The query is scaled to sum to 1.", "aside"))
    if len(bins) < len(sketch.values):
        shown = f"{len(bins)} of {len(sketch.values):,} bins, the largest in query and data"
        title = [*titled(_TITLE), hint("drag the bars:"), span(shown, "aside")]
    else:
        title = [*titled(_TITLE), hint("drag the bars")]
    scene = Scene((-0.6, len(bins) - 0.4), (low, high), layers, y_label="", pad=(0, 2))
    return Figure(scene, title, legend)
