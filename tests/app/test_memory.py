"""A closed tab's memory goes back to the system."""

import asyncio
import platform
import subprocess
import sys

import pytest
from bokeh.document import Document
from bokeh.server.callbacks import PeriodicCallback
from panel.io.state import set_curdoc

from histolearn_app.hosts import page

# Threads fill cycles with blocks too small for mmap, as training does, and then let go of them.
SCRIPT = """
import gc, threading, psutil
from histolearn_app.hosts import memory

def train():
    timeline = [b"x" * 50_000 for _ in range(1000)]
    timeline.append(timeline)
    kept.append(b"x" * 50_000)

def mebibytes():
    return psutil.Process().memory_info().rss // 2**20

gc.disable()
memory.share_one_heap()
memory._QUIET_SECONDS, kept, start = 0, [], mebibytes()
for _ in range(2):
    (thread := threading.Thread(target=train)).start()
    thread.join()
full = mebibytes()
memory.return_memory_soon()
memory._timer.join()
print(full - start, mebibytes() - start)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has to be asked")
def test_what_threads_left_in_cycles_is_returned():
    full, left = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT]).split())
    assert full > 80 and left < 10


def test_a_tab_renews_its_things_until_it_closes_by_no_timer_of_its_document(monkeypatch):
    renewals, doc = [], Document()
    monkeypatch.setattr(page, "prepare_process", lambda: None)
    monkeypatch.setattr(page, "return_memory_soon", lambda: None)
    monkeypatch.setattr(page, "_RENEWAL_MS", 1)
    monkeypatch.setattr(page.UploadCache, "renew", lambda _: renewals.append(None))

    async def visit():
        with set_curdoc(doc):
            page.create_page()
        while len(renewals) < 2:
            await asyncio.sleep(0.01)
        for close in doc.session_destroyed_callbacks:
            close(None)
        renewals.clear()
        await asyncio.sleep(0.05)

    asyncio.run(asyncio.wait_for(visit(), 30))
    assert renewals == []
    # Bokeh's timers sleep on after the session, and keep all of it alive.
    assert not any(isinstance(callback, PeriodicCallback) for callback in doc.session_callbacks)
