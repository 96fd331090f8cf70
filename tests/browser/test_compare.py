import csv

import pytest

from tests.browser.driver import Driver, expect

pytestmark = pytest.mark.browser


def test_run_download_and_cancel(open_page):
    page = open_page()
    driver = Driver(page)
    driver.press("Compare")
    expect(page.get_by_text("Which metric suits this data?")).to_be_visible()
    status = page.locator(".comparison-status .text")
    rows = page.get_by_role("table", name="Comparison").locator("tbody tr")

    def box(name):
        return page.get_by_role("checkbox", name=name, exact=True)

    for each in page.locator(".compare input[type=checkbox]").all():
        each.uncheck()
    expect(status).to_contain_text("Tick at least one")
    box("χ²").check()
    box("Chebyshev").check()
    driver.press("Run")
    expect(status).to_contain_text("Finished")
    expect(rows).to_have_count(2)
    expect(page.locator(".comparison-plots .bk-Figure")).to_have_count(3)

    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    saved = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["method"] for row in saved] == ["χ²", "Chebyshev"]
    expect(rows.first).to_contain_text(f"{float(saved[0]['error']):.1f} ±")

    expect(page.get_by_text("Which metric suits this data?")).to_be_hidden()
    box("EMD (slow)").check()
    driver.press("Run")
    expect(status).to_contain_text("Split 1 of 10: EMD")
    driver.press("Cancel")
    expect(status).to_contain_text("Cancelled")
    expect(rows.first).to_contain_text("undecided")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_enabled()
    driver.press("Train")
    expect(status).to_be_hidden()
