"""The confusion matrices of the held-out samples, plain beside learned."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np

from histolearn.distances.neighbors import VOTERS
from histolearn_app.figures import style
from histolearn_app.figures.figure import Figure
from histolearn_app.figures.samples import shortened
from histolearn_app.figures.scene import Boxes, Layer, Line, Note, Points, Scene
from histolearn_app.figures.words import PLAIN_NAMES, Span, counted, span, titled
from histolearn_app.training.confusion_cell import ConfusionCell
from histolearn_app.training.frame import Frame

_MOST_LINES = 10  # classes; the others share one more row and column
_LONGEST_NAME = 16
_LETTERS_ACROSS = 24  # that fit above one matrix
_EMPTY, _RIGHT = style.GREY + "14", style.BLUE + "38"
_WRONG = tuple(style.RED + opacity for opacity in ("40", "70", "a0", "d0"))


def metric_name(frame: Frame, plain: bool) -> str:
    if plain:
        return PLAIN_NAMES[frame.split.plain]
    return frame.metric_name


def cell_counts(frame: Frame, cell: ConfusionCell) -> str:
    """How many samples a cell holds under each metric."""
    true, called = (frame.split.classes[code] for code in cell)
    counts = {metric_name(frame, plain): len(cell.under(frame, plain)) for plain in (True, False)}
    if not any(counts.values()):
        return f"no held-out {true} was called {called}"
    listed = ", ".join(f"{count or 'none'} by {name}" for name, count in counts.items())
    return f"true {true}, called {called}: {listed}"


def place_in_cell(frame: Frame, cell: ConfusionCell, query: int) -> list[Span]:
    """Which of a cell's samples the query is, and which metric put it there."""
    samples = cell.samples(frame)
    if query not in samples:
        nearest = f"nearest to {frame.split.name(query)}"
        return [span(cell_counts(frame, cell), "strong"), span(nearest, "aside")]
    true, called = (frame.split.classes[code] for code in cell)
    joint = "and" if cell.true == cell.called else "but"
    are, were = ("is", "was") if len(samples) == 1 else ("are", "were")
    place = f"{samples.index(query) + 1} of {len(samples):,}"
    by = [metric_name(frame, plain) for plain in (True, False) if query in cell.under(frame, plain)]
    metrics = "both metrics" if len(by) == 2 else f"{by[0]} only"
    return [
        span(f"{place} that {are} {true} {joint} {were} called {called}", "strong"),
        span(f"{frame.split.name(query)}, by {metrics}", "aside"),
    ]


class Matrices:
    """Both matrices in one scene, with a cell as its unit and the first row at the top."""

    def __init__(self, frame: Frame, chosen: ConfusionCell | None = None) -> None:
        split = frame.split
        self._frame, self._chosen = frame, chosen
        readings = {True: split.baselines[split.plain], False: frame.reading}
        self._pairs = {plain: split.confusions(reading) for plain, reading in readings.items()}
        self._shown = self._most_confused()
        self._names = [split.classes[code] for code in self._shown]
        if others := len(split.classes) - len(self._shown):
            self._names.append(f"{others:,} others")
        self._size = len(self._names)
        self._line_of = np.full(len(split.classes), len(self._shown))
        self._line_of[self._shown] = range(len(self._shown))
        self._left = {True: 0.0, False: 1.06 * self._size}

    def _most_confused(self) -> list[int]:
        count = len(self._frame.split.classes)
        if count <= _MOST_LINES + 1:
            return list(range(count))
        pairs = np.vstack(list(self._pairs.values()))
        errors = pairs[pairs[:, 0] != pairs[:, 1]]
        ranked = errors[np.argsort(-errors[:, 2], kind="stable"), :2].ravel().tolist()
        chosen = self._chosen or ()
        return sorted(list(dict.fromkeys([*chosen, *ranked, *range(count)]))[:_MOST_LINES])

    def cell_at(self, place: Sequence[float]) -> tuple[ConfusionCell, bool] | None:
        """The cell at a place, and whether that is in the plain matrix.

        Among the other classes, a place stands for the commonest confusion there.
        """
        for plain, left in self._left.items():
            row, column = int(place[1] // 1), int((place[0] - left) // 1)
            if not (0 <= row < self._size and 0 <= column < self._size):
                continue
            if max(row, column) < len(self._shown):
                return ConfusionCell(self._shown[row], self._shown[column]), plain
            true, called, counts = self._pairs[plain].T
            there = (self._line_of[true] == row) & (self._line_of[called] == column)
            if (errors := counts * (there & (true != called))).any():
                worst = errors.argmax()
                return ConfusionCell(int(true[worst]), int(called[worst])), plain
        return None

    def figure(self) -> Figure:
        split, size = self._frame.split, self._size
        heads, rows = self._labels()
        grids = {plain: self._grid(plain) for plain in self._left}
        most = max(1, *(int(grid[~self._is_right()].max(initial=0)) for grid in grids.values()))
        layers: list[Layer] = [
            Note((0, row + 0.5), text, "right", (-0.4, 0)) for row, text in enumerate(rows)
        ]
        for plain, grid in grids.items():
            left, errors = self._left[plain], int(grid[~self._is_right()].sum())
            title = f"{metric_name(self._frame, plain)}: {counted(errors, 'error')}"
            layers.append(Note((left + size / 2, 0), title, shift=(0, 2), bold=True))
            layers += [Note((left + i + 0.5, 0), t, shift=(0, 0.7)) for i, t in enumerate(heads)]
            layers += self._cells(grid, left, most)
            if self._chosen:
                row, column = self._line_of[list(self._chosen)]
                x = left + column + np.array([0, 1, 1, 0, 0])
                layers.append(Line(x, row + np.array([0, 0, 1, 1, 0]), style.GREEN, width=3))
        gutter = 0.035 * size * max(map(len, rows))
        x_range, y_range = (-gutter, self._left[False] + size), (size, -0.14 * size)
        scene = Scene(x_range, y_range, layers, pad=(0, 0.4))
        aside = f"{split.n_test:,} held-out samples; row: true class, column: {VOTERS}-NN's call"
        legend = [span("right", "key block", _RIGHT), span("wrong", "key block", _WRONG[2])]
        if size > len(self._shown):
            listed = f"{len(self._shown)} of {len(split.classes):,} classes, by their confusions"
            legend.append(span(f"{listed}; “others” counts errors only", "aside"))
        if self._chosen:
            legend.append(span(cell_counts(self._frame, self._chosen), "strong"))
        return Figure(scene, titled("Confusions", aside), legend)

    def _labels(self) -> tuple[list[str], list[str]]:
        """The columns' and the rows' labels. Letters stand for names that no column can hold."""
        names = self._names
        if max(map(len, names)) <= min(_LONGEST_NAME, _LETTERS_ACROSS // self._size):
            return names, names
        letters = list(ascii_uppercase[: self._size])
        short = [shortened(name, _LONGEST_NAME) for name in names]
        return letters, [f"{name}  {letter}" for name, letter in zip(short, letters, strict=True)]

    def _is_right(self) -> np.ndarray:
        return np.diag(np.arange(self._size) < len(self._shown))

    def _grid(self, plain: bool) -> np.ndarray:
        true, called, counts = self._pairs[plain].T
        rows, columns = self._line_of[true], self._line_of[called]
        grid = np.zeros((self._size, self._size), int)
        np.add.at(grid, (rows, columns), counts * ((true != called) | (rows < len(self._shown))))
        return grid

    def _cells(self, grid: np.ndarray, left: float, most: int) -> Iterator[Layer]:
        shades = np.ceil(len(_WRONG) * grid / most)
        shades[self._is_right() & (grid > 0)] = len(_WRONG) + 1
        for shade, color in enumerate((_EMPTY, *_WRONG, _RIGHT)):
            y, x = np.nonzero(shades == shade)
            if len(x):
                yield Boxes(left + x + 0.03, left + x + 0.97, y + 0.03, y + 0.97, color)
        filled = np.argwhere(grid)
        centres = filled[:, ::-1] + (left + 0.5, 0.5)
        names, size = self._names, 1.4 if self._size <= 4 else 1
        # Unseen points, which give the whole names under the pointer.
        tips = [
            (style.CLEAR, "circle", f"{names[i]} called {names[j]}: {grid[i, j]}")
            for i, j in filled
        ]
        if tips:
            yield Points(centres, np.arange(len(tips)), tips)
        for centre, (i, j) in zip(centres, filled, strict=True):
            yield Note(centre, str(grid[i, j]), size=size)
