"""Looks after a notebook's run for the time when no output of it is live."""

import asyncio
from functools import partial
from uuid import uuid4
from weakref import WeakKeyDictionary, WeakSet

from bokeh.document import Document

from histolearn_app.hosts.kernel import publish
from histolearn_app.hosts.session import Session
from histolearn_app.hosts.still import still_output
from histolearn_app.training.frame import RunState
from histolearn_app.widgets.lifeline import Lifeline

# Time is counted in ticks of the kernel's loop, so a long cell does not pass for silence.
_TICK_SECONDS = 0.5
_SILENT_TICKS = 12
_TICKS_A_PICTURE = 10


class NotebookWatchdog:
    """Keeps the still picture up to date, and pauses a run that no output shows any more.

    Jupyter does not say when a page is closed or reloaded, so only silence tells.
    """

    def __init__(self, session: Session) -> None:
        self.paused_unseen = False
        self._session, self._store = session, session.store
        self._run = f"histolearn-{uuid4().hex}"
        self._outputs: WeakKeyDictionary[Document, set[str]] = WeakKeyDictionary()
        self._pictured: RunState | None = None
        self._panels: dict[str, object] = {}  # by the name of their still; None for the dashboard
        self._stills: dict[str, dict[str, str]] = {}
        self._lifelines: WeakSet[Lifeline] = WeakSet()
        self._is_old = False
        self._silent_ticks = 0
        self._watching: asyncio.Task[None] | None = None

    def lifeline(self, name: str = "all", panel: object = None) -> Lifeline:
        still = f"{self._run}-{name}"
        if still not in self._panels:
            self._panels[still], self._stills[still] = panel, still_output(still, None)
            self._pictured = None
        lifeline = Lifeline(still, partial(self._add_still, still), self.hear)
        self._lifelines.add(lifeline)
        return lifeline

    def _add_still(self, still: str, output: Document) -> None:
        if still not in (added := self._outputs.setdefault(output, set())):
            added.add(still)
            publish(self._stills[still], still)

    def retire(self) -> None:
        """Outputs in other cells would stay live, and disagree with the run that follows."""
        self._is_old = True
        for lifeline in self._lifelines:
            lifeline.retire()
        for still, panel in self._panels.items():
            bundle = still_output(still, self._store.progress, panel=panel, is_old=True)
            publish(bundle, still, update=True)
        self._session.stop()

    def hear(self) -> None:
        """Note that an output is live."""
        self._silent_ticks = 0
        if self.paused_unseen:  # the page was only slow, or asleep
            self.paused_unseen = False
            self._session.draw()  # the run may have ended since the last frame was drawn
            progress = self._store.progress
            self._store.playing = progress is None or progress.phase not in ("finished", "failed")
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        store, since_picture = self._store, 0
        while self._silent_ticks < _SILENT_TICKS:
            await asyncio.sleep(_TICK_SECONDS)
            self._silent_ticks += 1
            since_picture += 1
            if not store.running or since_picture >= _TICKS_A_PICTURE:
                since_picture = 0
                await self._update_still()
        if store.running:
            store.playing, self.paused_unseen = False, True

    async def _update_still(self) -> None:
        if self._store.progress is self._pictured:
            return
        self._pictured = progress = self._store.progress
        for still, panel in list(self._panels.items()):
            paint = partial(still_output, still, progress, panel=panel)
            # A panel is painted through pyplot, which must stay on the kernel's thread.
            self._stills[still] = await asyncio.to_thread(paint) if panel is None else paint()
            if not self._is_old:
                publish(self._stills[still], still, update=True)
