"""Opening a page in Chromium, and twenty tabs training on one server.

Run with `python -m tests.benchmarks.classroom [opening] [crowd]`.
"""

import asyncio
import statistics
import sys
import tempfile
import time

import psutil

from tests.browser.harness import HISTOLEARN_SERVE, running_browser, running_server
from tests.browser.remote_tab import RemoteTab

TABS = 20
# Polls inside the page, so that the times count from the start of the navigation.
WATCH = """(wanted) => new Promise((resolve, reject) => {
    setTimeout(reject, 30000, `never ${wanted}`)
    const find = (root, selector) => root.querySelector(selector) ?? [...root.querySelectorAll("*")]
        .reduce((found, el) => found ?? (el.shadowRoot && find(el.shadowRoot, selector)), null)
    const tests = {
        compiling: () => find(document, "#loader")?.innerText.includes("compiling"),
        moving: () => find(document, "canvas[aria-label=Objective]")?.scene?.layers[0].x.length > 1,
    }
    const timer = setInterval(() => {
        if (tests[wanted]()) { clearInterval(timer); resolve(performance.now() / 1000) }
    }, 50)
})"""


def seconds_until(browser, server, wanted):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(server.url, wait_until="commit")
    seconds = page.evaluate(WATCH, wanted)
    page.close()
    time.sleep(8)  # until its session has ended
    return seconds


def opening():
    with running_browser() as browser, running_server(HISTOLEARN_SERVE) as server:
        time.sleep(7)  # the server warms up
        times = [seconds_until(browser, server, "moving") for _ in range(3)]
    print("first moving frame, first to third visit:", *(f"{t:.1f} s" for t in times))
    with (
        running_browser() as browser,
        tempfile.TemporaryDirectory() as empty,
        running_server(HISTOLEARN_SERVE, env={"NUMBA_CACHE_DIR": empty}) as server,
    ):
        print(f"cold, says it is compiling: {seconds_until(browser, server, 'compiling'):.1f} s")


async def lesson(server):
    """Open every tab, keep all of them training, and time each one's slider."""
    tabs = [await RemoteTab().open(server.url) for _ in range(TABS)]
    while not all(tab.iteration for tab in tabs):
        await asyncio.sleep(0.1)
    # A change gives a run another hundred iterations, so none finishes while it is measured.
    await asyncio.gather(*(tab.move_balance(0.51) for tab in tabs))
    start, before, delays = time.perf_counter(), [tab.iteration for tab in tabs], []
    for value in 0.6, 0.7:
        for tab in tabs:
            moved = time.perf_counter()
            await tab.move_balance(value)
            delays.append(1e3 * (time.perf_counter() - moved))
            await asyncio.sleep(0.2)
    seconds = time.perf_counter() - start
    rates = [(tab.iteration - first) / seconds for tab, first in zip(tabs, before, strict=True)]
    print(f"{TABS} tabs train at {min(rates):.1f} to {max(rates):.1f} iterations/s each")
    print(f"slider: median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms")
    busy = memory(server)
    for tab in tabs:
        tab.close()
    await asyncio.sleep(20)
    print(f"server: {busy:.0f} MiB with all tabs, {memory(server):.0f} MiB after they close")


def memory(server):
    return psutil.Process(server.pid).memory_info().rss / 2**20


def crowd():
    with running_server(HISTOLEARN_SERVE) as server:
        time.sleep(7)  # the server warms up
        print(f"server: {memory(server):.0f} MiB before the first tab")
        for _ in range(2):
            asyncio.run(asyncio.wait_for(lesson(server), 120))


if __name__ == "__main__":
    for name in sys.argv[1:] or ("opening", "crowd"):
        {"opening": opening, "crowd": crowd}[name]()
