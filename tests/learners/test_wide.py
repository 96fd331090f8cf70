"""CDMLCV and AutoMetric on more bins than may be dense."""

import copy
import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from histolearn import CDMLCV, AutoMetric, MetricKNN, load, load_classifier, save
from histolearn.datasets import Dataset
from histolearn.distances import as_histograms, pairwise
from histolearn.explain.shares import learned_shares
from histolearn.learners.cdmlcv.vocabulary import MOST_NARROW_BINS, Vocabulary
from histolearn.models.labelling import map_samples
from tests.benchmarks.sparse import zipf_texts

BINS, TRAINING = 20_000, 240
X, y = zipf_texts(360, BINS, tokens=60, classes=6)
NEW = X[TRAINING:]


@pytest.fixture(scope="module", params=[CDMLCV, AutoMetric])
def model(request):
    return request.param(n_components=8, max_iter=12).fit(X[:TRAINING], y[:TRAINING])


def test_the_output_is_sparse_histograms_with_a_name_for_each_bin(model):
    Z = model.transform(NEW)
    assert isinstance(Z, sparse.csr_array) and Z.has_canonical_format
    assert Z.shape == (NEW.shape[0], len(model.get_feature_names_out()))
    assert Z.nnz <= NEW.nnz + NEW.shape[0] * (5 * 8 + 6)
    np.testing.assert_allclose(Z.sum(axis=1), 1, atol=1e-5)
    assert model.components_.shape == (5 * 8, BINS)
    assert model.transform(NEW.astype(np.float32)).dtype == np.float32


def test_dense_rows_come_out_dense_and_the_same(model):
    Z = model.transform(NEW[:3].toarray())
    assert isinstance(Z, np.ndarray)
    np.testing.assert_allclose(Z, model.transform(NEW[:3]).toarray())
    framed = copy.copy(model).set_output(transform="pandas").transform(NEW[:3].toarray())
    assert isinstance(framed, pd.DataFrame)


def test_learning_beats_plain_chi2(model):
    errors = [
        1 - MetricKNN().fit(Z[:TRAINING], y[:TRAINING]).score(Z[TRAINING:], y[TRAINING:])
        for Z in (X, model.transform(X))
    ]
    assert errors[1] < errors[0] - 0.05


def test_a_model_file_keeps_the_sparse_parts(model):
    file = io.BytesIO()
    save(model, file, gallery=Dataset(X=X[:TRAINING], y=y[:TRAINING]))
    assert file.tell() < 2 * model.components_.nbytes + 12 * X.shape[1]
    Z = model.transform(X)
    assert (load(file).transform(X) != Z).nnz == 0
    expected = model.own_labels(Z[TRAINING:])
    if expected is None:
        expected = MetricKNN().fit(Z[:TRAINING], y[:TRAINING]).predict(Z[TRAINING:])
    np.testing.assert_array_equal(load_classifier(file).predict(NEW), expected)


def test_the_table_of_mapped_rows_has_a_line_for_each_value(model):
    table, Z = map_samples(model, Dataset(X=NEW[:4], y=None)).table, model.transform(NEW[:4])
    places = table["id"].astype(int) - 1, table["z"] - 1
    assert (sparse.csr_array((table["value"], places), Z.shape) != Z).nnz == 0


def test_a_file_whose_sparse_part_points_outside_is_refused(model):
    broken, file = copy.deepcopy(model), io.BytesIO()
    broken._plain.indices[0] = BINS
    save(broken, file)
    with pytest.raises(ValueError, match="damaged"):
        load(file)


def test_anchors_get_their_left_out_scores_and_only_maps_are_split_by_bin(model):
    pair = X[:2].toarray()
    shares, Z = learned_shares(pair, model), model.transform(X[:2])
    if isinstance(model, AutoMetric):
        assert shares is None
        np.testing.assert_allclose(
            model.class_shares(Z), model._scorer["left_out"][:2], atol=model._doubt
        )
    else:
        assert shares.sum() == pytest.approx(pairwise(Z)[0, 1], rel=1e-4)


def test_with_no_map_the_distance_is_plain_chi2():
    model = CDMLCV(max_iter=0).fit(X, y)
    np.testing.assert_allclose(pairwise(model.transform(NEW)), pairwise(NEW), atol=1e-6)
    assert model.components_.shape == (1, BINS)


def test_nothing_is_as_large_as_the_dense_rows():
    wider = sparse.csr_array((X.data, X.indices, X.indptr), (X.shape[0], 100_000))
    knn = MetricKNN(AutoMetric(n_components=4, max_iter=2))
    knn.fit(X, y).predict(NEW)  # loads the kernels
    tracemalloc.start()
    knn.fit(wider, y).predict(wider)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * np.prod(wider.shape) / 3


def test_a_map_of_pooled_bins_is_a_map_of_all_bins():
    vocabulary, rows = Vocabulary(X), sparse.csr_array(as_histograms(NEW[:5]))
    W = np.random.default_rng(0).random((vocabulary.size, 3))
    assert vocabulary.size < BINS / 10
    np.testing.assert_allclose(vocabulary.pooled(rows) @ W, rows @ vocabulary.for_each_bin(W))


def test_the_widest_narrow_set_pools_nothing():
    narrow = X[:, :MOST_NARROW_BINS]
    assert Vocabulary(narrow).pooled(narrow) is narrow
