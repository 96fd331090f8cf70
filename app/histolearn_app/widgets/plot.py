"""A canvas for plots that change many times a second."""

from collections.abc import Callable
from typing import Any

import param

from histolearn_app.figures.scene import Scene
from histolearn_app.widgets.base import Component, asset


class _SceneAsJson(param.String):
    """Is given a scene, and holds its JSON."""

    def __set__(self, plot: param.Parameterized, value: Scene | str) -> None:
        super().__set__(plot, value.to_json(sparse=True) if isinstance(value, Scene) else value)


class Plot(Component):
    """Shows a scene. Scenes travel as strings, which Bokeh passes on without inspecting them."""

    scene = _SceneAsJson()
    names = param.String("{}", doc="JSON for a heatmap's tips: columns, rows and pictures.")
    label = param.String(doc="What a screen reader says.")

    _esm = asset("scene.js") + asset("glide.js") + asset("plot.js")
    _stylesheets = [asset("plot.css")]  # noqa: RUF012

    def __init__(
        self,
        label: str,
        press: Callable[[list[float]], None] | None = None,
        zoom: Callable[[dict[str, list[float]]], None] | None = None,
        **params: Any,
    ) -> None:
        super().__init__(label=label, **({"sizing_mode": "stretch_both"} | params))
        self._handlers: dict[str, Any] = {"press": press, "zoom": zoom}

    def _handle_msg(self, data: Any) -> None:
        for gesture, value in data.items():
            if handler := self._handlers.get(gesture):
                handler(value)


class RowPlot(Plot):
    """A plot that can be dragged and zoomed, and calls `pick` with the place of a plain click."""

    _esm = Plot._esm + asset("row_plot.js")

    def __init__(self, label: str, pick: Callable[[list[float]], None], **params: Any) -> None:
        super().__init__(label, **params)
        self._handlers["pick"] = pick


class Pad(Plot):
    """A plot to draw on, even with a finger. Calls `lift` before each stroke's first press."""

    _esm = Plot._esm + asset("pad.js")
    _stylesheets = [*Plot._stylesheets, "canvas { touch-action: none; }"]  # noqa: RUF012

    def __init__(
        self, label: str, press: Callable[[list[float]], None], lift: Callable[[], None]
    ) -> None:
        super().__init__(label, press)
        self._handlers["lift"] = lambda _: lift()
