"""The transport and the sliders, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from histolearn_app.state.presets import preset_of
from tests.browser.driver import Driver

pytestmark = [pytest.mark.browser, pytest.mark.every_python]
PLOTS = (
    "Heatmap",
    "Row norms",
    "Map",
    "kNN error",
    "Objective",
    "Logistic against hinge",
    "Correct results",
)


def test_the_page_trains_by_itself_and_fits_the_screen(open_page):
    driver = Driver(open_page())
    driver.finish()
    driver.settle()
    plain, learned = driver.errors()
    assert learned < plain
    assert learned == pytest.approx(driver.curve("kNN error", "held-out")[-1], abs=0.06)
    expect(driver.page.locator(".retrieval img")).to_have_count(17)
    for card in ("heatmap", "map", "errors", "objective", "losses", "retrieval-curve"):
        box = driver.page.locator(f".{card}").bounding_box()
        assert box["y"] + box["height"] <= 900
        assert box["x"] + box["width"] <= 1440
        assert box["height"] > 180


def test_reset_step_and_scrubbing(open_page):
    driver = Driver(open_page())
    driver.press("Reset")
    driver.expect_iteration("^0$")
    driver.settle()
    start = driver.errors(), driver.pixels("Heatmap")
    before = {plot: driver.pixels(plot) for plot in PLOTS}
    for _ in range(3):
        driver.press("Step")
    driver.expect_iteration("^3$")
    driver.settle()
    assert [plot for plot in PLOTS if driver.pixels(plot) == before[plot]] == []
    driver.slider("Iteration").press("Home")
    driver.expect_iteration("^0 of 3$")
    driver.settle()
    assert (driver.errors(), driver.pixels("Heatmap")) == start


def test_each_slider_bends_a_finished_run_and_r_restarts_it(open_page):
    driver = Driver(open_page())
    driver.choose("Speed", "Fastest")
    for name, symbol in [("Balance", "μ"), ("Sharpness", "β"), ("Penalty", "λ"), ("Neigh", "k")]:
        driver.finish()
        driver.settle()
        end, errors = driver.iteration(), driver.curve("kNN error", "held-out")
        picture = driver.pixels("Heatmap")
        driver.drag(name, 0.7)
        driver.reach(end + 5)
        driver.until(lambda end=end: len(driver.curve("kNN error", "held-out")) > end + 1)
        assert driver.curve("kNN error", "held-out")[: len(errors)] == errors
        assert driver.marks()[-1][0] == end
        assert driver.marks()[-1][1] == f"{symbol} = {driver.reading(name)}"
        assert driver.pixels("Heatmap") != picture
    driver.drag("Output size", 0.5, 0.9, 0.1, 0.7, 0.2)
    rank = int(driver.reading("Output size"))
    driver.until(lambda: driver.heatmap()["shape"] == [rank, 256])
    driver.finish()
    assert driver.heatmap()["shape"] == [rank, 256]
    assert driver.marks() == []


def test_controls_that_do_not_apply_are_disabled_and_the_loss_plot_follows(open_page):
    driver = Driver(open_page())
    expect(driver.slider("Hinge margin")).to_be_disabled()
    driver.drag("Sharpness", 0)
    at_zero = lambda loss: driver.curve("Logistic against hinge", loss)[80]  # noqa: E731
    driver.until(lambda: at_zero("logistic") == pytest.approx(np.log(2)))
    driver.choose("Loss", "Hinge")
    expect(driver.slider("Sharpness")).to_be_disabled()
    driver.drag("Hinge margin", 1)
    driver.until(lambda: at_zero("hinge") == pytest.approx(0.2))


def test_the_page_says_what_state_the_run_is_in(open_page):
    driver = Driver(open_page("speed=inf&mu=0&before=10:mu=0.5"))
    page = driver.page
    expect(driver.advice).to_contain_text("collapsed")
    expect(driver.advice).to_contain_text("Raise μ")
    driver.slider("Iteration").press("Home")
    expect(driver.advice).to_contain_text("Paused at iteration 0")
    expect(driver.slider("Balance")).to_have_attribute("aria-valuetext", "0.5")

    seed = page.get_by_label("Seed")
    seed.fill("-5")
    seed.press("Enter")
    expect(page.get_by_text("It stays at 0.")).to_be_visible()
    expect(seed).to_have_value("0")

    driver.choose("Method", "LDA")
    expect(driver.advice).to_contain_text("solved in one step")
    expect(page.get_by_role("button", name="Step", exact=True)).to_be_disabled()


def test_two_tabs_are_independent(open_page, server):
    first, second = Driver(open_page()), Driver(open_page())
    first.choose("Data set", "Toy set")
    first.until(lambda: first.heatmap()["shape"] == [3, 3])
    second.finish()
    assert second.heatmap()["shape"] == [preset_of("digit-words", "cdml")["n_components"], 256]
    assert server.process.poll() is None
