"""Sorting samples that have no labels."""

import random
import re
import zipfile
from os import environ
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from histolearn.datasets import load_dataset
from histolearn_app.cli import main
from tests.browser.harness import HISTOLEARN_SERVE, running_server

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


class Sorter:
    def __init__(self, page):
        self.page, self.root = page, page.locator(".sorting")
        self.tally, self.map = page.locator(".tally"), page.locator(".sorting canvas")
        expect(self.tally).to_contain_text("label", timeout=120_000)

    def asked(self):
        return self.page.locator(".asked p").first.inner_text()

    def press(self, key):
        turn = self.root.get_attribute("data-turn")
        self.page.keyboard.press(key)
        expect(self.root).not_to_have_attribute("data-turn", turn)

    def answer(self, label):
        known = self.page.locator(".classes span").all_inner_texts()[:10]
        if known and all(name.isdecimal() for name in [label, *known]):
            self.press(label)
            return
        if label in known:
            self.press(str((known.index(label) + 1) % 10))
            return
        if known:
            self.page.keyboard.press("n")
        self.page.keyboard.type(label)
        self.press("Enter")

    def download(self, label, path):
        with self.page.expect_download() as download:
            self.page.get_by_text(label, exact=True).click()
        download.value.save_as(path)
        return path


def shuffled_corel(path):
    """Write the photographs under meaningless names, and return each name's class."""
    with zipfile.ZipFile(Path(environ["HISTOLEARN_DATA"], "corel", "images.zip")) as source:
        names = random.Random(0).sample(source.namelist(), len(source.namelist()))
        with zipfile.ZipFile(path, "w") as target:
            for number, name in enumerate(names):
                target.writestr(f"{number:04}.jpg", source.read(name))
    return {f"{number:04}.jpg": name.split("/")[0][2:] for number, name in enumerate(names)}


@pytest.mark.data
def test_sixty_answers_sort_the_photographs_and_the_table_goes_into_compare(
    open_page, tmp_path, capsys
):
    photos = tmp_path / "photos.zip"
    truth = shuffled_corel(photos)
    page = open_page("dataset=toy&view=data")
    page.get_by_label("Drop a file here").set_input_files(photos)
    sorter = Sorter(page)
    for _ in range(60):
        sorter.answer(truth[sorter.asked()])
    expect(page.locator(".trust")).to_contain_text(re.compile(r"of the last 10\. So probably"))

    page.get_by_label("Add labels from a table").set_input_files(photos)
    expect(page.locator(".collection-status .text")).to_contain_text("as they were")
    expect(page).to_have_url(re.compile("unsorted="))
    page.reload()
    expect(sorter.tally).to_contain_text("60 labelled")
    with zipfile.ZipFile(photos) as archive:
        page.get_by_label("Search with a new sample").set_input_files(
            archive.extract("0007.jpg", tmp_path)
        )
    expect(page.locator(".found .look").first).to_have_attribute("title", "0007.jpg")

    labels = sorter.download("Download the table", tmp_path / "labels.csv")
    guessed = pd.read_csv(labels).query("status == 'guessed'")
    assert len(guessed) == 940
    assert (guessed["guess"] == guessed["id"].map(truth)).mean() > 0.65
    with zipfile.ZipFile(sorter.download("Download a sorted copy", tmp_path / "s.zip")) as copy:
        assert sum(name.startswith("given/") for name in copy.namelist()) == 60
    page.get_by_role("button", name="Train on my labels").click()
    expect(page.get_by_text("use only the labels that you had given")).to_be_visible()
    main(["compare", str(photos), f"--metadata={labels}", "--methods=chi2", "--splits=2"])
    assert "60 " in capsys.readouterr().out


def test_answers_outlast_a_restart_and_belong_to_one_browser(open_page):
    with running_server(HISTOLEARN_SERVE) as first:
        page = open_page("view=collection&practice=toy&playing=false", server=first)
        sorter = Sorter(page)
        sorter.answer("<b>a</b>")
        expect(page.locator(".classes span")).to_have_text("<b>a</b>")
        second_tab = page.context.new_page()
        second_tab.goto(page.url)
        Sorter(second_tab).answer("b")
        sorter.press("s")  # of the sample that the other tab has just labelled
        expect(sorter.tally).to_contain_text("2 labelled in 2 classes")
        second_tab.close()
        cookies = page.context.cookies()
        page.goto("about:blank")
    later = open_page("view=collection&practice=toy&playing=false")  # on another server
    expect(Sorter(later).tally).to_contain_text("None of")
    later.context.add_cookies(cookies)
    later.reload()
    expect(Sorter(later).tally).to_contain_text("2 labelled in 2 classes")


def test_the_map_is_searched_and_lassoed_on_a_phone(open_page):
    page = open_page("view=collection&playing=false", size=(390, 720))
    sorter, digits = Sorter(page), load_dataset("digit-words")
    first = sorter.asked()
    sorter.answer(str(digits.y[0]))
    other = str((digits.y[0] + 5) % 10)
    sorter.press(other)  # a digit names its own class
    expect(page.locator(".last")).to_contain_text(f"“{other}”")
    sorter.press("u")
    sorter.press("u")
    assert sorter.asked() == first

    page.get_by_label("Find by name").fill("sample 1000")
    page.keyboard.press("Enter")
    best = page.locator(".found .look").first.get_attribute("title")
    page.get_by_role("button", name=f"{best} is wrong").click()
    expect(page.locator(".found .look").first).not_to_have_attribute("title", best)
    page.get_by_label("Colour by").select_option("the hidden labels")
    expect(page.locator(".sorting .legend")).to_contain_text("0123456789")

    page.get_by_role("button", name="Lasso").click()
    sorter.map.scroll_into_view_if_needed()
    box = sorter.map.bounding_box()
    assert box["x"] + box["width"] <= 390
    corners = [(0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99)]
    for place, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if place == 0:
            page.mouse.down()
    page.mouse.up()
    n_selected = page.locator(".together b").inner_text().split()[0]
    page.keyboard.type("left")
    sorter.press("Enter")
    expect(sorter.tally).to_contain_text(f"{n_selected} labelled in 1 class")
