"""Measure a metric on a fixed hold-out, often enough to watch it being learned."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from histolearn.datasets import Dataset
from histolearn.distances.histograms import as_finite, as_sparse_histograms
from histolearn.distances.neighbors import (
    VOTERS,
    nearest,
    nearest_among,
)
from histolearn.evaluation.holdout import (
    HoldOut,
    comparable_rows,
    holds_counts,
    is_within_noise,
    per_cent,
    plain_distance,
)
from histolearn.evaluation.retrieval import CURVE_LENGTH, correct_so_far
from histolearn.evaluation.voting import Labelled, search_and_vote
from histolearn.kernels import tiles
from histolearn.kernels.pairs import pair_distances
from histolearn.kernels.products import SparseRows
from histolearn.learners.common.base import Learner, Step, read_only
from histolearn.learners.simplex.learner import HistogramLearner

SHOWN_NEIGHBORS = 8
_RANKED_EXACTLY = 12
_TIE = 1e-5  # distances that differ by less than this share may be equal but for rounding
_RECENT_MAPS = 4  # the panels ask for a frame's rows while training is a few frames ahead
_MANY_VALUES = 2_000_000  # of larger maps, only the last is kept


@dataclass(frozen=True, eq=False)
class Reading:
    """How well one metric does. Errors are in per cent."""

    train_error: float  # leave-one-out; NaN for a baseline, where nothing shows it
    test_error: float
    # The nearest training rows of each held-out row.
    neighbors: np.ndarray
    # The mean number of correct results among the first 1, 2, … for held-out queries.
    correct: np.ndarray
    called: np.ndarray  # the class that each held-out row is given
    wrong: np.ndarray  # whether each held-out row is misclassified


class Monitor:
    """The samples of a hold-out, numbered with the training rows first, then the held-out rows.

    Attributes
    ----------
    rows : ndarray
        Each sample's row in `dataset`.
    X : ndarray
        The samples, scaled to sum to 1 if they are counts.
    counts : sparse array or None
        The samples as given, for the histogram learners; None if any value is negative.
    baselines : dict of str to Reading
        Under `plain`, the distance that a learned metric has to beat, and the Euclidean one.
    """

    def __init__(self, held: HoldOut) -> None:
        self.dataset = held.dataset
        self.rows = np.concatenate([held.train, held.test])
        self.n_train, self.n_test = len(held.train), len(held.test)
        self.classes, self.codes = tuple(map(str, held.classes)), held.codes[self.rows]
        self._groups = held.training_groups
        self.X = comparable_rows(self.dataset, self.rows)
        (self.X if isinstance(self.X, np.ndarray) else self.X.data).flags.writeable = False
        self.counts = None
        if self.dataset.X.min() >= 0:
            self.counts = sparse.csr_array(as_finite(self.dataset.X)[self.rows])
        self.plain = plain_distance(self.dataset)
        names = dict.fromkeys([self.plain, "euclidean"])
        self.baselines = {name: self._baseline(name) for name in names}
        self._recent: deque[tuple[Learner, np.ndarray, np.ndarray]] = deque(maxlen=_RECENT_MAPS)

    def suits(self, learner: Learner | type[Learner]) -> bool:
        return learner.distance != "chi2" or self.counts is not None

    def inputs(self, learner: Learner) -> np.ndarray | sparse.csr_array:
        return self.counts if learner.distance == "chi2" else self.X

    def train(self, learner: Learner) -> Iterator[Step]:
        """A learner's steps on the training samples."""
        labels = self.dataset.y[self.rows[: self.n_train]]
        return learner.steps(self.inputs(learner)[: self.n_train], labels, groups=self._groups)

    def transform(self, model: Learner) -> np.ndarray:
        """The samples as a fitted learner maps them, read-only. The last few results are kept."""
        for known, components, rows in tuple(self._recent):
            if known is model and components is model.components_:
                return rows
        if isinstance(model, HistogramLearner):  # its own checks would take longer than the map
            rows = self._shares.times(model.components_.T, model.n_jobs)
        else:
            rows = model.transform(self._histograms if model.distance == "chi2" else self.X)
        if not sparse.issparse(rows):
            rows = read_only(np.asarray(rows))
        if rows.size > _MANY_VALUES:
            self._recent.clear()
        self._recent.append((model, model.components_, rows))
        return rows

    @cached_property
    def _histograms(self) -> sparse.csr_array:
        """The counts as float32 shares: twice as quick to measure, and precise enough."""
        return as_sparse_histograms(self.counts)[0].astype(np.float32)

    @cached_property
    def _shares(self) -> SparseRows:
        return SparseRows(self._histograms, np.float32)

    def read(
        self, rows: np.ndarray, metric: str, step: Step | None = None, model: Learner | None = None
    ) -> Reading:
        """Measure the samples, as a method has mapped them. A `model` may label them itself.

        A step's own hits and misses hold the voters, which saves the larger of two searches. If
        they are estimates, so is the training error.
        """
        train, test = rows[: self.n_train], rows[self.n_train :]
        if step is None or step.neighbors is None:
            found, own = _results(test, train, metric), nearest(None, train, VOTERS, metric)[0]
        else:
            found = _quick_results(test, train)
            among = _nearest_listed if step.estimated else nearest_among
            own = among(train, step.neighbors, VOTERS, None)
        codes = self.codes[: self.n_train]
        voting = partial(
            search_and_vote,
            gallery=train,
            codes=codes,
            distance=metric,
            model=model,
            classes=self.classes,
        )
        train_error = per_cent(voting(train, found=own).called != codes)
        return self._reading(voting(test, found=found), train_error)

    def _baseline(self, metric: str) -> Reading:
        train, test = self.X[: self.n_train], self.X[self.n_train :]
        found = _results(test, train, metric)
        return self._reading(search_and_vote(test, train, self.codes, metric, found=found), np.nan)

    def _reading(self, labelled: Labelled, train_error: float) -> Reading:
        found, called = labelled
        found_codes, codes = self.codes[found], self.codes[self.n_train :]
        return Reading(
            train_error=train_error,
            test_error=per_cent(called != codes),
            neighbors=found[:, :SHOWN_NEIGHBORS].astype(np.int32),
            correct=correct_so_far(found_codes == codes[:, None]).mean(axis=0),
            called=called,
            wrong=called != codes,
        )

    def confusions(self, reading: Reading) -> np.ndarray:
        """The confusion matrix's filled cells, as rows of true class, called class and count."""
        count = len(self.classes)
        cells = self.codes[self.n_train :].astype(np.int64) * count + reading.called
        filled, counts = np.unique(cells, return_counts=True)
        return np.column_stack([*np.divmod(filled, count), counts])

    def changes(self, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
        """The samples that only the plain distance gets wrong, and those that only this does."""
        before, after = self.baselines[self.plain].wrong, reading.wrong
        fixed, broken = np.flatnonzero(before & ~after), np.flatnonzero(after & ~before)
        return self.n_train + fixed, self.n_train + broken

    def is_within_noise(self, reading: Reading) -> bool:
        """Whether chance could explain the gap between a reading and the plain distance's."""
        return is_within_noise(reading.wrong, self.baselines[self.plain].wrong)

    def measure(self, learner: Learner) -> Iterator[Reading | None]:
        """Train a learner to its end. None comes after each iteration, and its reading last."""
        for _ in self.train(learner):
            yield None
        yield self.read(self.transform(learner), learner.distance, model=learner)

    def neighbors(self, sample: int, reading: Reading, model: Learner | None = None) -> np.ndarray:
        """A sample's nearest training samples under a learner, or under the plain distance."""
        if sample >= self.n_train:
            return reading.neighbors[sample - self.n_train]
        rows = (self.X if model is None else self.transform(model))[: self.n_train]
        metric = self.plain if model is None else model.distance
        found = nearest(rows[[sample]], rows, SHOWN_NEIGHBORS + 1, metric)[0][0]
        return found[found != sample][:SHOWN_NEIGHBORS]

    def hard_queries(self) -> np.ndarray:
        """Held-out samples for which the plain distance retrieves at most half right."""
        found = self.baselines[self.plain].neighbors
        share = np.mean(self.codes[found] == self.codes[self.n_train :, None], axis=1)
        return self.n_train + np.flatnonzero(share <= max(0.5, share.min()))


def _results(queries: np.ndarray, gallery: np.ndarray, metric: str) -> np.ndarray:
    """Each query's nearest rows, led by those that vote in `HoldOut.error`."""
    found, distances = nearest(queries, gallery, CURVE_LENGTH, metric)
    # A long search rounds the ties of whole counts otherwise than a short one.
    head = distances[:, : VOTERS + 1]
    tied = np.flatnonzero((np.diff(head) <= _TIE * head[:, 1:]).any(axis=1))
    if len(tied):
        for row, voters in zip(
            tied, nearest(queries[tied], gallery, VOTERS, metric)[0], strict=True
        ):
            found[row] = list(dict.fromkeys([*voters, *found[row]]))[: found.shape[1]]
    return found


def _quick_results(queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The same for mapped histograms. Past the voters, rounding may swap rows that nearly tie."""
    if len(gallery) <= CURVE_LENGTH:
        return _results(queries, gallery, "chi2")
    (found, _), (rough, _) = tiles.search(gallery, CURVE_LENGTH, None, queries=queries)
    head = np.sort(found[:, :_RANKED_EXACTLY])
    exact = pair_distances(queries, gallery, head, None)
    found[:, :_RANKED_EXACTLY] = np.take_along_axis(head, np.argsort(exact, kind="stable"), 1)
    lead = rough[:, _RANKED_EXACTLY] - np.sort(exact)[:, VOTERS - 1]
    if len(unsure := np.flatnonzero(lead <= tiles.reciprocal_error(gallery.shape[1]))):
        found[unsure] = nearest(queries[unsure], gallery, CURVE_LENGTH, "chi2")[0]
    return found


def _nearest_listed(
    rows: np.ndarray, hits_and_misses: np.ndarray, n: int, n_jobs: int | None
) -> np.ndarray:
    """Each row's n nearest among its hits and its misses, which are both listed nearest first."""
    k = hits_and_misses.shape[1] // 2
    if k < n or len(rows) <= n:
        return nearest(None, rows, n, "chi2", n_jobs)[0]
    listed = np.hstack([hits_and_misses[:, :n], hits_and_misses[:, k : k + n]])
    distances = np.where(listed < 0, np.inf, pair_distances(rows, rows, listed, n_jobs))
    return np.take_along_axis(listed, np.argsort(distances, kind="stable")[:, :n], 1)


def learner_inputs(dataset: Dataset, learner: Learner) -> np.ndarray:
    """All rows of a set, in the form in which a `Monitor` trains this learner."""
    if learner.distance != "chi2" and holds_counts(dataset):
        return comparable_rows(dataset)
    return dataset.X
