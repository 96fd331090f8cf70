"""The earth mover's distance with a thresholded ground distance (Pele and Werman 2009)."""

import numpy as np

from histolearn.distances.ground import CrossBin, Ground, ground_for
from histolearn.extras import import_extra
from histolearn.kernels.transport import savings_bounds

_MAX_PIVOTS = 10**8
_SLACK = 1e-6  # a bound has to clear the rounding of float32 distances


class EarthMover(CrossBin):
    """The least cost of moving one histogram onto another, solved exactly by POT.

    The largest ground distance is the threshold. Bins that have no partner nearer than that
    are all alike, so they merge into one, and the problem shrinks.
    """

    block_rows = 1

    def __init__(self, gallery: np.ndarray, given: Ground) -> None:
        self._solve = import_extra("ot", "emd", "The earth mover's distance").emd
        ground = ground_for(gallery, given)
        self._gallery = _exact(gallery)
        self._threshold = float(ground.max())
        # The extra bin, far from all, is the one that the others merge into.
        self._cost = np.pad(ground / (self._threshold or 1), (0, 1), constant_values=1)
        self._sources, self._sinks = np.nonzero(self._cost < 1)
        self._cancels = _is_metric(self._cost[:-1, :-1])

    def _to_move(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Under a metric, mass that both share is best left where it is.
        shared = np.minimum(x, y) if self._cancels else np.zeros_like(y)
        return x - shared, y - shared

    def _between(self, x: np.ndarray, y: np.ndarray) -> float:
        first = np.argmax(x != y)
        if x[first] == y[first]:
            return 0.0
        if x[first] < y[first]:  # one order for both directions, so that they round alike
            x, y = y, x
        supply, demand = self._to_move(x, y)
        mass = min(supply.sum(), demand.sum())
        used = (supply > 0)[self._sources] & (demand > 0)[self._sinks]
        if not used.any():
            return float(mass * self._threshold)
        rows, supply = _merge(supply, self._sources[used])
        columns, demand = _merge(demand, self._sinks[used])
        cost = self._cost.take(rows, 0).take(columns, 1)
        plan = self._solve(
            supply, demand, cost, _MAX_PIVOTS, center_dual=False, check_marginals=False
        )
        return float(np.vdot(plan, cost) * mass * self._threshold)

    def distances(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return np.array([[self._between(x, y) for y in self._gallery] for x in _exact(X)], X.dtype)

    def nearest_only(self, X: np.ndarray, n: int, n_jobs: int | None) -> np.ndarray:
        """Like `distances`, but infinite where a bound rules a row out of the nearest n."""
        out = np.full((len(X), len(self._gallery)), np.inf, X.dtype)
        for found, x in zip(out, _exact(X), strict=True):
            bounds, limit = self._lower_bounds(x), np.inf
            for count, j in enumerate(np.argsort(bounds), 1):
                if bounds[j] > limit + _SLACK * self._threshold:
                    break
                found[j] = self._between(x, self._gallery[j])
                if count >= n:
                    limit = np.partition(found, n - 1)[n - 1]
        return out

    def _lower_bounds(self, x: np.ndarray) -> np.ndarray:
        supply, demand = self._to_move(x, self._gallery)
        saving = 1 - self._cost[self._sources, self._sinks]
        order = np.argsort(-saving)
        most = savings_bounds(
            supply, demand, self._sources[order], self._sinks[order], saving[order]
        )
        return self._threshold * (supply.sum(axis=1) - most)


def _exact(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float64)
    return rows / rows.sum(axis=1, keepdims=True)


def _merge(mass: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the bins in `near` and the extra bin, which takes the rest, and their shares."""
    kept = np.zeros(len(mass) + 1, bool)
    kept[near] = kept[-1] = True
    bins = np.flatnonzero(kept)
    shares = np.append(mass[bins[:-1]], mass[~kept[:-1]].sum())
    return bins, shares / shares.sum()


def _is_metric(cost: np.ndarray) -> bool:
    """Whether no detour is shorter. Only one through two near pairs could be."""
    for via in cost:
        near = np.flatnonzero(via < 1)
        if (cost[np.ix_(near, near)] > via[near, None] + via[near] + 1e-9).any():
            return False
    return True
