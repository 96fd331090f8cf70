"""What the page says of a run is true, and its advice helps."""

import re

import pytest

from histolearn_app.figures.run import errors, result
from histolearn_app.pages.tune.auto import AutoTune
from histolearn_app.panels.advice import advice
from histolearn_app.state.store import Store
from tests.app.conftest import finish


def trained(session, **settings):
    session.store.apply(settings)
    session.start()
    return finish(session)


def said(session):
    return advice(session.store)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "cause", "moved"),
    [
        ({"n_components": 2}, "2 output bins are too few", ["r"]),
        ({"mu": 0}, "L has collapsed", ["μ"]),
        ({"method": "lmnn", "mu": 0}, "L has collapsed", ["μ"]),
        ({"method": "chi2lmnn", "mu": 0, "margin": 0.05}, "L has collapsed", ["μ"]),
        ({"method": "lda", "n_components": 2}, "worse than plain χ²", ["r"]),
        ({"mu": 0.03}, "worse than plain χ²|collapsed", ["μ"]),
    ],
)
def test_following_the_advice_halves_the_error(session, settings, cause, moved):
    store = session.store
    before = trained(session, dataset="digit-words", **settings).frame.reading.test_error
    words = said(session)
    moves = dict(re.findall(r"(?:[Rr]aise|[Ll]ower) (\w) to (\d+(?:\.\d+)?)", words))
    assert re.search(cause, words) and list(moves) == moved
    for setting in store.learner.settings:
        if (target := moves.get(getattr(setting, "symbol", ""))) is not None:
            store.move_control(setting.name, (int if setting.scale == "whole" else float)(target))
    if "Reset and Play" in words:
        store.restart(playing=True)
    assert finish(session).frame.reading.test_error < before / 2


def test_a_learner_with_no_remedy_is_not_told_to_train_on(session):
    trained(session, dataset="digit-words", method="cmm")
    assert said(session).endswith("worse than plain χ² here. Study tries the other methods.")


def test_each_state_of_the_transport_is_named(session):
    store = session.store
    trained(session)
    assert said(session) == "Training has finished. Move μ, β, λ or k and it goes on from here."
    store.seek = 4
    finish(session)
    assert said(session).startswith("Paused at iteration 4. Play replays the rest")
    store.param.trigger("reset")
    finish(session)
    assert said(session).startswith("Paused at the start.")


@pytest.mark.parametrize("button", ["play", "step"])
def test_the_end_of_a_run_that_cannot_resume_is_kept(session, button):
    end = trained(session, method="itml")
    assert said(session) == "Training has finished. Moving a slider starts it again."
    session.store.param.trigger(button)
    assert finish(session).frame is end.frame


def test_a_closed_form_is_finished_at_once_and_has_a_point_to_show(session):
    state = trained(session, method="lda", playing=False)
    assert state.phase == "finished" and "solved in one step" in said(session)
    layers = errors(state, state.frame.split).scene.layers
    assert sum(type(layer).__name__ == "Points" for layer in layers) == 2


@pytest.mark.slow
def test_the_error_axis_takes_in_the_point_shown_and_noise_is_named(session):
    end = trained(session, dataset="digit-words")
    assert "noise" not in result(end.frames[0])[-1][0]
    near = next(f for f in end.frames if 0 < abs(f.reading.wrong.sum() - 21) <= 3)
    assert result(near)[-1][0].endswith("of 201 held-out samples, within the noise")
    session.store.seek = 0
    state = finish(session)
    assert errors(state, state.frame.split).scene.y[1] >= state.frame.reading.test_error


@pytest.mark.slow
def test_the_tuned_model_shows_the_size_of_each_map(session):
    model = trained(session, dataset="toy", method="cdmlcv", n_components=2).frame.model
    session.store.apply({"method": "cdml", "n_components": 30})
    session.store.show(model)
    assert session.store.params["n_components"] == model.best_params_["n_components"]
    assert re.search("maps of r = 2 rows|no learned map", model.describe_matrix())


def test_a_tuning_result_goes_with_its_data(session):
    trained(session)
    tune = AutoTune(session.store)
    tune._split, tune._show.visible = session.store.split, True
    trained(session, seed=1)
    assert not tune._show.visible and "Search again" in tune._status.spans[0][0]


def test_only_the_menus_apply_a_sets_own_settings():
    store = Store(dataset="dslr")
    assert store.params["n_components"] == 20
    for name, value, rank in [
        ("dataset", "amazon", 800),
        ("method", "lmnn", 20),
        ("method", "cdml", 800),
        ("dataset", "digits", 20),
    ]:
        store.choose(name, value)
        assert store.params["n_components"] == rank
    store.choose("dataset", "dslr")
    assert store.params["mu"] == 0.9
    store.choose("dataset", "toy")
    assert store.params["mu"] == 0.5
    store.set_params({"n_components": 7})
    store.choose("dataset", "digits")
    assert store.params["n_components"] == 7
