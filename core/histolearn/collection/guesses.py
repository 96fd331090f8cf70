"""From a few labels to class scores for all rows, and to the next question."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from histolearn.collection.space import Space
from histolearn.evaluation.calibration import fit_tempering
from histolearn.learners.auto.ridge import left_out_scores

_RIDGE, _WEAK_RIDGE = 0.05, 1.0
_MOST_ANCHORS = 600
_OPENING_QUESTIONS = 12
_USUAL_SHARPNESS, _FEWEST_TO_CALIBRATE = 4.0, 8
_WEAK_MISSES = 100


class Guesses(NamedTuple):
    classes: list
    scores: np.ndarray  # a row for each sample, and a column for each class
    probabilities: np.ndarray  # what a row lacks of 1 is the chance of a class not yet named


class Guesser:
    """Kernel ridge regression. It keeps its distances, so an answer costs only one row more."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._kept: dict[int, np.ndarray] = {}
        self._weak_rows = space.shuffled[: min(_WEAK_MISSES, space.n_rows // 4)]
        self._to_weak_rows = self._measured(self._weak_rows)

    def _measured(self, rows: np.ndarray) -> np.ndarray:
        if not len(rows):
            return np.empty((0, self._space.n_rows), np.float32)
        return self._space.between(self._space.rows[rows], self._space.rows)

    def distances(self, rows: np.ndarray) -> np.ndarray:
        """From these rows to all."""
        missing = [row for row in rows.tolist() if row not in self._kept]
        known = self._kept | dict(zip(missing, self._measured(np.array(missing)), strict=True))
        wanted = {row: known[row] for row in rows.tolist()}
        self._kept = known if len(known) <= 2 * _MOST_ANCHORS else wanted
        return np.array([known[row] for row in rows.tolist()]).reshape(-1, self._space.n_rows)

    def guess(self, labels: dict[int, object]) -> Guesses:
        n = self._space.n_rows
        if not labels:
            return Guesses([], np.empty((n, 0)), np.empty((n, 0)))
        rows = np.fromiter(labels, int)
        codes, classes = pd.factorize(pd.Series(list(labels.values()), dtype=object))
        anchors = self._anchors(rows, codes)
        rows, codes = rows[anchors], codes[anchors]
        targets = np.eye(len(classes), dtype=np.float32)[codes]
        similar = self._space.similarities(self.distances(rows))
        among = similar[:, rows].astype(np.float64)
        weights = np.linalg.solve(among + _RIDGE * np.eye(len(rows)), targets)
        scores = self._space.spread(similar.T @ weights.astype(np.float32))

        is_alone, sharpness = np.bincount(codes)[codes] == 1, _USUAL_SHARPNESS
        if np.count_nonzero(~is_alone) >= _FEWEST_TO_CALIBRATE and len(classes) > 1:
            left_out = left_out_scores(among, _RIDGE, targets, [])[~is_alone]
            sharpness = fit_tempering(left_out, codes[~is_alone])["sharpness"]
        # Good and Turing's estimate: classes that were seen once tell of those not seen at all.
        unseen = (is_alone.sum() + 1) / (len(codes) + 2)
        return Guesses(list(classes), scores, (1 - unseen) * softmax(sharpness * scores, axis=1))

    def _anchors(self, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """All labelled rows or, of very many, as many of each class as there is room for."""
        order = np.argsort(np.argsort(self._space.shuffled)[rows])
        turns = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
        return np.sort(
            order[np.argsort(turns, kind="stable")][: max(_MOST_ANCHORS, codes.max() + 1)]
        )

    def questions(
        self, guesses: Guesses, told: np.ndarray, closed: np.ndarray, n: int
    ) -> list[int]:
        """Rows that stand for many others, which lie far from the answers and are in doubt."""
        pool, within = self._space.pool, self._space.within_pool
        doubt = np.ones(self._space.n_rows, np.float32)
        if len(told) >= _OPENING_QUESTIONS and len(guesses.classes) > 1:
            second, best = np.partition(guesses.scores, -2, axis=1)[:, -2:].T
            doubt = np.exp(-3 * (best - second) / (np.mean(best - second) + 1e-20))
        doubt[told] = 0
        reach = self.distances(told[-_MOST_ANCHORS:])[:, pool].min(axis=0, initial=within.max())
        is_open = np.ones(self._space.n_rows, bool)
        is_open[closed] = False
        chosen: list[int] = []
        while len(chosen) < n and is_open[pool].any():
            gains = doubt[pool] * (np.maximum(reach - within, 0) @ doubt[pool])
            place = np.where(is_open[pool], gains, -1).argmax()
            chosen.append(int(pool[place]))
            is_open[pool[place]], reach = False, np.minimum(reach, within[place])
        rest = np.flatnonzero(is_open)
        return chosen + rest[np.argsort(-doubt[rest], kind="stable")][: n - len(chosen)].tolist()

    def relevance(self, to_query: np.ndarray, right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        """Regress on the marks. Random rows count as weak misses, since most rows are wrong."""
        is_weak = ~np.isin(self._weak_rows, right)
        rows = np.concatenate([right, wrong, self._weak_rows[is_weak]])
        distances = [to_query, self.distances(right), self.distances(wrong)]
        similar = self._space.similarities(np.vstack([*distances, self._to_weak_rows[is_weak]]))
        among = np.empty((len(similar), len(similar)))
        among[:, 1:] = similar[:, rows]
        among[:, 0] = [self._space.similarities(np.zeros(1))[0], *among[0, 1:]]
        places = np.arange(len(similar))
        ridges = np.where(places <= len(right) + len(wrong), _RIDGE, _WEAK_RIDGE)
        weights = np.linalg.solve(among + np.diag(ridges), (places <= len(right)).astype(float))
        return self._space.spread(weights.astype(np.float32) @ similar)
