"""Auto-tune, the sweep, the Papers view and its report, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Driver

pytestmark = pytest.mark.browser


def test_auto_tune_moves_the_sliders_and_a_sweep_sets_one(open_page):
    driver = Driver(open_page())
    page = driver.page
    driver.choose("Data set", "Toy set")
    expect(driver.headline).to_contain_text(" 36 held-out")
    driver.drag("Balance", 0)
    driver.press("Auto-tune")
    status = page.locator(".tune-status .text")
    sliders = page.locator(".tune-sliders .text")
    expect(sliders).to_contain_text("The sliders have moved", timeout=90_000)
    expect(page.get_by_role("cell", name=re.compile(r"No. \d+: chosen"))).to_be_visible()
    mu = re.search(r"μ = ([\d.]+)", status.text_content()).group(1)
    tuned = float(re.search(r"tuned ([\d.]+) %", status.text_content()).group(1))
    expect(driver.slider("Balance")).to_have_attribute("aria-valuetext", mu)
    assert len(driver.layers("Search", "points")[0]["x"]) > 3

    expect(page.get_by_role("combobox", name="Slider")).to_have_value("μ Balance")
    driver.press("Sweep")
    expect(page.locator(".sweep-status .text")).to_contain_text("Click a point", timeout=60_000)
    driver.until(lambda: len(driver.curve("Sweep", "held-out")) == 9)
    assert len(set(driver.curve("Sweep", "held-out"))) > 1
    page.mouse.click(*driver.position("Sweep", 2, 1))
    expect(driver.slider("Balance")).to_have_attribute("aria-valuetext", "0.25")

    expect(sliders).to_contain_text("not at this choice: Train has μ = 0.25.")
    swept = driver.curve("Sweep", "held-out")
    outdated = page.locator(".sweep-outdated .text")
    expect(outdated).to_be_hidden()
    driver.drag("Sharpness", 0)
    expect(outdated).to_contain_text("now have β = 1")
    page.mouse.click(*driver.position("Sweep", 0, 1))
    expect(outdated).to_be_hidden()
    driver.press("Train")
    driver.finish()
    assert driver.errors()[1] == pytest.approx(swept[0], abs=0.06)
    assert not driver.marks()

    page.reload()
    driver = Driver(page)
    driver.press("Tune")
    expect(page.get_by_role("cell", name=re.compile(r"No. \d+: chosen"))).to_be_visible()
    assert driver.curve("Sweep", "held-out") == swept
    driver.press("Show the tuned model")
    expect(page.get_by_role("combobox", name="Method")).to_have_value("AutoMetric")
    driver.expect_iteration("^finished model")
    assert driver.errors()[1] == tuned


def test_an_experiment_runs_and_its_report_stands_alone(open_page, tmp_path):
    driver = Driver(open_page())
    page = driver.page
    driver.press("Papers")
    driver.choose("Experiment", "cdml-fig9")
    driver.press("Run")
    expect(page.locator(".papers-status .text")).to_contain_text("Finished", timeout=90_000)
    expect(page.locator(".result canvas").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("HTML report").click()
    download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#cdml-fig9")).to_be_visible()
    expect(page.locator("canvas").first).to_be_visible()
