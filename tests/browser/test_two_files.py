"""Samples in one file and their labels in another, and drops that go wrong."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import Driver
from tests.browser.test_own_data import drop

pytestmark = pytest.mark.browser


def test_two_files_keep_their_corrections_and_names_through_to_training(open_page, tmp_path):
    names = [f"<i>pit{number}" for number in range(40)]
    taxa = [f"moss {a}{b}" for a in "abcde" for b in "wxyz"]
    counts = pd.DataFrame(np.random.default_rng(0).poisson(9, (20, 40)), taxa, names)
    counts["<i>pit6"] = 0
    counts.to_csv(tmp_path / "counts.csv", index_label="taxon")
    about = {"habitat": ["fen", "heath"] * 20, "site": [f"hill {n // 4}" for n in range(40)]}
    pd.DataFrame(about, names)[::-1].to_csv(tmp_path / "about.csv", index_label="sample")
    rows = [f"{kind},{n % 5},{n % 3},{n * n % 7}" for n, kind in enumerate(["fen", "bog"] * 6)]
    (tmp_path / "gap.csv").write_text("\n".join(["label,a,b,c", *rows, "fen,1,,3"]))
    driver = Driver(open_page())
    page = driver.page
    summary, status = page.locator(".summary .text"), page.locator(".file-status .text")

    driver.press("Study")
    drop(driver, tmp_path / "about.csv")
    expect(status).to_contain_text("about.csv: ")
    drop(driver, tmp_path / "counts.csv")
    expect(page.get_by_role("button", name="Swap the two")).to_be_visible()
    driver.choose("Label", "habitat")
    expect(summary).to_contain_text("40 samples, 20 bins, 2 classes")
    expect(summary).to_contain_text(re.compile("only zeros: 1 .*<i>pit6"))
    driver.choose("Groups", "site")
    expect(summary).to_contain_text("10 groups of 4 samples")
    page.get_by_label("Leave out").fill("bx")
    page.keyboard.press("Enter")
    expect(summary).to_contain_text("19 bins")

    drop(driver, tmp_path / "gap.csv")
    expect(status.first).to_contain_text("line 14")
    expect(summary).to_contain_text("19 bins")
    page.get_by_label("An empty cell").first.select_option(label="counts as 0")
    expect(summary).to_have_text([re.compile("13 samples, 3 bins")])
    driver.press("Back to counts.csv")
    expect(summary).to_have_text([re.compile("19 bins.*10 groups")])

    driver.press("Train on this")
    expect(page.get_by_text("Each group is kept together")).to_be_visible()
    expect(page.get_by_text("nearest to <i>pit")).to_be_visible()
    expect(page.locator(".retrieval small")).to_have_text([re.compile(r"^<i>pit\d+$")] * 17)
    driver.press("Study")
    driver.press("Get the verdict")
    expect(page.locator(".compare")).to_be_visible()
