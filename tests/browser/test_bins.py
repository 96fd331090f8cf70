"""A click on a row of L, and the ranked bins, in a real browser."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import Driver

pytestmark = pytest.mark.browser


def test_a_click_explains_a_row_and_scores_download(open_page):
    driver = Driver(open_page("playing=false&extra=bins"))
    page, merged = driver.page, driver.page.locator(".merged")
    page.mouse.move(*driver.position("Heatmap", 100, 3))
    page.mouse.down()
    page.mouse.move(*driver.position("Heatmap", 140, 3), steps=3)
    page.mouse.up()
    page.wait_for_timeout(500)
    page.mouse.dblclick(*driver.position("Heatmap", 100, 3))
    page.wait_for_timeout(500)
    expect(merged).to_have_count(0)

    page.mouse.click(*driver.position("Heatmap", 100, 5))
    expect(merged).to_contain_text("row 5 of L, before training")
    expect(merged.locator("img:visible")).to_have_count(10)
    driver.until(lambda: driver.layers("Heatmap", "line"))
    assert set(driver.layers("Heatmap", "line")[0]["y"]) == {4.5, 5.5}

    driver.choose("Classes", "3")
    expect(page.locator(".bins")).to_contain_text("3 against 0")
    expect(page.get_by_role("combobox", name="Against").locator(":checked")).to_have_text("0")
    driver.choose("Against", "8")
    expect(page.locator(".bins")).to_contain_text("3 against 8")
    with page.expect_download() as saved:
        driver.press("Download CSV")
    table = pd.read_csv(saved.value.path())
    assert len(table) == 256 and set(table["classes"]) == {"3 against 8"}
    expect(page.locator(".bins img").first).to_have_attribute("alt", table["bin"][0])
