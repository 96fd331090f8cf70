"""Kernel ridge regression on one-hot labels, with the kernel exp(−γ χ² / mean χ²) + 1."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypedDict

import numpy as np
from scipy.linalg import cho_solve, cholesky, get_lapack_funcs

from histolearn.distances import pairwise
from histolearn.distances.histograms import Matrix

_POWERS = (1.0, 0.5)
_EVENINGS = (0.0, 0.5)
_GAMMAS = (0.5, 1.5, 4.0)
_RIDGES = (0.02, 0.1, 0.5)
_KEPT = 4
_RAREST = 0.1  # of the average bin's share: it keeps an almost empty bin from taking over


class Kernel(NamedTuple):
    """The counts are raised to `power`, and divided by their bin's mean raised to `evening`."""

    power: float
    evening: float
    gamma: float
    ridge: float


class Machine(TypedDict):
    """A fitted regression. It is a plain dict, so that a model file can hold it."""

    power: float
    evening: float
    rate: float  # γ over the mean distance between anchors
    coefficients: np.ndarray  # a row for each anchor, and a column for each class


def view_distances(
    rows: Matrix, anchors: Matrix, power: float, evening: float, n_jobs: int | None
) -> np.ndarray:
    """χ² from histograms to the anchors, once both are raised and their bins evened out."""
    raised = anchors**power
    usual = (raised / raised.sum(axis=1)[:, None]).mean(axis=0)
    weights = (usual + _RAREST * usual.mean()) ** -evening
    return pairwise(rows**power * weights, raised * weights, n_jobs=n_jobs)


def similarities(distances: np.ndarray, rate: float) -> np.ndarray:
    return np.exp(-rate * distances, dtype=np.float64) + 1


def _mean(distances: np.ndarray) -> float:
    return float(distances.mean(dtype=np.float64)) + 1e-12


def _factor(similar: np.ndarray, ridge: float) -> np.ndarray:
    """The lower Cholesky factor of the kernel matrix with its ridge."""
    matrix = similar.copy().T  # it is symmetric, and LAPACK wants columns
    matrix[np.diag_indices_from(matrix)] += ridge
    return cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)


def left_out_scores(
    similar: np.ndarray, ridge: float, targets: np.ndarray, related: Sequence[np.ndarray]
) -> np.ndarray:
    """Each row's scores from a regression that saw neither it nor the rows related to it.

    With G the inverse of the kernel matrix and A = G Y, leaving out the rows B changes their
    targets Y[B] into the predictions Y[B] − G[B, B]⁻¹ A[B].
    """
    factor = _factor(similar, ridge)
    coefficients = cho_solve((factor, True), targets, check_finite=False)
    invert = get_lapack_funcs("trtri", [factor])
    root = invert(factor, lower=True, overwrite_c=True)[0]  # G = rootᵀ root
    scores = targets - coefficients / np.einsum("ij,ij->j", root, root)[:, None]
    for rows in related:
        part = root[:, rows]
        scores[rows] = targets[rows] - np.linalg.solve(part.T @ part, coefficients[rows])
    return scores


def related_rows(groups: np.ndarray | None) -> list[np.ndarray]:
    """The rows of each group that has several."""
    if groups is None:
        return []
    names, sizes = np.unique(groups, return_counts=True)
    return [np.flatnonzero(groups == name) for name in names[sizes > 1]]


def try_kernels(
    rows: Matrix, targets: np.ndarray, groups: np.ndarray | None, n_jobs: int | None
) -> Iterator[dict[Kernel, np.ndarray]]:
    """Yield the left-out scores of every kernel, a few kernels at a time."""
    related = related_rows(groups)
    for power, evening in product(_POWERS, _EVENINGS):
        scores = {}
        distances = view_distances(rows, rows, power, evening, n_jobs)
        mean = _mean(distances)
        for gamma in _GAMMAS:
            # Single precision takes half the time, and is enough to rank the kernels.
            similar = similarities(distances, gamma / mean).astype(np.float32)
            for ridge in _RIDGES:
                kernel = Kernel(power, evening, gamma, ridge)
                scores[kernel] = left_out_scores(similar, ridge, targets, related)
        yield scores


def best_kernels(scores: dict[Kernel, np.ndarray], targets: np.ndarray) -> list[Kernel]:
    return sorted(scores, key=lambda kernel: np.square(scores[kernel] - targets).sum())[:_KEPT]


def fit_machine(
    kernel: Kernel, anchors: Matrix, targets: np.ndarray, n_jobs: int | None
) -> tuple[Machine, np.ndarray]:
    """Return the regression, and the kernel matrix of its anchors."""
    distances = view_distances(anchors, anchors, kernel.power, kernel.evening, n_jobs)
    rate = kernel.gamma / _mean(distances)
    similar = similarities(distances, rate)
    coefficients = cho_solve((_factor(similar, kernel.ridge), True), targets, check_finite=False)
    machine = Machine(
        power=kernel.power, evening=kernel.evening, rate=rate, coefficients=coefficients
    )
    return machine, similar
