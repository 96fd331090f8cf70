"""The dashboard in a real JupyterLab."""

import json
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Driver
from tests.browser.harness import running_server

pytestmark = pytest.mark.browser
CELLS = (
    """\
from sklearn.datasets import load_digits
from histolearn_app import explore
app = explore(*load_digits(return_X_y=True))
app""",
    """\
import threading, time
time.sleep(1)
print("trainers:", sum(t.name == "histolearn-trainer" for t in threading.enumerate()))""",
)


@pytest.fixture
def lab(tmp_path):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [cell | {"source": source} for source in CELLS],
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
    )
    folders = {f"JUPYTER_{kind}_DIR": tmp_path / kind for kind in ("CONFIG", "DATA", "RUNTIME")}
    with running_server(command, env=folders, cwd=tmp_path, path="/doc/tree/try.ipynb") as server:
        yield server


def run_cell(page, index):
    page.locator(".jp-Cell .cm-content").nth(index).click()
    page.keyboard.press("Control+Enter")


def test_a_slider_changes_the_error_and_a_rerun_leaves_no_thread(lab, open_page):
    page = open_page("token=test", size=(1440, 1400), server=lab)
    expect(page.get_by_text("(ipykernel) | Idle")).to_be_visible(timeout=60_000)
    run_cell(page, 0)
    driver = Driver(page)
    driver.finish()
    before = driver.errors()
    driver.choose("Speed", "1 / s")  # so that this run would outlast the test
    driver.drag("Balance", 0)
    driver.until(lambda: driver.errors() != before)

    run_cell(page, 0)
    expect(driver.slider("Balance")).to_have_attribute("aria-valuetext", "0.5")
    driver.finish()
    run_cell(page, 1)
    expect(page.locator(".jp-OutputArea-output").last).to_have_text("trainers: 0")
