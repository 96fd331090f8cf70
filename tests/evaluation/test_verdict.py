import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from histolearn.datasets import Dataset
from histolearn.evaluation import compare
from histolearn.evaluation.comparison import summarise
from histolearn.evaluation.permutation import permutations
from histolearn.evaluation.scores import auc_of
from histolearn.evaluation.trials import Trial, Trials
from tests.benchmarks.verdicts import equal_methods

CODES = np.repeat([0, 1], [700, 300])
DATA = Dataset(X=np.random.default_rng(0).random((1000, 2)), y=CODES)


def table_of(missed, n_splits=10, ended=None):
    """`missed` has the per cent of all rows that a method misses in the small class, or in each."""
    trials, done = Trials(DATA, list(missed), n_splits), []
    for label, name in trials.methods.items():
        if missed[name] is None:
            done.append(Trial(label, 0, 800, np.arange(200), 0, failed=True))
            continue
        called, (of_large, of_small) = CODES.copy(), np.r_[0, missed[name]][-2:]
        called[np.random.default_rng(len(name)).permutation(700)[: round(10 * of_large)]] = 1
        called[700 + np.random.default_rng(len(name)).permutation(300)[: round(10 * of_small)]] = 0
        for split in range(n_splits if ended is None else ended[name]):
            test = trials.held_out(split).test
            done.append(Trial(label, split, 800, test, 0, called[test], np.eye(2)[called[test]]))
    return summarise(trials, done)


def said(*given, **options):
    return table_of(*given, **options).attrs["answer"]


@pytest.mark.parametrize(
    ("missed", "words"),
    [
        ({"chi2": 20, "cdml": 10}, "helps: the error falls from 20.0 % (χ²) to 10.0 % (CDML)."),
        ({"chi2": 20, "l1": 11, "cdml": 10}, "no clear gain: an error of 10.0 % (CDML) against 11"),
        ({"chi2": 10, "cdml": 20}, "does not help: the error rises from 10.0 % (χ²) to 20.0 %"),
        ({"chi2": 20, "cdml": 10, "svm": 2}, "classifier does better than both, at 2.0 % (SVM)."),
        ({"chi2": 20, "cdml": 10, "svm": 9}, "reaches 9.0 % (SVM), which is not clearly better."),
        ({"chi2": 20, "cdml": 10, "svm": 12}, "10.0 % (CDML)."),
        ({"chi2": (20, 30), "cdml": (2, 30)}, "Nothing beats guessing the largest class: guessing"),
        ({"chi2": 30, "cdml": (0, 29.7)}, "Nothing beats guessing the largest class by more than"),
        ({"chi2": (21, 9)}, "the balanced error falls from 50.0 % to 30.0 % (χ²)"),
        ({"chi2": (20, 30), "cdml": 30, "svm": 5}, "Only a classifier clearly beats guessing"),
        ({"chi2": 10, "svm": 5}, "5.0 % (SVM), but with no learned metric measured"),
        ({"cdml": 10}, "no plain distance measured"),
        ({"chi2": 10, "cdml": None}, "whether learning a metric helps; CDML failed."),
        ({"chi2": None, "cdml": None}, "Every method failed"),
        ({"majority": 30}, "errs 30.0 %, and nothing else was measured."),
    ],
)
def test_the_answer_fits_the_results(missed, words):
    assert words in said(missed)


def test_too_few_splits_give_no_verdict():
    missed = {"chi2": 20, "cdml": 10}
    assert "more than one split" in said(missed, 1)
    assert said(missed, ended={"chi2": 1, "cdml": 0}).startswith("There is no answer until")
    assert said(missed, ended={"chi2": 5, "cdml": 4}).startswith("After 4 of 10 splits, learning")


@pytest.mark.parametrize("seed", range(8))
def test_the_sentence_and_the_table_tell_one_story(seed):
    misses = np.random.default_rng(seed).integers(3, 9, (4, 2))
    table = table_of(dict(zip(["chi2", "cdml", "svm", "forest"], map(tuple, misses), strict=True)))
    is_worse = table["verdict"] == "worse"
    assert is_worse.is_monotonic_increasing
    if "a metric helps" in table.attrs["answer"]:
        assert is_worse["χ²"]
    elif table.index[0] == "CDML":
        assert not is_worse["χ²"] or "classifier" not in table.attrs["answer"]


def test_a_rare_class_is_judged_by_the_balanced_error():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [600, 4])
    table = compare(
        rng.poisson(np.where(y[:, None], [90, 10, 10], [10, 50, 50])), y, ["chi2", "majority"]
    )
    assert table["verdict"].to_dict() == {"χ²": "best", "Largest class": "worse"}
    assert table.attrs["answer"].startswith(
        "With every class counting alike, the lowest error is 0.0"
    )


def test_relatives_flatter_a_distance_until_they_are_kept_together():
    rng = np.random.default_rng(0)
    families = np.arange(240) // 4
    X = rng.poisson(500 * rng.dirichlet(np.ones(20), 60)[families])
    y = families % 3 == 0
    parted = compare(X, y, "chi2")
    assert parted.iloc[0].error < 10 and parted.attrs["permutation_p"] == 0.001
    table = compare(X, y, "chi2", groups=families)
    assert table.iloc[0].error > 30 and table.attrs["answer"].startswith("Nothing beats guessing")
    assert table.attrs["permutation_p"] > 0.05 and table.attrs["recommended"] == "majority"
    low, high = table.iloc[0].auc_interval
    assert low < 0.5 < high


@pytest.mark.parametrize("groups", [None, np.arange(1000) // 7])
def test_every_sample_is_held_out_equally_often(groups):
    trials = Trials(Dataset(X=DATA.X, y=CODES, groups=groups), "chi2", 10)
    assert set(np.bincount(np.concatenate([held.test for held in trials.splits()]))) == {2}


def test_the_auc_is_scikit_learns():
    rng = np.random.default_rng(0)
    chances, codes = rng.dirichlet(np.ones(3), 60), rng.integers(3, size=60)
    expected = roc_auc_score(codes, chances, multi_class="ovr")
    assert auc_of(chances, codes).value == pytest.approx(expected)


def test_a_shuffle_keeps_pure_groups_pure_and_pairs_paired():
    codes, units = np.array([0, 0, 0, 1, 1, 0, 1, 1, 0]), np.array([0, 0, 0, 1, 1, 2, 2, 3, 3])
    shuffles = np.array(list(permutations(codes, units, 60)))
    assert (shuffles[:, :3] == shuffles[:, :1]).all() and (shuffles[:, 0] != shuffles[:, 3]).all()
    assert (shuffles[:, 5] != shuffles[:, 6]).all() and len(np.unique(shuffles, axis=0)) == 8


def test_what_cannot_be_saved_is_not_recommended():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, 30)) + 0.45 * y[:, None]
    table = compare(
        X, y, {"mine": LogisticRegression(C=0.01), "plain": "euclidean", "d": DummyClassifier()}
    )
    assert table.index[0] == "mine" and table.attrs["recommended"] == "euclidean"
    assert "holds no code" in table.attrs["advice"]


@pytest.mark.slow
def test_equal_methods_are_seldom_told_apart_and_intervals_cover():
    figures = equal_methods(40, group_size=1)
    assert figures["called worse"] <= 10 and figures["error covered"] >= 88
