"""AutoMetric: its closed forms, its choices, and what it promises of its output."""

import copy
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from sklearn.kernel_ridge import KernelRidge

from histolearn import CDMLCV, AutoMetric, MetricKNN, load, save
from histolearn.datasets import Dataset
from histolearn.distances import pairwise
from histolearn.learners import auto
from histolearn.learners.auto.ridge import left_out_scores, similarities
from histolearn.learners.auto.scores import fit_weights, surprise
from histolearn.learners.cdmlcv.search import Search
from tests.evaluation.test_groups import families
from tests.learners.test_cdmlcv import buried

X, y = buried(150)
NEW, NEW_Y = buried(300, 1)


@pytest.fixture(scope="module")
def model():
    return AutoMetric(max_iter=12, n_jobs=1).fit(X, y)


@pytest.mark.parametrize("size", [1, 4])
def test_left_out_scores_are_those_of_fitting_without_the_rows(size):
    similar, targets = similarities(pairwise(X[:20]), 3.0), np.eye(3)[y[:20]]
    blocks = list(np.arange(20).reshape(size, -1).T)
    found = left_out_scores(similar, 0.1, targets, blocks if size > 1 else [])
    for rows in blocks:
        rest = np.setdiff1d(np.arange(20), rows)
        twin = KernelRidge(0.1, kernel="precomputed").fit(similar[rest][:, rest], targets[rest])
        assert_allclose(found[rows], twin.predict(similar[rows][:, rest]), atol=1e-9)


def test_the_weights_gradient_agrees_with_finite_differences():
    opinions, targets = np.random.default_rng(0).random((2, 30, 3)), np.eye(3)[y[:30]]
    weights = np.array([1.5, 0.4])
    numeric = approx_fprime(weights, lambda w: surprise(w, opinions, targets)[0])
    assert_allclose(surprise(weights, opinions, targets)[1], numeric, rtol=1e-4)


def test_a_misleading_opinion_gets_no_weight():
    targets, noise = np.eye(3)[y], np.random.default_rng(0).normal(size=(2, 150, 3))
    sound, misleading = fit_weights([targets + noise[0], noise[1] - targets], targets)
    assert sound > 0.5 and misleading == 0


def test_the_output_is_the_maps_of_cdmlcv_beside_a_bin_for_each_class(monkeypatch):
    monkeypatch.setattr(Search, "_is_outdone", lambda *_: False)
    model = AutoMetric(max_iter=12).fit(X, y)
    maps, Z = CDMLCV(max_iter=12).fit(X, y).transform(NEW), model.transform(NEW)
    assert Z.shape[1] == maps.shape[1] + 3 == len(model.get_feature_names_out())
    assert_allclose(Z[:, :-3] / Z[:, :-3].sum(axis=1, keepdims=True), maps, atol=1e-6)


def test_maps_that_the_kernels_clearly_beat_get_a_short_search(model):
    assert len(model.search_) < len(CDMLCV(max_iter=12).fit(X, y).search_) / 2


@given(st.lists(st.integers(0, 10**6), min_size=24, max_size=24).filter(any))
@settings(max_examples=20)
def test_any_row_becomes_a_histogram(model, row):
    Z = model.transform([row])
    assert Z.min() >= 0 and Z.sum() == pytest.approx(1, abs=1e-5)


def test_a_training_row_gets_its_left_out_scores(model):
    assert_allclose(
        model.class_shares(model.transform(7 * X)), model._scorer["left_out"], atol=model._doubt
    )


def test_blocks_of_rows_do_not_change_the_result(model, monkeypatch):
    whole = model.transform(NEW)
    monkeypatch.setattr(auto, "_BLOCK_ROWS", 70)
    assert_allclose(model.transform(NEW), whole, atol=1e-6)


def test_the_probabilities_show_doubt_and_agree_with_the_labels():
    knn = MetricKNN(AutoMetric(max_iter=0)).fit(X, y)
    shares, predicted = knn.predict_proba(NEW), knn.predict(NEW)
    assert_array_equal(shares.argmax(axis=1), predicted)
    assert_allclose(shares.sum(axis=1), 1)
    sure, right = shares.max(axis=1), predicted == NEW_Y
    assert sure[~right].mean() < sure[right].mean() - 0.1
    assert 1 - right.mean() < (1 - MetricKNN().fit(X, y).score(NEW, NEW_Y)) / 2


def test_a_large_set_keeps_only_a_sample_of_anchors(monkeypatch):
    monkeypatch.setattr(auto, "_MOST_ANCHORS", 60)
    knn = MetricKNN(AutoMetric(max_iter=12)).fit(X, y)
    assert len(knn.metric_._scorer["anchors"]) == 60
    assert knn.score(NEW, NEW_Y) > MetricKNN().fit(X, y).score(NEW, NEW_Y) + 0.1


def test_groups_stop_the_leak_into_the_class_scores():
    rows, labels, groups = families(n=60, size=4)
    leaky, sound = (AutoMetric(max_iter=0).fit(rows, labels, groups=g) for g in (None, groups))
    assert leaky.objective_ < 10 < 25 < sound.objective_
    assert sound._scorer["weights"].sum() < leaky._scorer["weights"].sum() / 3


def test_a_class_within_one_group_does_not_blur_the_scores():
    rows, triples = np.random.default_rng(0).poisson(3 + 20 * np.eye(3)[y]), np.arange(150) // 9
    fitted = AutoMetric(max_iter=0).fit(rows[::2], y[::2], groups=np.where(y, triples, -1)[::2])
    assert fitted.class_shares(fitted.transform(rows[1::2])).max(axis=1).mean() > 0.95
    with pytest.raises(ValueError, match="at least two groups"):
        AutoMetric().fit(rows, y, groups=y)


def test_each_step_is_a_snapshot_and_a_second_fit_starts_clean(model):
    again = copy.copy(model)
    snapshots = [copy.copy(again) for _ in again.steps(X, y)]
    assert_allclose(snapshots[0].transform(X), X / X.sum(axis=1, keepdims=True), atol=1e-6)
    assert_array_equal(snapshots[-1].transform(NEW), model.transform(NEW))


def test_a_model_file_with_a_gallery_holds_the_class_scores(model):
    file = io.BytesIO()
    save(model, file, gallery=Dataset(X=X, y=y))
    assert_array_equal(load(file).transform(NEW), model.transform(NEW))


@pytest.mark.parametrize("spoil", [lambda rows: rows[:, :5], lambda rows: rows * np.nan])
def test_a_file_with_spoilt_anchors_is_refused(model, spoil):
    spoilt, file = copy.copy(model), io.BytesIO()
    spoilt._scorer = model._scorer | {"anchors": spoil(model._scorer["anchors"])}
    knn = copy.copy(MetricKNN(AutoMetric(max_iter=0)).fit(X, y))
    knn.metric_ = spoilt
    save(knn, file)
    with pytest.raises(ValueError, match="damaged"):
        load(file)
