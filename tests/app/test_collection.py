"""Which data opens in Collection, and what becomes of the answers."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

from histolearn import Collection
from histolearn.collection.answers import Answer, Answers
from histolearn.datasets import Dataset, load_dataset
from histolearn.io import ChoiceError, read_dataset
from histolearn_app import explore
from histolearn_app.hosts.dashboard import Dashboard
from histolearn_app.hosts.session import Session
from histolearn_app.pages.collection import looks, wording
from histolearn_app.pages.collection.journal import Journal, fingerprints
from histolearn_app.pages.collection.search import Search, search_for_file
from histolearn_app.pages.collection.work import Work
from histolearn_app.pages.data.card import _reading
from histolearn_app.pages.data.upload import Upload
from histolearn_app.pages.export.view import Export
from histolearn_app.state.links import open_link
from histolearn_app.state.store import Store
from histolearn_app.training.unsorted import lacks_labels, read_any
from tests.app.conftest import draw_until, finish

COUNTS = np.random.default_rng(0).poisson(np.repeat([[9, 1, 4, 4], [1, 9, 4, 4]], 20, axis=0))
TABLE = pd.DataFrame(COUNTS).add_prefix("otu")
FEW = ["a", "a", *[None] * 36, "b", "b"]


@pytest.fixture(scope="module")
def collection():
    return Collection(COUNTS)


@pytest.fixture
def tab(collection, tmp_path, monkeypatch):
    monkeypatch.setenv("HISTOLEARN_ANSWERS", str(tmp_path / "answers"))
    return lambda browser="one": Work(
        collection.copy(), Journal(browser, fingerprints(collection.dataset))
    )


def test_two_tabs_merge_their_answers_and_each_undoes_its_own(tab):
    first, second = tab(), tab()
    first.answer(0, "oak")
    second.answer(1, " Oak ")
    assert tab().collection.answers().labels == {0: "oak", 1: "oak"}
    first.undo(first.journal.latest())
    assert first.question.row == 0
    assert tab().collection.answers().labels == {1: "oak"}
    assert not tab("another").collection.history


def test_labels_follow_their_samples_when_some_are_added_or_removed(tab):
    work = tab()
    work.label([0, 7], "oak", overwrite=False)
    work.answer(30, "ash")
    changed = fingerprints(Dataset(X=np.vstack([[99, 9, 9, 9], COUNTS[5:]]), y=None))
    assert Journal("another", changed).carry_over() == 0
    assert Journal("one", fingerprints(Dataset(X=COUNTS + 50, y=None))).carry_over() == 0
    assert Journal("one", changed).carry_over() == 2
    [answer] = Journal("one", changed).answers().values()
    assert (answer.rows, answer.labels) == ([3, 26], ["oak", "ash"])
    assert Journal("one", changed).carry_over() == 0


def test_a_line_that_a_crash_cut_short_costs_no_other(tab, tmp_path):
    tab().answer(0, "oak")
    with next(tmp_path.rglob("*.jsonl")).open("a") as file:
        file.write('\n{"key": "ab')
    tab().answer(1, "ash")
    assert tab().classes() == ["oak", "ash"]


def test_answers_that_cannot_be_saved_are_kept_until_they_can(tab, tmp_path):
    (tmp_path / "answers").touch()
    work = tab()
    work.answer(0, "oak")
    assert work.journal.fault
    (tmp_path / "answers").unlink()
    work.answer(1, "ash")
    assert (work.journal.fault, tab().classes()) == ("", ["oak", "ash"])


def test_a_lasso_spares_given_labels_and_no_guess_is_handed_on(tab):
    work = tab()
    work.answer(0, "oak")
    work.label([0, 38, 39], "ash", overwrite=False)
    labelled = work.collection.labelled()
    assert labelled.y.tolist() == ["oak", "ash", "ash"]
    assert np.array_equal(labelled.X, COUNTS[[0, 38, 39]])


@pytest.mark.parametrize("name", ["NA", " missing ", "?"])
def test_no_class_gets_a_name_that_its_table_would_read_as_no_label(tab, name):
    work = tab()
    with pytest.raises(ValueError, match="another name"):
        work.answer(0, name)
    with pytest.raises(ValueError, match="another name"):
        work.label([0, 1], name, overwrite=False)
    assert not tab().collection.history


def test_the_progress_rests_on_spot_checks_alone():
    told = Answer(list(range(30)), ["a"] * 30, [None] * 30)
    assert "not known" in wording.trust(Answers.of([told], 99), 99)
    checks = [Answer([row], ["a"], [row < 38]) for row in range(30, 40)]
    assert "8 of the last 10. So probably 49 to 94 %" in wording.trust(
        Answers.of([told, *checks], 99), 99
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_any_column_colours_the_map(form):
    about = pd.DataFrame({"site": FEW, "age": np.arange(40.0), "none": np.nan})
    dataset = Dataset(X=form(COUNTS), y=None, about=about)
    legends = [looks.colouring(dataset, i)["legend"] for i in range(7)]
    assert [name for name, _ in legends[0]] == ["a", "b"]
    assert legends[1][0][0] == "0 to 6"
    json.dumps([legends, looks.facts_of(dataset, 5), looks.look_of(dataset, 5)])
    assert fingerprints(dataset) != fingerprints(Dataset(X=form(COUNTS[::-1]), y=None))


@pytest.mark.parametrize("labels", [{}, {"label": FEW}], ids=["none", "few"])
def test_a_table_with_few_labels_keeps_its_rows_and_reads_its_export(labels, tmp_path):
    path, saved = tmp_path / "table.csv", tmp_path / "labels.csv"
    TABLE.assign(**labels).to_csv(path, index=False)
    dataset = read_any(path)
    assert lacks_labels(dataset)
    assert next(_reading(Upload(path))).X.shape == dataset.X.shape == COUNTS.shape
    collection = Collection(dataset)
    collection.tell([2, 3, 36, 37], ["a", "a", "b", "b"])
    collection.save(saved)
    again = read_dataset(path, metadata=saved, label="label")
    assert again.y.tolist() == collection.labelled().y.tolist()
    TABLE[-1:].to_csv(tmp_path / "new.csv", index=False)
    search = search_for_file(dataset, tmp_path / "new.csv")
    assert search.shown(collection)["found"][0] == 39
    assert 39 not in Search(39, "", {}).shown(collection)["found"]


def test_a_choice_of_label_is_still_asked(tmp_path):
    TABLE.assign(diet=["x", "y"] * 20, site=["p"] * 20 + ["q"] * 20).to_csv(
        tmp_path / "table.csv", index=False
    )
    with pytest.raises(ChoiceError, match="several columns"):
        read_any(tmp_path / "table.csv")


@pytest.mark.parametrize("folders", [("", ""), ("cat", "dog")])
def test_photographs_outside_a_class_folder_are_kept(folders, tmp_path):
    for number, place in enumerate([*folders * 2, *[""] * 12]):
        (tmp_path / place).mkdir(exist_ok=True)
        name = f"{('IMG', 'DSC')[number % 2]}_{number}.png"
        Image.new("RGB", (8, 8), (15 * number, 0, 0)).save(tmp_path / place / name)
    dataset = read_any(tmp_path)
    assert (lacks_labels(dataset), len(dataset.ids)) == (True, 16)


@pytest.mark.parametrize(
    "given", [(COUNTS,), (COUNTS, FEW), (TABLE,), (TABLE.assign(label=FEW),), (TABLE, FEW)]
)
def test_explore_opens_in_collection(given):
    explorer = explore(*given)
    assert explorer._store.view == "collection"
    assert explorer._store.unsorted.dataset.X.shape == COUNTS.shape
    with pytest.raises(ValueError, match="no model of these samples"):
        _ = explorer.model


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("row", "999", "row must be at most"),
        ("cell", "50,50", f"from 0 to {len(set(load_dataset('toy').y)) - 1} on this data"),
        ("iteration", "99999", "This run ends at iteration"),
    ],
)
def test_a_link_past_the_end_gets_a_notice(name, value, words):
    store = Store()
    open_link(store, {"dataset": "toy", "playing": "false", name: value})
    session = Session(store)
    session.start()
    draw_until(session, lambda store: store.frame is not None)
    session.stop()
    assert words in store.notice


def test_export_offers_no_untrained_model(session):
    session.store.playing = False
    export = Export(session.store)
    session.start()
    draw_until(session, lambda store: store.frame is not None)
    assert export._take_model.disabled
    session.store.playing = True
    finish(session)
    assert not export._take_model.disabled


def test_the_lesson_opens_collection_and_sixty_answers_sort_most_digits():
    store = Dashboard(link={"lesson": "sort-the-digits", "page": "3"})._store
    assert (store.view, store.practice) == ("collection", "digit-words")
    store.lesson = ""
    assert (store.view, store.practice) == ("train", "")
    digits = load_dataset("digit-words")
    collection = Collection(digits.X)
    for _ in range(60):
        row, is_check = collection.question()
        collection.tell([row], digits.y[[row]], check=is_check)
    assert (collection.labels()["label"] == digits.y).mean() > 0.75
