"""The translation of a scene to HoloViews, which draws the figures that stand still."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import groupby
from typing import Literal

import holoviews as hv
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from histolearn_app.figures import style
from histolearn_app.figures.scene import (
    Area,
    Arrow,
    Boxes,
    Image,
    Layer,
    Limits,
    Line,
    Note,
    Picture,
    Points,
    Ring,
    Rule,
    Scene,
    Tips,
)

Backend = Literal["bokeh", "matplotlib"]
PlotOptions = dict[str, object]

_EM = 12  # pixels
_POINTS_A_PIXEL = 0.75
_INK = "black"
_PLOTTING = {"bokeh": "holoviews.plotting.bokeh", "matplotlib": "holoviews.plotting.mpl"}


def to_holoviews(
    scene: Scene,
    *,
    backend: Backend = "bokeh",
    size: tuple[int, int] = (500, 300),
    dimensions: tuple[str, str, str] = ("x", "y", "value"),
    legend: bool = False,
) -> hv.Element | hv.Overlay:
    """An overlay of the scene's layers, or the element itself if there is only one.

    `size` is in pixels, though Bokeh takes the width that there is. `dimensions` name x, y and a
    heatmap's values in the elements' data. The `legend` lists the layers that have names.
    """
    import_module(_PLOTTING[backend])  # which registers its options
    return _Translation(scene, backend, size, *dimensions, legend).figure()


def _batch(layer: Layer) -> Hashable:
    """Neighbouring layers of one batch become one element, since each element is slow to draw."""
    match layer:
        case Line(name=""):
            return Line, layer.width, layer.dash, _alpha(layer.color), *layer.tips
        case Boxes():
            return Boxes, layer.name, bool(layer.outline), _alpha(layer.color), *layer.tips
        case Points():
            return Points, layer.size, *layer.tips
        case Note():
            return Note, layer.align, layer.size, layer.bold
    return id(layer)


def _opaque(color: str) -> str:
    """HoloViews takes a column of colours only as #rrggbb."""
    return color[:7]


def _alpha(color: str) -> float:
    return int(color[7:] or "ff", 16) / 255


def _widened(limits: Limits, room: float) -> Limits:
    return min(limits) - abs(room), max(limits) + abs(room)


@dataclass(frozen=True)
class _Translation:
    scene: Scene
    backend: Backend
    size: tuple[int, int]
    x: str
    y: str
    value: str
    legend: bool

    def figure(self) -> hv.Element | hv.Overlay:
        scene, (width, height) = self.scene, self.size
        batches = (list(layers) for _, layers in groupby(scene.layers, _batch))
        elements = [element for layers in batches for element in self._elements(layers)]
        across, up = self._em() * (scene.pad or (0, 0))
        axes: PlotOptions = {
            "xlim": _widened(scene.x, across),
            "ylim": _widened(scene.y, up),
            "invert_xaxis": bool(scene.x[0] > scene.x[1]),
            "invert_yaxis": bool(scene.y[0] > scene.y[1]),
            "show_legend": self.legend,
            "title": "",
            **self._axis("x", scene.x, scene.x_label, scene.x_ticks),
            **self._axis("y", scene.y, scene.y_label, scene.y_ticks),
        }
        if scene.x_label is None and scene.y_label is None:
            axes["show_frame"] = False
        bokeh: PlotOptions = {"responsive": True, "height": height, "shared_axes": False}
        matplotlib: PlotOptions = {
            "fig_inches": _POINTS_A_PIXEL * width / 72,
            "aspect": width / height,
        }
        if scene.equal:
            bokeh = {"frame_height": height, "data_aspect": 1, "shared_axes": False}
            matplotlib["aspect"] = "equal"
        figure = elements[0] if len(elements) == 1 else hv.Overlay(elements)
        return self._styled(figure, bokeh, matplotlib, **axes)

    def _axis(
        self, axis: str, limits: Limits, label: str | None, texts: Sequence[str] | None
    ) -> PlotOptions:
        if label is None:
            return {f"{axis}axis": None}
        options: PlotOptions = {f"{axis}label": self._literal(label)}
        if texts is not None:
            options[f"{axis}ticks"] = list(enumerate(map(self._literal, texts)))
        elif self.scene.whole:
            locator = MaxNLocator(8, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
            options[f"{axis}ticks"] = [int(at) for at in locator.tick_values(*sorted(limits))]
        return options

    def _literal(self, text: str) -> str:
        """Dollar signs in a user's name would start a formula."""
        if self.backend == "matplotlib":
            return text.replace("$", r"\$")
        return text.replace("$$", "$\N{WORD JOINER}$")

    def _em(self) -> np.ndarray:
        """About one em rightwards and upwards, in the units of the axes."""
        spans = np.diff([self.scene.x, self.scene.y]).ravel()
        units = np.abs(spans) / self.size
        return _EM * np.sign(spans) * (units.max() if self.scene.equal else units)

    def _styled(
        self, element: hv.Element, bokeh: PlotOptions, matplotlib: PlotOptions, **shared: object
    ) -> hv.Element:
        own = bokeh if self.backend == "bokeh" else matplotlib
        return element.opts(**own, **shared, axiswise=True, backend=self.backend)

    def _stroked(
        self, element: hv.Element, color: str, width: float, dash: str = "", **bokeh: object
    ) -> hv.Element:
        return self._styled(
            element,
            {"line_width": width, "line_dash": dash or "solid", **bokeh},
            {"linewidth": _POINTS_A_PIXEL * width, "linestyle": dash or "solid"},
            color=color,
        )

    def _elements(self, layers: list) -> Iterator[hv.Element]:
        match layer := layers[0]:
            case Line(name=""):
                yield self._paths(layers)
            case Line():
                yield self._curve(layer)
            case Rule():
                yield from self._rule(layer)
            case Boxes():
                yield self._boxes(layers)
            case Points():
                yield from self._points(layers)
            case Ring():
                yield from self._ring(layer)
            case Area():
                yield self._area(layer)
            case Arrow():
                yield self._arrow(layer)
            case Note():
                yield self._notes(layers)
            case Image():
                yield self._image(layer)
            case Picture():
                bounds = layer.x[0], layer.y[0], layer.x[1], layer.y[1]
                yield hv.RGB(layer.pixels, [self.x, self.y], bounds=bounds)

    def _curve(self, line: Line) -> hv.Curve:
        table = pd.DataFrame({self.x: line.x, self.y: line.y, **line.tips})
        label = self._literal(line.name) if self.legend else ""
        curve = hv.Curve(table, self.x, [self.y, *line.tips], label=label)
        tips: list[str | tuple[str, str]] = [*line.tips] or [self.x, (line.name, f"@{{{self.y}}}")]
        return self._stroked(curve, line.color, line.width, line.dash, hover_tooltips=tips)

    def _paths(self, lines: list[Line]) -> hv.Contours:
        first = lines[0]
        paths = [
            {self.x: line.x, self.y: line.y, "color": _opaque(line.color), **line.tips}
            for line in lines
        ]
        element = hv.Contours(paths, [self.x, self.y], ["color", *first.tips])
        element.opts(alpha=_alpha(first.color), show_legend=False, backend=self.backend)
        return self._stroked(element, "color", first.width, first.dash, **_hover(first.tips))

    def _rule(self, rule: Rule) -> Iterator[hv.Element]:
        element = hv.HLine(rule.y) if rule.x is None else hv.VLine(rule.x)
        yield self._stroked(element, rule.color, rule.width, rule.dash)
        if rule.text and rule.x is not None:
            earlier = [
                other
                for other in self.scene.layers
                if isinstance(other, Rule) and other.text and (other.x or 0) < rule.x
            ]
            down = 0.7 + 1.2 * (len(earlier) % 4)
            align, side = ("right", -0.3) if rule.x > np.mean(self.scene.x) else ("left", 0.3)
            yield self._notes([Note((rule.x, self.scene.y[1]), rule.text, align, (side, -down))])

    def _boxes(self, layers: list[Boxes]) -> hv.Rectangles:
        first = layers[0]
        table = pd.concat(
            pd.DataFrame(boxes.edges()).assign(fill=boxes.color, edge=boxes.outline, **boxes.tips)
            for boxes in layers
        )
        if self.backend == "bokeh":
            table["fill"] = table["fill"].map(_opaque)
        element = hv.Rectangles(
            table.rename(columns={"left": self.x, "low": self.y}),
            [self.x, self.y, "right", "high"],
            [*first.tips, "fill", "edge"],
            label=self._literal(first.name),
        )
        alpha, width = _alpha(first.color), 2 if first.outline else 0
        edge = "edge" if first.outline else "fill"
        bokeh = {"fill_color": "fill", "fill_alpha": alpha, "line_color": edge, "line_width": width}
        matplotlib = {"facecolor": "fill", "edgecolor": edge, "linewidth": _POINTS_A_PIXEL * width}
        return self._styled(element, bokeh | _hover(first.tips), matplotlib)

    def _points(self, layers: list[Points]) -> Iterator[hv.Scatter]:
        first, tables = layers[0], []
        for points in layers:
            looks = pd.DataFrame(points.looks, columns=["color", "shape", "name"])
            marks = looks.iloc[np.asarray(points.groups, dtype=int)]
            places = {self.x: points.xy[:, 0], self.y: points.xy[:, 1]}
            tables.append(marks.assign(**places, **points.tips))
        table, pixels = pd.concat(tables), first.size * _EM
        tips = first.tips or ({"name": ""} if table["name"].any() else {})
        # matplotlib takes one shape at a time.
        for shape, marks in table.groupby("shape", sort=False):
            yield self._styled(
                hv.Scatter(marks, self.x, list(dict.fromkeys([self.y, "color", *tips]))),
                {"marker": shape, "size": pixels, **_hover(tips)},
                {"marker": style.MATPLOTLIB_MARKERS[shape], "s": (_POINTS_A_PIXEL * pixels) ** 2},
                color="color",
            )

    def _ring(self, ring: Ring) -> Iterator[hv.Element]:
        circle = hv.Ellipse(*ring.place, tuple(1.2 * np.abs(self._em())), kdims=[self.x, self.y])
        yield self._stroked(circle, _INK, 2)
        yield self._notes([Note(ring.place, ring.text, shift=(0, 1.4))])

    def _area(self, area: Area) -> hv.Polygons:
        return self._styled(
            hv.Polygons([area.outline], [self.x, self.y]),
            {"fill_color": area.color, "line_width": 0},
            {"color": area.color, "facecolor": area.color, "linewidth": 0},
        )

    def _arrow(self, arrow: Arrow) -> hv.Path:
        start, end, em = np.asarray(arrow.start), np.asarray(arrow.end), self._em()
        back_x, back_y = (start - end) / em
        angles = np.arctan2(back_y, back_x) + np.array([0.5, -0.5])
        length = min(0.5, np.hypot(back_x, back_y))
        left, right = end + length * em * np.column_stack([np.cos(angles), np.sin(angles)])
        strokes = [np.array([start, end]), np.array([left, end, right])]
        return self._stroked(hv.Path(strokes, [self.x, self.y]), _INK, 2)

    def _notes(self, notes: list[Note]) -> hv.Labels:
        first, em = notes[0], self._em()
        rows = [(*(note.place + em * note.shift), self._literal(note.text)) for note in notes]
        pixels, weight = first.size * _EM, "bold" if first.bold else "normal"
        return self._styled(
            hv.Labels(rows, [self.x, self.y], "text"),
            {
                "text_align": first.align,
                "text_font_size": f"{pixels:g}px",
                "text_font_style": weight,
                "text_color": _INK,
            },
            {
                "horizontalalignment": first.align,
                "size": _POINTS_A_PIXEL * pixels,
                "weight": weight,
                "color": _INK,
            },
        )

    def _image(self, image: Image) -> hv.Image:
        bounds = image.x[0], image.y[0], image.x[1], image.y[1]
        return self._styled(
            hv.Image(image.cells[::-1], [self.x, self.y], self.value, bounds=bounds),
            {"colorbar_opts": {"width": 10}, "tools": ["hover"]},
            {},
            cmap=image.colors(),
            clim=tuple(image.values),
            colorbar=True,
            clabel="",
        )


def _hover(tips: Tips) -> PlotOptions:
    return {"hover_tooltips": list(tips)} if tips else {}
