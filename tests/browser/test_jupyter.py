"""The dashboard in a real JupyterLab."""

import json
import re
import sys

import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.browser.driver import Driver
from tests.browser.harness import running_server

pytestmark = pytest.mark.browser
CELLS = (
    """\
from histolearn.datasets import load_dataset
from histolearn_app import explore
toy = load_dataset("toy")
app = explore(toy.X, toy.y)
app""",
    """\
import asyncio, threading
def trainers():
    return sum(thread.name == "histolearn-trainer" for thread in threading.enumerate())
for _ in range(150):
    await asyncio.sleep(0.1 * trainers())
print("trainers:", trainers())""",
    """\
from histolearn_app import plots
model = app.model
plots.heatmap(model) + plots.history(model)""",
    'alone = explore(dataset="toy", playing=False)\nalone.panel("transport")',
    'alone.panel("headline")',
    'alone.panel("bins")',
)
# As on a busy machine: what the page says about a text waits, until `lateEchoes` sends it.
DELAY_ECHOES = """() => {
    const send = WebSocket.prototype.send
    window.lateEchoes = []
    WebSocket.prototype.send = function (data) {
        const text = typeof data == "string" ? data : new TextDecoder().decode(data)
        if (text.includes('"attr":"spans"')) lateEchoes.push(() => send.call(this, data))
        else send.call(this, data)
    }
}"""


@pytest.fixture
def lab(tmp_path):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [blank | {"source": source} for source in CELLS],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (tmp_path / "try.ipynb").write_text(json.dumps(notebook))
    command = (
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port={port}", "--IdentityProvider.token=test"),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--LabApp.expose_app_in_browser=True",
    )
    folders = {f"JUPYTER_{kind}_DIR": tmp_path / kind for kind in ("CONFIG", "DATA", "RUNTIME")}
    with running_server(command, env=folders, cwd=tmp_path, path="/doc/tree/try.ipynb") as server:
        yield server


def run_cell(page, index):
    page.locator(".jp-Cell .cm-content").nth(index).click()
    page.keyboard.press("Control+Enter")


def command(page, name, **arguments):
    page.evaluate(
        "async (call) => { await jupyterapp.commands.execute(...call) }", [name, arguments]
    )


def execute(page, code):
    script = """async (code) => {
        const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session
        return (await kernel.requestExecute({ code }).done).content.status
    }"""
    assert page.evaluate(script, code) == "ok"


def cell(page, index):
    return page.locator(".jp-Cell").nth(index)


@pytest.mark.filterwarnings("ignore:Your element with mimetype")  # Panel's empty output
def test_a_notebook_from_its_first_run_to_a_restart(lab, open_page, tmp_path):
    """One test, since JupyterLab is slow to start."""
    page = open_page("token=test", size=(1280, 1500), server=lab)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    expect(page.get_by_text("(ipykernel) | Idle")).to_be_visible(timeout=60_000)
    run_cell(page, 0)
    driver = Driver(page)
    check_that_the_last_frame_arrives_whole(page, driver)
    check_the_views_and_a_change_of_theme(page, driver)
    check_that_a_rerun_leaves_no_thread(page, driver)
    run_cell(page, 2)
    expect(cell(page, 2).locator(".bk-Figure")).to_have_count(2)
    check_lone_panels(page)
    check_that_a_late_echo_leaves_no_stale_headline(page)
    check_that_a_panel_has_its_own_picture_and_says_when_it_is_old(page)
    assert [url for url in asked if url.startswith("http") and "127.0.0.1" not in url] == []
    check_a_reload_in_mid_run(page, driver)
    check_a_restart_and_an_export(page, driver, tmp_path / "try.ipynb")


def check_that_the_last_frame_arrives_whole(page, driver):
    driver.finish()
    driver.until(lambda: len(driver.curve("kNN error", "held-out")) == driver.iteration() + 1)
    still = cell(page, 0).locator("[class^=still-]")
    expect(still).to_contain_text(f"iteration {driver.iteration()}.")
    expect(still).to_be_hidden()
    painted_by_kernel = still.locator("img").get_attribute("alt")
    assert tuple(map(float, re.findall(r"([\d.]+) %", painted_by_kernel))) == driver.errors()


def check_the_views_and_a_change_of_theme(page, driver):
    output = page.locator(".jp-OutputArea-output").last
    room, last_panel = output.bounding_box(), driver.plot("Correct results").bounding_box()
    for start, size in ("x", "width"), ("y", "height"):
        assert last_panel[start] + last_panel[size] <= room[start] + room[size]
    driver.press("Study")  # its components are first used after the output was shown
    driver.press("2. Verdict")
    expect(page.get_by_text("Which metric suits this data?")).to_be_visible()
    driver.press("1. Files")
    expect(page.get_by_role("table", name="Formats")).to_be_visible()
    driver.press("Train")

    command(page, "apputils:change-theme", theme="JupyterLab Dark")
    is_light_on_dark = """(canvas) => canvas.frame.ink.includes("(255, 255, 255")
        && canvas.frame.paper == "rgb(17, 17, 17)" """
    for name in "kNN error", "Heatmap", "Correct results":
        driver.until(lambda name=name: driver.plot(name).evaluate(is_light_on_dark))
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)


def train_slowly_at_another_balance(driver):
    before = driver.curve("kNN error", "held-out")
    driver.choose("Speed", "1 / s")  # so that this run would outlast the test
    driver.drag("Balance", 1)
    driver.until(lambda: len(driver.curve("kNN error", "held-out")) > len(before))


def expect_no_trainer(page):
    run_cell(page, 1)
    expect(cell(page, 1).locator(".jp-OutputArea-output")).to_have_text("trainers: 0")


def check_that_a_rerun_leaves_no_thread(page, driver):
    train_slowly_at_another_balance(driver)
    run_cell(page, 0)
    expect(driver.slider("Balance")).to_have_attribute("aria-valuetext", "0.5")
    driver.finish()
    expect_no_trainer(page)


def clear_output(page, index):
    cell(page, index).locator(".cm-content").click()
    command(page, "notebook:clear-cell-output")
    expect(cell(page, index).locator(".jp-OutputArea-output")).to_have_count(0)


def check_lone_panels(page):
    transport, headline = cell(page, 3), cell(page, 4)
    run_cell(page, 3)
    run_cell(page, 4)
    expect(headline).to_contain_text("held-out")
    at_start = headline.locator(".headline .text").text_content()
    transport.get_by_role("combobox", name="Speed").select_option(label="1 / s")
    transport.get_by_role("button", name="Play").click()
    expect(headline.locator(".headline .text")).not_to_have_text(at_start)
    clear_output(page, 4)
    timeline = transport.get_by_role("slider", name="Iteration")
    assert "finished" not in timeline.get_attribute("aria-valuetext")
    transport.get_by_role("combobox", name="Speed").select_option(label="Fastest")
    expect(timeline).to_have_attribute("aria-valuetext", re.compile("finished"))


def check_that_a_late_echo_leaves_no_stale_headline(page):
    """Frames A, B, A: an echo of the first A would make the second look like no change."""
    run_cell(page, 4)
    headline = cell(page, 4).locator(".headline .text")
    expect(headline).to_contain_text("held-out")
    at_end = headline.text_content()
    execute(page, "last = alone._store.frame.iteration; alone._store.seek = 0")
    expect(headline).not_to_have_text(at_end)
    page.evaluate(DELAY_ECHOES)
    execute(page, "alone._store.seek = last")
    expect(headline).to_have_text(at_end)
    execute(page, "alone._store.seek = 0")
    expect(headline).not_to_have_text(at_end)
    page.evaluate("lateEchoes.splice(0).forEach((send) => send())")
    execute(page, "alone._store.seek = last")
    expect(headline).to_have_text(at_end)
    assert page.evaluate("lateEchoes.length") == 0


def check_that_a_panel_has_its_own_picture_and_says_when_it_is_old(page):
    run_cell(page, 5)
    picture = cell(page, 5).locator("[class^=still-] img")
    expect(picture).to_have_attribute("alt", re.compile("^Which bins matter"))
    expect(picture).to_be_hidden()
    run_cell(page, 3)
    for index in 4, 5:
        expect(cell(page, index).locator("[class^=still-]")).to_contain_text("of an old run")
        expect(cell(page, index).locator("[class^=still-]")).to_be_visible()
    expect(cell(page, 4).locator(".headline .text")).to_be_hidden()


def check_a_reload_in_mid_run(page, driver):
    for index in 5, 4, 3, 2:
        clear_output(page, index)
    train_slowly_at_another_balance(driver)
    picture = cell(page, 0).locator("[class^=still-] img")
    expect(picture).to_have_attribute("alt", re.compile("μ = 1,"))
    command(page, "docmanager:save")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(picture).to_be_visible(timeout=60_000)
    expect(picture).to_have_attribute("alt", re.compile("μ = 1,"))
    expect(cell(page, 0).get_by_text("run this cell again")).to_be_visible()
    expect(driver.slider("Balance")).to_be_attached()
    expect(driver.slider("Balance")).to_be_hidden()
    expect(page.get_by_text(re.compile(r"\(ipykernel\) \| (Idle|Busy)"))).to_be_visible()
    clear_output(page, 0)
    expect_no_trainer(page)


def check_a_restart_and_an_export(page, driver, saved):
    run_cell(page, 0)
    expect(driver.slider("Balance")).to_be_visible()
    expect(cell(page, 0).locator("[class^=still-] img")).to_be_attached()
    command(page, "docmanager:save")
    page.evaluate("() => { jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")

    # Meanwhile, the export. Its template links scripts from other hosts, which stay unloaded.
    exported = saved.with_suffix(".html")
    exported.write_text(HTMLExporter().from_filename(saved)[0], encoding="utf-8")
    with page.context.browser.new_context(offline=True) as offline:
        reader = offline.new_page()
        reader.goto(exported.as_uri())
        expect_only_a_picture(reader)
    expect_only_a_picture(page)
    expect(driver.headline).to_be_attached()


def expect_only_a_picture(page):
    expect(page.locator("[class^=still-] img")).to_be_visible()
    expect(page.get_by_text("run this cell again")).to_be_visible()
    expect(page.locator(".headline .text")).to_be_hidden()
