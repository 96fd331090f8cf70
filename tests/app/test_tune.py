"""Tune says what is so, and so does the page about a tuned or saved model."""

import pytest

from histolearn import CDML, AutoMetric
from histolearn.datasets import load_dataset
from histolearn_app.figures import run
from histolearn_app.pages.tune.choice import SETTINGS, chosen_index, why_chosen
from histolearn_app.training.outcome import learner_at
from tests.app.conftest import finish
from tests.app.test_upload_cache import Tab

TOY = load_dataset("toy")


def candidate(round_, error, loss, blend=0.5):
    settings = dict.fromkeys(SETTINGS, 1) | {"blend": blend}
    return settings | {"round": round_, "error": error, "loss": loss}


@pytest.mark.parametrize(
    ("rival", "winner", "reason"),
    [
        (candidate(1, 9, 9), candidate(5, 5, 7), "no other made fewer errors"),
        (candidate(1, 4, 9), candidate(5, 5, 7), "worse score (9.0 against 7.0)"),
        (candidate(5, 4, 6, 0.8), candidate(5, 5, 7), "can be luck"),
        (candidate(1, 4, 6), candidate(5, 5, 7), "first trial"),
        (candidate(0, 4, 6, 1), candidate(5, 5, 7), "head start"),
        (candidate(5, 4, 6), candidate(0, 5, 7, 1), "did not beat both"),
    ],
)
def test_the_choice_is_explained(rival, winner, reason):
    assert chosen_index([rival, winner], winner) == 1
    assert reason in why_chosen([rival, winner], 1)


@pytest.mark.slow
@pytest.mark.parametrize("iterations", [0, 10])
def test_an_opened_model_is_untrained_only_if_it_was_saved_so(session, iterations):
    model = CDML(max_iter=iterations).fit(TOY.X, TOY.y)
    for _ in range(2):  # opened, exported as it is, and opened again
        session.store.show(model)
        session.start()
        state = finish(session)
        assert state.frame.is_untrained == (iterations == 0)
        model = learner_at(state.frame, state)


@pytest.mark.slow
def test_a_tuned_model_has_its_curve_and_is_not_called_an_upload():
    tab, model = Tab("one", "dataset=toy"), AutoMetric().fit(TOY.X, TOY.y)
    tab.store.show(model)
    state = tab.run()
    assert state.is_only_shown
    assert len(run.objective(state).scene.layers[0].y) == len(model.history_) > 1
    assert Tab("one", tab.toolbar.query).store.opened is model
    notice = Tab("another", tab.toolbar.query).store.notice
    assert "tuned model" in notice and "Auto-tune" in notice
    assert "upload" not in notice and "file" not in notice
