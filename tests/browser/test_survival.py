"""A page outlives its connection, a reload and its server."""

import re
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from histolearn.datasets import load_dataset
from tests.browser.driver import Driver
from tests.browser.harness import PANEL_SERVE, open_watched_page, running_server
from tests.browser.proxy import Proxy

pytestmark = pytest.mark.browser

# Notes where each load of the page takes up the run. A first step may show before the server hears.
FIRST_ITERATION = """
const find = (root) => root.querySelector('input[aria-label*="Iteration"]')
    ?? [...root.querySelectorAll("*")].map((e) => e.shadowRoot && find(e.shadowRoot)).find(Boolean)
const timer = setInterval(() => {
    const iteration = parseInt(find(document)?.getAttribute("aria-valuetext"))
    if (iteration > 1) {
        window.firstIteration = iteration
        clearInterval(timer)
    }
}, 100)"""


def after_reload(page, cause):
    with page.expect_event("load", timeout=90_000):
        cause()
    return Driver(page)


def test_a_run_on_an_upload_survives_all_but_the_server(browser, server, tmp_path):
    toy = load_dataset("toy")
    pd.DataFrame(toy.X, columns=list("abc")).assign(kind=toy.y).to_csv(
        tmp_path / "mine.csv", index=False
    )
    with closing(Proxy(server.port)) as proxy:
        url = f"http://127.0.0.1:{proxy.port}/app?dataset=toy&speed=1"
        page, faults = open_watched_page(browser, url)
        driver, banner = Driver(page), page.locator("#connection")
        chosen = page.get_by_role("combobox", name="Data set").locator("option:checked")
        driver.press("Study")
        page.get_by_label("Drop a file here").set_input_files(tmp_path / "mine.csv")
        expect(page).to_have_url(re.compile("view=data"))
        driver.press("Train on this")
        expect(page).to_have_url(re.compile("own_data="))
        expect(chosen).to_contain_text("Your data: mine")
        driver.reach(3)
        driver.pause()
        driver.press("Pin")
        paused_at, curve = driver.iteration(), driver.curve("Objective", "total")
        expect(page).to_have_url(re.compile(f"playing=false&iteration={paused_at}&"))

        page.go_back()
        expect(page.get_by_text("What it reads")).to_be_visible()
        page.go_forward()
        expect(driver.headline).to_be_visible()
        assert driver.iteration() == paused_at

        with page.expect_event("load", timeout=90_000):
            proxy.silence()
            expect(banner).to_contain_text("No answer from the server")
        driver = Driver(page)
        driver.expect_iteration(f"^{paused_at}$")
        assert driver.curve("Objective", "total") == curve
        expect(chosen).to_contain_text("Your data: mine")
        driver.until(
            lambda: "pinned" in [line["name"] for line in driver.layers("kNN error", "line")]
        )
        expect(banner).to_be_hidden()

        # The address of a run in play has no iteration, yet a reload takes it up.
        driver.press("Play")
        driver.reach(paused_at + 1)
        expect(page).not_to_have_url(re.compile("iteration="))
        page.add_init_script(FIRST_ITERATION)
        driver = after_reload(page, page.reload)
        assert page.wait_for_function("window.firstIteration").json_value() > paused_at

        # What answers after this cut is a server that never saw the upload.
        with running_server(PANEL_SERVE) as restarted:
            proxy.cut()
            expect(banner).to_contain_text("connection to the server is lost")
            after_reload(page, lambda: setattr(proxy, "target", restarted.port))
            notice = page.locator(".notice .text")
            expect(notice).to_contain_text("an uploaded data set, which is not here")
            expect(notice).to_contain_text("The pinned run is lost")
            page.context.close()
    expected = ("Failed to load resource", "not connected so cannot send", "WebSocket")
    assert [fault for fault in faults if not any(words in fault for words in expected)] == []
