"""A plain distance or a classifier as a model that says how far to trust its labels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from histolearn.distances.histograms import Matrix, as_compact, as_histograms_like
from histolearn.distances.neighbors import VOTERS, nearest, usual_reach, vote
from histolearn.evaluation.calibration import (
    CAUTIOUS_WEIGHTS,
    WITNESSES,
    Calibration,
    Tempering,
    evidence,
    fit_tempering,
    fit_weights,
    tempered,
)
from histolearn.evaluation.classifiers import CLASSIFIERS, Classifier
from histolearn.evaluation.folds import dealt_folds
from histolearn.evaluation.knn import MetricKNN
from histolearn.evaluation.permutation import some_units
from histolearn.learners.cdmlcv.folds import sample_rows
from histolearn.learners.common.groups import encode_groups, join_copies

_FOLDS, _MOST_ROWS, _ENOUGH_HELD_OUT = 5, 4000, 600


class CalibratedKNN(MetricKNN):
    """A `MetricKNN` under a plain distance, whose probabilities are measured on held-out rows.

    With the name of a `classifier`, that gives the labels. The distance then still finds a
    sample's neighbours, and tells whether it is familiar.
    """

    ground_distance = None

    def __init__(
        self,
        metric: str = "chi2",
        n_neighbors: int = VOTERS,
        n_jobs: int | None = None,
        *,
        weights: str = "uniform",
        classifier: str | None = None,
        counts: bool = True,
        random_state: int = 0,
    ) -> None:
        self.metric = metric
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.weights = weights
        self.classifier = classifier
        self.counts = counts
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        super().fit(rows := self._scaled(X), y)
        codes = self._codes
        related = join_copies(rows, codes, encode_groups(groups, len(codes)), counts=self.counts)
        units = np.arange(len(codes)) if related is None else related
        some, rng = some_units(units, _MOST_ROWS), np.random.default_rng(self.random_state)
        some_codes = np.unique(codes[some], return_inverse=True)[1]
        seen, distances, is_right, scores, truth = [], [], [], [], []
        for fold in dealt_folds(some_codes, units[some], _FOLDS, rng):
            train, test = some[fold[0]], some[fold[1]]
            found, apart = nearest(
                rows[test], rows[train], WITNESSES, str(self.metric), self.n_jobs
            )
            called = vote(codes[train][found[:, :VOTERS]])
            seen.append(evidence(codes[train][found], apart, called))
            is_right.append(called == codes[test])
            distances.append(apart[:, :VOTERS].mean(axis=1))
            if self.classifier is not None:
                scores.append(self._trained(rows[train], some_codes[fold[0]]).scores(rows[test]))
                truth.append(some_codes[fold[1]])
            if sum(map(len, seen)) >= _ENOUGH_HELD_OUT:
                break
        self._calibration = Calibration(weights=CAUTIOUS_WEIGHTS, familiar_within=np.inf)
        self._tempering = Tempering(sharpness=1.0, doubt=0.4)
        if seen:
            self._calibration = Calibration(
                weights=fit_weights(np.vstack(seen), np.concatenate(is_right)),
                familiar_within=usual_reach(np.concatenate(distances)),
            )
        if scores:
            self._tempering = fit_tempering(np.vstack(scores), np.concatenate(truth))
        self._classifier = None if self.classifier is None else self._trained(rows, codes)
        return self

    def _scaled(self, rows: Matrix) -> Matrix:
        return as_histograms_like(as_compact(rows)) if self.counts else as_compact(rows)

    def _trained(self, rows: Matrix, codes: np.ndarray) -> Classifier:
        model = CLASSIFIERS[str(self.classifier)](self.counts, self.random_state, self.n_jobs)
        some = np.sort(sample_rows(codes, model.most_rows or len(codes), np.random.default_rng(0)))
        return model.fit(rows[some], codes[some])

    def _search(self, queries: Matrix | None, n: int | None) -> tuple[np.ndarray, np.ndarray]:
        return super()._search(None if queries is None else self._scaled(queries), n)

    def own_probabilities(self, queries: Matrix) -> np.ndarray | None:
        if self._classifier is None:
            return None
        return tempered(self._classifier.scores(self._scaled(queries)), self._tempering)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only |= self.counts
        return tags
