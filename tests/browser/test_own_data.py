"""From a dropped file to a downloaded model, in a real browser."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from histolearn import load
from histolearn.datasets import load_dataset
from tests.browser.driver import Driver

pytestmark = pytest.mark.browser


def drop(driver, path, prompt="Drop a file here"):
    driver.page.get_by_label(prompt).set_input_files(path)


def fetch(driver, label, path):
    with driver.page.expect_download() as download:
        driver.page.get_by_text(label, exact=True).click()
    download.value.save_as(path)
    return path


def test_a_table_is_corrected_trained_exported_and_reopened(open_page, tmp_path):
    toy = load_dataset("toy")
    table = pd.DataFrame(toy.X, columns=["=a", "<i>b", "c"])
    table = table.assign(kind=[f"<b>{y}" for y in toy.y], side=["left", "right"] * 90)
    table.to_csv(tmp_path / "mine.csv", index=False, sep=";", encoding="utf-16")
    (tmp_path / "empty.csv").touch()
    (tmp_path / "query.csv").write_text("5,20,30\n")
    driver = Driver(open_page())
    page, status = driver.page, driver.page.locator(".file-status .text")

    driver.press("Study")
    drop(driver, tmp_path / "mine.csv")
    expect(status).to_contain_text("several columns could be the label")
    driver.choose("Label", "kind")
    expect(page.locator(".summary .text")).to_contain_text("180 samples, 3 bins, 3 classes")
    headings = page.get_by_role("table", name="Preview").get_by_role("columnheader")
    expect(headings).to_have_text(["Class", "=a", "<i>b", "c"])
    page.get_by_role("checkbox", name="<i>b").uncheck()
    expect(headings).to_have_text(["Class", "=a", "c"])
    page.get_by_role("checkbox", name="<i>b").check()
    expect(headings).to_have_count(4)
    for field in page.get_by_role("combobox").filter(visible=True).all():
        expect(field).to_be_in_viewport(ratio=1)
    driver.press("Train on this")
    expect(page.locator(".map")).to_be_visible()
    expect(page.get_by_text("<b>high", exact=True).first).to_be_visible()
    driver.finish()
    driver.settle()
    errors = driver.errors()
    page.mouse.move(*driver.position("Heatmap", driver.heatmap()["order"].index(1), 0))
    expect(page.get_by_text("<i>b → row 0")).to_be_visible()
    drop(driver, tmp_path / "query.csv", "Drop a query")
    expect(page.get_by_text("nearest to query.csv")).to_be_visible()

    driver.press("Export")
    expect(page.locator(".snippet .text")).to_contain_text("label='kind'")
    matrix = pd.read_csv(fetch(driver, "Matrix L", tmp_path / "L.csv"))
    assert list(matrix) == ["'=a", "<i>b", "c"]
    model = load(fetch(driver, "Model", tmp_path / "model.histolearn"))
    np.testing.assert_allclose(model.components_, matrix, atol=1e-6)
    driver.press("Fit on all rows")
    assert load(fetch(driver, "Model of all rows", tmp_path / "all")).n_features_in_ == 3

    driver.press("Study")
    drop(driver, tmp_path / "empty.csv")
    expect(status.first).to_contain_text("is empty")
    expect(headings).to_have_text(["Class", "=a", "<i>b", "c"])
    drop(driver, tmp_path / "model.histolearn")
    expect(page.locator(".notice .text")).to_contain_text("saved model")
    driver.expect_iteration("^0$")
    assert driver.errors() == errors


def test_a_zip_of_images_and_a_new_image_as_the_query(open_page, tmp_path):
    rng = np.random.default_rng(0)

    def picture(channel):
        pixels = rng.integers(0, 90, (60, 60, 3), dtype=np.uint8)
        pixels[..., channel] += 160
        return Image.fromarray(pixels)

    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        for channel, name in enumerate(["red", "green"]):
            for number in range(12):
                with archive.open(f"{name}/{number}.png", "w") as file:
                    picture(channel).save(file, "png")
    picture(1).save(tmp_path / "new.jpg")
    driver = Driver(open_page())
    driver.press("Study")
    drop(driver, tmp_path / "photos.zip")
    driver.press("Train on this")
    expect(driver.headline).to_contain_text("on 4 held-out")
    driver.finish()
    driver.press("Export")
    expect(driver.page.locator(".snippet .text")).to_contain_text("read_dataset('photos.zip'")
    driver.press("Train")
    drop(driver, tmp_path / "new.jpg", "Drop a query")
    captions = driver.page.locator(".retrieval figcaption")
    expect(captions).to_have_text(["new.jpg"] + ["green"] * 16)
    expect(driver.page.locator(".retrieval small")).to_have_text(
        [re.compile(r"green/\d+.png")] * 16
    )

    with zipfile.ZipFile(tmp_path / "new.zip", "w") as archive:
        archive.write(tmp_path / "new.jpg", "new.jpg")
    driver.press("Study")
    driver.press("4. New samples")
    drop(driver, tmp_path / "new.zip", "Drop new samples")
    cells = driver.page.get_by_role("table", name="Labels of the new samples").get_by_role("cell")
    expect(cells).to_contain_text(["new.jpg", "green", "0.", "yes", "green/"])
    expect(cells.first.locator("img")).to_have_count(1)
    expect(cells.last.locator("img")).to_have_count(3)
