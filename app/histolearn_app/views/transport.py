"""Reset, play, step, the timeline and the speed."""

from functools import partial
from typing import Any

import panel as pn

from histolearn_app.components.slider import Slider
from histolearn_app.components.widgets import button, field, row
from histolearn_app.state import Store
from histolearn_app.views.base import View


class Transport(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._play = button("", store.toggle_play, "filled", styles={"width": "5.5rem"})
        self._timeline = Slider(partial(setattr, store, "seek"), [0], label="Iteration")
        store.param.watch(self._show, ["playing", "progress"])
        self._show()

    def __panel__(self) -> pn.Row:
        trigger = self.store.param.trigger
        return row(
            button("Reset", partial(trigger, "reset")),
            self._play,
            button("Step", partial(trigger, "step")),
            self._timeline,
            field(self.store.param.speed, width=104),
            align="end",
        )

    def _show(self, *_: Any) -> None:
        self._play.label = "Pause" if self.store.running else "Play"
        progress = self.store.progress
        if progress is None or progress.frame is None:
            return
        now, last = progress.frame.iteration, progress.history[-1].iteration
        note = " · finished" if progress.phase == "finished" else f" of {last}" * (now < last)
        self._timeline.param.update(stops=list(range(last + 1)), value=now, readout=f"{now}{note}")
