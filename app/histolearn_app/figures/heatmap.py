"""The learned matrix: as cells, as pictures, and the norms of its rows."""

from collections.abc import Mapping

import numpy as np

from histolearn_app.figures import style
from histolearn_app.figures.figure import Figure, round_up
from histolearn_app.figures.heatmap_cells import block, montage, pool, tile_edges, visible
from histolearn_app.figures.scene import Boxes, Image, Limits, Line, Scene
from histolearn_app.figures.words import Span, hint, span, titled

Window = Mapping[str, Limits]  # the ranges of "x" and "y" that are in view
_MOST_PARTED_BARS = 40
_GESTURES = "Click a row to see its bins. Scroll to zoom, double-click to undo."


def whole_window(matrix: np.ndarray) -> Window:
    rows, columns = matrix.shape
    return {"x": (-0.5, columns - 0.5), "y": (rows - 0.5, -0.5)}


def heatmap(
    matrix: np.ndarray,
    name: str,
    moves_mass: bool,
    *,
    order: np.ndarray | None = None,
    start: np.ndarray | None = None,
    peak: float | None = None,
    window: Window | None = None,
    meaning: str = "",
    marked: int | None = None,
) -> Figure:
    """A matrix, or how it differs from `start`, with its columns grouped in `order`.

    Mass is coloured from 0 to 1, and all else up to ± `peak`, or else up to its own peak.
    A figure that is given a `window` can be zoomed, and its rows can be clicked.
    """
    title = _title(matrix, name, meaning, start)
    bounds = whole_window(matrix)
    in_view = window or bounds
    x, y = in_view["x"], in_view["y"]
    rows, columns = visible(*y, matrix.shape[0]), visible(*x, matrix.shape[1])
    if order is None:
        order, x_label = np.arange(matrix.shape[1]), "input"
    else:
        x_label = "input bin, grouped by the row that takes most of it"
    values = matrix if start is None else matrix - start
    cells, height, width = pool(values[rows, order[columns]])
    pooled = height * width > 1

    if moves_mass and start is None:
        scale, palette = (0.0, 1.0), style.MASS
    else:
        limit = round_up(float(np.abs(cells).max()) if peak is None else peak)
        scale, palette = (-limit, limit), style.SIGNED
    left, top = columns.start - 0.5, rows.start - 0.5
    across = (left, left + cells.shape[1] * width)
    down = (top, top + cells.shape[0] * height)
    image = Image(cells, across, down, scale, palette, order=order, stretch=True, pooled=pooled)

    if window is not None:
        pooling = f"A cell shows the largest of {height} × {width}. " if pooled else ""
        title += [span(pooling, "aside line"), hint(_GESTURES)]
    elif pooled:
        title[-1] = span(f"{title[-1][0]}; largest of each {height} × {width}", "aside")
    zoom = None if window is None else bounds
    marks = [] if marked is None else [_outline(x, (marked - 0.5, marked + 0.5))]
    scene = Scene(
        x, y, [image, *marks], x_label=x_label, y_label="row", whole=True, bounds=zoom, glides=True
    )
    return Figure(scene, title)


def row_pictures(
    matrix: np.ndarray,
    name: str,
    shape: tuple[int, int],
    *,
    start: np.ndarray | None = None,
    marked: int | None = None,
) -> Figure:
    """The first rows of a matrix, or of its change, whose columns are the pixels of an image."""
    cells = montage(matrix if start is None else matrix - start, shape)
    x, y = (0, cells.shape[1]), (0, cells.shape[0])
    image = Image(cells, x, y, (-1, 1), style.SIGNED, plain=True)
    about = span("The first rows as pictures, each scaled to its own peak.", "aside line")
    title = _title(matrix, name, "each row is a direction", start)
    tiles = tile_edges(len(matrix), shape)
    marks = [_outline(*tiles[marked])] if marked is not None and marked < len(tiles) else []
    return Figure(Scene(x, y[::-1], [image, *marks], equal=True, glides=True), [*title, about])


def row_norms(matrix: np.ndarray, window: Window) -> Scene:
    """A bar beside each row of a heatmap's cells."""
    shown = visible(*window["y"], len(matrix))
    rows, top = matrix[shown], shown.start - 0.5
    height, _ = block(rows.shape)
    starts = np.arange(0, len(rows), height)
    norms = np.maximum.reduceat(np.sqrt(np.einsum("ij,ij->i", rows, rows)), starts)
    gap = 0.1 if len(starts) <= _MOST_PARTED_BARS else 0
    bars = Boxes(0, norms, top + starts + gap, top + starts + height - gap, style.BLUE)
    return Scene((0, round_up(float(norms.max()))), window["y"], [bars], x_label="row norm")


def _outline(x: Limits, y: Limits) -> Line:
    return Line(np.take(x, [0, 1, 1, 0, 0]), np.take(y, [0, 0, 1, 1, 0]), style.ORANGE)


def _title(matrix: np.ndarray, name: str, meaning: str, start: np.ndarray | None) -> list[Span]:
    rows, columns = matrix.shape
    about = f"{rows} × {columns}: {meaning}" if meaning else f"{rows} × {columns}"
    return titled(name if start is None else f"{name} − start", about)
