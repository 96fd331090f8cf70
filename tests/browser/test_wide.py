"""A wide, sparse file, from its drop to its labels, in a real browser."""

import pytest
from playwright.sync_api import expect
from sklearn.datasets import dump_svmlight_file

from tests.benchmarks.sparse import zipf_texts
from tests.browser.driver import Driver
from tests.browser.test_own_data import drop

pytestmark = pytest.mark.browser


def test_all_rows_are_shown_and_a_dense_learner_is_refused(open_page, tmp_path):
    X, y = zipf_texts(400, 40_000, tokens=30, classes=4)
    dump_svmlight_file(X, y, str(tmp_path / "wide.svm"))
    driver = Driver(open_page("dataset=toy"))
    page = driver.page
    driver.press("Study")
    drop(driver, tmp_path / "wide.svm")
    driver.press("Train on this")
    expect(driver.headline).to_contain_text("80 held-out", timeout=60_000)
    driver.choose("Method", "DMKD")
    expect(page.get_by_text("DMKD needs dense rows").first).to_be_visible()
    driver.choose("Method", "CDML")
    expect(page.get_by_text("DMKD needs dense rows")).to_have_count(0)
