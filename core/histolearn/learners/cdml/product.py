"""CDML's cost over hits and misses that one matrix product finds every few iterations."""

from functools import partial

import numpy as np

from histolearn.kernels.gram import product_search
from histolearn.kernels.pairs import pair_distances
from histolearn.learners.cdml.cost import MarginCost
from histolearn.learners.simplex.objective import Cost

_EAGER_ITERATIONS = 6  # the first steps change the neighbours most, so each is followed by a search
_ITERATIONS_PER_SEARCH = 3


class ProductCost:
    """The cost as a function of Z, for one run."""

    def __init__(self, cost: MarginCost, codes: np.ndarray) -> None:
        self._cost, self._codes, self._iterations = cost, codes, 0
        self._neighbors: np.ndarray | None = None

    def __call__(self, Z: np.ndarray) -> Cost:
        if self._neighbors is None:
            self._neighbors = product_search(Z, self._cost.k, self._codes, self._cost.n_jobs)
        distances = pair_distances(Z, Z, self._neighbors, self._cost.n_jobs).T.copy()
        cost = self._cost.of_pairs(Z, self._neighbors, distances)
        return cost._replace(renew=partial(self._renew, Z, cost))

    def _renew(self, Z: np.ndarray, cost: Cost) -> Cost:
        self._iterations += 1
        if self._iterations > _EAGER_ITERATIONS and self._iterations % _ITERATIONS_PER_SEARCH:
            return cost._replace(renew=partial(self._renew, Z, cost))
        self._neighbors = None
        return self(Z)
