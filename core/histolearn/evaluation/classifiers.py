"""The classifiers that stand beside the metrics in a comparison.

scikit-learn trains them. Each then keeps only arrays, so that a model file can hold it, and gives
`scores`: a column for each of its classes, which a temperature turns into probabilities.
"""

from abc import ABC, abstractmethod
from itertools import combinations
from typing import ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from histolearn.distances.histograms import Matrix, densified
from histolearn.distances.table import pairwise
from histolearn.kernels.runtime import thread_count

GUESS = "majority"
_QUERIES_AT_ONCE = 1024
_LEAST_VOTE = 0.01


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """If the rows are `counts`, each sums to 1."""

    label: ClassVar[str]
    most_rows: ClassVar[int | None] = None  # of more, it is given a sample

    def __init__(
        self, counts: bool = True, random_state: int = 0, n_jobs: int | None = None
    ) -> None:
        self.counts = counts
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Matrix, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._fit(X, codes)
        return self

    def scores(self, X: Matrix) -> np.ndarray:
        starts = range(0, X.shape[0], _QUERIES_AT_ONCE)
        return np.vstack([self._scores(X[start : start + _QUERIES_AT_ONCE]) for start in starts])

    def predict(self, X: Matrix) -> np.ndarray:
        return self.classes_[self.scores(X).argmax(axis=1)]

    @abstractmethod
    def _fit(self, X: Matrix, codes: np.ndarray) -> None: ...

    @abstractmethod
    def _scores(self, X: Matrix) -> np.ndarray: ...


class Majority(Classifier):
    label = "Largest class"

    def _fit(self, X: Matrix, codes: np.ndarray) -> None:
        self.log_shares_ = np.log(np.bincount(codes) / len(codes))

    def _scores(self, X: Matrix) -> np.ndarray:
        return np.tile(self.log_shares_, (X.shape[0], 1))


class KernelSVM(Classifier):
    """An SVM with C = 10 and the kernel exp(−d / mean d), the mean being over the training rows.

    d is χ² for counts, and otherwise the squared Euclidean distance between standardised rows.
    """

    label = "SVM"
    most_rows = 6000  # whose kernel takes 288 MB

    def _fit(self, X: Matrix, codes: np.ndarray) -> None:
        self.spreads_ = None if self.counts else StandardScaler(with_mean=False).fit(X).scale_
        self.rows_ = self._scaled(X)
        distances = self._distances(self.rows_)
        self.width_ = float(distances.mean()) or 1.0
        svm = SVC(C=10, kernel="precomputed").fit(self._kernel(distances), codes)
        self.rows_, self.n_support_ = self.rows_[svm.support_], svm.n_support_
        sign = -1 if len(self.classes_) == 2 else 1  # scikit-learn turns the two-class case round
        self.coefficients_, self.intercepts_ = sign * svm.dual_coef_, sign * svm.intercept_

    def _scores(self, X: Matrix) -> np.ndarray:
        """A class's least margin over any other. The class that wins most duels comes first."""
        kernel, n_classes = self._kernel(self._distances(self._scaled(X))), len(self.classes_)
        ends = np.cumsum(self.n_support_)[:-1]
        # What each class's support vectors add to its duel with each other class.
        parts = [
            own_kernel @ own.T
            for own_kernel, own in zip(
                np.split(kernel, ends, axis=1),
                np.split(self.coefficients_, ends, axis=1),
                strict=True,
            )
        ]
        least = np.full((len(kernel), n_classes), np.inf)
        wins = np.zeros(least.shape, int)
        for (a, b), intercept in zip(
            combinations(range(n_classes), 2), self.intercepts_, strict=True
        ):
            margin = parts[a][:, b - 1] + parts[b][:, a] + intercept
            least[:, a], least[:, b] = (
                np.minimum(least[:, a], margin),
                np.minimum(least[:, b], -margin),
            )
            wins[:, a] += margin > 0
            wins[:, b] += margin <= 0
        least[np.arange(len(least)), wins.argmax(axis=1)] = least.max(axis=1) + 1e-4
        return least

    def _scaled(self, X: Matrix) -> Matrix:
        if self.spreads_ is None:
            return X
        return (
            sparse.csr_array(X * (1 / self.spreads_)) if sparse.issparse(X) else X / self.spreads_
        )

    def _distances(self, X: Matrix) -> np.ndarray:
        if self.counts:
            return pairwise(X, self.rows_, "chi2", self.n_jobs)
        return np.square(pairwise(X, self.rows_, "euclidean", self.n_jobs))

    def _kernel(self, distances: np.ndarray) -> np.ndarray:
        """In place, as the matrix is large."""
        distances /= -self.width_
        return np.exp(distances, out=distances)


class Logistic(Classifier):
    """Logistic regression on standardised rows, of square roots if they are counts."""

    label = "Logistic regression"

    def _fit(self, X: Matrix, codes: np.ndarray) -> None:
        rows = np.sqrt(X) if self.counts else X
        # Sparse columns stay uncentred, which a fit with an intercept does not mind.
        scaler = StandardScaler(with_mean=not sparse.issparse(X)).fit(rows)
        model = LogisticRegression(max_iter=1000).fit(scaler.transform(rows), codes)
        self.weights_ = (model.coef_ / scaler.scale_).T
        self.intercepts_ = model.intercept_ - (
            scaler.mean_ @ self.weights_ if scaler.with_mean else 0
        )

    def _scores(self, X: Matrix) -> np.ndarray:
        logits = (np.sqrt(X) if self.counts else X) @ self.weights_ + self.intercepts_
        return np.hstack([-logits, logits]) / 2 if len(self.classes_) == 2 else logits


class Forest(Classifier):
    """scikit-learn's random forest of 100 trees. All their nodes stand in one list."""

    label = "Random forest"

    def _fit(self, X: Matrix, codes: np.ndarray) -> None:
        from sklearn.ensemble import RandomForestClassifier  # slow to import

        forest = RandomForestClassifier(
            random_state=self.random_state, n_jobs=thread_count(self.n_jobs)
        )
        trees = [member.tree_ for member in forest.fit(X, codes).estimators_]
        sizes = [tree.node_count for tree in trees]
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.column_stack([t.children_left, t.children_right]) for t in trees])
        offsets = np.repeat(self.roots_, sizes)[:, None]
        self.children_ = np.where(children < 0, -1, children + offsets).astype(np.int32)
        bins = np.concatenate([np.maximum(tree.feature, 0) for tree in trees])
        self.used_bins_, places = np.unique(bins, return_inverse=True)
        self.bins_ = places.astype(np.int32)
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        self.votes_ = np.concatenate([t.value[:, 0].argmax(axis=1) for t in trees]).astype(np.int32)

    def _scores(self, X: Matrix) -> np.ndarray:
        values = densified(X[:, self.used_bins_]).astype(np.float32)
        rows = np.repeat(np.arange(len(values)), len(self.roots_))
        nodes = np.tile(self.roots_, len(values))
        while len(inner := np.flatnonzero(self.children_[nodes, 0] >= 0)):
            at = nodes[inner]
            goes_right = values[rows[inner], self.bins_[at]] > self.thresholds_[at]
            nodes[inner] = self.children_[at, goes_right.astype(int)]
        shares = np.zeros((len(values), len(self.classes_)))
        np.add.at(shares, (rows, self.votes_[nodes]), 1 / len(self.roots_))
        return np.log(shares + _LEAST_VOTE)

    def arrays_agree(self) -> bool:
        """Each child comes after its parent, so that every walk ends."""
        is_inner, parents = self.children_[:, 0] >= 0, np.arange(len(self.children_))
        return bool((self.children_[is_inner] > parents[is_inner, None]).all())


CLASSIFIERS: dict[str, type[Classifier]] = {
    GUESS: Majority,
    "svm": KernelSVM,
    "logistic": Logistic,
    "forest": Forest,
}
