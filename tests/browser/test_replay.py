"""A run leaves the dashboard as a GIF and as a replay, which then plays from disk."""

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from histolearn.datasets import load_dataset
from tests.browser.driver import Driver
from tests.browser.harness import open_watched_page
from tests.browser.test_own_data import drop, fetch

pytestmark = pytest.mark.browser
NAME = "</script><b>"


def test_the_replay_plays_from_disk_and_ends_on_the_real_error(open_page, browser, tmp_path):
    toy = load_dataset("toy")
    table = pd.DataFrame(toy.X, columns=list("abc")).assign(kind=[f"{NAME}{y}" for y in toy.y])
    table.to_csv(tmp_path / "<i>mine.csv", index=False)
    driver = Driver(open_page("dataset=toy"))
    driver.press("Data")
    drop(driver, tmp_path / "<i>mine.csv")
    driver.press("Train on this")
    expect(driver.page.get_by_text(NAME).first).to_be_visible()
    driver.reach(12)
    driver.pause()
    headline, last = driver.headline.text_content(), driver.iteration()

    driver.press("Export")
    driver.press("Make replay")
    driver.press("Make GIF")
    replay = fetch(driver, "Download replay", tmp_path / "replay.html")
    assert Image.open(fetch(driver, "Download GIF", tmp_path / "run.gif")).n_frames > 12

    (tmp_path / "slide.html").write_text(
        '<link rel="icon" href="data:,">'
        '<iframe src="replay.html#dark" sandbox="allow-scripts" width="960" height="540"></iframe>'
    )
    page, faults = open_watched_page(browser, "about:blank")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with page.context:
        page.goto(replay.as_uri())
        place, heatmap = page.locator("#iteration"), page.locator(".heatmap canvas")
        expect(page.get_by_role("button", name="Pause")).to_be_visible()
        expect(place).to_have_text(f"iteration {last} of {last}")
        expect(page.get_by_role("button", name="Play")).to_be_visible()
        assert page.locator("#headline").text_content() == headline
        assert heatmap.evaluate("canvas => canvas.paints") > 5
        assert page.locator("canvas").count() == 5
        expect(page.locator(".map")).to_contain_text(NAME)
        expect(page.locator("#about")).to_contain_text("<i>mine.csv")
        assert page.locator("b, i").count() == 0

        ending = heatmap.evaluate("canvas => canvas.toDataURL()")
        page.keyboard.press("Home")
        page.keyboard.press("ArrowRight")
        expect(place).to_have_text(f"iteration 1 of {last}")
        driver.until(lambda: heatmap.evaluate("canvas => canvas.toDataURL()") != ending)
        page.get_by_role("slider", name="Iteration").fill("3")
        expect(place).to_have_text(f"iteration 3 of {last}")
        page.keyboard.press("Space")
        expect(place).not_to_have_text(f"iteration 3 of {last}")
        page.get_by_role("button", name="Dark").click()
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
        assert requests == [replay.as_uri()]

        page.goto((tmp_path / "slide.html").as_uri())
        slide = page.frame_locator("iframe")
        expect(slide.locator("html")).to_have_css("color-scheme", "dark")
        expect(slide.locator("#iteration")).to_have_text(f"iteration {last} of {last}")
    assert faults == []
