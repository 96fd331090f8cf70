import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from histolearn.datasets import DATASETS, load_dataset


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [
        ("orl", (400, 1024), 40),
        ("ar", (1386, 2580), 99),
        ("isolet1", (1560, 617), 26),
        ("isolet2", (1560, 617), 26),
    ],
)
def test_the_sets_have_their_published_sizes(name, shape, n_classes):
    data = load_dataset(name)
    assert (data.name, data.X.shape, data.histograms) == (name, shape, False)
    assert np.unique(data.y, return_counts=True)[1].tolist() == [shape[0] / n_classes] * n_classes


@pytest.mark.data
@pytest.mark.parametrize("name", ["orl", "ar"])
def test_a_row_is_an_upright_face(name):
    data = load_dataset(name)
    images = data.X.reshape(-1, *data.image_shape)
    assert_array_equal(images, data.pictures)
    mean = images.mean(axis=0)
    assert abs(mean - mean[:, ::-1]).mean() < abs(mean - mean[::-1]).mean() / 2


def test_the_gaussians_differ_only_in_two_spreads():
    data = load_dataset("spreads")
    assert DATASETS["spreads"].built_in and not data.histograms
    classes = data.X.reshape(3, 200, 10)
    assert abs(classes.mean(axis=1) / classes.std(axis=1)).max() < 0.25
    spreads = classes.std(axis=1)
    assert_allclose(spreads[:, :2], [[0.2, 0.2], [2, 0.2], [0.2, 2]], rtol=0.15)
    assert_allclose(spreads[:, 2:], 1.5, rtol=0.15)
