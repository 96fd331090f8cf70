"""The confusion panel, the walk through a cell, and the map's marks."""

import re

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from histolearn.datasets import Dataset
from histolearn.distances.neighbors import vote
from histolearn_app.figures.confusion import Matrices
from histolearn_app.figures.run import sample_map
from histolearn_app.figures.scene import Note, Points
from histolearn_app.panels.confusion import Confusion
from histolearn_app.panels.retrieval import Retrieval
from histolearn_app.training.confusion_cell import ConfusionCell
from tests.app.conftest import draw_until


def trained(session, classes):
    rng = np.random.default_rng(0)
    y = np.arange(max(300, 8 * classes)) % classes
    X = rng.poisson(rng.uniform(3, 5, (classes, 12))[y]) + 1.0
    names = np.array([f"a rather long name of class {code:03}" for code in y])
    session.store.use(Dataset(X=X, y=names, name="noisy"))
    session.start()
    draw_until(session, lambda s: s.current and s.frame.iteration >= 2)
    return session.store


def said(text):
    return " ".join(span[0] for span in text.spans)


@pytest.mark.parametrize("classes", [2, 10, 100])
def test_the_cells_add_up_to_the_headlines_errors(session, classes):
    frame = trained(session, classes).frame
    split, matrices = frame.split, Matrices(frame)
    notes = [layer for layer in matrices.figure().scene.layers if isinstance(layer, Note)]
    drawn = {True: 0, False: 0}
    for note in notes:
        if note.text.isdigit():
            cell, plain = matrices.cell_at(note.place)
            drawn[plain] += int(note.text) * (cell.true != cell.called)
    readings = {True: split.baselines[split.plain], False: frame.reading}
    for plain, reading in readings.items():
        assert 100 * drawn[plain] / split.n_test == reading.test_error > 0
        called = vote(split.codes[reading.neighbors[:, :3]])
        expected = confusion_matrix(split.codes[split.n_train :], called, labels=range(classes))
        true, called, counts = split.confusions(reading).T
        assert (expected[true, called] == counts).all()
        assert counts.sum() == split.n_test
    assert [int(n) for note in notes for n in re.findall(r"(\d+) errors", note.text)] == [
        *drawn.values()
    ]
    assert max(len(note.text) for note in notes) < 24


def test_a_click_walks_through_a_cell_until_another_query_is_asked_for(session):
    store = trained(session, 2)
    confusion, retrieval = Confusion(store), Retrieval(store)
    confusion._pick([3.5, 0.5])
    samples, seen = ConfusionCell(0, 1).samples(store.frame), []
    assert store.cell == "0,1"
    assert store.frame.reading.wrong[store.query_sample() - store.split.n_train]
    for place in range(len(samples)):
        assert f"{place + 1} of {len(samples)} that are a rather" in said(retrieval._title)
        seen.append(store.query_sample())
        retrieval._next()
    assert [*seen, store.query_sample()] == [*samples, samples[0]]
    store.query = int(store.split.rows[0])
    assert store.cell == ""
    assert "called" not in said(retrieval._title)


def test_an_empty_cell_says_so_and_an_unknown_one_is_passed_over(session):
    store = trained(session, 100)
    confusion, retrieval = Confusion(store), Retrieval(store)
    empty = next(c for c in range(100) if not ConfusionCell(99, c).samples(store.frame))
    store.cell = f"99,{empty}"
    assert "no held-out" in said(confusion._legend)
    assert "no held-out" in said(retrieval._title)
    store.cell = "100,0"
    assert "called" not in said(confusion._legend) + said(retrieval._title)


def test_the_marks_account_for_the_change_in_error(session):
    frame = trained(session, 10).frame
    figure = sample_map(frame, "", mark_changes=True)
    _, fixed, broken = (layer for layer in figure.scene.layers if isinstance(layer, Points))
    gain = frame.split.baselines["chi2"].wrong.sum() - frame.reading.wrong.sum()
    assert len(fixed.xy) - len(broken.xy) == gain
    assert fixed.looks[0][1] != broken.looks[0][1]
    assert [key[0] for key in figure.legend[:2]] == [
        f"{len(fixed.xy)} fixed",
        f"{len(broken.xy)} broken",
    ]
