import base64
import json
import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageSequence

from histolearn.datasets import Dataset, load_dataset
from histolearn.learners import LEARNERS
from histolearn_app.figures import style
from histolearn_app.pages.export import gif
from histolearn_app.pages.export.replay import replay_html
from histolearn_app.pages.export.storyboard import MOST_SHOTS, chosen_frames, shots
from histolearn_app.state.store import Store
from histolearn_app.training.run import Run

NAME = "</script><b>_$\\x$"


def advanced(run, count):
    for _ in range(count):
        run.advance()
    return run.progress()


def oddly_named_run(method):
    toy, store = load_dataset("toy"), Store(method=method)
    store.use(Dataset(X=toy.X, y=np.array([f"{NAME}{y}" for y in toy.y]), name=NAME))
    return advanced(Run(store.recipe()), 1)


def storyboard(progress):
    return list(shots(progress, chosen_frames(progress)))


def pictures(series):
    film = Image.open(BytesIO(gif.animated_gif(series)))
    found = [(np.array(p.convert("RGB")), p.info["duration"]) for p in ImageSequence.Iterator(film)]
    assert film.info["loop"] == 0
    return zip(*found, strict=True)


def layers(shot, card, kind):
    return [layer for layer in shot.cards[card].scene["layers"] if layer["kind"] == kind]


def numbers(packed):
    ((dtype, text),) = packed.items()
    return np.frombuffer(base64.b64decode(text), dtype)


def inside(picture, plot):
    left, top, width, height = gif._BOXES[plot]
    return picture[top : top + height, left : left + width].astype(int)


@pytest.fixture(scope="module")
def bent():
    store = Store(dataset="digit-words", n_components=8)
    run = Run(store.recipe())
    advanced(run, 40)
    run.bend(store.recipe().with_params({"mu": 0.8, "beta": 20}))
    return advanced(run, 30)


@pytest.fixture(scope="module")
def series(bent):
    return storyboard(bent)


@pytest.mark.slow
def test_a_long_run_is_thinned_and_each_shot_has_its_own_figures(bent, series):
    iterations = [shot.iteration for shot in series]
    assert len(iterations) == MOST_SHOTS < len(bent.frames)
    assert iterations == sorted(set(iterations))
    assert {0, 1, 40, 41, 70} <= set(iterations)
    for shot in series:
        errors = [point.test_error for point in bent.history[: shot.iteration + 1]]
        word = "learned" if len(errors) > 1 else "untrained"
        assert shot.headline[1][0] == f"{word} {errors[-1]:.1f} %"
        np.testing.assert_allclose(numbers(layers(shot, "errors", "line")[-1]["y"]), errors, 1e-6)
        after = shot.iteration >= 40
        marks = [rule["text"] for rule in layers(shot, "errors", "rule") if rule["text"]]
        assert marks == ["μ = 0.8, β = 20"] * after
        assert shot.settings.startswith("μ = 0.8, β = 20" if after else "μ = 0.5, β = 50")
        assert shot.cards["losses"].legend[0][0] == f"logistic, β = {20 if after else 50}"


def test_axes_and_columns_stay_put(bent, series):
    final = series[-1]
    assert list(final.cards) == ["heatmap", "map", "errors", "objective", "losses"]
    order = numbers(layers(final, "heatmap", "image")[0]["order"])
    for shot in series:
        for name, card in shot.cards.items():
            assert [card.scene[a] for a in "xy"] == [final.cards[name].scene[a] for a in "xy"]
        cells = numbers(layers(shot, "heatmap", "image")[0]["levels"]).reshape(8, -1) / 65535
        matrix = bent.frames[shot.iteration].step.components
        np.testing.assert_allclose(cells, matrix[:, order], atol=1e-4)


def test_the_gif_moves_rests_and_draws_the_run(bent, series):
    few = [series[0], series[10], series[-1]]
    frames, durations = pictures(few)
    assert durations[-1] > 3 * max(durations[:-1])
    for plot in gif._BOXES:
        assert len({inside(frame, plot).tobytes() for frame in frames}) == 3
    assert len({frame[:60].tobytes() for frame in frames}) == 3  # the headline

    low, high = few[0].cards["errors"].scene["y"]
    for frame, shot in zip(frames[1:], few[1:], strict=True):
        curve = (inside(frame, "errors") == ImageColor.getrgb(style.BLUE)).all(axis=2)
        (height, width), end = curve.shape, curve.any(axis=0).nonzero()[0].max()
        assert 70 * end / width == pytest.approx(shot.iteration, abs=0.5)
        error = high - (high - low) * curve[:, end].nonzero()[0].mean() / height
        assert error == pytest.approx(bent.history[shot.iteration].test_error, abs=high / 40)

    # Each column's greenest cell is the row that takes most of that bin.
    order = numbers(layers(few[-1], "heatmap", "image")[0]["order"])
    green, matrix = inside(frames[-1], "heatmap")[..., 1], bent.frame.step.components[:, order]
    rows, columns = (
        ((np.arange(count) + 0.5) * pixels / count).astype(int)
        for count, pixels in zip(matrix.shape, green.shape, strict=True)
    )
    assert np.mean(green[rows][:, columns].argmax(axis=0) == matrix.argmax(axis=0)) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("method", LEARNERS)
def test_every_learner_is_filmed_and_names_stay_text(method):
    progress = oddly_named_run(method)
    series = storyboard(progress)
    frames, _ = pictures(series)
    assert len(frames) == len(progress.frames)

    html = replay_html(series).decode()
    assert "<b>" not in html
    last = json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])[-1]
    assert last["about"] == f"{LEARNERS[method].label} on {NAME}"
    assert ("losses" in series[0].cards) == (method in ("cdml", "chi2lmnn", "weakcdml"))


def test_one_frame_of_a_large_matrix_after_a_long_history_stays_small(bent):
    matrix = np.random.default_rng(0).dirichlet(np.ones(800), 800).T
    step = replace(bent.frame.step, components=matrix)
    frame = replace(bent.frame, step=step, iteration=19_999)
    history = tuple(replace(bent.history[-1], iteration=i) for i in range(20_000))
    series = storyboard(replace(bent, frame=frame, frames=(frame,), history=history))
    assert len(series) == 1
    assert series[0].cards["heatmap"].title[1][0].startswith("800 × 800")
    assert len(replay_html(series)) < 160_000
    assert len(gif.animated_gif(series)) < 150_000


@pytest.mark.slow
def test_the_gif_follows_a_matrix_that_changes_shape(bent, series):
    step = replace(bent.frame.step, components=np.eye(bent.frame.start.shape[1])[:3])
    frames = (replace(bent.frames[0], step=step), bent.frame)
    reshaped, _ = pictures(storyboard(replace(bent, frames=frames)))
    alone, _ = pictures(series[-1:])
    np.testing.assert_array_equal(reshaped[-1], alone[0])
