"""A method's out-of-fold predictions, and the figures and intervals that follow from them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from histolearn.evaluation.calibration import (
    class_chances,
    evidence,
    fit_tempering,
    fit_weights,
    tempered,
)
from histolearn.evaluation.methods import kind_of
from histolearn.evaluation.trials import Trial, Trials

_RESAMPLES, _MOST_RESAMPLED_UNITS = 1000, 5000
_Z = 1.96


class Estimate(NamedTuple):
    """A mean over the tested rows, and how far each row moves it."""

    value: float
    influence: np.ndarray


class Predictions:
    """What one method said of each row while that was held out. Errors are in per cent."""

    def __init__(self, trials: Trials, own: Sequence[Trial], *, as_guess: bool = False) -> None:
        self.label, self._own = own[0].method, own
        self.kind = "guess" if as_guess else kind_of(trials.methods[self.label])
        tested = np.concatenate([trial.test for trial in own])
        self.rows, self._places, self._times = np.unique(
            tested, return_inverse=True, return_counts=True
        )
        self.codes, self.n_classes = trials.codes[self.rows], len(trials.classes)
        self.units = np.unique(trials.units[self.rows], return_inverse=True)[1]
        called = [np.full(len(t.test), t.largest) if as_guess else t.called for t in own]
        self._called = np.concatenate(called)
        self.errors = np.array(
            [100 * np.mean(c != trials.codes[t.test]) for c, t in zip(called, own, strict=True)]
        )
        self.loss = 100 * self._by_row(self._called != trials.codes[tested])
        self._class_sizes = np.bincount(self.codes, minlength=self.n_classes)
        # Where each of two rows helps to label the other, their results move together. At worst,
        # which is with no signal, that doubles the variance.
        self.overlap = 2 if len(own) > 1 else 1

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        """The mean over the splits that tested each row."""
        sums = np.zeros((len(self.rows), *values.shape[1:]))
        np.add.at(sums, self._places, values)
        return (sums.T / self._times).T

    def weights(self, balanced: bool) -> np.ndarray:
        """Each row's share of a mean in which every row, or every class, counts alike."""
        if balanced:
            return 1 / (self._class_sizes[self.codes] * np.count_nonzero(self._class_sizes))
        return self._times / self._times.sum()

    def mean(self, values: np.ndarray, *, balanced: bool = False) -> Estimate:
        weights = self.weights(balanced)
        value = float(weights @ values)
        centres = self.class_means(values)[self.codes] if balanced else value
        return Estimate(value, weights * (values - centres))

    def class_means(self, values: np.ndarray) -> np.ndarray:
        """NaN for a class that no split tested."""
        sums = np.bincount(self.codes, values, self.n_classes)
        return sums / np.where(self._class_sizes, self._class_sizes, np.nan)

    def precision(self) -> Estimate | None:
        if self._own[0].precisions is None or self.kind == "guess":
            return None
        return self.mean(self._by_row(np.hstack([np.asarray(t.precisions) for t in self._own])))

    @cached_property
    def tests(self) -> tuple[np.ndarray, np.ndarray]:
        """The true class and the probabilities, each time that a row was held out.

        Votes and scores are calibrated as a saved model's are.
        """
        own, truth = self._own, self.codes[self._places]
        if self.kind == "guess":
            return truth, np.tile(self._class_sizes / len(self.rows), (len(truth), 1))
        if own[0].probabilities is not None:
            return truth, np.vstack([np.asarray(trial.probabilities) for trial in own])
        if own[0].scores is not None:
            scores = np.vstack([np.asarray(trial.scores) for trial in own])
            return truth, tempered(scores, fit_tempering(scores, truth))
        near = [(*trial.neighbors, trial.called) for trial in own if trial.neighbors is not None]
        curve = fit_weights(np.vstack([evidence(*each) for each in near]), self._called == truth)
        return truth, np.vstack([class_chances(curve, *each, self.n_classes) for each in near])

    @property
    def probabilities(self) -> np.ndarray:
        """Those of each row's first test. A mean would be an ensemble, better than the method."""
        return self.tests[1][np.unique(self._places, return_index=True)[1]]

    def auc(self) -> Estimate:
        truth, probabilities = self.tests
        area = auc_of(probabilities, truth)
        return Estimate(area.value, np.bincount(self._places, area.influence))


def auc_of(probabilities: np.ndarray, codes: np.ndarray) -> Estimate:
    """The mean over the classes of the area under the ROC curve of each against the rest.

    The influences are DeLong's: the share of the other side that a row is rightly ranked against.
    """
    areas, influence = [], np.zeros(len(codes))
    present = np.unique(codes)
    for code in present if len(present) > 1 else ():
        scores, is_in = probabilities[:, code], codes == code
        ranks, n_in, n_out = rankdata(scores), is_in.sum(), (~is_in).sum()
        above = (ranks[is_in] - rankdata(scores[is_in])) / n_out
        below = 1 - (ranks[~is_in] - rankdata(scores[~is_in])) / n_in
        areas.append(above.mean())
        influence[is_in] += (above - areas[-1]) / n_in
        influence[~is_in] += (below - areas[-1]) / n_out
    return Estimate(float(np.mean(areas)) if areas else np.nan, influence / len(present))


@lru_cache(maxsize=1)
def _draws(n_units: int) -> np.ndarray:
    """How often each resample holds each unit."""
    rng, shares = np.random.default_rng(0), np.full(n_units, 1 / n_units)
    return np.array([rng.multinomial(n_units, shares).astype(np.uint8) for _ in range(_RESAMPLES)])


class Intervals:
    """95 % intervals, by resampling whole units: groups, or rows with their copies."""

    def __init__(self, units: np.ndarray, overlap: float = 1) -> None:
        self._units, self._widening = units, np.sqrt(overlap)
        n_units, rng = units.max() + 1, np.random.default_rng(0)
        # Units beyond so many are pooled, which leaves the spread of their sum as it is.
        self._pools = rng.permutation(n_units) % _MOST_RESAMPLED_UNITS
        n_pools = min(n_units, _MOST_RESAMPLED_UNITS)
        self._draws = _draws(int(n_pools))

    def of(self, figure: Estimate, top: float, n_rows: float | None = None) -> tuple[float, float]:
        """The figure runs from 0 to `top`, and is worth a mean over `n_rows`, by default all."""
        if np.isnan(figure.value):
            return np.nan, np.nan
        by_pool = np.bincount(self._pools[self._units], figure.influence)
        low, high = figure.value + self._widening * np.quantile(
            np.einsum("ru,u->r", self._draws, by_pool), [0.025, 0.975]
        )
        # Resampling sees no doubt in a perfect record, as Wilson's interval does.
        share, n = min(max(figure.value / top, 0), 1), n_rows or len(self._units)
        middle = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
        reach = _Z * np.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
        if figure.influence.any() and min(share, 1 - share) * n > 10:
            return float(max(low, 0)), float(min(high, top))
        low, high = min(low, top * (middle - reach)), max(high, top * (middle + reach))
        return float(max(low, 0)), float(min(high, top))
