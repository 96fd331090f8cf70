"""The members of a tuned model: short, low-rank CDML runs from random starts, stacked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from histolearn.learners.cdml import _cost
from histolearn.learners.losses import _logistic_and_slope
from histolearn.learners.objective import Objective, Point
from histolearn.learners.solvers import adam

_RATE = 0.06
_START_CONTRAST = 0.05


@dataclass(frozen=True)
class Setting:
    """What a member is trained with."""

    n_components: int
    n_neighbors: int
    mu: float = 0.5
    beta: float = 50.0
    lam: float = 0.0
    power: float = 0.5


def raised(X: Any, power: float) -> Any:
    """Raise sparse histograms to a power, and make them histograms again."""
    if power == 1:
        return X
    X = X.power(power)
    X.data /= np.repeat(np.add.reduceat(X.data, X.indptr[:-1]), np.diff(X.indptr))
    return X


def train_member(
    X: Any, codes: np.ndarray, setting: Setting, iterations: int, seed: int, n_jobs: int | None
) -> Iterator[Point]:
    """Yield the start and each iteration, on rows that are already raised to the power."""
    d, r = X.shape[1], setting.n_components
    W = np.full((d, r), (1 - _START_CONTRAST) / r, np.float32)
    W[np.arange(d), np.random.default_rng(seed).permutation(d) % r] += _START_CONTRAST
    cost = partial(
        _cost,
        codes=codes,
        k=min(setting.n_neighbors, len(codes) - 1),
        mu=setting.mu,
        loss=partial(_logistic_and_slope, beta=setting.beta),
        n_jobs=n_jobs,
    )
    return adam(Objective(X, cost, setting.lam, "l21", n_jobs), W, iterations, n_jobs, _RATE)


def stack(members: Sequence[np.ndarray], d: int, plain_mass: float) -> np.ndarray:
    """Return one L whose χ² is the weighted sum of its members' (each a W) and of plain χ²."""
    blocks = [W.T * np.float32((1 - plain_mass) / len(members)) for W in members]
    if plain_mass:
        blocks.append(np.diag(np.full(d, plain_mass, np.float32)))
    return np.vstack(blocks)
