"""Which panels are open, in the store, in links and around lessons."""

from dataclasses import replace
from urllib.parse import parse_qsl

import pytest

from histolearn.learners import LEARNERS
from histolearn.learners.cdml import CDML
from histolearn_app.pages.train.menu import TITLES, menu_groups
from histolearn_app.state.layouts import BARS, PANELS
from histolearn_app.state.lessons.course import Course
from histolearn_app.state.links import LinkWriter, open_link
from histolearn_app.state.store import Store


def opened(query=""):
    store = Store()
    Course(store)
    open_link(store, dict(parse_qsl(query)))
    return store


def test_a_link_keeps_the_choice():
    store = opened()
    store.open_panel("hits")
    store.open_panel("errors")  # shown already
    store.close_panel("map")
    store.enlarged = "hits"
    query = LinkWriter(store).query()
    assert query == "extra=hits&closed=map&enlarged=hits"
    again = opened(query)
    assert again.shown_rows() == store.shown_rows()
    assert again.shows("hits") and not again.shows("map")


def test_opening_undoes_closing_and_leaves_what_would_hide_the_panel():
    store = opened("closed=map&enlarged=errors&slow=true")
    store.open_panel("map")
    assert store.shown_rows() == opened().shown_rows()
    assert (store.enlarged, store.sought) == ("", "map")


def test_a_click_on_a_result_shows_why_though_it_was_put_away():
    store = opened("closed=why&enlarged=retrieval")
    store.neighbor = 5
    assert store.shows("why") and not store.enlarged


def test_a_lesson_has_its_own_layout_and_gives_the_choice_back():
    store = opened("extra=hits&closed=map&row=2")
    own, lesson = store.shown_rows(), store.param.lesson.objects[1]
    store.lesson = lesson
    assert store.shown_rows() == opened(f"lesson={lesson}").shown_rows() != own
    store.lesson = ""
    assert (store.shown_rows(), store.row) == (own, 2)


@pytest.mark.parametrize("query", ["extra=nope", "enlarged=transport", "pair=3", "cell=-1,2"])
def test_a_bad_value_is_named(query):
    store = opened(query)
    assert f"{query.partition('=')[0]} must be" in store.notice
    assert LinkWriter(store).query() == ""


def test_a_learners_setting_is_prefixed_if_the_dashboard_has_its_name(monkeypatch):
    class Rowing(CDML):
        label = "Rowing"
        settings = (replace(next(s for s in CDML.settings if s.name == "mu"), name="row"),)

        def __init__(self, row=0.5):
            self.row = row

    monkeypatch.setitem(LEARNERS, "rowing", Rowing)
    store = opened("method=rowing&learner_row=0.25")
    assert (store.params, store.row, store.notice) == ({"row": 0.25}, None, "")
    store.row = 3
    again = opened(LinkWriter(store).query())
    assert (again.params, again.row, again.notice) == ({"row": 0.25}, 3, "")


def test_the_menu_names_every_panel_and_offers_only_the_learners_own():
    assert PANELS.keys() - BARS <= TITLES.keys()
    offered = {name for _, entries in menu_groups(["losses"]) for name, *_ in entries}
    assert {"losses", "hits"} <= offered and "divergences" not in offered


def test_the_sketch_stands_next_to_the_neighbours_whatever_was_opened_first():
    assert opened("extra=confusion,sketch").shown_rows()[-2:] == [["sketch"], ["confusion"]]
