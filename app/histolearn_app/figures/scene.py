"""Figures as data. scene.js paints them on a canvas, and still.py hands them to HoloViews."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from bokeh.palettes import interp_palette
from numpy.typing import ArrayLike

Limits = tuple[float, float]
Place = Sequence[float] | np.ndarray
# What the pointer shows in a still figure: under each heading, a value for each mark or for all.
Tips = Mapping[str, ArrayLike]
_MOSTLY_FILLED = 0.8


@dataclass(frozen=True)
class Line:
    """A line with a name shows its values under the pointer. NaN breaks it."""

    x: ArrayLike
    y: ArrayLike
    color: str
    _: KW_ONLY
    name: str = ""
    width: float = 2
    dash: str = ""
    tips: Tips = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    """A line across the whole plot, at x or at y."""

    color: str
    _: KW_ONLY
    x: float | None = None
    y: float | None = None
    text: str = ""
    width: float = 1
    dash: str = ""


@dataclass(frozen=True)
class Boxes:
    left: ArrayLike
    right: ArrayLike
    low: ArrayLike
    high: ArrayLike
    color: str
    _: KW_ONLY
    name: str = ""
    outline: str = ""
    tips: Tips = field(default_factory=dict)

    def edges(self) -> dict[str, np.ndarray]:
        edges = np.broadcast_arrays(np.atleast_1d(self.left), self.right, self.low, self.high)
        return dict(zip(("left", "right", "low", "high"), edges, strict=True))


@dataclass(frozen=True)
class Points:
    """Markers, whose size is in em. A group's look is its colour, its shape and its name."""

    xy: np.ndarray
    groups: ArrayLike
    looks: Sequence[Sequence[str]]
    size: float = 0.7
    tips: Tips = field(default_factory=dict)


@dataclass(frozen=True)
class Ring:
    place: Place
    text: str = ""


@dataclass(frozen=True)
class Area:
    outline: np.ndarray
    color: str


@dataclass(frozen=True)
class Arrow:
    start: Place
    end: Place


@dataclass(frozen=True)
class Note:
    """Text at a place. Its `shift`, rightwards and upwards, and its `size` are in em."""

    place: Place
    text: str
    align: str = "center"
    shift: tuple[float, float] = (0, 0)
    size: float = 1
    bold: bool = False


@dataclass(frozen=True)
class Image:
    """A heatmap with a colour bar. The first row lies at y[0]."""

    cells: np.ndarray
    x: Limits
    y: Limits
    values: Limits
    palette: Sequence[str]
    _: KW_ONLY
    order: np.ndarray | None = None  # the bin in each column
    stretch: bool = False  # spend more colours near 0
    pooled: bool = False  # a cell is the largest of a block
    plain: bool = False  # the rows and columns have no names

    def colors(self) -> list[str]:
        """The colours of evenly spaced values, from the lowest to the highest."""
        at = np.linspace(0, 1, 1025)
        if self.stretch and self.values[0] < 0:
            at = 0.5 + np.sign(at - 0.5) * np.sqrt(np.abs(at - 0.5) / 2)
        elif self.stretch:
            at = np.sqrt(at)
        ramp = interp_palette(tuple(self.palette), 255)
        return [ramp[round(254 * share)] for share in at]


@dataclass(frozen=True)
class Picture:
    """RGB pixels, the first row at the top. The canvas does not paint these."""

    pixels: np.ndarray
    x: Limits
    y: Limits


Layer = Line | Rule | Boxes | Points | Ring | Area | Arrow | Note | Image | Picture


@dataclass(frozen=True)
class Scene:
    """Layers from back to front. An axis is shown if it has a label, even an empty one."""

    x: Limits
    y: Limits
    layers: Sequence[Layer]
    _: KW_ONLY
    x_label: str | None = None
    y_label: str | None = None
    x_ticks: Sequence[str] | None = None  # texts for x = 0, 1, …
    y_ticks: Sequence[str] | None = None  # likewise for y, in still figures only
    whole: bool = False  # ticks at integers only
    equal: bool = False  # square units
    bounds: Mapping[str, Limits] | None = None  # how far x and y may be zoomed out
    pad: tuple[float, float] | None = None  # room for notes at the sides and above and below, in em
    glides: bool = False  # on the canvas, points and cells move here from the scene before

    def to_json(self, *, sparse: bool = False) -> str:
        """The form that scene.js reads. A `sparse` one may leave out an image's lowest cells."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        layers = [_for_canvas(layer, sparse) for layer in self.layers]
        return json.dumps(given | {"layers": layers}, default=lambda array: array.tolist())


def _pack(values: ArrayLike, dtype: str = "<f4") -> dict[str, str]:
    return {dtype[1:]: base64.b64encode(np.asarray(values, dtype).tobytes()).decode()}


def _pack_levels(levels: np.ndarray, sparse: bool) -> dict[str, object]:
    """Most of a learned L is zero, so a bit for each cell says whether its level is sent."""
    filled = levels.ravel() > 0
    if not sparse or filled.mean() > _MOSTLY_FILLED:
        return {"levels": _pack(levels, "<u2")}
    bits = np.packbits(filled, bitorder="little")
    return {"levels": _pack(levels.ravel()[filled], "<u2"), "filled": _pack(bits, "<u1")}


def _for_canvas(layer: Layer, sparse: bool) -> dict[str, object]:
    fields = {"kind": type(layer).__name__.lower(), **vars(layer)}
    fields.pop("tips", None)
    match layer:
        case Line():
            fields.update(x=_pack(layer.x), y=_pack(layer.y))
        case Boxes():
            fields.update({name: _pack(edge) for name, edge in layer.edges().items()})
        case Points():
            x, y = fields.pop("xy").T
            fields.update(x=_pack(x), y=_pack(y), groups=_pack(layer.groups, "<u2"))
        case Ring() | Note():
            fields["x"], fields["y"] = fields.pop("place")
        case Area():
            fields["x"], fields["y"] = map(_pack, fields.pop("outline").T)
        case Arrow():
            ends = np.array([fields.pop("start"), fields.pop("end")])
            fields["x"], fields["y"] = map(_pack, ends.T)
        case Image():
            low, high = layer.values
            levels = np.clip((fields.pop("cells") - low) * (65535 / (high - low)) + 0.5, 0, 65535)
            fields.update(_pack_levels(levels.astype("<u2"), sparse), shape=levels.shape)
            if layer.order is not None:
                fields["order"] = _pack(layer.order, "<u4")
    return fields
