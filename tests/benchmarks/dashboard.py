"""Painted frames a second at the fastest speed, and a slider's delay, in Chromium.

Run with `python -m tests.benchmarks.dashboard [OTHER_CHECKOUT]`. With another checkout, the two
are measured in turns and their ratios printed; `--python` names the other's interpreter. A frame
is a new iteration on the heatmap, never a step of a glide. The amazon row needs HISTOLEARN_DATA.
"""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psutil

from tests.browser.driver import Driver
from tests.browser.harness import (
    PANEL_SERVE,
    ROOT,
    open_watched_page,
    running_browser,
    running_server,
)

# Spelled out, since two checkouts may open with different settings.
CASES = {
    "default set": "&n_components=64&mu=0.9&search=exact",
    "amazon, r = 800": "&dataset=amazon&n_components=800&mu=0.5&search=exact",
}
# From the slider's input event to the paint of a curve that bears the new value as its mark.
TIME_SLIDER = """async (input, [canvas, position]) => {
    const start = performance.now()
    input.value = position
    input.dispatchEvent(new Event("input"))
    while (!canvas.scene.layers.some((layer) => layer.text == `μ = ${position / 100}`)) {
        await new Promise((resolve) => setTimeout(resolve, 2))
    }
    return performance.now() - start
}"""
# From the first paint to the last one within three seconds, as a run may finish sooner.
COUNT_PAINTS = """async (canvas, timeline) => {
    const times = []
    const iterations = []
    let paints = canvas.paints
    await new Promise((resolve) => Object.defineProperty(canvas, "paints", {
        configurable: true,
        get: () => paints,
        set(count) {
            paints = count
            iterations.push(timeline.valueAsNumber)
            if (times.push(performance.now()) == 1) setTimeout(resolve, 3000)
        },
    }))
    return [times.length - 1, iterations.at(-1) - iterations[0], (times.at(-1) - times[0]) / 1000]
}"""


def open_paused(browser, server, query):
    driver = Driver(open_watched_page(browser, f"{server.url}?playing=false{query}")[0])
    driver.settle()
    return driver


def restart(driver, speed):
    driver.choose("Speed", speed)
    driver.press("Reset")
    driver.expect_iteration("^0")
    driver.settle()
    driver.press("Play")


def processor_seconds(server):
    """Of the server's event loop, which is its first thread, and of the browser."""
    loop = psutil.Process(server.pid).threads()[0]
    browser = [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]
    return loop.user_time + loop.system_time, sum(sum(p.cpu_times()[:2]) for p in browser)


def measure(driver, server):
    timeline = driver.slider("Iteration").element_handle()
    restart(driver, "Fastest")
    before = processor_seconds(server)
    frames, iterations, seconds = driver.plot("Heatmap").evaluate(COUNT_PAINTS, timeline)
    after = processor_seconds(server)
    loop, browser = (1000 * (b - a) / frames for a, b in zip(before, after, strict=True))
    restart(driver, "20 / s")
    driver.reach(2)
    curves = driver.plot("kNN error").element_handle()
    delays = []
    for position in (52, 54, 56, 58, 60, 62, 50):
        delays.append(driver.slider("Balance").evaluate(TIME_SLIDER, [curves, position]))
        driver.page.wait_for_timeout(200)
    driver.pause()
    return {
        "frames/s": frames / seconds,
        "iterations/s": iterations / seconds,
        "slider, ms": median(delays),
        "event loop, ms/frame": loop,
        "browser, ms/frame": browser,
    }


def report(case, turns):
    """`turns` holds this checkout's results, and perhaps the other's."""
    print(case)
    for name in turns[0][0]:
        here, *other = (median(result[name] for result in results) for results in turns)
        beside = "".join(f"   other {value:6.1f}   ratio {here / value:.2f}" for value in other)
        print(f"  {name:22} {here:6.1f}{beside}", flush=True)


def serving(root, python=sys.executable):
    env = {"PYTHONPATH": f"{root}/core{os.pathsep}{root}/app"}
    return running_server((python, *PANEL_SERVE[1:]), cwd=root, env=env, path="/app")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="a checkout to compare with")
    parser.add_argument("--python", default=sys.executable, help="for the other checkout")
    parser.add_argument("--turns", type=int, default=1)
    options = parser.parse_args()
    with ExitStack() as stack:
        servers = [stack.enter_context(serving(ROOT))]
        if options.other:
            servers.append(stack.enter_context(serving(options.other.resolve(), options.python)))
        browser = stack.enter_context(running_browser())
        for case, query in CASES.items():
            drivers = [open_paused(browser, server, query) for server in servers]
            turns = [[] for _ in servers]
            for _ in range(options.turns):
                for results, driver, server in zip(turns, drivers, servers, strict=True):
                    results.append(measure(driver, server))
            report(case, turns)
            for driver in drivers:
                driver.page.context.close()


if __name__ == "__main__":
    main()
