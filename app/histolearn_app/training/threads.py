"""Worker threads that end before Python does."""

import atexit
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from weakref import WeakKeyDictionary

from histolearn.evaluation.processes import stop_on

_GRACE_SECONDS = 30  # enough to finish compiling
exiting = threading.Event()  # a worker checks this between its steps
_stops: WeakKeyDictionary[threading.Thread, threading.Event] = WeakKeyDictionary()


def start_thread(
    work: Callable[[], None], name: str, stop: threading.Event = exiting
) -> threading.Thread:
    """Start a thread whose kernels raise `CancelledError` once `stop` is set, as it is at exit."""

    def stoppable_work() -> None:
        stop_on(stop)
        with suppress(CancelledError):
            work()

    thread = threading.Thread(target=stoppable_work, name=name, daemon=True)
    _stops[thread] = stop
    thread.start()
    return thread


@atexit.register
def _wait_for_workers() -> None:
    """Python aborts if it exits while a thread is inside compiled code."""
    exiting.set()
    for stop in list(_stops.values()):
        stop.set()
    for thread in list(_stops):
        thread.join(_GRACE_SECONDS)
