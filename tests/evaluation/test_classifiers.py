import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import recall_score
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from histolearn import CDML
from histolearn.distances.histograms import as_histograms
from histolearn.evaluation import classifiers, compare
from tests.kernels import twins

X, codes = twins.labelled_counts(90, 8)
y = np.array(["ash", "elm", "oak"])[codes % 3]
ROWS = as_histograms(X)
FAMILIES = np.arange(90) // 5


def test_a_classifier_scores_as_in_scikit_learn_and_sees_the_names_of_the_classes():
    model, cv = LogisticRegression(C=30, class_weight={"oak": 3}), StratifiedKFold(4)
    ours, predicted = compare(X, y, model, cv=cv).iloc[0], cross_val_predict(model, ROWS, y, cv=cv)
    assert_allclose(ours.errors, 100 * (1 - cross_val_score(model, ROWS, y, cv=cv)))
    recalls = recall_score(y, predicted, average=None)
    assert ours.balanced_error == pytest.approx(100 * (1 - recalls.mean()))
    assert ours.class_errors["elm"] == pytest.approx(100 * (1 - recalls[1]))
    assert ours.kind == "classifier" and np.isnan(ours.mean_average_precision)


def test_the_svm_is_the_one_with_a_chi2_kernel(monkeypatch):
    monkeypatch.setattr(classifiers, "_QUERIES_AT_ONCE", 7)
    distances = -additive_chi2_kernel(ROWS, ROWS[:60])
    kernel, shuffled = np.exp(-distances / distances[:60].mean()), np.roll(y, 1)[:60]
    theirs = SVC(C=10, kernel="precomputed").fit(kernel[:60], shuffled).predict(kernel[60:])
    assert_array_equal(classifiers.KernelSVM().fit(ROWS[:60], shuffled).predict(ROWS[60:]), theirs)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_arrays_of_a_classifier_answer_as_scikit_learn_does(n_classes):
    labels, known, new = np.roll(codes % n_classes, 1)[:60], ROWS[:60], ROWS[60:]
    forest = RandomForestClassifier(random_state=0).fit(known, labels)
    scores = classifiers.Forest().fit(known, labels).scores(new)
    assert_allclose(np.exp(scores) - 0.01, forest.predict_proba(new), atol=1e-9)
    logistic = make_pipeline(StandardScaler(), LogisticRegression()).fit(np.sqrt(known), labels)
    scores = classifiers.Logistic().fit(known, labels).scores(new)
    assert_allclose(softmax(scores, axis=1), logistic.predict_proba(np.sqrt(new)), atol=1e-4)


def test_the_svm_samples_a_large_set_and_says_so(monkeypatch):
    monkeypatch.setattr(classifiers.KernelSVM, "most_rows", 30)
    assert "sample of 30 rows" in compare(X, y, "svm", 1).iloc[0].note


@pytest.mark.slow
def test_the_named_classifiers_take_numbers_of_any_sign_and_scale():
    rng = np.random.default_rng(0)
    two = np.arange(90) % 3 == 0
    rows = np.column_stack([rng.normal(8 * two) * 1e-4, rng.normal(size=90) * 1e4])
    table = compare(rows, two, list(classifiers.CLASSIFIERS), 2)
    assert table.loc["Largest class", "error"] == pytest.approx(100 / 3)
    assert table.loc["Largest class", "class_errors"] == {False: 0, True: 100}
    assert table.loc["Largest class", "balanced_error"] == pytest.approx(50)
    assert table["error"].drop("Largest class").max() < 6


def test_what_can_transform_stays_a_metric_and_a_regressor_is_refused():
    table = compare(X, codes, {"lda": LinearDiscriminantAnalysis(), "line": LinearRegression()}, 1)
    assert table.loc["lda", "kind"] == "learned" and "as a metric" in table.loc["lda", "note"]
    assert "Give a classifier" in table.loc["line", "note"]


def test_groups_reach_every_fit_that_takes_them():
    seen = []

    class Guesser(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, groups=None):
            seen.append(groups)
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return self.classes_[np.zeros(len(X), int)]

    class Watched(CDML):
        def steps(self, X, y, groups=None):
            seen.extend([] if groups is None else [groups])
            return super().steps(X, y)

    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))  # fails without them
    methods = [Guesser(), make_pipeline(StandardScaler(), Guesser()), Watched(max_iter=1), search]
    assert set(compare(X, y, methods, 1, groups=FAMILIES)["splits"]) == {1}
    assert len(seen) == 3
    for groups in seen:
        assert set(np.unique(groups, return_counts=True)[1]) == {5} and len(groups) < 90


def test_a_splitter_may_not_part_a_group():
    with pytest.raises(ValueError, match="both sides"):
        compare(X, y, "l1", groups=FAMILIES, cv=KFold(3, shuffle=True, random_state=0))
    assert compare(X, y, "l1", groups=FAMILIES, cv=3).iloc[0].splits == 3


def test_folds_of_any_size_are_averaged():
    sites = np.arange(90) < 20  # one fold trains on fewer rows than a retrieval curve is long
    result = compare(X, y, "l1", groups=sites, cv=LeaveOneGroupOut()).iloc[0]
    assert result.splits == 2 and len(result.retrieval) == 20


def test_a_class_that_is_never_tested_has_no_error():
    result = compare(X, np.r_[y[:-1], ["yew"]], "l1", 2).iloc[0]
    *tested, yew = result.class_errors.values()
    assert np.isnan(yew) and result.balanced_error == pytest.approx(np.mean(tested))
