"""A model without a gallery holds no sample: each file is searched for them."""

import io
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from histolearn import CDML, AutoMetric, load, save
from histolearn.datasets import Dataset
from histolearn.features import FEATURES
from histolearn.features.text import BagOfWords
from histolearn.io.assemble import RowScaler
from histolearn.learners import LDA, LEARNERS
from tests.io.keep_models import IMAGES, TEXTS, small, y

_rng = np.random.default_rng(0)
COUNTS = 1 + _rng.poisson(40 * _rng.dirichlet(np.ones(12), 3).repeat(10, axis=0))
SHARES = COUNTS / COUNTS.sum(axis=1, keepdims=True)


def saved(model, **options):
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        save(model, file, **options)
    return file.getvalue()


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def arrays_in(content):
    return [np.load(io.BytesIO(raw)) for name, raw in members(content).items() if ".npy" in name]


def rows_found(content, rows):
    """How many of the rows stand in some array of the file, at any scale or as square roots."""
    found = np.zeros(len(rows), bool)
    for array in arrays_in(content):
        for flat in array.ravel(), array.T.ravel():
            if array.dtype.kind not in "fiu" or flat.size < rows.shape[1]:
                continue
            runs = np.lib.stride_tricks.sliding_window_view(flat.astype(float), rows.shape[1])
            runs = runs / (np.linalg.norm(runs, axis=1, keepdims=True) + 1e-30)
            for form in rows, np.sqrt(np.abs(rows)):
                cosines = form @ runs.T / np.linalg.norm(form, axis=1, keepdims=True)
                found |= cosines.max(axis=1) > 1 - 1e-7
    return found.sum()


@pytest.mark.parametrize("name", LEARNERS)
def test_no_learner_saves_its_rows(name):
    model = small(LEARNERS[name]).fit(pd.DataFrame(COUNTS).add_prefix("bin"), y)
    assert rows_found(saved(model), SHARES) == 0


def test_the_search_finds_the_rows_of_a_gallery():
    model = small(AutoMetric).fit(COUNTS, y)
    assert rows_found(saved(model, gallery=Dataset(X=COUNTS, y=y)), SHARES) == len(y)


def test_auto_metric_leaves_its_maps_and_says_so(tmp_path):
    model = small(AutoMetric).fit(COUNTS, y)
    with pytest.warns(UserWarning, match="only its maps remain"):
        save(model, tmp_path / "model")
    maps = model.transform(COUNTS)[:, :-3]
    expected = maps / maps.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(load(tmp_path / "model").transform(COUNTS), expected, atol=1e-5)


def test_a_stream_saves_no_rows_and_goes_on():
    model = CDML(n_components=2).partial_fit(COUNTS, y)
    content = saved(model)
    assert rows_found(content, SHARES) == 0
    again = load(io.BytesIO(content)).partial_fit(COUNTS, y)
    assert not np.allclose(again.components_, model.components_)


@pytest.mark.parametrize("name", FEATURES)
def test_no_feature_step_saves_pixels(name):
    model = make_pipeline(small(FEATURES[name]), RowScaler(), small(LDA)).fit(IMAGES, y)
    content = saved(model)
    assert not any(array.dtype == np.uint8 or array.ndim > 2 for array in arrays_in(content))
    assert rows_found(content, model[0].transform(IMAGES)) == 0
    mapped = load(io.BytesIO(content)).transform(IMAGES)
    np.testing.assert_allclose(mapped, model.transform(IMAGES))


def test_a_word_of_one_text_is_withheld():
    texts = [f"{TEXTS[0]} quillfeather", *TEXTS[1:]]
    model = make_pipeline(BagOfWords(), small(CDML)).fit(texts, y)
    content = saved(model, bin_names=model[0].words_)
    for encoding in "utf-8", "utf-32-le":
        assert "quillfeather".encode(encoding) not in b"".join(members(content).values())
    assert "bark".encode("utf-32-le") in b"".join(members(content).values())
    mapped = load(io.BytesIO(content)).transform(TEXTS)
    np.testing.assert_allclose(mapped, model.transform(TEXTS))
