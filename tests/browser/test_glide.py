"""The map and the heatmap glide between iterations, and show nothing else in between."""

import pytest

from tests.browser.driver import Driver

pytestmark = pytest.mark.browser
GLIDING = ("Map", "Heatmap")
# After each paint: the iteration's number among those sent, the picture, the scene's numbers, and
# the picture that a saved figure would get.
WATCH = """(canvas) => {
    const seen = canvas.seen = []
    const numbers = () => JSON.stringify(canvas.scene.layers)
    Object.defineProperty(canvas, "isGliding", {
        get: () => canvas.moves,
        set(moves) {
            canvas.moves = moves
            queueMicrotask(() => {
                const saved = document.createElement("canvas")
                canvas.paintOn(saved)
                seen.push({
                    sent: canvas.paints, picture: canvas.toDataURL(), numbers: numbers(),
                    saved: saved.toDataURL(),
                })
            })
        },
    })
}"""


def paints_by_iteration(page):
    """Play a few iterations slowly. For each gliding plot, each iteration's paints."""
    driver = Driver(page)
    driver.settle()
    for plot in GLIDING:
        driver.plot(plot).evaluate(WATCH)
    driver.press("Play")
    driver.reach(5)
    driver.pause()
    for plot in GLIDING:
        driver.pixels(plot)  # waits until it stands still
        by_iteration = {}
        for paint in driver.plot(plot).evaluate("canvas => canvas.seen"):
            by_iteration.setdefault(paint["sent"], []).append(paint)
        yield list(by_iteration.values())


def distinct(paints, key):
    return len({paint[key] for paint in paints})


def test_pictures_glide_while_numbers_and_saved_figures_are_an_iterations(open_page):
    for iterations in paints_by_iteration(open_page("playing=false&speed=1")):
        assert max(distinct(paints, "picture") for paints in iterations) >= 4
        for paints in iterations:
            assert distinct(paints, "numbers") == distinct(paints, "saved") == 1
        last = iterations[-1][-1]
        assert last["picture"] == last["saved"]


def test_nothing_glides_for_a_reader_who_asks_for_less_motion(open_page):
    page = open_page("playing=false&speed=3")
    page.emulate_media(reduced_motion="reduce")
    for iterations in paints_by_iteration(page):
        assert len(iterations) > 1
        assert all(paint["picture"] == paint["saved"] for paints in iterations for paint in paints)


def test_a_plot_that_kept_its_axes_looks_as_if_painted_anew(open_page):
    driver = Driver(open_page("speed=inf"))
    driver.finish()
    driver.settle()
    is_fresh = """(canvas) => {
        const fresh = document.createElement("canvas")
        canvas.paintOn(fresh)
        return fresh.toDataURL() == canvas.toDataURL()
    }"""
    for plot in ("Heatmap", "Row norms", "kNN error", "Objective", "Logistic against hinge"):
        driver.pixels(plot)
        assert driver.plot(plot).evaluate(is_fresh), plot
