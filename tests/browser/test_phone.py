"""A phone of 390 × 720, worked by touch."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.fixture
def phone(browser, server):
    size = {"width": 390, "height": 720}
    with browser.new_context(viewport=size, has_touch=True, is_mobile=True) as context:
        page = context.new_page()

        def visit(query):
            page.goto(f"{server.url}?{query}", timeout=90_000)
            page.locator("[data-painted]").wait_for(state="attached", timeout=120_000)
            return page

        yield visit


def swipe(page, part, start, end):
    """Move a finger between two places, each given as shares of the part's width and height."""
    box, session = part.bounding_box(), page.context.new_cdp_session(page)
    for step in range(9):
        x, y = (a + (b - a) * step / 8 for a, b in zip(start, end, strict=True))
        finger = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    page.wait_for_timeout(200)  # after a fling, the browser would swallow the next tap
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_beginner_looks_up_a_term_answers_and_drags(phone):
    page = phone("lesson=the-task&page=3")
    lesson, tip = page.get_by_role("region", name="Lesson"), page.get_by_role("tooltip")
    expect(page.get_by_role("button", name="Leave")).to_be_in_viewport(ratio=1)
    lesson.locator(".glossed", has_text="χ²").first.tap()
    expect(tip).to_contain_text("kai squared")
    expect(tip).to_be_in_viewport(ratio=1)
    page.keyboard.press("Shift+Tab")
    expect(tip).to_contain_text("how unlike two samples are")
    page.locator(".nearest .glossed").first.tap()
    expect(tip).to_contain_text("straight-line")

    for name in "Sport", "Try it":
        lesson.get_by_role("button", name=name).tap()
    expect(tip).to_be_hidden()
    expect(lesson).to_contain_text("What you learned.")
    lesson.get_by_role("button", name="Next lesson").last.tap()

    triangle = page.get_by_role("img", name="χ² contours")
    triangle.scroll_into_view_if_needed()
    page.wait_for_function(
        "canvas => canvas.frame?.right - canvas.frame?.left > 150", arg=triangle.element_handle()
    )
    swipe(page, triangle, (0.5, 0.8), (0.5, 0.2))  # upright, which would otherwise scroll
    expect(page).to_have_url(re.compile(r"point=0\.[89]"))

    page.get_by_role("button", name="Lessons").tap()
    expect(page.get_by_text("1 of 3 pages done")).to_be_visible()


def test_a_slider_is_on_screen_with_what_it_changes(phone):
    page = phone("lesson=pull-push&dataset=toy&playing=false")
    assert page.get_by_role("slider", name="Iteration").bounding_box()["width"] > 120
    plot, slider = page.get_by_role("img", name="Map"), page.get_by_role("slider", name="Balance")
    plot.scroll_into_view_if_needed()
    expect(plot).to_be_in_viewport(ratio=0.99)
    expect(slider).to_be_in_viewport(ratio=0.99)
    assert plot.bounding_box()["width"] > 300
    swipe(page, slider, (0.5, 0.5), (1, 0.5))
    expect(page).to_have_url(re.compile("mu=1"))


@pytest.mark.parametrize("layout", ["panels=confusion,map/errors/retrieval", "enlarged=confusion"])
def test_a_confusions_samples_come_into_view(phone, layout):
    page = phone(f"dataset=toy&playing=false&hide=controls&{layout}")
    plot = page.get_by_role("img", name="Confusions")
    page.wait_for_function("canvas => canvas.frame", arg=plot.element_handle())
    plot.tap(position=plot.evaluate("({frame}) => ({x: frame.sx(0.5), y: frame.sy(0.5)})"))
    expect(page.locator(".retrieval")).to_contain_text("were called")
    expect(page.locator(".retrieval .row").first).to_be_in_viewport(ratio=0.99)
