"""Looks after a notebook's run for the time when no output of it is live."""

import asyncio
from uuid import uuid4
from weakref import WeakSet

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
        self._outputs: WeakSet[Document] = WeakSet()
        self._pictured: RunState | None = None
        self._still = still_output(self._run, None)
        self._silent_ticks = 0
        self._watching: asyncio.Task[None] | None = None

    def lifeline(self) -> Lifeline:
        return Lifeline(self._run, self._add_still, self.hear)

    def _add_still(self, output: Document) -> None:
        if output not in self._outputs:  # several panels may share an output
            self._outputs.add(output)
            publish(self._still, self._run)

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
        if self._store.progress is not self._pictured:
            self._pictured = self._store.progress
            self._still = await asyncio.to_thread(still_output, self._run, self._pictured)
            publish(self._still, self._run, update=True)
