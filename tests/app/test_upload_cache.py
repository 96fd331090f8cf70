"""Uploads are kept for a reload: for one browser, for a time, and within a size."""

from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pytest

from histolearn import CDML
from histolearn.datasets import load_dataset
from histolearn_app.figures.run import result
from histolearn_app.hosts import upload_cache
from histolearn_app.hosts.address import Address
from histolearn_app.hosts.session import Session
from histolearn_app.hosts.upload_cache import Shelf, UploadCache
from histolearn_app.panels.advice import pin_summary
from histolearn_app.state.lessons.course import Course
from histolearn_app.state.links import open_link
from histolearn_app.state.store import Store
from histolearn_app.widgets.dropper import drops_of
from tests.app.conftest import finish
from tests.app.test_dropper import drop

MEGABYTE = 2**20


class Tab:
    """What a served page does with its address, without the views."""

    def __init__(self, browser, query="", served=None):
        cache = UploadCache(browser, served, dict(parse_qsl(query)))
        self.store = Store()
        if cache.dataset is not None:
            self.store.use(cache.dataset)
        Course(self.store)
        open_link(self.store, cache.link)
        self.session = Session(self.store)
        cache.restore(self.store)
        self.toolbar = Address(self.store, cache).toolbar

    def run(self):
        self.session.start()
        state = finish(self.session)
        self.session.stop()
        return state


@pytest.fixture
def upload():
    return replace(load_dataset("toy"), name="mine")


def test_a_thing_is_kept_from_its_last_use():
    now = [0]
    shelf = Shelf(MEGABYTE, 60, lambda: now[0])
    key = shelf.put("one", "thing")
    for second, found in (59, "thing"), (118, "thing"), (179, None):
        now[0] = second
        assert shelf.renew("one", key) == found


def test_the_longest_unused_makes_room_and_a_giant_displaces_nothing():
    shelf = Shelf(int(2.5 * MEGABYTE), 60)
    first, second = (shelf.put("one", np.zeros(MEGABYTE, "u1")) for _ in range(2))
    shelf.renew("one", first)
    third, giant = (shelf.put("one", np.zeros(n * MEGABYTE, "u1")) for n in (1, 3))
    kept = [shelf.renew("one", key) is not None for key in (first, second, third, giant)]
    assert kept == [True, False, True, False]


def test_dropped_files_count_towards_the_size_and_last_as_long_as_they_are_kept():
    now = [0]
    shelf = Shelf(1000, 60, lambda: now[0])
    dropper, (path,), _ = drop("a.csv", b"x" * 600)
    assert shelf.renew("one", shelf.put("one", [drops_of([path]), b"x" * 600])) is None
    shelf.put("one", drops_of([path]))
    dropper.close()
    assert path.exists()
    now[0] = 61
    shelf.sweep()
    assert not path.exists()


def test_a_study_is_kept_for_its_browser_and_a_duplicated_tab_does_not_change_it():
    tab = Tab("one")
    tab.store.keep_study("files", "first")
    query = tab.toolbar.query
    tab.store.keep_study("files", "second")
    Tab("one", query).store.keep_study("files", "the copy's")
    assert Tab("one", query).store.study == {"files": "second"}
    stranger = Tab("two", query).store
    assert stranger.study == {} and "a study that is not here" in stranger.notice


def test_a_reload_finds_the_upload_and_the_model(upload):
    tab = Tab("one")
    tab.store.use(upload)
    model = CDML(n_components=2, max_iter=3).fit(upload.X, upload.y)
    tab.store.show(model)
    tab.store.iteration = 2
    original = tab.run()
    again = Tab("one", tab.toolbar.query)
    assert (again.store.own_data, again.store.opened, again.store.notice) == (upload, model, "")
    assert again.run().history == original.history
    assert again.store.frame.iteration == 2
    assert again.toolbar.query == tab.toolbar.query


@pytest.mark.parametrize("browser", ["another", "", "one"])
def test_a_lost_upload_is_named(browser, upload, monkeypatch):
    tab = Tab("one", "playing=false&iteration=13")
    tab.store.use(upload)
    if browser == "one":  # after a restart
        monkeypatch.setattr(upload_cache, "shelf", Shelf(MEGABYTE, 60))
    other = Tab(browser, f"{tab.toolbar.query}&n_components=999", served=load_dataset("toy"))
    other.run()
    assert other.store.own_data is not upload
    assert "an uploaded data set, which is not here" in other.store.notice
    assert "own_data" not in other.toolbar.query


def test_a_lost_model_is_named_and_data_that_the_run_does_not_need_is_not():
    assert "an uploaded model, which is not here" in Tab("one", "own_model=0").store.notice
    assert Tab("one", "dataset=toy&own_data=0").store.notice == ""


def test_an_upload_stays_chosen_in_a_lesson(upload):
    tab = Tab("one", "lesson=pull-push")
    tab.store.use(upload)
    assert Tab("one", tab.toolbar.query).store.recipe().source is upload


def test_a_finished_run_is_taken_up_at_its_end_and_not_past_it():
    tab = Tab("one", "dataset=toy&speed=inf")
    original = tab.run()
    again = Tab("one", f"{tab.toolbar.query}&iteration={tab.toolbar.iteration}")
    assert again.store.iteration > 1
    assert again.run().history == original.history


def test_a_reload_in_a_lesson_keeps_the_run_to_give_back():
    tab = Tab("one", "dataset=toy&mu=0.7&playing=false&iteration=4")
    tab.run()
    tab.store.toggle_pin()
    pin, tab.store.lesson = tab.store.pinned, "pull-push"
    arrival = {"browser": "one", "iteration": 0, "pin": "", "left_run": tab.toolbar.left_run}
    again, stranger = Tab("one", tab.toolbar.query), Tab("two", tab.toolbar.query)
    again.toolbar._handle_msg(arrival)
    again.store.lesson = ""
    assert (again.store.params["mu"], again.store.iteration, again.store.pinned) == (0.7, 4, pin)
    stranger.toolbar._handle_msg(arrival | {"browser": "two"})
    assert "from before this lesson is lost" in stranger.store.notice


def test_a_link_that_opens_on_a_change_shows_the_new_value():
    tab = Tab("one", "dataset=toy&mu=0.6&playing=false&iteration=3&before=3:mu=0.5")
    assert tab.run().shown_recipe().params["mu"] == 0.6


def test_a_pin_names_the_rank_that_the_data_allowed():
    tab = Tab("one", "dataset=toy&playing=false&iteration=2")
    tab.run()
    tab.store.toggle_pin()
    assert "r = " not in pin_summary(tab.store)
    tab.store.set_params({"n_components": 2})
    assert f"r = {tab.store.split.most_components}." in pin_summary(tab.store)


@pytest.mark.parametrize(("iteration", "word"), [(0, "untrained"), (1, "learned")])
def test_the_start_is_not_called_learned(iteration, word):
    state = Tab("one", f"dataset=toy&playing=false&iteration={iteration}").run()
    assert result(state.frame)[1][0].startswith(word)
