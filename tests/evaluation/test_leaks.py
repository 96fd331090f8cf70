"""With random labels, nothing may show the classes apart."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from histolearn import CDMLCV, AutoMetric, MetricKNN, load, save
from histolearn.datasets import Dataset
from histolearn.evaluation import compare
from histolearn.evaluation.holdout import divide
from histolearn.io import ChoiceError, read_dataset


def noise(n, seed):
    rng = np.random.default_rng(seed)
    return rng.poisson(20, (n, 30)), rng.integers(3, size=n)


def patients(seed=0):
    """40 patients × 4 samples, with a random label for each patient."""
    rng = np.random.default_rng(seed)
    counts = rng.poisson(500 * rng.dirichlet(np.ones(30), 40).repeat(4, axis=0))
    labels = rng.permutation(["ill", "well"] * 20).repeat(4)
    return counts, labels, np.repeat([f"x{i}" for i in range(40)], 4)


def written(tmp_path, counts, **columns):
    table = pd.DataFrame(counts).add_prefix("taxon").assign(**columns)
    table.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.mark.parametrize("seed", range(4))
def test_auto_metric_writes_no_label_into_its_output(seed):
    X, y = noise(300, seed)
    clusters = KMeans(3, random_state=0).fit_predict(AutoMetric().fit_transform(X, y))
    assert adjusted_rand_score(y, clusters) < 0.15


def test_a_pipeline_claims_no_more_than_it_knows():
    (X, y), (new, _) = noise(300, 0), noise(200, 1)
    model = make_pipeline(AutoMetric(), MetricKNN()).fit(X, y)
    assert model.predict_proba(new).max(axis=1).mean() < 0.7  # three random votes give 0.63


def test_a_training_row_is_scored_without_its_group():
    X, y, groups = patients()
    model = AutoMetric(max_iter=0).fit(X, y, groups=groups)
    assert np.mean(model.own_labels(model.transform(X)) == y) < 0.7


@pytest.mark.parametrize("name", ["patient", "zq"])
def test_related_samples_become_the_groups_whatever_their_column_is_called(tmp_path, name):
    X, y, groups = patients()
    site = np.tile(["north", "south", "east", "west"], 40)
    path = written(tmp_path, X, label=y, site=site, **{name: groups})
    data = read_dataset(path)
    assert data.groups.tolist() == groups.tolist()
    table = compare(data, ["chi2"])
    assert table["error"].item() > 35 and f"40 groups of {name!r}" in table.attrs["answer"]
    assert compare(read_dataset(path, groups="(none)"), ["chi2"])["error"].item() < 10


def test_a_column_that_only_sounds_like_groups_is_none(tmp_path):
    X, y = noise(160, 0)
    path = written(tmp_path, X, label=y, patient=np.repeat([f"p{i}" for i in range(40)], 4))
    assert read_dataset(path, label="label").groups is None


def test_copies_stay_on_one_side():
    X, y = (part.repeat(4, axis=0) for part in noise(40, 0))
    data = Dataset(X=X, y=y)
    train, test = divide(data, 0)
    assert not set(train // 4) & set(test // 4)
    assert compare(data, ["chi2"])["error"].item() > 50
    assert compare(data, ["chi2"], cv=4)["error"].item() > 50
    assert CDMLCV(max_iter=0).fit(X, y).objective_ > 50


def test_metadata_routing_hands_the_groups_on(tmp_path, monkeypatch):
    X, y, groups = patients()
    given, train = [], AutoMetric._train_in_groups
    monkeypatch.setattr(
        AutoMetric,
        "_train_in_groups",
        lambda self, X, codes, groups: given.append(groups) or train(self, X, codes, groups),
    )
    knn = MetricKNN(AutoMetric(max_iter=0))
    with sklearn.config_context(enable_metadata_routing=True):
        for model in knn, make_pipeline(AutoMetric(max_iter=0), MetricKNN()):
            cross_val_score(model, X, y, cv=GroupKFold(2), params={"groups": groups})
        search = GridSearchCV(knn, {"n_neighbors": [1]}, cv=GroupKFold(2)).fit(X, y, groups=groups)
        save(search.best_estimator_, tmp_path / "model")
    assert [len(set(each)) for each in given] == [20] * 6 + [40]
    assert load(tmp_path / "model").predict(X).tolist() == search.predict(X).tolist()


def test_a_measurement_is_cut_into_classes_or_asked_about(tmp_path):
    ph = np.repeat([4, 4.4, 4.7, 5, 5.3, 5.5, 5.8, 6.1, 7], 4)
    path = written(tmp_path, noise(36, 0)[0], pH=ph)
    with pytest.raises(ChoiceError, match="measurement") as asked:
        read_dataset(path, label="pH")
    assert asked.value.option == "cut"
    classes = read_dataset(path, label="pH", cut=3).y
    assert classes.tolist() == np.repeat(["4 to 4.7", "5 to 5.5", "5.8 to 7"], 12).tolist()
    assert len(set(read_dataset(path, label="pH", cut="(none)").y)) == 9
