"""The members of a tuned model: short, low-rank CDML runs from random starts, stacked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from histolearn.kernels.products import SparseRows
from histolearn.learners.cdml.cached import CachedCost
from histolearn.learners.cdml.cost import MarginCost
from histolearn.learners.cdmlcv.vocabulary import Vocabulary, is_wide
from histolearn.learners.simplex.losses import logistic_and_slope
from histolearn.learners.simplex.objective import Cost, Iterate, Objective
from histolearn.learners.simplex.solvers import adam, random_start

_FEW_ROWS, _MANY_ROWS = 200, 800
_JITTER = 0.85
_MOST_CELLS = 5 * 10**7
_ROWS_FOR_CACHE = 1200


@dataclass(frozen=True)
class Candidate:
    """What a member is trained with."""

    n_components: int
    n_neighbors: int
    mu: float = 0.5
    beta: float = 50.0
    lam: float = 0.0
    power: float = 0.75


class Member(NamedTuple):
    """A trained map. W has a row for each column of the vocabulary."""

    W: np.ndarray
    vocabulary: Vocabulary


def by_size(n_rows: int, few: float, many: float) -> float:
    """Slide from a cautious value for few rows, which are soon overfitted, to one for many."""
    return float(np.interp(np.log(n_rows), np.log([_FEW_ROWS, _MANY_ROWS]), [few, many]))


def raised(X: sparse.csr_array, power: float) -> sparse.csr_array:
    """Raise sparse histograms to a power, and make them histograms again."""
    if power == 1:
        return X
    X = X.power(power)
    X.data /= np.repeat(np.add.reduceat(X.data, X.indptr[:-1]), np.diff(X.indptr))
    return X


class JitteredObjective(Objective):
    """f(L) on rows whose counts are scaled at random, anew for each L.

    Mostly empty rows are small samples, which L would otherwise learn by heart. So the noise
    grows with the share of zeros, and full rows get none.
    """

    def __init__(
        self,
        X: sparse.csr_array,
        cost: Callable[[np.ndarray], Cost],
        lam: float,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        super().__init__(X, cost, lam, "l21", n_jobs)
        self._rng, self._values = rng, X.data.astype(np.float32)
        self._by_row = sparse.csr_array((np.arange(X.nnz), X.indices, X.indptr), X.shape)
        self._by_column = self._by_row.T.tocsr()
        self._transposing = self._by_column.data
        self._strength = _JITTER * (1 - X.nnz / (X.shape[0] * X.shape[1])) ** 2
        # Each draw is a window of this pool, which is far cheaper than fresh numbers.
        self._pool = (rng.standard_exponential(2 * X.nnz, np.float32) + 1e-6) ** self._strength

    def at(self, W: np.ndarray) -> Iterate:
        if self._strength > 0.01:
            starts, first = self._by_row.indptr, self._rng.integers(len(self._values))
            values = self._values * self._pool[first : first + len(self._values)]
            values /= np.repeat(np.add.reduceat(values, starts[:-1]), np.diff(starts))
            self._by_row.data, self._by_column.data = values, values[self._transposing]
            self.rows = SparseRows(self._by_row, np.float32)
            self._columns = SparseRows(self._by_column, np.float32)
        return super().at(W)


def train_member(
    X: sparse.csr_array,
    codes: np.ndarray,
    candidate: Candidate,
    iterations: int,
    seed: int,
    n_jobs: int | None,
) -> Iterator[Iterate]:
    """Yield the start and each iteration, on rows that are already raised to the power."""
    d, r, rng = X.shape[1], candidate.n_components, np.random.default_rng(seed)
    W = random_start(d, r, rng)
    k = min(candidate.n_neighbors, len(codes) - 1)
    loss = partial(logistic_and_slope, beta=candidate.beta)
    margins = MarginCost(k, candidate.mu, loss, n_jobs)
    is_large = len(codes) >= _ROWS_FOR_CACHE
    cost: Any = CachedCost(margins, codes) if is_large else partial(margins, codes=codes)
    rate = by_size(len(codes), 0.025, 0.06)
    return adam(JitteredObjective(X, cost, candidate.lam, rng, n_jobs), W, iterations, n_jobs, rate)


def mass_for_blend(blend: float, learned: float, plain: float) -> float:
    """The mass that gives plain χ² the share `blend` of the distance, from the two mean distances.

    χ² scales with mass, and learned distances are far smaller than plain ones.
    """
    learned, plain = learned + 1e-20, plain + 1e-20
    return float(blend * learned / (blend * learned + (1 - blend) * plain))


def room_for_members(d: int, r: int) -> int:
    """L has a column for every bin, filled or not, so very wide data gets fewer maps."""
    return max(1, _MOST_CELLS // (d * r))


def stack(
    members: Sequence[Member], d: int, plain_mass: float, *, apart: bool = False
) -> tuple[np.ndarray, sparse.csr_array | None]:
    """Return one L whose χ² is the weighted sum of its members' and of plain χ².

    A wide L, or one asked for `apart`, comes in two parts: the members' rows, or else one of zeros,
    and the sparse rest.
    """
    if members:
        members = members[: room_for_members(d, members[0].W.shape[1])]
    weight = np.float32((1 - plain_mass) / max(1, len(members)))
    diagonal = np.full(d if plain_mass else 0, plain_mass, np.float32)
    if not (apart or is_wide(d)):
        blocks = [member.W.T * weight for member in members]
        return np.vstack([*blocks, np.diag(diagonal)] if plain_mass else blocks), None
    ends = np.cumsum([0, *(member.W.shape[1] for member in members)])
    maps = np.zeros((d, max(1, ends[-1])), np.float32)
    for (W, vocabulary), end in zip(members, ends[1:], strict=True):
        maps[:, end - W.shape[1] : end] = vocabulary.for_each_bin(W * weight)
    places = np.arange(len(diagonal), dtype=np.int32)
    return maps.T, sparse.csr_array((diagonal, (places, places)), (len(diagonal), d))
