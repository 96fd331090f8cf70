"""Validation inside the training rows: folds, their distances, and a smooth error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from histolearn.distances import pairwise
from histolearn.distances.neighbors import VOTERS, vote
from histolearn.kernels.products import SparseRows
from histolearn.kernels.tiles import CHI2, cross, pack
from histolearn.learners.cdmlcv.members import by_size, raised
from histolearn.learners.cdmlcv.vocabulary import Vocabulary, is_wide
from histolearn.learners.common.groups import deal_whole_groups

_MOST_ROWS = 1500
_VOTES = 0.75 ** np.arange(8)
_SOFTNESS = 0.15


class Validation(NamedTuple):
    """The 3-NN error in %, and each held-out row's smooth loss in [0, 100]."""

    error: float
    losses: np.ndarray
    distances: Sequence[np.ndarray] = ()  # those that were judged, a matrix for each fold
    above_chance: float = 0.0  # by how many standard errors it beats labels drawn at random

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    def beats(self, other: "Validation", head_start: float = 0.0) -> bool:
        """Whether the loss is lower by more than the standard error of the difference.

        `head_start` is a fraction that is first added to the other's loss.
        """
        gains = other.losses * (1 + head_start) - self.losses
        return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))


def sample_rows(codes: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Draw about `most` rows, sorted by class and shuffled within it.

    Where classes would be thinned to under six rows, some are left out instead.
    """
    order = rng.permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    if len(codes) <= most:
        return order
    classes = np.split(order, np.cumsum(np.bincount(codes))[:-1])
    kept = [rows[: max(6, len(rows) * most // len(codes))] for rows in classes]
    kept = [kept[i] for i in rng.permutation(len(kept))]
    return np.concatenate(kept[: np.searchsorted(np.cumsum([len(k) for k in kept]), 2 * most) + 1])


class Fold:
    """One split of the rows into a part to train on and a part held out."""

    def __init__(
        self,
        X: sparse.csr_array,
        codes: np.ndarray,
        train: np.ndarray,
        held: np.ndarray,
        n_jobs: int | None,
    ) -> None:
        self.train, self.held = train, held
        self.vocabulary = Vocabulary(X[train], codes[train])
        self.codes, self.held_codes = codes[train], codes[held]
        self._rows, self._n_jobs = X[np.concatenate([train, held])], n_jobs
        self._training: dict[float, sparse.csr_array] = {}
        self._all: dict[float, SparseRows] = {}
        self._plain: dict[float, np.ndarray] = {}

    def training_rows(self, power: float) -> sparse.csr_array:
        if power not in self._training:
            rows = raised(self._rows[: len(self.codes)], power)
            self._training[power] = self.vocabulary.pooled(rows)
        return self._training[power]

    def learned(self, W: np.ndarray, power: float) -> np.ndarray:
        """Return the distances from held-out to training rows under W."""
        if power not in self._all:
            rows = self.vocabulary.pooled(raised(self._rows, power))
            self._all[power] = SparseRows(rows, np.float32)
        return self._distances(self._all[power].times(W, self._n_jobs))

    def plain(self, power: float) -> np.ndarray:
        if power not in self._plain:
            rows, n = raised(self._rows, power).astype(np.float32), len(self.codes)
            if is_wide(rows.shape[1]):
                self._plain[power] = pairwise(rows[n:], rows[:n], n_jobs=self._n_jobs)
            else:
                self._plain[power] = self._distances(rows.toarray())
        return self._plain[power]

    def _distances(self, Z: np.ndarray) -> np.ndarray:
        train, held = Z[: len(self.codes)], Z[len(self.codes) :]
        shape = len(held), len(train)
        return cross(pack(held, CHI2), pack(train, CHI2), shape, CHI2, self._n_jobs)


def make_folds(
    X: sparse.csr_array,
    codes: np.ndarray,
    rng: np.random.Generator,
    n_jobs: int | None,
    groups: np.ndarray | None = None,
) -> list[Fold]:
    """Deal the rows, or a sample of them, into stratified folds that part no group."""
    rows = sample_rows(codes, _MOST_ROWS, rng)
    count = min(round(by_size(len(rows), 5, 3)), len(rows))
    if groups is None:
        turn = np.arange(len(rows)) % count
    else:
        count = min(count, len(np.unique(groups[rows])))
        if count < 2:
            raise ValueError("All training rows are of one group, so none can be held out to tune.")
        turn = deal_whole_groups(codes[rows], groups[rows], count, rng)
    return [Fold(X, codes, rows[turn != fold], rows[turn == fold], n_jobs) for fold in range(count)]


def score(folds: Sequence[Fold], distances: Sequence[np.ndarray]) -> Validation:
    """Judge one matrix of distances for each fold.

    The loss is a sigmoid of the lead that the best wrong class has in a vote weighted by rank.
    It varies less than the error does, and no scale of distance flatters it.
    """
    called, losses = [], []
    for fold, matrix in zip(folds, distances, strict=True):
        k = min(len(_VOTES), matrix.shape[1])
        nearest = np.argpartition(matrix, k - 1, axis=1)[:, :k]
        order = np.argsort(np.take_along_axis(matrix, nearest, 1), axis=1, kind="stable")
        found = fold.codes[np.take_along_axis(nearest, order, 1)]
        called.append(vote(found[:, :VOTERS]))
        support = ((found[:, :, None] == found[:, None]) * _VOTES[:k]).sum(axis=2) / _VOTES.sum()
        right = found == fold.held_codes[:, None]
        lead = (support * ~right).max(axis=1) - (support * right).max(axis=1)
        losses.append(100 * expit(lead / _SOFTNESS))
    votes, truth = np.concatenate(called), np.concatenate([fold.held_codes for fold in folds])
    error = 100 * float(np.mean(votes != truth))
    return Validation(error, np.concatenate(losses), distances, _above_chance(votes, truth))


def _above_chance(called: np.ndarray, truth: np.ndarray) -> float:
    n, size = len(truth), max(called.max(), truth.max()) + 1
    chance = np.bincount(called, minlength=size) @ np.bincount(truth, minlength=size) / n**2
    return float((np.mean(called == truth) - chance) / np.sqrt(chance * (1 - chance) / n + 1e-12))
