"""Reset, play, step, the timeline and the speed."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from histolearn_app.components.slider import Slider
from histolearn_app.state import Store
from histolearn_app.views.base import View


class Transport(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._play = pmui.Button(on_click=self._toggle, width=96, margin=0)
        self._timeline = Slider(partial(setattr, store, "seek"), [0], label="Iteration")
        store.param.watch(self._show, ["playing", "progress"])
        self._show()

    def __panel__(self) -> pn.Row:
        speed = pmui.Select.from_param(
            self.store.param.speed, description="", size="small", width=104, margin=0
        )
        return pn.Row(
            self._button("Reset", "replay"),
            self._play,
            self._button("Step", "skip_next"),
            self._timeline,
            speed,
            sizing_mode="stretch_width",
            margin=0,
            styles={"gap": "10px", "align-items": "center"},
        )

    def _button(self, label: str, icon: str) -> pmui.Button:
        def press(_: Any) -> None:
            self.store.param.trigger(label.lower())

        return pmui.Button(label=label, icon=icon, variant="outlined", margin=0, on_click=press)

    def _toggle(self, _: Any) -> None:
        if self.store.running:
            self.store.playing = False
        else:
            self.store.param.trigger("play")

    def _show(self, *_: Any) -> None:
        label, icon = ("Pause", "pause") if self.store.running else ("Play", "play_arrow")
        self._play.param.update(label=label, icon=icon)
        progress = self.store.progress
        if progress is None or progress.frame is None:
            return
        now, last = progress.frame.iteration, progress.history[-1].iteration
        note = " · finished" if progress.phase == "finished" else f" of {last}" * (now < last)
        self._timeline.param.update(stops=list(range(last + 1)), value=now, readout=f"{now}{note}")
