"""How soon Ctrl-C and Cancel act, and how long another visitor's run holds a slider.

Run with `python -m tests.benchmarks.stopping [ctrl-c] [visitors] [--busy]`. With --busy, a
spinning process competes for each core. The Papers row needs HISTOLEARN_DATA.
"""

import argparse
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil
from joblib import cpu_count

from tests.benchmarks.dashboard import TIME_SLIDER
from tests.browser.driver import Driver
from tests.browser.harness import (
    HISTOLEARN_SERVE,
    open_watched_page,
    running_browser,
    running_server,
)

CALLS = """
import os, signal, threading, time
import numpy as np
from scipy import sparse
from histolearn import CDML
from histolearn.distances import pairwise
from histolearn.distances.neighbors import nearest

signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
dense = rng.random((40_000, 400), np.float32)
wide = sparse.random_array((60_000, 4000), density=0.02, format="csr", rng=rng)
calls = {
    "nearest": lambda n, jobs: nearest(None, dense[:n], 3, n_jobs=jobs),
    "nearest, sparse": lambda n, jobs: nearest(None, wide[:n], 3, n_jobs=jobs),
    "pairwise": lambda n, jobs: pairwise(dense[:n][:4000], dense[:n], "jensenshannon", jobs),
    "CDML.fit": lambda n, jobs: CDML(100, n_jobs=jobs).fit(dense[:n], np.arange(40_000)[:n] % 5),
}
for name, call in calls.items():
    call(100, 1)
    for jobs in 1, 2:
        sent = time.perf_counter() + 1.5
        threading.Timer(1.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            call(None, jobs)
        except KeyboardInterrupt:
            delay, used = time.perf_counter() - sent, time.process_time()
            time.sleep(0.3)
            used = time.process_time() - used
            print(f"Ctrl-C, {name:16} {jobs} threads {delay:5.2f} s, then {used:.2f} s of CPU")
"""


def ctrl_c():
    subprocess.run([sys.executable, "-c", CALLS], check=True)
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "noise.npz")
        np.savez(path, X=rng.poisson(3, (8000, 200)), y=rng.integers(5, size=8000))
        for method in "auto", "svm", "forest":
            command = subprocess.Popen(
                [sys.executable, "-m", "histolearn_app.cli", "compare", path, "--methods", method],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            while cpu_seconds(command.pid) < 6 and command.poll() is None:
                time.sleep(0.1)
            sent = time.perf_counter()
            command.send_signal(signal.SIGINT)
            assert b"Traceback" not in command.communicate()[1] and command.returncode == 130
            print(f"Ctrl-C, histolearn compare, {method:7}{time.perf_counter() - sent:5.2f} s")


def cpu_seconds(pid):
    """Of a process and its children, living or not."""
    total, top = 0, psutil.Process(pid)
    for process in [top, *top.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def start_compare(driver):
    for name in "Study", "2. Verdict", "Choose methods":
        driver.press(name)
    driver.page.locator(".compare select").select_option(label="50 splits")
    driver.press("Run")


def start_papers(driver):
    driver.press("Papers")
    driver.choose("Experiment", "All of them")
    driver.press("Run")


def start_tune(driver):
    driver.choose("Data set", "amazon")
    driver.until(lambda: "× 800" in driver.page.locator(".heatmap .text").text_content())
    driver.pause()
    driver.press("Tune")
    driver.press("Search")


def slider_delays(driver, seconds):
    curves, delays = driver.plot("kNN error").element_handle(), []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        position = round(100 * float(driver.reading("Balance"))) % 90 + 1
        delays.append(driver.slider("Balance").evaluate(TIME_SLIDER, [curves, position]))
        driver.page.wait_for_timeout(100)
    return f"slider {statistics.median(delays):4.0f} ms (worst {max(delays):4.0f})"


def seconds_to_cancel(driver, server):
    """Until the server and its workers use under a tenth of a core."""
    driver.page.get_by_role("button", name="Cancel", exact=True).last.dispatch_event("click")
    start = time.perf_counter()
    while True:
        now, used = time.perf_counter(), cpu_seconds(server.pid)
        time.sleep(0.3)
        if cpu_seconds(server.pid) - used < 0.03:
            return now - start


def visitors():
    with (
        tempfile.TemporaryDirectory() as cache,
        running_server(HISTOLEARN_SERVE, env={"XDG_CACHE_HOME": cache}) as server,
        running_browser() as browser,
    ):
        other = Driver(open_watched_page(browser, server.url)[0])
        other.finish()
        lecturer = Driver(open_watched_page(browser, server.url)[0])
        print(f"{'alone':8} {slider_delays(lecturer, 4)}")
        starts = {"Compare": start_compare, "Papers": start_papers, "Tune": start_tune}
        for name, start in starts.items():
            start(other)
            delays = slider_delays(lecturer, 5 if name == "Tune" else 14)
            lecturer.pause()
            print(f"{name:8} {delays}   Cancel {seconds_to_cancel(other, server):.1f} s")
            other.press("Train")
            lecturer.press("Play")


def main():
    parts = {"ctrl-c": ctrl_c, "visitors": visitors}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--busy", action="store_true")
    arguments = parser.parse_args()
    with ExitStack() as spinners:
        for _ in range(cpu_count() if arguments.busy else 0):
            spinners.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
        for part in arguments.parts:
            parts[part]()


if __name__ == "__main__":
    main()
