"""A lesson, as a student takes it."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Driver

pytestmark = pytest.mark.browser


def test_a_student_predicts_tries_and_comes_back(open_page):
    page = open_page("dataset=toy&playing=false&iteration=3", size=(1024, 768))
    driver, lesson = Driver(page), page.get_by_role("region", name="Lesson")
    driver.expect_iteration("^3$")
    driver.press("Pin")
    expect(driver.advice).to_contain_text("Pinned")
    driver.press("Lessons")
    driver.press("Start 7")
    expect(lesson.get_by_role("heading", name="Pull against push")).to_be_focused()
    expect(lesson.locator("math").first).to_be_visible()
    expect(driver.slider("Sharpness")).to_be_hidden()
    expect(driver.plot("Heatmap")).to_be_hidden()

    driver.drag("Balance", 0.9)
    driver.choose("Speed", "Fastest")
    driver.press("Nothing moves")
    driver.press("Try it")
    expect(lesson).to_contain_text("Not what you predicted.", timeout=60_000)
    expect(lesson.get_by_role("status")).to_be_focused()
    expect(driver.advice).to_contain_text("collapsed")
    expect(driver.advice).to_contain_text("at iteration 100, with μ = 0.5")
    driver.settle()
    pinned, live = (driver.curve("Objective", name) for name in ("pinned", "total"))
    assert live[-1] < 0.01 * pinned[-1]
    expect(page).to_have_url(re.compile("prediction=3"))
    link = page.url.split("?")[1]

    driver.drag("Balance", 0.9)
    expect(lesson).to_contain_text("The screen has moved on")
    expect(lesson).not_to_contain_text("predicted")
    driver.press("Next page")
    expect(page).to_have_url(re.compile(r"\?lesson=pull-push&page=2$"))
    driver.press("Leave")
    driver.expect_iteration("^3$")
    expect(driver.advice).to_contain_text("at iteration 3")
    expect(page.get_by_role("button", name="Reset")).to_be_focused()

    lesson = open_page(link).get_by_role("region", name="Lesson")
    expect(lesson).to_contain_text("Not what you predicted.", timeout=60_000)
