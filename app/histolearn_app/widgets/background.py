"""Long work in a thread, with its results delivered on the event loop."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from typing import Any, Generic, TypeVar

from histolearn_app.training.threads import start_thread
from histolearn_app.widgets.event_loop import tab_scheduler

Item = TypeVar("Item")
# Items that arrive within this many seconds are delivered together, and drawn once.
_GATHER = 0.4
_current = threading.local()


class Background(Generic[Item]):
    """Run a generator in a thread. Create this in a tab's callback, such as a button's action.

    `deliver` gets the new items in order, and `finish` then gets the error, or None. A
    generator yields None to offer a place to stop. Nothing is called after `cancel`.
    """

    def __init__(
        self,
        items: Iterable[Item | None],
        deliver: Callable[[list[Item]], None],
        finish: Callable[[Exception | None], None],
    ) -> None:
        self._deliver, self._finish = deliver, finish
        self._schedule = tab_scheduler()
        self._arrived: deque[Item] = deque()
        self._cancelled, self._requested = threading.Event(), threading.Event()
        self.thread = start_thread(
            lambda: self._work(items), "histolearn-background", self._cancelled
        )

    @staticmethod
    def report(item: Any) -> None:
        """Deliver an item from a callback deep inside the generator; stop there if cancelled."""
        job = _current.job
        if job._cancelled.is_set():
            raise CancelledError
        job._arrived.append(item)
        job._request_delivery()

    def cancel(self) -> None:
        """Kill the work's process, or else stop at the next yield or kernel. Do not wait."""
        self._cancelled.set()

    def _work(self, items: Iterable[Item | None]) -> None:
        failure, _current.job = None, self
        try:
            for item in items:
                if self._cancelled.is_set():
                    return
                if item is not None:
                    self._arrived.append(item)
                    self._request_delivery()
        except Exception as error:
            failure = error
        self._on_loop(lambda: self._end(failure))

    def _request_delivery(self) -> None:
        if not self._requested.is_set():
            self._requested.set()
            timer = threading.Timer(_GATHER, self._on_loop, [self._hand_over])
            timer.daemon = True
            timer.start()

    def _on_loop(self, call: Callable[[], None]) -> None:
        def unless_cancelled() -> None:
            if not self._cancelled.is_set():
                call()

        try:
            self._schedule(unless_cancelled)
        except RuntimeError:  # the tab or the loop has closed
            self.cancel()

    def _hand_over(self) -> None:
        self._requested.clear()
        if items := [self._arrived.popleft() for _ in range(len(self._arrived))]:
            self._deliver(items)

    def _end(self, failure: Exception | None) -> None:
        self._hand_over()
        self._finish(failure)
