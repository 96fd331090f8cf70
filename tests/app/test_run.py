from dataclasses import replace

import numpy as np
import pytest

from histolearn import CDML, MetricKNN
from histolearn.datasets import Dataset, load_dataset
from histolearn.evaluation import holdout_rows
from histolearn_app.training import run as run_module
from histolearn_app.training.recipe import Recipe
from histolearn_app.training.run import Run

RECIPE = Recipe("digit-words", "cdml", 0, {"n_components": 10, "mu": 0.5})


def advanced(recipe, iterations):
    run = Run(recipe)
    for _ in range(iterations):
        run.advance()
    return run


@pytest.mark.slow
def test_the_errors_on_screen_are_those_of_the_library():
    data = load_dataset("digit-words")
    train, test = holdout_rows(data.y, seed=0)
    frame = advanced(RECIPE, 100).frame
    for metric, reading in [
        (CDML(n_components=10), frame.reading),
        ("chi2", frame.split.baselines["chi2"]),
    ]:
        knn = MetricKNN(metric, n_neighbors=3).fit(data.X[train], data.y[train])
        expected = 100 * (1 - knn.score(data.X[test], data.y[test]))
        assert reading.test_error == pytest.approx(expected)


def test_held_out_rows_do_not_influence_training():
    data = load_dataset("toy")
    spoiled = np.array(data.X)
    spoiled[holdout_rows(data.y, seed=0)[1]] = [1, 2, 3]
    runs = [advanced(replace(RECIPE, source=Dataset(X=X, y=data.y)), 30) for X in (data.X, spoiled)]
    np.testing.assert_array_equal(*(run.frame.step.components for run in runs))
    assert runs[0].frame.reading.test_error < runs[1].frame.reading.test_error


def test_a_bend_starts_from_the_frame_on_screen():
    run = advanced(RECIPE, 8)
    run.seek(5)
    shown = run.frame
    run.bend(replace(RECIPE, params={**RECIPE.params, "mu": 0.9}))
    progress = run.progress()
    np.testing.assert_array_equal(run.frame.step.components, shown.step.components)
    assert run.frame.step.objective != shown.step.objective
    assert [point.iteration for point in progress.history] == list(range(6))
    assert [(segment.start, segment.params["mu"]) for segment in progress.segments] == [
        (0, 0.5),
        (5, 0.9),
    ]


@pytest.mark.slow
def test_the_timeline_thins_evenly_within_its_budget(monkeypatch):
    monkeypatch.setattr(run_module, "TIMELINE_BYTES", 2**21)
    run = advanced(RECIPE, 40)
    kept = set()
    for iteration in range(41):
        run.seek(iteration)
        kept.add(run.frame.iteration)
    assert {0, 40} <= kept
    assert len(kept) < 15
    assert np.diff(sorted(kept)).max() <= 8
    assert len(run.progress().history) == 41


def test_the_map_is_steady():
    run = advanced(RECIPE, 30)
    before = run.frame.map
    run.advance()
    assert 0 < np.linalg.norm(run.frame.map - before, axis=1).mean() < 0.05
