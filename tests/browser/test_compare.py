import csv
import re

import pytest

from histolearn import CDML
from histolearn.datasets import load_dataset
from histolearn.evaluation import compare
from tests.browser.driver import Driver, expect

pytestmark = pytest.mark.browser


def test_run_download_and_cancel(open_page):
    page = open_page()
    driver = Driver(page)
    for name in "Study", "2. Verdict", "Choose methods":
        driver.press(name)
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
    expect(status).to_contain_text("Finished", timeout=60_000)
    expect(rows).to_have_count(2)
    expect(page.locator(".comparison-plots .bk-Figure")).to_have_count(3)

    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    saved = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["method"] for row in saved] == ["χ²", "Chebyshev"]
    expect(rows.first).to_contain_text(f"{float(saved[0]['error']):.1f} (")

    expect(page.get_by_text("Which metric suits this data?")).to_be_hidden()
    answer = page.locator(".comparison-answer .text")
    expect(answer).to_contain_text(f"The lowest error is {float(saved[0]['error']):.1f} % (χ²)")
    classes = page.get_by_role("table", name="Error by class").locator("tbody tr")
    by_class = [float(value) for name, value in saved[0].items() if name.startswith("error of ")]
    expect(classes).to_have_count(len(by_class))
    assert float(saved[0]["balanced_error"]) == pytest.approx(sum(by_class) / len(by_class))

    box("GB-LMNN").check()
    page.locator(".compare select").select_option(label="10 splits")
    driver.press("Run")
    expect(status).to_contain_text("Split 1 of 10: GB-LMNN", timeout=60_000)
    driver.press("Cancel")
    expect(status).to_contain_text("Cancelled")
    expect(rows.first).to_contain_text("undecided")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_enabled()
    driver.press("Train")
    expect(status).to_be_hidden()


def test_the_settings_on_the_train_view_stand_beside_the_classifiers(open_page):
    page = open_page("dataset=toy&mu=0.7&n_components=2")
    driver = Driver(page)
    for name in "Study", "2. Verdict", "Choose methods":
        driver.press(name)
    expect(page.locator(".compare").get_by_text("μ = 0.7")).to_be_visible()
    for each in page.locator(".compare input[type=checkbox]").all():
        each.uncheck()
    for name in "χ²", "Largest class", "SVM", "The settings on the Train view":
        page.get_by_role("checkbox", name=name, exact=True).check()
    driver.press("Run")
    expect(page.locator(".comparison-status .text")).to_contain_text("Finished", timeout=60_000)

    toy, yours = load_dataset("toy"), CDML(2, mu=0.7, random_state=0)
    methods = {"χ²": "chi2", "Largest class": "majority", "SVM": "svm", "Your CDML": yours}
    table = compare(toy.X, toy.y, methods, 10)
    expect(page.locator(".comparison-answer .text")).to_have_text(table.attrs["answer"])
    rows = page.get_by_role("table", name="Comparison").locator("tbody tr")
    own = rows.filter(has_text="Your CDML")
    expect(own).to_contain_text(f"{table.loc['Your CDML', 'error']:.1f} (")
    expect(page.get_by_text(re.compile("^Your CDML: .*μ = 0.7"))).to_be_visible()
