"""A student takes a published lesson from the disk."""

import pytest
from playwright.sync_api import expect

from tests.app.test_site import TITLE, headline_after, publish_own_lesson
from tests.browser.harness import open_watched_page

pytestmark = pytest.mark.browser


def test_a_lesson_is_taken_from_the_disk(browser, tmp_path):
    page, faults = open_watched_page(
        browser, (publish_own_lesson(tmp_path) / "index.html").as_uri()
    )

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def expect_result(**settings):
        text = "".join(part[0] for part in headline_after(**settings))
        expect(page.locator(".headline .text")).to_have_text(text)

    with page.context:
        page.get_by_role("link", name=TITLE).click()
        expect(page.locator(".prose")).to_contain_text("<img src=x> stays text.")
        press("A collapse")
        press("Try it")
        press("Pause")
        expect(page.locator(".task")).to_contain_text("Press Play to reach the result.")
        expect(page.locator(".why")).to_be_empty()
        page.get_by_role("slider", name="Iteration").press("End")
        expect(page.locator(".why")).to_contain_text("As you predicted. Only pull is left.")
        expect_result(n_components=2, mu=0)
        page.get_by_role("img", name="Heatmap").click()
        expect(page.locator(".merged")).not_to_contain_text("differ most")
        expect(page.locator(".why")).to_contain_text("As you predicted.")
        expect(page.locator(".then")).to_have_text("Your turn. Click a row.")
        press("Reset")
        press("Step")
        expect(page.get_by_text("The greyed buttons were recorded from iteration")).to_be_visible()
        press("Go back to where they work")
        press("Row below")
        expect(page.locator(".why")).to_contain_text("As you predicted.")
        page.get_by_role("slider", name="r Output size").press("End")
        expect_result(n_components=3, mu=0)
        expect(page.locator(".task")).to_contain_text("The screen has moved on")

        press("Next page")
        expect(page.locator(".place")).to_have_text("page 2 of 2")
        page.go_back()
        expect(page.locator(".task")).to_contain_text("You have answered this page.")
        press("Next page")
        press("Merge the noise")
        expect(page.get_by_text("0.0 %", exact=True)).to_be_visible()
        triangle = page.get_by_role("img", name="Deformed triangle")
        box = triangle.bounding_box()
        triangle.click(position={"x": box["width"] / 2, "y": 1})
        page.wait_for_function(
            "canvas => canvas.scene.layers.find(layer => layer.text == 'x').y > 0.86",
            arg=triangle.element_handle(),
        )
        press("Finish")
        expect(page.get_by_role("heading", name="These are recordings")).to_be_visible()
        expect(page.get_by_role("link", name=TITLE)).to_contain_text("✓ Done")
    assert faults == []
