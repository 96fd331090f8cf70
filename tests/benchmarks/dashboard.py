"""Painted frames a second, a slider's delay and the server's memory, in Chromium.

Run with `python -m tests.benchmarks.dashboard`. The amazon rows need HISTOLEARN_DATA.
"""

import statistics
import time

import psutil

from tests.browser.driver import Driver
from tests.browser.harness import open_watched_page, running_browser, running_server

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
COUNT_PAINTS = """async (canvas) => {
    const [start, before] = [performance.now(), canvas.paints]
    await new Promise((resolve) => setTimeout(resolve, 3500))
    return 1000 * (canvas.paints - before) / (performance.now() - start)
}"""


def set_rank(driver, rank):
    slider = driver.slider("Output size")
    while (now := int(driver.reading("Output size"))) != rank:
        slider.press("ArrowRight" if now < rank else "ArrowLeft")
    driver.until(lambda: f"{rank} × " in driver.page.locator(".heatmap .text").text_content())


def measure(driver, name, server):
    page = driver.page
    driver.press("Reset")
    driver.expect_iteration("^0")
    driver.press("Play")
    rate = driver.plot("Heatmap").evaluate(COUNT_PAINTS)
    curves = driver.plot("kNN error").element_handle()
    delays = []
    for position in (52, 54, 56, 58, 60, 62, 64, 50):
        delays.append(driver.slider("Balance").evaluate(TIME_SLIDER, [curves, position]))
        page.wait_for_timeout(450)
    driver.finish()
    memory = psutil.Process(server.pid).memory_info().rss / 2**20
    print(
        f"{name:18} {rate:5.1f} frames/s   slider {statistics.median(delays):4.0f} ms "
        f"(worst {max(delays):.0f})   server {memory:.0f} MiB"
    )


def main():
    with running_server() as server, running_browser() as browser:
        start = time.perf_counter()
        driver = Driver(open_watched_page(browser, server.url)[0])
        driver.reach(1)
        print(f"first moving frame {time.perf_counter() - start:5.1f} s after opening the page")
        measure(driver, "default set", server)
        driver.choose("Data set", "amazon")
        driver.until(lambda: "× 800" in driver.page.locator(".heatmap .text").text_content())
        for rank in (80, 800):
            set_rank(driver, rank)
            measure(driver, f"amazon, r = {rank}", server)


if __name__ == "__main__":
    main()
