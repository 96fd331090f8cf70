"""The hold-out that the dashboard shows: small enough to animate, and shared between tabs."""

import threading
from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from scipy import sparse

from histolearn.datasets import Dataset, load_dataset
from histolearn.distances import pairwise
from histolearn.distances.histograms import densified, is_mostly_empty
from histolearn.evaluation.holdout import divide, hold_out
from histolearn.evaluation.monitor import Monitor
from histolearn.learners import LEARNERS
from histolearn.learners.cdmlcv.vocabulary import is_wide
from histolearn.learners.common.base import Learner, Step

# What can be animated.
_FEWEST_ROWS, _MOST_ROWS = 200, 10_000
_MOST_CELLS = 8_000_000
_MOST_STORED = 2_000_000  # of wide, sparse rows, whose empty cells cost nothing


class Split(Monitor):
    """A `Monitor`, with the dashboard's limits."""

    @property
    def at_most(self) -> int:
        return _most_rows(self.dataset)

    @property
    def subsampled(self) -> bool:
        return len(self.rows) < len(self.dataset.y)

    @property
    def most_components(self) -> int:
        bins = self.X.shape[1]
        return min(bins, max(2, _MOST_CELLS // bins))

    @cached_property
    def opening_query(self) -> int:
        """The hard query that is most typical of its class, as an odd one would show nothing.

        Typical is near the mean of its own class, and far from the next nearest mean.
        """
        hard, known = self.hard_queries(), self.codes[: self.n_train]
        members = sparse.csr_array(
            (1 / np.bincount(known)[known], (known, np.arange(self.n_train))),
            shape=(len(self.classes), self.n_train),
        )
        to_means = pairwise(self.X[hard], members @ self.X[: self.n_train], metric=self.plain)
        is_own = self.codes[hard, None] == np.arange(len(self.classes))
        to_others = np.where(is_own, np.inf, to_means).min(axis=1)
        return int(hard[np.argmin(to_means[is_own] / (to_others + 1e-12))])

    def train(self, learner: Learner) -> Iterator[Step]:
        self._check_size(learner)
        return super().train(learner)

    def _check_size(self, learner: Learner) -> None:
        rows, bins = self.X.shape
        if learner.distance == "chi2" or not _stays_sparse(self.dataset):
            return
        if rows > max(_FEWEST_ROWS, _MOST_CELLS // bins):
            others = "; ".join(kind.label for kind in LEARNERS.values() if kind.distance == "chi2")
            raise ValueError(
                f"{learner.label} needs dense rows, and {rows:,} × {bins:,} values are too many "
                f"to animate. Choose a method that keeps them sparse: {others}."
            )

    def dense(self, samples: int | list[int]) -> np.ndarray:
        """One or a few rows of `X`, as an array."""
        rows = densified(self.X[np.atleast_1d(samples)])
        return rows if isinstance(samples, list) else rows[0]

    def label(self, sample: int) -> str:
        return self.classes[self.codes[sample]]

    def name(self, sample: int) -> str:
        """What the user's file calls a sample, or else its row: from 1, as in Data and Export."""
        row, ids = self.rows[sample], self.dataset.ids
        return f"row {row + 1}" if ids is None else ids[row]


def _stays_sparse(dataset: Dataset) -> bool:
    """Whether a set is shown at a size that only the histogram learners can take."""
    X = dataset.X
    return sparse.issparse(X) and is_wide(X.shape[1]) and is_mostly_empty(X) and X.min() >= 0


def _most_rows(dataset: Dataset) -> int:
    X = dataset.X
    most = _MOST_CELLS // X.shape[1]
    if _stays_sparse(dataset):
        most = _MOST_STORED * X.shape[0] // max(1, X.size)  # its stored values
    return max(_FEWEST_ROWS, min(_MOST_ROWS, most))


def check_trainable(dataset: Dataset) -> None:
    train, test = divide(dataset, at_most=_most_rows(dataset))
    if len(train) + len(test) > 1.2 * _MOST_ROWS:
        raise ValueError(
            "There are too many classes to animate. Check the choice of label, or use "
            "`histolearn fit`."
        )


_in_use: WeakValueDictionary[tuple[Dataset, int], Split] = WeakValueDictionary()
# A lock for each set, so that fitting one codebook holds up no other tab.
_building: WeakKeyDictionary[Dataset, threading.Lock] = WeakKeyDictionary()


def shared_split(source: str | Dataset, seed: int) -> Split:
    """One split for all tabs on the same data and seed, kept while any of them uses it."""
    dataset = load_dataset(source) if isinstance(source, str) else source
    key = (dataset, seed)
    with _building.setdefault(dataset, threading.Lock()):
        split = _in_use.get(key)
        if split is None:
            check_trainable(dataset)
            split = _in_use[key] = Split(hold_out(dataset, seed, at_most=_most_rows(dataset)))
    return split
