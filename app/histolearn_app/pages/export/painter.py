"""Paints scenes with matplotlib, as scene.js does in a browser. Sizes are in pixels.

The GIF has this painter because figures/still.py is too slow for it: drawing the three plots of 12
frames through HoloViews took 11 times the CPU time of making the whole GIF from the same frames.
"""

import base64
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from histolearn_app.figures.style import MATPLOTLIB_MARKERS

CanvasLayer = dict[str, Any]

DPI = 72  # makes a point a pixel
INK, MUTED, GRID, PAPER = "#1b1f24", "#555b63", "#e4e6e9", "#ffffff"
SMALL = 14
_DASHES: dict[str, Any] = {"dashed": (0, (3.5, 2)), "dotted": (0, (1, 2))}
# matplotlib's own font has no Chinese, Japanese or Korean, so these fill in where installed.
_FALLBACKS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_FAMILIES = ["DejaVu Sans", *sorted(set(_FALLBACKS) & set(fontManager.get_font_names()))]


def lettering(size: float = SMALL, color: str = MUTED, **more: Any) -> dict[str, Any]:
    """Options for text that is shown as typed: a $ in a name starts no formula."""
    literal = {"parse_math": False, "usetex": False}
    return {"size": size, "color": color, "family": _FAMILIES, **literal, **more}


def color_map(layer: CanvasLayer) -> ListedColormap:
    """The heatmap's colours from its lowest value to its highest."""
    at = np.linspace(0, 1, 1025)
    if layer.get("stretch") and layer["values"][0] < 0:
        at = 0.5 + np.sign(at - 0.5) * np.sqrt(np.abs(at - 0.5) / 2)
    elif layer.get("stretch"):
        at = np.sqrt(at)
    return ListedColormap(LinearSegmentedColormap.from_list("", layer["palette"])(at))


def paint_axes(axes: Axes, scene: dict[str, Any]) -> None:
    axes.set(xlim=scene["x"], ylim=scene["y"], facecolor=PAPER, autoscale_on=False)
    if "x_label" not in scene:
        axes.set_axis_off()
        return
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=5, labelsize=SMALL, labelcolor=MUTED)
    axes.set_xlabel(scene["x_label"], **lettering(), labelpad=2)
    axes.set_ylabel(scene["y_label"], **lettering())
    for axis, most in ((axes.xaxis, 7), (axes.yaxis, 5)):
        ticks = MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        axis.set_major_locator(ticks)
    axes.grid(axis="y", color=GRID, linewidth=1)


def paint_color_bar(axes: Axes, layer: CanvasLayer) -> None:
    colors = ScalarMappable(Normalize(*layer["values"]), color_map(layer))
    axes.figure.colorbar(colors, cax=axes, ticks=MaxNLocator(2), format="{x:g}")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=4, labelsize=SMALL, labelcolor=MUTED)


def legend_key(kind: str, color: str) -> Line2D:
    """The sample for a span of class "key …"."""
    look = kind.split()[-1]
    if look in MATPLOTLIB_MARKERS:
        return Line2D(
            [], [], color=color, marker=MATPLOTLIB_MARKERS[look], markersize=8, linestyle=""
        )
    return Line2D([], [], color=color, linewidth=2.5, linestyle=_DASHES.get(look, "-"))


def paint_layers(axes: Axes, scene: dict[str, Any]) -> Iterator[Artist]:
    """Add the scene's layers to the axes, and yield them from back to front."""
    labels = 0
    for layer in scene["layers"]:
        yield from _PAINTERS[layer["kind"]](axes, layer)
        if layer["kind"] == "rule" and layer["text"]:
            yield _rule_label(axes, layer, labels)
            labels += 1


def _unpack(packed: dict[str, str]) -> np.ndarray:
    ((dtype, text),) = packed.items()
    return np.frombuffer(base64.b64decode(text), f"<{dtype}")


def _stroke(layer: CanvasLayer) -> dict[str, Any]:
    dashes = _DASHES.get(layer.get("dash", ""), "-")
    return {"color": layer["color"], "linewidth": layer.get("width", 1), "linestyle": dashes}


def _line(axes: Axes, layer: CanvasLayer) -> Iterator[Artist]:
    x, y = _unpack(layer["x"]), _unpack(layer["y"])
    yield from axes.plot(x, y, marker="o" * (len(x) == 1), **_stroke(layer))


def _rule(axes: Axes, layer: CanvasLayer) -> Iterator[Artist]:
    if layer["x"] is None:
        yield axes.axhline(layer["y"], **_stroke(layer))
    else:
        yield axes.axvline(layer["x"], **_stroke(layer))


def _rule_label(axes: Axes, layer: CanvasLayer, number: int) -> Artist:
    late = layer["x"] > np.mean(axes.get_xlim())
    return axes.annotate(
        layer["text"],
        (layer["x"], 1),
        (-4 if late else 4, -2 - 1.2 * SMALL * (number % 4)),
        xycoords=axes.get_xaxis_transform(),
        textcoords="offset points",
        path_effects=[withStroke(linewidth=4, foreground=PAPER)],
        **lettering(color=INK, ha="right" if late else "left", va="top"),
    )


def _points(axes: Axes, layer: CanvasLayer) -> Iterator[Artist]:
    x, y, groups = (_unpack(layer[name]) for name in ("x", "y", "groups"))
    # Classes that look alike are drawn together, since there may be hundreds.
    looks = [(color, shape) for color, shape, _ in layer["looks"]]
    for color, shape in dict.fromkeys(looks):
        members = np.array([look == (color, shape) for look in looks])[groups]
        # Soft edges on a thousand moving markers would double the size of a GIF.
        look: Any = {"marker": MATPLOTLIB_MARKERS[shape], "markersize": 7, "markeredgewidth": 0}
        yield from axes.plot(
            x[members], y[members], color=color, ls="", antialiased=False, clip_on=False, **look
        )


def _image(axes: Axes, layer: CanvasLayer) -> Iterator[Artist]:
    cells = color_map(layer)(_unpack(layer["levels"]).reshape(layer["shape"]) / 65535, bytes=True)
    extent = (*layer["x"], *layer["y"])
    yield axes.imshow(cells, extent=extent, origin="lower", aspect="auto", interpolation="nearest")


_PAINTERS = {"line": _line, "rule": _rule, "points": _points, "image": _image}
