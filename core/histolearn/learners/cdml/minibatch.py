"""Training on batches, at a cost for each iteration that does not grow with the rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from histolearn.kernels.simplex import projected_step
from histolearn.learners.cdml.cost import MarginCost
from histolearn.learners.common.adam import Moments
from histolearn.learners.simplex.objective import Cost, Iterate, Objective
from histolearn.learners.simplex.rows import HistogramRows
from histolearn.learners.simplex.solvers import Softmax

MOST_EXACT_ROWS = 10_000
USUAL_BATCH = 1000
RATE = 0.02
_GALLERY_BATCHES, _SMALLEST_GALLERY = 8, 2000
_BATCHES_PER_ITERATION = 3
_LOGITS_PER_MASS = 30.0


def gallery_size(batch_size: int) -> int:
    """Return among how many rows a batch looks for its neighbours."""
    return max(_GALLERY_BATCHES * batch_size, _SMALLEST_GALLERY)


@dataclass(frozen=True)
class Batching:
    """The checked parameters of a run."""

    batch_size: int
    n_rows: int  # of which each batch estimates the cost
    cost: MarginCost
    lam: float
    penalty: str
    softmax: bool


class BatchGallery:
    """Some histograms, on which the objective is estimated from one batch or another."""

    def __init__(self, X: sparse.csr_array, codes: np.ndarray, batching: Batching) -> None:
        order = np.argsort(codes, kind="stable")
        self._places = np.argsort(order)
        batch = self._batch = [order]
        self.X, codes = X[order], codes[order]

        def cost(Z: np.ndarray) -> Cost:  # not a method, whose cycle would keep galleries alive
            return batching.cost(Z, codes, batch[0], batching.n_rows / len(batch[0]))

        self.objective = Objective(
            self.X, cost, batching.lam, batching.penalty, batching.cost.n_jobs
        )

    def at(self, W: np.ndarray, batch: slice | np.ndarray) -> Iterate:
        self._batch[0] = np.sort(self._places[batch])
        return self.objective.at(W)


def adam_step(
    W: np.ndarray, gradient: np.ndarray, moments: Moments, rate: float, batching: Batching
) -> tuple[np.ndarray, Moments]:
    """Return W and the moments after one step."""
    n_jobs = batching.cost.n_jobs
    if batching.softmax:  # an exponentiated step, which tiny entries of L do not slow down
        moments = moments.after(gradient - np.einsum("dr,dr->d", W, gradient)[:, None])
        return Softmax.move(W, moments.direction(), _LOGITS_PER_MASS * rate, n_jobs), moments
    moments = moments.after(gradient - gradient.mean(axis=1, keepdims=True))
    return projected_step(W, moments.direction(), rate, n_jobs), moments


def draw(
    rows: HistogramRows, codes: np.ndarray, batching: Batching, rng: np.random.Generator
) -> BatchGallery:
    """Return a gallery of random rows, in random order."""
    chosen = rng.choice(
        len(codes), min(len(codes), gallery_size(batching.batch_size)), replace=False
    )
    return BatchGallery(rows.take(chosen), codes[chosen], batching)


def descend_in_batches(
    rows: HistogramRows,
    codes: np.ndarray,
    batching: Batching,
    probe: BatchGallery,
    W: np.ndarray,
    max_iter: int,
    rng: np.random.Generator,
) -> Iterator[Iterate]:
    """Yield the start and each iteration: a new gallery, and an Adam step for a few batches of it.

    Points are measured on one batch of `probe`, so that their values can be compared.
    """
    yield probe.at(W, slice(batching.batch_size))
    moments, total = Moments.at_rest(W), max_iter * _BATCHES_PER_ITERATION
    for _ in range(max_iter):
        gallery = draw(rows, codes, batching, rng)
        for _ in range(_BATCHES_PER_ITERATION):
            point = gallery.at(W, rng.permutation(gallery.X.shape[0])[: batching.batch_size])
            rate = RATE * (1 - moments.steps / total)
            W, moments = adam_step(W, gallery.objective.gradient(point), moments, rate, batching)
        del gallery
        yield probe.at(W, slice(batching.batch_size))
