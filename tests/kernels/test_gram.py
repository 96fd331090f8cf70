"""The search by one matrix product, against NumPy."""

import numpy as np
import pytest

from histolearn import CDML
from histolearn.kernels import gram


@pytest.mark.parametrize("most_cells", [1 << 24, 100])
def test_it_finds_the_nearest_under_the_hellinger_distance(monkeypatch, most_cells):
    monkeypatch.setattr(gram, "_MOST_CELLS", most_cells)
    Z = np.random.default_rng(0).dirichlet(np.ones(9), 40)
    codes = np.array([0, 0, *[1, 2] * 19], np.int32)
    order = np.argsort(((np.sqrt(Z)[:, None] - np.sqrt(Z)) ** 2).sum(axis=2))[:, 1:]
    expected = [
        [*[*near[codes[near] == own], -1, -1][:3], *near[codes[near] != own][:3]]
        for near, own in zip(order, codes, strict=True)
    ]
    assert gram.product_search(Z, 3, codes, 2).tolist() == expected


@pytest.mark.parametrize(
    ("shape", "search"), [((40, 20), "exact"), ((500, 100), "cached"), ((40, 300), "product")]
)
def test_the_default_search_suits_the_shape_and_descends_like_the_exact_one(shape, search):
    rng, y = np.random.default_rng(0), np.arange(shape[0]) % 3
    X = rng.poisson(rng.gamma(20, 0.1, (3, shape[1]))[y])
    model = CDML(max_iter=15).fit(X, y)
    assert model.search_ == search
    exact = CDML(max_iter=15, search="exact").fit(X, y)
    assert model.objective_ == pytest.approx(exact.objective_, rel=0.15)
    assert model.objective_ < 0.8 * model.history_[0]
