"""Sends frames no faster than the browser paints them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import panel as pn
import param

from histolearn_app.widgets.event_loop import Schedule, tab_scheduler
from histolearn_app.widgets.panel_internals import TrackedComponent, send_without_delay

# The server draws one frame while the browser paints another, and a third may be painted already,
# since the browser acknowledges only every second one.
_IN_FLIGHT = 3


class Pacer(TrackedComponent):
    """An invisible component through which the browser acknowledges the painted frames."""

    sent = param.Integer(0)
    pulse = param.Integer(0)
    is_flat_out = param.Boolean(False, doc="Whether training has no time to spare for glides.")

    _esm = "pacer.js"

    def __init__(
        self, start: Callable[[], None], draw: Callable[[], bool], stop: Callable[[], None]
    ) -> None:
        super().__init__(width=0, height=0, margin=0, css_classes=["pacer"])
        self._start, self._draw, self._stop = start, draw, stop
        self._painted = 0
        self._requested = False
        self._schedule: Schedule | None = None

    def request_draw(self) -> None:
        """Ask, from any thread, for a draw on the event loop."""
        if self._schedule and not self._requested and self._has_room():
            self._requested = True
            with suppress(RuntimeError):  # the tab may close at any moment
                self._schedule(self._draw_if_room)

    def _has_room(self) -> bool:
        return self.sent - self._painted < _IN_FLIGHT

    def _handle_msg(self, data: Any) -> None:
        doc = pn.state.curdoc
        if self._schedule is not None:
            if data == self._painted and doc is not None and doc.session_context:
                # Panel 1.9, the last for Python 3.11, can leave a message queued until the next.
                self.pulse += 1
            self._painted = max(self._painted, int(data))
            self.request_draw()
        elif doc is not None and doc.session_context:
            send_without_delay(doc)
            # Panel drops held changes until the browser reports the whole document ready.
            schedule = tab_scheduler()
            pn.state.onload(lambda: self._connect(schedule))
        else:
            self._connect(tab_scheduler())

    def _connect(self, schedule: Schedule) -> None:
        self._schedule, self._painted = schedule, self.sent
        self._start()
        self.request_draw()

    def _draw_if_room(self) -> None:
        self._requested = False
        if not self.is_shown() or not self._has_room():
            return
        with self.changes_held():
            if self._draw():
                self.sent += 1

    def close(self) -> None:
        self._schedule = None
        self._stop()
