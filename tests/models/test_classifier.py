import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

from histolearn import CDML, CDMLCV, MetricKNN, load, load_classifier, save
from histolearn.datasets import Dataset
from histolearn.distances import as_histograms
from histolearn.features import FEATURES
from histolearn.features.text import BagOfWords
from histolearn.io.assemble import assemble
from histolearn.learners import LDA
from histolearn.models.archive import DOCUMENT
from histolearn.models.labelling import label_samples
from tests.io.keep_models import IMAGES, ROWS, TEXTS, y

NAMES = ("bark", "leaf", "root", "seed", "gall")
COUNTS = np.column_stack([ROWS, np.arange(30) % 2])
FRAME = pd.DataFrame(COUNTS, columns=NAMES)
KNOWN = Dataset(X=COUNTS, y=y, feature_names=NAMES, ids=tuple(f"tree {i}" for i in range(30)))


def saved(model, **options):
    file = io.BytesIO()
    save(model, file, **options)
    return file


def cdml():
    return CDML(3, max_iter=3)


def rooted():
    return make_pipeline(FunctionTransformer(np.sqrt), cdml())


def edited(file, change):
    copy = io.BytesIO()
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return copy


NAMED_MODELS = {
    "learner": lambda: saved(assemble(cdml().fit(COUNTS, y), KNOWN), gallery=KNOWN),
    "scaled": lambda: saved(assemble(LDA().fit(as_histograms(COUNTS), y), KNOWN), gallery=KNOWN),
    "frame": lambda: saved(cdml().fit(FRAME, y), gallery=KNOWN),
    "roots": lambda: saved(rooted().fit(COUNTS, y), bin_names=NAMES, gallery=KNOWN),
    "normalizer": lambda: saved(
        make_pipeline(Normalizer(), LDA()).fit(COUNTS, y), bin_names=NAMES, gallery=KNOWN
    ),
    "knn": lambda: saved(MetricKNN().fit(COUNTS, y), bin_names=NAMES),
    "knn of a frame": lambda: saved(MetricKNN(cdml()).fit(FRAME, y)),
    "knn of a pipeline": lambda: saved(MetricKNN(rooted()).fit(COUNTS, y), bin_names=NAMES),
    "pipeline to a knn": lambda: saved(
        make_pipeline(Normalizer(), MetricKNN("euclidean")).fit(COUNTS, y), bin_names=NAMES
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", NAMED_MODELS)
def test_bins_are_matched_by_name(kind):
    file = NAMED_MODELS[kind]()
    classifier, model = load_classifier(file), load(file)
    distances, found = classifier.kneighbors(FRAME.iloc[:, ::-1], 1)
    assert_allclose(distances, 0, atol=1e-5)
    assert_array_equal(COUNTS[found[:, 0]], COUNTS)
    apply = model.predict_proba if hasattr(model, "predict") else model.transform
    assert_array_equal(apply(FRAME.iloc[:, ::-1]), apply(FRAME))
    with pytest.warns(UserWarning, match="Left out 1 column .* 'year'"):
        assert_array_equal(apply(FRAME.assign(year=2020).iloc[:, ::-1]), apply(FRAME))
    with pytest.raises(ValueError, match="None of the model's 5 bins"):
        apply(FRAME.add_prefix("x"))
    turned = Dataset(X=COUNTS[:, ::-1], y=None, feature_names=NAMES[::-1])
    table, notes = label_samples(classifier, turned)
    assert table.predicted.tolist() == classifier.predict(FRAME).tolist()
    assert not any("bin" in note for note in notes)


@pytest.mark.parametrize("kind", ["learner", "scaled"])
def test_a_rare_bin_may_be_missing_but_not_a_common_one(kind):
    model = load(NAMED_MODELS[kind]())
    with pytest.warns(UserWarning, match=r"lack 1 of the model's 5 bins \('gall'\)"):
        mapped = model.transform(FRAME.drop(columns="gall"))
    assert_array_equal(mapped, model.transform(FRAME.assign(gall=0)))
    with pytest.raises(ValueError, match="too poor a match"):
        model.transform(FRAME.drop(columns="leaf"))


def test_names_that_cannot_be_matched_are_refused():
    model = LDA().fit(FRAME - 5, y)
    assert_array_equal(model.transform(FRAME.rename(columns=str.upper)), model.transform(FRAME))
    with pytest.raises(ValueError, match="not counts"):
        model.transform(FRAME.drop(columns="gall"))
    with pytest.raises(ValueError, match="Several bins have the name 'leaf'"):
        model.transform(FRAME[[*NAMES, "leaf"]])


def test_training_on_matches_names_and_a_new_fit_takes_its_own():
    file = NAMED_MODELS["learner"]()
    straight, turned = (load(file).set_params(warm_start=True) for _ in range(2))
    straight.fit(COUNTS, y)
    assert_array_equal(turned.fit(FRAME.iloc[:, ::-1], y).components_, straight.components_)
    other = FRAME.add_prefix("x")
    again = load(file).fit(other, y)
    assert_array_equal(again.transform(other.iloc[:, ::-1]), again.transform(other))


@pytest.mark.parametrize(
    ("before", "samples"),
    [
        (FunctionTransformer(np.sqrt), COUNTS),
        (BagOfWords(), TEXTS),
        (FEATURES["colour"](), [image[: 20 + row % 5] for row, image in enumerate(IMAGES)]),
    ],
)
def test_a_loaded_pipeline_is_a_metric(before, samples):
    model = load(saved(make_pipeline(before, cdml()).fit(samples, y)))
    knn = MetricKNN(FrozenEstimator(model)).fit(samples[::2], y[::2])
    by_hand = MetricKNN("chi2").fit(model.transform(samples[::2]), y[::2])
    expected = by_hand.kneighbors(model.transform(samples[1::2]))[0]
    for each in knn, load_classifier(saved(knn)):
        assert_allclose(each.kneighbors(samples[1::2])[0], expected, atol=1e-6)
    assert len(MetricKNN(model).fit(samples[::2], y[::2]).predict(samples[1::2])) == 15


def test_a_classifier_names_its_gallery_and_can_be_saved_again():
    classifier = load_classifier(NAMED_MODELS["scaled"]())
    for each in load_classifier(saved(classifier)), pickle.loads(pickle.dumps(classifier)):
        assert each.ids_ == KNOWN.ids
        assert_array_equal(each.predict_proba(FRAME), classifier.predict_proba(COUNTS))
    assert classifier.fit(COUNTS[::2], y[::2]).ids_ is None


def test_a_file_without_a_gallery_says_so():
    with pytest.raises(ValueError, match=r"has no gallery.*gallery=dataset"):
        load_classifier(saved(LDA().fit(COUNTS, y)))


def test_only_the_square_root_is_saved_of_functions():
    with pytest.raises(ValueError, match=r"anything but np\.sqrt"):
        saved(make_pipeline(FunctionTransformer(np.log1p), LDA()).fit(COUNTS, y))


def test_a_matrix_that_is_not_finite_is_refused():
    model = LDA().fit(COUNTS, y)
    value = model.components_[0, 0]
    broken = edited(
        saved(model), lambda _, data: data.replace(value.tobytes(), (value * np.nan).tobytes())
    )
    with pytest.raises(ValueError, match="damaged: its matrix L holds NaN"):
        load(broken)
    model.components_ = model.components_ * np.inf
    with pytest.raises(ValueError, match="NaN or infinity"):
        saved(model)


def test_too_few_bin_names_are_refused():
    def shorten(name, data):
        return json.dumps(json.loads(data) | {"bin_names": NAMES[1:]}) if name == DOCUMENT else data

    with pytest.raises(ValueError, match=f"damaged: it names {len(NAMES) - 1} bins, but has"):
        load(edited(NAMED_MODELS["learner"](), shorten))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_probabilities_are_scikit_learns_and_agree_with_predict(weights):
    random = np.random.default_rng(0)
    X, labels = random.normal(size=(200, 3)), random.integers(4, size=100)
    X[100] = X[0]
    ours = MetricKNN("euclidean", 4, weights=weights).fit(X[:100], labels)
    theirs = KNeighborsClassifier(4, weights=weights).fit(X[:100], labels)
    shares = ours.predict_proba(X[100:])
    assert_allclose(shares, theirs.predict_proba(X[100:]), atol=1e-6)
    assert_array_equal(ours.classes_[shares.argmax(axis=1)], ours.predict(X[100:]))


def test_a_tie_goes_to_the_nearest_in_the_probabilities_too():
    knn = MetricKNN("euclidean", 2).fit([[0], [1]], ["a", "b"])
    assert knn.predict([[0.9]]).tolist() == ["b"]
    assert knn.predict_proba([[0.9]]).argmax() == 1
    with pytest.raises(ValueError, match="weights must be"):
        knn.set_params(weights="near").predict([[0.9]])


def test_a_pickle_from_before_weights_votes_uniformly():
    knn = MetricKNN().fit(COUNTS, y)
    expected = knn.predict_proba(COUNTS)
    del vars(knn)["weights"]
    assert_array_equal(pickle.loads(pickle.dumps(knn)).predict_proba(COUNTS), expected)


@pytest.mark.parametrize("wrap", [lambda learner: learner, make_pipeline])
def test_groups_reach_the_learner(wrap):
    with pytest.raises(ValueError, match="one group for each of the 30 rows"):
        MetricKNN(wrap(CDMLCV())).fit(COUNTS, y, groups=[1, 2])
