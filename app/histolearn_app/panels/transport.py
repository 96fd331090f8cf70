"""Reset, play, step, the timeline, the speed, and the lecturer's tools."""

from functools import partial
from typing import Any

import panel as pn

from histolearn_app.panels.base import View
from histolearn_app.state.store import Store
from histolearn_app.widgets.phone import restyle_on_phone
from histolearn_app.widgets.plain import button, field, row
from histolearn_app.widgets.slider import Slider


def _width(compact: float, usual: float) -> dict[str, str]:
    """A width in rem that no label changes, and that shrinks with a board of under 48 rem."""
    return {"width": f"clamp({compact}rem, {100 * usual / 48:.1f}cqw, {usual}rem)"}


class Transport(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._play = button("", store.toggle_play, "filled", styles=_width(3.1, 4.5))
        self._step = button("Step", partial(store.param.trigger, "step"))
        self._timeline = Slider(partial(setattr, store, "seek"), [0], label="Iteration")
        self._pin = button("", store.toggle_pin, styles=_width(3.1, 4.2))
        self._slow = button("", store.toggle_slow, styles=_width(5.2, 7))
        store.param.watch(self._show, ["playing", "progress", "pinned", "slow"])
        self._show()

    def __panel__(self) -> pn.Row:
        trigger = self.store.param.trigger
        self._timeline.styles = {"flex": "1 1 5.5rem"}
        restyle_on_phone(self._timeline, "flex-basis: 9rem")
        return row(
            button("Reset", partial(trigger, "reset")),
            self._play,
            self._step,
            self._timeline,
            field(self.store.param.speed, width=None, styles=_width(4.6, 6)),
            self._pin,
            self._slow,
            wrap=True,
            gap="4px 6px",
            align="end",
        )

    def _show(self, *_: Any) -> None:
        self._play.label = "Pause" if self.store.running else "Play"
        self._pin.label = "Unpin" if self.store.pinned else "Pin"
        self._slow.label = "All panels" if self.store.slow else "Slow motion"
        progress = self.store.progress
        is_over = progress is not None and progress.phase == "finished" and not progress.can_go_on
        self._play.disabled = self._step.disabled = is_over
        if progress is None or progress.frame is None:
            return
        now, last = progress.frame.iteration, progress.history[-1].iteration
        note = ""
        if progress.phase == "finished":
            note = " · finished"
        elif now < last:
            note = f" of {last}"
        readout = "finished model" if progress.is_only_shown else f"{now}{note}"
        self._timeline.param.update(stops=list(range(last + 1)), value=now, readout=readout)
