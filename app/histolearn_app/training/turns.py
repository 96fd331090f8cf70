"""Shares the processor between the tabs that are training."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from joblib import cpu_count

# A longer iteration gives up its place, so that one slow learner cannot stall the other tabs.
_LONG_SECONDS = 0.25
_POLL_SECONDS = 0.05


class Turns:
    """Lets few iterations run at once, since many would starve the event loop of the GIL.

    The next turn goes to whoever has had the least time.
    """

    def __init__(self, places: int) -> None:
        self._places = places
        self._changed = threading.Condition()
        self._used: WeakKeyDictionary[object, float] = WeakKeyDictionary()
        self._waiting: list[object] = []
        self._since: dict[object, float] = {}
        self._clock = 0.0

    @property
    def demand(self) -> int:
        return len(self._waiting) + len(self._since)

    @contextmanager
    def take(self, who: object, give_up: Callable[[], bool]) -> Iterator[bool]:
        """Wait for a turn; yield whether it came before `give_up` was true."""
        with self._changed:
            # Time spent idle earns no credit.
            self._used[who] = max(self._used.get(who, 0.0), self._clock)
            self._waiting.append(who)
            while not (granted := self._is_next(who)) and not give_up():
                self._changed.wait(_POLL_SECONDS)
            self._waiting.remove(who)
            if granted:
                self._clock, self._since[who] = self._used[who], time.monotonic()
        try:
            yield granted
        finally:
            with self._changed:
                if granted:
                    self._used[who] += time.monotonic() - self._since.pop(who)
                self._changed.notify_all()

    def _is_next(self, who: object) -> bool:
        now = time.monotonic()
        free = self._places - sum(now - start < _LONG_SECONDS for start in self._since.values())
        return who in sorted(self._waiting, key=self._used.__getitem__)[: max(0, free)]


# One core is left to the event loop.
turns = Turns(max(1, min(4, cpu_count() - 1)))
