"""The Adam solver, as `CDML` offers it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from histolearn import CDML
from histolearn.datasets import load_dataset


@pytest.fixture(scope="module")
def words():
    data = load_dataset("digit-words")
    return data.X[:400], data.y[:400]


def test_adam_gets_further_than_the_papers_solver_in_a_short_run(words):
    steps = list(CDML(20, solver="adam", max_iter=30).steps(*words))
    assert [step.iteration for step in steps] == list(range(31))
    assert steps[-1].objective < CDML(20, max_iter=30).fit(*words).objective_
    assert steps[-1].components.min() >= 0 and not steps[-1].collapsed
    assert_allclose(steps[-1].components.sum(axis=0), 1, atol=1e-5)


def test_adam_continues_from_a_warm_start(words):
    model = CDML(20, solver="adam", max_iter=10, warm_start=True).fit(*words)
    before, reached = np.array(model.components_), model.objective_
    first, *_, last = model.steps(*words)
    assert_array_equal(first.components, before)
    assert last.objective < reached
