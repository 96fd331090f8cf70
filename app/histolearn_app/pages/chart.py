"""A still figure in a page, drawn off the event loop: HoloViews would hold every tab's sliders."""

import threading
from collections.abc import Iterator
from typing import Any

import panel as pn
from bokeh.document import Document

from histolearn_app.figures.scene import Scene
from histolearn_app.widgets.background import Background

# HoloViews keeps its options in one table, and each drawing thread competes for the GIL.
drawing = threading.Lock()


class Chart:
    """`pane` shows the last scene given to `show`, once that is drawn."""

    def __init__(self) -> None:
        self.pane = pn.pane.Bokeh(sizing_mode="stretch_width", margin=0)
        self._scene: Scene | None = None

    def clear(self) -> None:
        self._scene = self.pane.object = None

    def show(self, scene: Scene, height: int, title: str = "") -> None:
        def draw() -> Iterator[Any]:
            with drawing:
                if scene is not self._scene:
                    return
                figure = _bokeh_figure(scene, height, title)
            yield figure

        def place(figures: list[Any]) -> None:
            if scene is self._scene:
                self.pane.object = figures[0]

        self._scene, self.pane.height = scene, height
        Background(draw(), place, _raise_if_any)


def _bokeh_figure(scene: Scene, height: int, title: str) -> Any:
    from histolearn_app.figures.page_chart import page_chart, to_bokeh  # slow to import

    figure = to_bokeh(page_chart(scene, height, title), Document())
    figure.update(sizing_mode="stretch_width", width=None)
    return figure


def _raise_if_any(error: Exception | None) -> None:
    if error is not None:
        raise error
