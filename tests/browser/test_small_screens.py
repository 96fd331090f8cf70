"""A projector of 1024 × 768 with large type, and a laptop's window of 1366 × 657."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Driver

pytestmark = pytest.mark.browser


def expect_in_view(*parts):
    for part in parts:
        expect(part).to_be_in_viewport(ratio=0.99)


def expect_plot(driver, label, height):
    plot = driver.plot(label)
    expect_in_view(plot)
    driver.until(lambda: plot.bounding_box()["height"] >= height)


def test_what_a_lecture_needs_stays_in_view(open_page):
    page = open_page("dataset=toy&playing=false&projector=true", size=(1024, 768))
    driver = Driver(page)
    bars = driver.slider("Iteration"), driver.headline

    driver.press("Pin")
    expect(driver.advice).to_contain_text("Pinned")
    expect_plot(driver, "Heatmap", 150)
    expect_plot(driver, "kNN error", 180)
    page.locator(".retrieval").scroll_into_view_if_needed()
    expect_in_view(*bars)

    driver.press("Slow motion")
    driver.press("Next")
    expect(page.locator(".slow .cell > div").first).to_be_visible()
    expect_in_view(page.locator(".slow .cells"))
    overflows = "e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight"
    steps = page.locator(".slow .step").all()
    assert [step.evaluate(overflows) for step in steps] == [False] * 4

    driver.press("Lessons")
    page.get_by_role("button", name="Start 6").click()
    lesson = page.get_by_role("region", name="Lesson")
    expect_in_view(lesson.locator(".prose"), lesson.locator(".quiz"), *bars)
    expect_plot(driver, "Logistic against hinge", 180)

    # However much a teacher writes, the panels keep their room.
    lesson.locator(".prose").evaluate("prose => prose.append('More words. '.repeat(500))")
    expect_in_view(lesson, *bars)
    expect_plot(driver, "Logistic against hinge", 100)

    page.get_by_role("button", name="drawer").click()
    expect(driver.slider("Sharpness")).not_to_be_in_viewport()
    page.set_viewport_size({"width": 1366, "height": 657})
    driver.press("Projector")
    expect(page.get_by_role("button", name="Projector")).to_have_attribute("aria-pressed", "false")
    expect_in_view(lesson, *bars)
    expect_plot(driver, "Logistic against hinge", 300)

    driver.press("Leave")
    expect(lesson).to_be_hidden()
    expect(driver.slider("Sharpness")).not_to_be_in_viewport()


@pytest.mark.data
def test_a_long_legend_leaves_room_to_the_map(open_page):
    page = open_page("dataset=amazon&playing=false", size=(1366, 657))
    driver = Driver(page)
    expect(page.locator(".map")).to_contain_text("backpack")
    expect_plot(driver, "Map", 150)
    page.locator(".retrieval").scroll_into_view_if_needed()
    expect_in_view(driver.slider("Iteration"), driver.headline)
