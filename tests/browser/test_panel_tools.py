"""Choosing, enlarging and saving panels."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import Driver

pytestmark = pytest.mark.browser


def test_a_panel_is_opened_enlarged_saved_and_put_away(open_page):
    page = open_page("playing=false&iteration=3&panels=transport/headline/errors")
    app, card = Driver(page), page.locator(".map")

    def saved(kind):
        with page.expect_download() as download:
            app.press(f"Save as {kind}: Map")
        assert download.value.suggested_filename == f"histolearn-map.{kind.lower()}"
        return download.value.path()

    app.expect_iteration("^3")
    app.press("Panels")
    page.get_by_role("checkbox", name="Do the classes move apart?").click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Enlarge: Map").press("Enter")
    app.until(lambda: card.bounding_box()["width"] > 1400 and "enlarged=map" in page.url)
    app.press("Step")
    app.expect_iteration("^4")
    app.settle()

    svg = ElementTree.parse(saved("SVG"))
    assert {"Map", "query", *"0123456789"} <= {text.text for text in svg.iterfind(".//{*}text")}
    assert len(svg.findall(".//{*}path[@fill-opacity='0.8']")) == 201  # the held-out samples
    picture = Image.open(saved("PNG")).convert("RGB")
    canvas = card.locator("canvas")
    script = """(canvas, which) => {
        const { x, y } = canvas.scene.layers.filter((layer) => layer.kind == "points")[which]
        const box = canvas.getBoundingClientRect()
        return [...x].map((at, i) => [box.x + canvas.frame.sx(at), box.y + canvas.frame.sy(y[i])])
    }"""
    box = card.bounding_box()
    for layer, palest in (0, 240), (1, 230):  # the training samples are drawn faint
        places = np.array(canvas.evaluate(script, layer))
        x, y = (3 * (places - (box["x"], box["y"]))).astype(int).T
        is_inked = np.asarray(picture).min(axis=2) < palest
        assert is_inked[y, x].mean() > 0.95 and is_inked.mean() < 0.2

    page.keyboard.press("Escape")
    app.until(lambda: "extra=map" in page.url and "enlarged" not in page.url)
    app.press("Put away: Map")
    expect(card).to_be_hidden()
    app.press("Projector")  # the rest of the page answers again
    app.until(lambda: "projector=true" in page.url and "extra" not in page.url)


def test_a_saved_figure_has_no_hint_and_no_menu(open_page):
    page = open_page("dataset=toy&playing=false&panels=transport/retrieval,bins")

    def saved_text(card):
        with page.expect_download() as download:
            page.locator(card).get_by_role("button", name="Save as SVG").press("Enter")
        svg = ElementTree.parse(download.value.path())
        return [piece for text in svg.iterfind(".//{*}text") for piece in text.itertext()]

    expect(page.locator(".retrieval .aside").first).to_contain_text("); click one to see why")
    expect(page.locator(".bins select").first).to_be_visible()
    retrieval = " ".join(saved_text(".retrieval"))
    assert "nearest to" in retrieval and "click" not in retrieval
    bins = saved_text(".bins")
    assert "Which bins matter" in bins and not {"Classes", "All classes"} & set(bins)
