from urllib.parse import parse_qsl

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from histolearn_app.hosts.session import Session
from histolearn_app.state.bookmark import Bookmark
from histolearn_app.state.lessons.course import Course
from histolearn_app.state.linked import STORE_SETTINGS, learner_keys
from histolearn_app.state.links import LinkWriter, go_to_view, open_link
from histolearn_app.state.settings import apply_settings, settings_of
from histolearn_app.state.store import Store
from tests.app.conftest import draw_until, finish


def opened(query):
    store = Store()
    Course(store)
    open_link(store, dict(parse_qsl(query, keep_blank_values=True)))
    return store


@pytest.mark.parametrize(
    "query",
    [
        "",
        "dataset=toy&seed=7&mu=0.25&beta=120&lam=1.5&n_neighbors=4&n_components=3&query=12",
        "margin=0.01&loss=hinge&penalty=frobenius&solver=softmax&speed=inf",
        "dataset=spreads&method=dmkd&pooling=0.3",
        "lesson=compression&page=2&lam=5",
        "lesson=spreads&method=dmkd",
        "lesson=what-l-does&mix=1,0,0,0,1,1,0,0,0",
        "playing=false&iteration=13",
        "query=3&neighbor=8&show_change=true&slow=true&phase=3",
        "panels=transport/heatmap,map&hide=header,mu&view=compare&projector=true&theme=dark",
    ],
)
def test_a_link_is_written_as_it_was_read(query):
    store = opened(query)
    assert not store.notice
    assert LinkWriter(store).query() == query


@pytest.mark.parametrize(
    "query",
    [
        *("mu=2", "mu=nan", "mu=0,5", "mu=", "beta=inf", "seed=1.5", "seed=" + "9" * 400),
        *("dataset=/etc/passwd", "dataset=own", "method=svm", "solver=newton", "lesson=none"),
        *("page=2", "point=1,1,1", "mix=1", "hide=all", "panels=map/map", "projector=maybe"),
        *("colour=red", "before=5:mu=9", "before=x", "before=5:solver=adam", "before=9:/3:"),
        *("iteration=-1", "iteration=2.5", "iteration="),
    ],
)
def test_a_bad_value_keeps_its_default_and_the_rest_hold(query):
    store = opened(f"{query}&lam=2")
    assert settings_of(store) == settings_of(opened("lam=2"))
    assert store.before == ()
    assert store.notice.startswith("Part of the link")


@pytest.mark.slow
@given(
    st.dictionaries(
        st.sampled_from([*STORE_SETTINGS, *learner_keys(), "before"]),
        st.text("0159.,:=/-emu", max_size=9),
    )
)
def test_no_link_breaks_the_page(query):
    store = Store()
    open_link(store, query)
    again = opened(LinkWriter(store).query())
    assert not again.notice
    assert again.recipe() == store.recipe()


def test_the_order_of_the_view_settings_does_not_matter(monkeypatch):
    query = "query=3&neighbor=8&closed=why&enlarged=map"  # each of the first two resets later ones
    expected = settings_of(opened(query))
    monkeypatch.setattr("histolearn_app.state.settings.VIEW_SETTINGS", STORE_SETTINGS[:4:-1])
    assert settings_of(opened(query)) == expected
    assert (expected["neighbor"], expected["enlarged"]) == (8, "map")


def test_a_notice_is_withdrawn_whole_and_never_shown_twice():
    store = Store()
    for text in "Lost.", "Lost. And more.", "Lost.":
        store.notify(text)
    store.withdraw("Lost.")
    assert store.notices == ["Lost. And more."]


def test_back_changes_the_view_and_leaves_the_run():
    store = opened("view=compare&mu=0.9")
    go_to_view(store, {})
    assert (store.view, store.params["mu"]) == ("train", 0.9)
    go_to_view(store, {"lesson": "compression", "page": "2"})
    assert (store.lesson, store.page) == ("compression", 2)
    go_to_view(store, {"view": "lessons"})
    assert (store.lesson, store.view, store.params["mu"], store.notice) == ("", "lessons", 0.9, "")


def test_a_value_beyond_the_data_gets_a_notice():
    session = Session(opened("dataset=digits&n_components=65&query=5000&playing=false"))
    session.start()
    draw_until(session, lambda store: store.frame)
    store = session.store
    assert (store.params["n_components"], store.query) == (20, None)
    assert "at most 64" in store.notice and "query must be at most" in store.notice
    session.stop()


@pytest.mark.slow
def test_a_link_replays_the_slider_changes(session):
    store = session.store
    store.playing = False
    session.start()
    for steps, changes in (3, {"mu": 0.9, "n_neighbors": 2}), (7, {"n_neighbors": None, "lam": 1}):
        while not store.frame or store.frame.iteration < steps:
            store.param.trigger("step")
            finish(session)
        apply_settings(store, changes)
    store.playing = True
    original, link = finish(session), LinkWriter(store).query()
    assert link.endswith("before=3:mu=0.5,lam=0/7:lam=0,n_neighbors=2")

    student = Session(opened(link))
    student.start()
    replayed = finish(student)
    assert replayed.history == original.history
    np.testing.assert_array_equal(replayed.frame.step.components, original.frame.step.components)
    assert LinkWriter(student.store).query() == link
    student.store.restart(playing=True)
    assert len(finish(student).segments) == 1


def bent_and_paused(session):
    """μ is raised at iteration 5, and the run stands at 13."""
    store = session.store
    store.playing = False
    session.start()
    for iteration in range(13):
        if iteration == 5:
            store.move_control("mu", 0.9)
        store.param.trigger("step")
        finish(session)
    return store.progress


def test_a_link_holds_the_iteration_and_the_pause(session):
    original = bent_and_paused(session)
    link = LinkWriter(session.store).query()
    student = Session(opened(link))
    student.start()
    replayed = finish(student)
    assert (replayed.frame.iteration, student.store.playing) == (13, False)
    assert replayed.history == original.history
    assert LinkWriter(student.store).query() == link


def test_an_iteration_past_the_end_opens_at_the_end():
    student = Session(opened("dataset=toy&playing=false&iteration=999999"))
    student.start()
    assert finish(student).phase == "finished"


def test_a_bookmark_brings_back_the_run_and_the_pin(session):
    store, original = session.store, bent_and_paused(session)
    store.toggle_pin()
    bookmark, pin = Bookmark.of(store), store.pinned
    store.apply({"dataset": "digits", "method": "lda", "pinned": None, "playing": True})
    finish(session)
    bookmark.restore(store)
    assert finish(session).history == original.history
    assert (store.pinned, store.playing, store.params["mu"]) == (pin, False, 0.9)


@pytest.mark.parametrize(("name", "value", "mu"), [("lam", 1.0, 0.5), ("mu", 0.9, 0.9)])
def test_the_controls_follow_a_scrub_and_go_on_from_it(session, name, value, mu):
    store = session.store
    bent_and_paused(session)
    store.seek = 3
    finish(session)
    assert store.shown_params["mu"] == 0.5
    store.move_control(name, value)
    state = finish(session)
    assert (len(state.history), state.frame.model.mu, store.shown_params["mu"]) == (4, mu, mu)
