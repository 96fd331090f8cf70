"""Links, keys and the projector."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driver import Driver
from tests.browser.harness import running_server
from tests.browser.remote_tab import RemoteTab

pytestmark = pytest.mark.browser


def test_a_link_gives_the_same_run(open_page):
    driver = Driver(open_page("dataset=toy&seed=3&speed=inf"))
    driver.finish()
    driver.drag("Balance", 0.9)
    expect(driver.page).to_have_url(re.compile("before="))
    driver.finish()
    driver.settle()
    link = driver.page.url.split("?")[1]
    student = Driver(open_page(f"{link}&hide=header,controls&theme=dark&beta=<b>"))
    student.finish()
    student.settle()
    assert student.curve("Objective", "total") == driver.curve("Objective", "total")
    assert student.marks() == driver.marks() != []
    expect(student.page.locator(".notice .text")).to_contain_text("not '<b>'")
    expect(student.slider("Balance")).to_be_hidden()
    expect(student.page.get_by_role("button", name="Projector")).to_be_hidden()


def test_keys_drive_the_run_and_large_type_fits_a_small_screen(open_page):
    driver = Driver(open_page("playing=false&speed=3", size=(1024, 768)))
    page = driver.page
    page.keyboard.press("s")
    driver.expect_iteration("^1$")
    page.keyboard.press("p")
    expect(driver.advice).to_contain_text("Pinned")
    page.keyboard.press("Space")
    driver.reach(3)
    page.keyboard.press("r")
    driver.expect_iteration("^0$")

    small = driver.headline.bounding_box()["height"]
    driver.press("Projector")
    driver.until(lambda: driver.headline.bounding_box()["height"] > 1.25 * small)
    driver.settle()
    boxes = [part.bounding_box() for part in (driver.slider("Iteration"), driver.headline)]
    assert boxes[0]["y"] + boxes[0]["height"] <= boxes[1]["y"]
    for plot in "Heatmap", "Map", "kNN error", "Logistic against hinge":
        box = driver.plot(plot).bounding_box()
        assert box["width"] > 250 and box["x"] + box["width"] <= 1024


def test_closing_tabs_ends_their_training():
    async def visit(server):
        process = psutil.Process(server.pid)
        # At this speed the runs would outlast the test.
        tabs = [await RemoteTab().open(f"{server.url}?speed=1") for _ in range(3)]
        while not all(tab.iteration > 1 for tab in tabs):
            await asyncio.sleep(0.1)
        await asyncio.gather(*(tab.move_balance(0.6) for tab in tabs))
        training = process.num_threads()
        for tab in tabs:
            tab.close()
        while process.num_threads() > training - len(tabs):
            await asyncio.sleep(0.2)
        return [tab.iteration for tab in tabs]

    # A server of its own, so that the threads are these tabs'. Playwright may hold this loop.
    with running_server() as server, ThreadPoolExecutor(1) as pool:
        reached = pool.submit(asyncio.run, asyncio.wait_for(visit(server), 80)).result()
    assert all(1 < iteration < 20 for iteration in reached)


def test_a_page_that_outlives_its_session_still_needs_no_network(open_page):
    page = open_page("dataset=toy")

    def arrive_late(route):
        page.wait_for_timeout(6500)  # the test server drops an unused session after 5 s
        route.continue_()

    page.route("**/bokeh.min.js*", arrive_late)
    page.reload()
    Driver(page).reach(1)
    link = page.locator("link[href*='loading.css']").first
    assert link.evaluate("link => new URL(link.href).origin == location.origin")
