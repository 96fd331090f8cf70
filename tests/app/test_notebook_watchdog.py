"""A notebook's run once its outputs have fallen silent, and the picture that they leave."""

import asyncio
import base64
import io

import panel as pn
import pytest
from bokeh.document import Document
from panel.io.state import set_curdoc
from PIL import Image

from histolearn_app import explore
from histolearn_app.hosts import notebook_watchdog
from histolearn_app.hosts.still import still_output
from histolearn_app.training.frame import RunState
from histolearn_app.widgets.lifeline import Lifeline
from tests.app.conftest import draw_until, finish


@pytest.fixture
def published(monkeypatch):
    bundles = []
    monkeypatch.setattr(
        notebook_watchdog, "publish", lambda bundle, name, **_: bundles.append(bundle)
    )
    return bundles


@pytest.mark.slow
def test_silence_pauses_the_run_and_leaves_its_picture_and_its_model(published, monkeypatch):
    monkeypatch.setattr(notebook_watchdog, "_TICK_SECONDS", 0)
    app = explore(dataset="toy", mu=0.8, speed=1)
    app._watchdog.lifeline()
    ending = app.model.n_iter_
    app._session.start()
    draw_until(app._session, lambda store: store.frame is not None)
    shown = app._store.frame.iteration

    async def hear_once():
        app._watchdog.hear()
        await app._watchdog._watching

    asyncio.run(hear_once())
    assert finish(app._session).frame.iteration < ending
    assert not app._store.playing
    assert app.model.n_iter_ == ending
    [still] = published
    assert f"iteration {shown}." in still["text/plain"]
    assert "μ = 0.8" in still["text/html"] and "run this cell again" in still["text/html"]
    assert Image.open(io.BytesIO(base64.b64decode(still["image/png"]))).format == "PNG"

    async def hear_again():
        app._watchdog.hear()

    asyncio.run(hear_again())
    assert app._store.running
    app._session.stop()


def test_a_run_without_a_frame_leaves_only_the_advice():
    failed = RunState(explore(dataset="toy")._store.recipe(), "failed")
    for progress in None, failed:
        still = still_output("run", progress)
        assert "run this cell again" in still["text/plain"] and "<img" not in still["text/html"]


def test_panels_that_share_an_output_share_a_picture(published):
    owner = explore(dataset="toy")._watchdog
    output = pn.Column(owner.lifeline(), owner.lifeline())
    output.get_root(Document())  # as for a file, which is no cell's output
    assert published == []
    with pn.config.set(comms="vscode"):
        output.get_root(Document())
    assert len(published) == 1


def test_a_saved_copy_of_an_output_gets_no_answer():
    answers, first, second = [], Document(), Document()
    lifeline = Lifeline("run", lambda doc: None, lambda: None)
    lifeline.param.watch(lambda event: answers.append(event.new[0]), "answer")
    for doc, token in (first, "live"), (first, "copy"), (second, "other"), (first, "live"):
        with set_curdoc(doc):
            lifeline._handle_msg(token)
    assert answers == ["live", "other", "live"]
