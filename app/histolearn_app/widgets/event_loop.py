"""The way back from a worker thread to the event loop, and to the tab that started the work."""

import asyncio
import logging
from collections.abc import Callable

import panel as pn
from bokeh.document import Document

from histolearn_app.widgets.panel_internals import as_current

Schedule = Callable[[Callable[[], None]], object]
_log = logging.getLogger(__name__)


def tab_scheduler() -> Schedule:
    """A function by which any thread runs a call on the loop, with the present tab locked.

    It raises RuntimeError once the loop or the tab has closed.
    """
    doc = pn.state.curdoc
    if doc is None or (context := doc.session_context) is None:
        return asyncio.get_running_loop().call_soon_threadsafe
    # Not the running loop: from Bokeh 3.10 on, a tab's callbacks run in worker threads.
    server_loop = context.server_context.application_context.io_loop
    loop = getattr(server_loop, "asyncio_loop", server_loop)

    def schedule(call: Callable[[], None]) -> None:
        async def run(locked: Document) -> None:
            try:
                with as_current(locked):
                    call()
            except Exception:
                _log.exception("A tab could not be updated")

        if context.destroyed:
            raise RuntimeError("The tab has closed.")
        # Not `add_next_tick_callback`: a document that holds its events can lose such a call.
        asyncio.run_coroutine_threadsafe(context.with_locked_document(run), loop)

    return schedule
