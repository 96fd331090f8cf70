import io
from dataclasses import replace

import pytest
from numpy.testing import assert_allclose

from histolearn import CDML, load, save
from histolearn.datasets import Dataset
from histolearn.features.text import BagOfWords
from histolearn.io.assemble import assemble, parts
from histolearn.learners import LDA
from tests.io.keep_models import ROWS, TEXTS, small, y

COUNTS = Dataset(X=ROWS, y=y, feature_names=tuple("abcd"))
SCALED = ROWS / ROWS.sum(axis=1, keepdims=True)


def test_a_euclidean_learner_on_counts_gets_scaled_rows():
    learner = LDA().fit(SCALED, y)
    assert_allclose(assemble(learner, COUNTS).transform(ROWS), learner.transform(SCALED))


@pytest.mark.parametrize(
    ("cls", "dataset"),
    [(CDML, COUNTS), (LDA, replace(COUNTS, histograms=False)), (LDA, replace(COUNTS, X=ROWS - 3))],
)
def test_the_learner_stays_bare_if_nothing_must_come_first(cls, dataset):
    learner = small(cls).fit(dataset.X, y)
    model = assemble(learner, dataset)
    assert type(model) is cls
    assert parts(model) == (None, model, tuple("abcd"))
    assert parts(learner)[2] is None


def test_a_loaded_model_takes_raw_texts_and_comes_apart():
    learner, file = LDA().fit(SCALED, y), io.BytesIO()
    save(assemble(learner, replace(COUNTS, feature_step=BagOfWords().fit(TEXTS))), file)
    model = load(file)
    assert_allclose(model.transform(TEXTS), learner.transform(SCALED))
    step, last, names = parts(model)
    assert (type(step), type(last), names) == (BagOfWords, LDA, tuple("abcd"))


def test_names_from_before_a_fit_on_other_bins_are_dropped():
    model = assemble(small(CDML).fit(ROWS, y), COUNTS)
    assert parts(model.fit(ROWS[:, :3], y))[2] is None
