import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from histolearn.datasets import Dataset
from histolearn.distances.ground import ground_for
from histolearn.evaluation.trials import Trials
from histolearn.features import FEATURES, LLCPyramid, VisualWords, _gradients, refit
from histolearn.features.text import BagOfWords
from histolearn.kernels import coding, sift


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


IMAGES = list(noise(6, 40, 48, 3))


def test_pooling_matches_numpy():
    image = noise(13, 18, 3)
    padded = np.pad(image.astype(float), [(1, 1), (1, 1), (0, 0)], mode="edge")
    slopes = padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[:-2, 1:-1] - padded[2:, 1:-1])
    steepest = (slopes.real**2 + slopes.imag**2).argmax(axis=2, keepdims=True)
    slope = np.take_along_axis(slopes, steepest, 2)
    turns = np.maximum(0, 1 - abs((np.angle(slope) * 4 / np.pi - np.arange(8) + 4) % 8 - 4))

    def shares(pixels, cells):
        centres = (np.arange(pixels)[:, None] + 0.5) * cells / pixels - 0.5
        return np.maximum(0, 1 - abs(centres - np.arange(cells)))

    expected = np.einsum("yr,xc,yxo->rco", shares(13, 3), shares(18, 4), turns * abs(slope))
    np.testing.assert_allclose(_gradients.pooled_gradients(image, 3, 4), expected, atol=0.01)


@pytest.mark.parametrize("contrast", [0, 1, 100])
def test_descriptors_match_numpy(contrast):
    cells = contrast * np.random.default_rng(0).random((5, 6, 8), dtype=np.float32) ** 8
    found = sift.describe_patches(cells)
    assert found.shape == (2, 3, 128)
    for row, column in np.ndindex(2, 3):
        patch = cells[row : row + 4, column : column + 4].ravel()
        expected = _gradients.sift_normalised(patch) * min(1, np.linalg.norm(patch) / 32)
        np.testing.assert_allclose(found[row, column], expected, atol=1e-6)


def test_llc_matches_numpy():
    rng = np.random.default_rng(0)
    descriptors, words = rng.random((2, 30, 8), dtype=np.float32)
    regions = np.column_stack([np.zeros(30, dtype=int), rng.integers(1, 4, 30)])
    distances = coding.squared_distances(descriptors, words)
    np.testing.assert_allclose(distances, ((descriptors[:, None] - words) ** 2).sum(2), rtol=1e-5)
    expected = np.zeros((4, 30))
    for x, gaps, places in zip(descriptors, distances, regions, strict=True):
        near = gaps.argsort()[:5]
        covariance = (words[near] - x) @ (words[near] - x).T
        weights = np.linalg.solve(covariance + 1e-4 * covariance.trace() * np.eye(5), np.ones(5))
        np.maximum.at(expected, (places[:, None], near), weights / weights.sum())
    found = coding.pooled_codes(distances, coding.squared_distances(words, words), regions, 4, 5)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("kind", FEATURES)
def test_any_image_gives_a_histogram_from_plain_state(kind, tmp_path, capsys):
    step = FEATURES[kind]().fit(IMAGES)
    large = noise(150, 200, 3)
    Image.fromarray(large).save(tmp_path / "a.png")
    odd = [noise(1, 1), noise(2, 900, 4), np.zeros((20, 20), dtype=np.uint8)]
    rows = step.transform([large, Image.fromarray(large), tmp_path / "a.png", *odd])
    assert (rows[:3] == rows[0]).all() and rows[0].any()
    assert np.isfinite(rows).all() and rows.min() >= 0
    assert len(set(step.get_feature_names_out())) == rows.shape[1]
    state = [value for name, value in vars(step).items() if name.endswith("_")]
    assert all(value.dtype.kind in "fu" for value in state) and bool(state) == step.learned
    assert capsys.readouterr().err == ""
    again = clone(step).set_params(verbose=True).fit(iter(IMAGES))
    np.testing.assert_array_equal(again.transform([large]), rows[:1])
    assert "Computing histograms: 100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("images", "message"),
    [([], "no images"), (IMAGES[0], "single"), ("a.png", "single"), ([np.eye(9)], "uint8")],
)
def test_bad_images_are_refused(images, message):
    with pytest.raises(ValueError, match=message):
        FEATURES["colour"]().transform(images)


@pytest.mark.parametrize(
    ("kind", "name"),
    [("colour", "hues"), ("sift", "rows"), ("words", "n_words"), ("llc", "levels")],
)
def test_bad_parameters_are_named(kind, name):
    with pytest.raises(ValueError, match=name):
        FEATURES[kind](**{name: 0}).fit(IMAGES)


def test_a_codebook_must_be_fitted_and_shrinks_to_the_distinct_patches():
    with pytest.raises(NotFittedError):
        VisualWords().transform(IMAGES)
    assert LLCPyramid().fit_transform(np.zeros((2, 30, 30), dtype=np.uint8)).shape == (2, 21)


def test_only_the_colour_form_sees_an_edge_between_equally_bright_colours():
    image = np.full((24, 32, 3), (0, 130, 0), dtype=np.uint8)
    image[:, 18:] = (255, 0, 0)
    assert not FEATURES["sift"]().transform([image]).any()
    step = FEATURES["csift"]()
    assert step.get_feature_names_out()[step.transform([image]).argmax()].endswith("column 4, 0°")


def test_the_pyramid_places_a_texture():
    image = np.zeros((128, 128), dtype=np.uint8)
    image[:16, -16:] = noise(16, 16)
    finest = LLCPyramid(20).fit_transform([image]).reshape(21, -1)[5:]
    assert np.count_nonzero(finest > 0.01, axis=1).argmax() == 3


@pytest.mark.parametrize(("kind", "next_turn", "turns"), [("colour", 16, 12), ("sift", 1, 8)])
def test_ground_distances_are_metrics_that_wrap_round(kind, next_turn, turns):
    ground = FEATURES[kind]().ground_distance()
    np.testing.assert_allclose(ground_for(ground, ground), ground)
    assert all((ground <= via[:, None] + via + 1e-12).all() for via in ground[::17])
    assert ground[0, next_turn] == pytest.approx(ground[0, (turns - 1) * next_turn])
    assert 0 < ground[0, next_turn] < ground[0, 2 * next_turn]


def image_set(step, images=IMAGES):
    return Dataset(X=step.fit_transform(images), y=np.arange(6) % 2, raw=images, feature_step=step)


def test_refit_learns_from_the_given_rows_alone():
    data = image_set(VisualWords(8))
    before = data.feature_step.words_.copy()
    fitted = refit(data, [3, 0, 1])
    expected = VisualWords(8).fit([IMAGES[0], IMAGES[1], IMAGES[3]])
    np.testing.assert_array_equal(fitted.X, expected.transform(IMAGES))
    np.testing.assert_array_equal(fitted.bin_pictures, expected.word_pictures_)
    np.testing.assert_array_equal(data.feature_step.words_, before)
    assert refit(fitted, [0, 1, 3]) is fitted
    for rows in ([], [6], [-1], [True, False]):
        with pytest.raises(ValueError, match="train_rows"):
            refit(data, rows)


def test_refit_renews_a_vocabulary_and_leaves_fixed_features():
    texts = image_set(BagOfWords(), ["oak", "ash", "oak elm", "ash", "yew", "fir"])
    assert refit(texts, [0, 1, 2]).feature_names == ("ash", "elm", "oak")
    colours = image_set(FEATURES["colour"]())
    assert refit(colours, [0, 1]) is colours


def test_trials_use_each_splits_own_features():
    texts = [f"{tree} only{row}" for row, tree in enumerate(["oak", "ash"] * 10)]
    blind = Dataset(X=np.ones((20, 3)), y=np.arange(20) % 2, raw=texts, feature_step=BagOfWords())
    trials = Trials(blind, "chi2", 2)
    wrong = [np.sum(trial.called != blind.y[trial.test]) for trial in trials if trial]
    assert wrong == [0, 0]
    for held in trials.splits():
        assert set(held.dataset.feature_names) == {"oak", "ash", *(f"only{r}" for r in held.train)}
