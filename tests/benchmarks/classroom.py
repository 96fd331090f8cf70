"""Opening a page, and twenty tabs training on one server, in Chromium.

Run with `python -m tests.benchmarks.classroom [opening] [crowd]`.
"""

import statistics
import sys
import tempfile
import time

import psutil

from tests.benchmarks.dashboard import TIME_SLIDER
from tests.browser.driver import Driver
from tests.browser.harness import HISTOLEARN_SERVE, running_browser, running_server

TABS = 20
# Polls inside the page, so that the times count from the start of the navigation.
WATCH = """(wanted) => new Promise((resolve) => {
    const find = (root, selector) => root.querySelector(selector) ?? [...root.querySelectorAll("*")]
        .reduce((found, el) => found ?? (el.shadowRoot && find(el.shadowRoot, selector)), null)
    const tests = {
        compiling: () => find(document, ".note")?.textContent.includes("compiling"),
        moving: () => find(document, "canvas[aria-label=Objective]")?.scene?.layers[0].x.length > 1,
    }
    const timer = setInterval(() => {
        if (tests[wanted]()) { clearInterval(timer); resolve(performance.now() / 1000) }
    }, 50)
})"""


def seconds_until(browser, server, wanted):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(server.url, wait_until="domcontentloaded")
    seconds = page.evaluate(WATCH, wanted)
    page.close()
    return seconds


def opening(browser):
    with running_server(HISTOLEARN_SERVE) as server:
        times = [seconds_until(browser, server, "moving") for _ in range(3)]
    print("first moving frame, first to third visit:", *(f"{t:.1f} s" for t in times))
    with (
        tempfile.TemporaryDirectory() as empty,
        running_server(HISTOLEARN_SERVE, env={"NUMBA_CACHE_DIR": empty}) as server,
    ):
        print(f"cold, says it is compiling: {seconds_until(browser, server, 'compiling'):.1f} s")


def crowd(browser):
    with running_server(HISTOLEARN_SERVE) as server:
        memory = lambda: psutil.Process(server.pid).memory_info().rss / 2**20  # noqa: E731
        context, drivers, sizes = browser.new_context(), [], []
        for _ in range(TABS):
            page = context.new_page()
            page.goto(server.url)
            drivers.append(Driver(page))
            drivers[-1].slider("Iteration").press("Home")  # pauses until all are open
            sizes.append(memory())
        for driver in drivers:
            driver.page.locator("button", has_text="Play").dispatch_event("click")
        start, before = time.perf_counter(), [driver.iteration() for driver in drivers]
        delays = []
        for driver in drivers:
            curves = driver.plot("kNN error").element_handle()
            delays.append(driver.slider("Balance").evaluate(TIME_SLIDER, [curves, 60]))
        after = [driver.iteration() for driver in drivers]
        seconds = time.perf_counter() - start
        rates = [(b - a) / seconds for a, b in zip(before, after, strict=True)]
        running = sum("finished" not in driver.reading("Iteration") for driver in drivers)
        print(f"{running} still training, at {min(rates):.1f} to {max(rates):.1f} iterations/s")
        print(f"slider: median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms")
        busy = memory()
        context.close()
        time.sleep(12)
        print(f"server: {sizes[0]:.0f} MiB with one tab, {busy:.0f} with all, {memory():.0f} after")


if __name__ == "__main__":
    with running_browser() as browser:
        for name in sys.argv[1:] or ("opening", "crowd"):
            {"opening": opening, "crowd": crowd}[name](browser)
