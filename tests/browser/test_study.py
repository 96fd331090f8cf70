"""A whole study on one page, with no default changed."""

import re
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from histolearn import load_classifier
from histolearn.evaluation.methods import by_label, usual_methods
from histolearn.io import read_dataset
from histolearn.models.labelling import label_samples
from histolearn.models.methods import classifier_for
from histolearn.models.samples import read_samples
from tests.browser.driver import Driver
from tests.browser.harness import ROOT
from tests.browser.test_own_data import drop, fetch

pytestmark = pytest.mark.browser

TAXA, SAMPLES, NEW = (ROOT / "assets" / f"gut-{name}.txt" for name in ("taxa", "samples", "new"))
SLOW = 180_000


def test_the_worked_example_leads_to_a_report_and_labels_and_survives_reloads(open_page, tmp_path):
    driver = Driver(open_page("dataset=toy"))
    page = driver.page
    summary, status = page.locator(".summary .text"), page.locator(".comparison-status .text")
    answer = page.locator(".comparison-answer .text")
    table = page.get_by_role("table", name="Labels of the new samples")

    def reload(view):
        expect(page).to_have_url(re.compile(f"view={view}.*study="))
        page.wait_for_timeout(700)  # the address is written after a pause
        page.reload()

    driver.press("Study")
    drop(driver, [TAXA, SAMPLES])
    driver.choose("Label", "diet")
    expect(summary).to_contain_text("groups of")
    drop(driver, NEW)
    expect(page.locator(".drop-status .text")).to_contain_text("kept under New samples")
    reload("data")
    expect(summary).to_contain_text("groups of")

    driver.press("Get the verdict")
    expect(page.locator(".compare input[type=checkbox]").first).to_be_hidden()
    expect(status).to_contain_text(re.compile("Split [3-9]|Finish"), timeout=SLOW)
    reload("compare")
    expect(status).to_contain_text("Finished", timeout=SLOW)
    expect(answer).to_contain_text(re.compile("helps.*'household' kept whole"))

    driver.press("See the report")
    report = page.frame_locator("iframe[title=Report]").locator("body")
    expect(report).to_contain_text("--metadata gut-samples.txt", timeout=SLOW)
    reload("report")
    expect(report).to_contain_text("--metadata gut-samples.txt")
    with zipfile.ZipFile(fetch(driver, "Download report", tmp_path / "report.zip")) as archive:
        assert {"report/roc.svg", "report/bins.csv"} <= set(archive.namelist())
        assert b"histolearn-" not in archive.read("report/index.html")  # the server's folders

    driver.press("2. Verdict")
    label = page.locator(".comparison-advice .text").inner_text().removeprefix("Recommended: ")[:-1]
    driver.press(f"Label new samples with {label}")
    expect(table.locator("tbody tr")).to_have_count(6, timeout=SLOW)
    reload("predict")
    expect(table.locator("tbody tr")).to_have_count(6)
    expect(page.locator(".outdated .text")).to_be_hidden()
    labels = pd.read_csv(fetch(driver, "Download labels", tmp_path / "labels.csv"))
    known = read_dataset(TAXA, metadata=SAMPLES, label="diet", groups="household")
    saved = load_classifier(fetch(driver, "Download model", tmp_path / "model.histolearn"))
    for model in classifier_for(by_label(usual_methods(True))[label], known, 0), saved:
        wanted = label_samples(model, read_samples(NEW, model)).table
        assert labels["predicted"].tolist() == wanted["predicted"].tolist()

    driver.press("1. Files")
    driver.choose("Groups", "(none)")
    driver.press("2. Verdict")
    expect(status).to_contain_text("has changed since the last run")
    expect(answer).to_be_hidden()
    driver.press("3. Report")
    expect(page.locator("iframe[title=Report]")).to_have_count(0)
    driver.press("4. New samples")
    expect(page.locator(".labeller .text")).to_contain_text("No model yet")
    expect(table).to_have_count(0)


@pytest.mark.parametrize(
    ("view", "words"),
    [
        ("study", "What it reads"),
        ("data", "What it reads"),
        ("compare", "Which metric suits this data?"),
        ("report", "There is no report until"),
        ("predict", "No model yet"),
    ],
)
def test_a_link_opens_its_step(open_page, view, words):
    page = open_page(f"dataset=toy&playing=false&view={view}")
    expect(page.get_by_text(words)).to_be_visible(timeout=SLOW)
