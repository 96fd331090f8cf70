"""CDML's next iteration, worked out ahead of training with all its intermediate values."""

from typing import Any, NamedTuple

import numpy as np

from histolearn.distances.histograms import Matrix
from histolearn.explain.shares import Neighborhood, distances_from
from histolearn.kernels.pairs import pair_distances
from histolearn.learners import CDML, Step
from histolearn.learners.cdml import exact_objective, loss_and_slope
from histolearn.learners.simplex.solvers import SOLVERS, Softmax, logits, search


class ColumnStep(NamedTuple):
    """One column of L through an iteration. Under soft-max the step is taken in its logarithm."""

    before: np.ndarray
    start: np.ndarray  # where the step begins: `before`, or its logarithm
    gradient: np.ndarray
    stepped: np.ndarray
    threshold: float  # subtracted from each entry before clipping (or exp), so that they sum to 1
    after: np.ndarray


def can_rehearse(model: Any, step: Step) -> bool:
    """Whether the next iteration follows from this step alone. Adam needs the whole history."""
    return isinstance(model, CDML) and step.next_rate is not None


class Rehearsal:
    """The iteration that follows a step of a model on the training rows X."""

    def __init__(self, model: Any, step: Step, X: Any, codes: np.ndarray) -> None:
        if not can_rehearse(model, step):
            raise ValueError(
                "Only exact CDML can be rehearsed. Use its projected or its soft-max solver."
            )
        solver = SOLVERS[model.solver]
        objective = exact_objective(model, X, codes)
        self.loss = loss_and_slope(model)
        self.before = point = objective.at(np.array(step.components.T, np.float32, order="C"))
        self._direction = solver.direction(point.W, objective.gradient(point))
        self.after, self.rate = search(
            objective, solver, point, self._direction, step.next_rate or 0.0, model.n_jobs
        )
        self._solver, self._k = solver, model.n_neighbors_
        self.softmax = solver is Softmax
        # If the line search finds no lower objective, L is unchanged and `rate` is the last tried.
        self.accepted = self.after is not point

    def neighborhood(self, sample: int) -> Neighborhood:
        """Return the hits and misses that training uses for a sample."""
        distances = distances_from(self.before.Z, sample, "chi2")
        found = np.asarray(self.before.cost.neighbors)[sample].reshape(2, self._k)
        hits, misses = (part[part >= 0] for part in found)
        hits, misses = (part[np.argsort(distances[part], kind="stable")] for part in (hits, misses))
        return Neighborhood(hits, misses, distances[hits], distances[misses])

    def has_negative_margin(self) -> np.ndarray:
        """Return, for each sample, whether its nearest miss is nearer than one of its hits."""
        Z, neighbors = self.before.Z, np.asarray(self.before.cost.neighbors)
        distances = np.where(neighbors < 0, np.nan, pair_distances(Z, Z, neighbors, 1))
        to_hits, to_misses = np.hsplit(distances, 2)
        nearest_miss = np.fmin.reduce(to_misses, axis=1)  # fmin and fmax skip the NaN padding
        farthest_hit = np.fmax.reduce(to_hits, axis=1)
        return nearest_miss < farthest_hit

    def column(self, index: int) -> ColumnStep:
        before, gradient = self.before.W[[index]], self._direction[[index]]
        after = self._solver.move(before, gradient, self.rate, 1)[0]
        start = (logits(before) if self.softmax else before)[0].astype(float)
        stepped = start - self.rate * gradient[0].astype(float)
        # The largest entry is never clipped, so the threshold can be read from it.
        top = int(np.argmax(stepped))
        threshold = stepped[top] - (np.log(after[top]) if self.softmax else after[top])
        return ColumnStep(before[0], start, gradient[0], stepped, float(threshold), after)


def telling_bins(X: Matrix) -> np.ndarray:
    """Return, for each histogram, the bin in which it most exceeds the average one."""
    mean = X.mean(axis=0)
    scale = np.sqrt(np.maximum(mean, 1e-12))
    if isinstance(X, np.ndarray):
        return np.argmax((X - mean) / scale, axis=1)
    excess = X.copy()  # only stored entries matter: a zero cannot exceed the mean
    excess.data = (X.data - mean[X.indices]) / scale[X.indices]
    return np.asarray(excess.argmax(axis=1))
