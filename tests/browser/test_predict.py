"""Labels for new samples, in a real browser."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from histolearn import load, load_classifier
from histolearn.datasets import load_dataset
from tests.browser.driver import Driver
from tests.browser.test_own_data import drop, fetch

pytestmark = pytest.mark.browser

PROMPT = "Drop new samples"


def test_new_samples_are_labelled_by_the_model_on_screen_and_by_a_saved_one(open_page, tmp_path):
    toy = load_dataset("toy")
    table = pd.DataFrame(toy.X, columns=["oak", "ash", "elm"]).assign(label=toy.y)
    table.insert(0, "id", [f"<b>plot {number}" for number in range(180)])
    new = table.iloc[::15]
    table.drop(new.index).to_csv(tmp_path / "known.csv", index=False)
    new[["id", "elm", "oak", "ash"]].assign(yew=3).to_csv(tmp_path / "new.csv", index=False)
    driver = Driver(open_page("dataset=toy&method=lda"))
    page = driver.page
    status, summary = page.locator(".predict-status .text"), page.locator(".predicted .text")
    outdated = page.locator(".outdated .text")

    driver.press("Study")
    driver.press("4. New samples")
    drop(driver, tmp_path / "new.csv", PROMPT)
    expect(status.locator(".warning")).to_contain_text("model")
    driver.press("1. Files")
    drop(driver, tmp_path / "known.csv")
    driver.press("Train on this")
    expect(driver.headline).to_contain_text("33 held-out")
    driver.press("Export")
    expect(page.locator(".about-model .text")).to_contain_text("can be recovered")
    classifier = load_classifier(fetch(driver, "Model", tmp_path / "saved.histolearn"))
    page.get_by_role("checkbox", name="with their gallery").uncheck()
    expect(page.locator(".about-model .text")).to_contain_text("holds no sample")
    fetch(driver, "Model", tmp_path / "bare.histolearn")

    driver.press("Study")
    driver.press("4. New samples")
    driver.press("Try again")
    expect(summary).to_contain_text("12 samples of new.csv")
    expect(page.get_by_text("'yew'").first).to_be_visible()
    first = page.get_by_role("table", name="Labels of the new samples").get_by_role("cell").first
    expect(first).to_have_text("<b>plot 0")
    labels = pd.read_csv(fetch(driver, "Download labels", tmp_path / "labels.csv"))
    rows = new[["oak", "ash", "elm"]]
    assert labels["id"].tolist() == new["id"].tolist()
    assert labels["predicted"].tolist() == classifier.predict(rows).tolist()
    assert np.mean(labels["predicted"].to_numpy() == new["label"].to_numpy()) > 0.8
    assert labels["neighbours"].str.fullmatch(r"(<b>plot \d+(; )?){3}").all()
    mapped = pd.read_csv(
        fetch(driver, "Download mapped rows", tmp_path / "mapped.csv"), index_col="id"
    )
    np.testing.assert_allclose(mapped, load(tmp_path / "saved.histolearn").transform(rows))
    expect(outdated).to_be_hidden()

    driver.choose("Data set", "Toy")
    expect(outdated).to_be_visible()
    expect(outdated).to_contain_text("on known.csv")
    drop(driver, tmp_path / "saved.histolearn", PROMPT)
    expect(summary).to_contain_text("by the saved model saved.histolearn")
    expect(outdated).to_be_hidden()
    assert pd.read_csv(fetch(driver, "Download labels", tmp_path / "again.csv")).equals(labels)
    driver.choose("Neighbours that vote", "5")
    nearest = page.get_by_role("table", name="Labels of the new samples").get_by_role("cell").nth(4)
    expect(nearest).to_have_text(re.compile(r"^(<b>plot \d+(; )?){5}$"))
    drop(driver, tmp_path / "bare.histolearn", PROMPT)
    expect(summary).to_contain_text("saved without a gallery")
    expect(page.get_by_text("Download labels", exact=True)).to_have_count(0)
