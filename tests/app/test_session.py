import gc
import threading
import time
import weakref

import numpy as np
import pytest
from bokeh.document import Document

from histolearn.datasets import Dataset
from histolearn.kernels.runtime import run_shares
from histolearn.learners import LEARNERS
from histolearn.learners.common.settings import Number
from histolearn_app import explore
from histolearn_app.pages.train.board import Board
from histolearn_app.panels.advice import advice
from histolearn_app.state.stops import stops_of
from histolearn_app.training.run import Run
from tests.app.conftest import draw_until, finish, trainers


@pytest.mark.slow
def test_the_last_choice_wins_and_no_older_frame_appears(session):
    store = session.store
    session.start()
    draw_until(session, lambda store: store.frame is not None)
    seen = []
    store.param.watch(lambda event: seen.append(event.new), "frame")
    for rank in range(2, 30):
        store.apply({"dataset": "digits" if rank % 2 else "digit-words", "n_components": rank})
        session.draw()
        bins = 64 if rank % 2 else 256
        assert all(frame.step.components.shape == (rank, bins) for frame in seen)
        seen.clear()
    assert finish(session).frame.step.components.shape == (29, 64)


def test_a_change_while_paused_stays_paused(session):
    session.store.playing = False
    session.start()
    session.store.param.trigger("step")
    finish(session)
    session.store.set_params({"mu": 0.9})
    progress = finish(session)
    assert (progress.frame.iteration, progress.frame.model.mu) == (1, 0.9)


@pytest.mark.slow
def test_a_failure_is_shown_and_the_last_frame_stays(session):
    session.start()
    shown = finish(session).frame
    session.store.use(Dataset(X=np.full((10, 2), np.nan), y=np.arange(10) % 2))
    assert finish(session).phase == "failed"
    assert "NaN at row 0" in advice(session.store)[0]
    assert session.store.frame is shown
    session.store.dataset = "toy"
    assert finish(session).phase == "finished"


@pytest.mark.slow
def test_any_layout_says_why_it_waits_or_has_failed(session):
    session.store.panels = "heatmap"
    board = Board(session.store)
    assert board._rows == [["headline"], ["heatmap"]]
    session.start()
    finish(session)
    assert board._rows == [["heatmap"]]
    session.store.use(Dataset(X=np.full((10, 2), np.nan), y=np.arange(10) % 2))
    finish(session)
    assert board._rows == [["headline"], ["heatmap"]]


@pytest.mark.slow
def test_a_result_worse_than_plain_is_said(session):
    session.store.apply({"dataset": "digits", "n_components": 6, "mu": 0.9})
    session.start()
    finish(session)
    assert "worse than plain χ²" in advice(session.store)[0]


@pytest.mark.slow
def test_removing_the_view_releases_the_thread_and_the_frames():
    dashboard = explore()
    session, page = dashboard._session, dashboard.__panel__()
    root = page.get_root(Document())
    session.start()
    early = weakref.ref(draw_until(session, lambda s: s.frame is not None).frame)
    draw_until(session, lambda store: store.frame.iteration > early().iteration)
    assert trainers()
    page._cleanup(root)
    assert finish(session).frame.iteration < 90
    gc.collect()
    assert not trainers()
    assert early() is None


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (None, [0, 1], "both X and y"),
        ([[1, 2]] * 4, [0, 1], "4 rows"),
        ([[1, 2]] * 4, [0] * 4, "one class"),
        ([[1, 2]] * 4, range(4), "single row"),
        ([[1, np.nan]] * 4, [0, 0, 1, 1], "row 0, column 1"),
    ],
)
def test_explore_refuses_bad_input_at_once(X, y, message):
    with pytest.raises(ValueError, match=message):
        explore(X, y)


@pytest.mark.slow
@pytest.mark.parametrize("method", LEARNERS)
def test_every_learner_trains_scrubs_and_draws(method):
    dashboard = explore()
    session, store = dashboard._session, dashboard._store
    store.apply({"dataset": "toy", "method": method, "speed": float("inf")})
    session.start()
    end = finish(session)
    assert (end.phase, end.frame.model.label) == ("finished", LEARNERS[method].label)
    store.seek = 0
    assert finish(session).frame.iteration == 0
    for name, setting in store.declared.items():
        if not isinstance(setting, Number):
            continue
        value = stops_of(setting, 3)[-1]
        store.set_params({name: value})
        assert getattr(finish(session).frame.model, name) == value


@pytest.mark.slow
def test_a_new_setting_does_not_wait_for_the_iteration_under_way(session, monkeypatch):
    advance, is_busy = Run.advance, threading.Event()

    def endless_third(run):
        while run.frame.iteration == 2 and run.frame.model.mu != 0.8:
            is_busy.set()
            run_shares(lambda *_: time.sleep(0.01), 1)
        advance(run)

    monkeypatch.setattr(Run, "advance", endless_third)
    session.start()
    assert is_busy.wait(120)
    session.store.set_params({"mu": 0.8})
    progress = finish(session)
    assert progress.phase == "finished"
    assert [segment.start for segment in progress.segments] == [0, 2]
    assert [point.iteration for point in progress.history] == list(range(len(progress.history)))
    assert len(progress.history) > 3
