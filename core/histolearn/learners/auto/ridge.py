"""Kernel ridge regression on one-hot labels, with the kernel exp(−γ χ² / mean χ²) + 1."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypedDict

import numpy as np
from scipy.linalg import cho_solve, cholesky, get_lapack_funcs

from histolearn.distances import pairwise
from histolearn.distances.histograms import Matrix
from histolearn.kernels.runtime import in_threads

_VIEWS = tuple(product((1.0, 0.5), (0.0, 0.5)))  # powers and evenings
_USUAL_GAMMA, _OTHER_GAMMAS = 1.5, (0.5, 4.0)
_USUAL_RIDGE, _OTHER_RIDGES = 0.1, (0.02, 0.5)
_KEPT = 4
_MOST_ROWS_FOR_ALL = 600
_MOST_COEFFICIENTS = 500_000  # beyond this, as with hundreds of classes, one machine is kept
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
    return np.exp(-rate * distances) + 1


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
    """Each row's scores from a regression that saw neither it nor the rows related to it."""
    factor = _factor(similar, ridge)
    coefficients = cho_solve((factor, True), targets, check_finite=False)
    return _left_out(factor, coefficients, targets, related)


def _left_out(
    factor: np.ndarray, coefficients: np.ndarray, targets: np.ndarray, related: Sequence[np.ndarray]
) -> np.ndarray:
    """It overwrites the factor.

    With G the inverse of the kernel matrix and A = G Y, leaving out the rows B changes their
    targets Y[B] into the predictions Y[B] − G[B, B]⁻¹ A[B].
    """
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
    rows: Matrix,
    targets: np.ndarray,
    groups: np.ndarray | None,
    is_fair: np.ndarray,
    n_jobs: int | None,
) -> Iterator[dict[Kernel, np.ndarray]]:
    """Yield the best kernels so far with their left-out scores, which the fair rows judge.

    On few rows all are tried. Else each view is tried at the usual γ and ridge, the best views at
    other γ, and the best of all at other ridges.
    """
    related = related_rows(groups)
    best: dict[Kernel, np.ndarray] = {}
    n_kept = _KEPT if targets.size <= _MOST_COEFFICIENTS else 1
    distances = {view: view_distances(rows, rows, *view, n_jobs) for view in _VIEWS}

    def scores_of(kernel: Kernel) -> np.ndarray:
        apart = distances[kernel.power, kernel.evening]
        similar = similarities(apart, kernel.gamma / _mean(apart))
        return left_out_scores(similar, kernel.ridge, targets, related)

    def with_best(kernels: list[Kernel]) -> dict[Kernel, np.ndarray]:
        tried = best | dict(zip(kernels, in_threads(scores_of, kernels, n_jobs), strict=True))
        misfits = {key: np.square(tried[key] - targets)[is_fair].sum() for key in tried}
        return {key: tried[key] for key in sorted(tried, key=misfits.__getitem__)[:n_kept]}

    if len(targets) <= _MOST_ROWS_FOR_ALL:
        grid = product((_USUAL_GAMMA, *_OTHER_GAMMAS), (_USUAL_RIDGE, *_OTHER_RIDGES), _VIEWS)
        yield with_best([Kernel(*view, gamma, ridge) for gamma, ridge, view in grid])
        return
    yield (best := with_best([Kernel(*view, _USUAL_GAMMA, _USUAL_RIDGE) for view in _VIEWS]))
    yield (best := with_best([k._replace(gamma=g) for k in list(best)[:2] for g in _OTHER_GAMMAS]))
    yield with_best([k._replace(ridge=r) for k in list(best)[:3] for r in _OTHER_RIDGES])


def fit_machine(
    kernel: Kernel, distances: np.ndarray, targets: np.ndarray, related: Sequence[np.ndarray] | None
) -> tuple[Machine, np.ndarray | None]:
    """The regression on the anchors and, given their `related` rows, their left-out scores."""
    rate = kernel.gamma / _mean(distances)
    factor = _factor(similarities(distances, rate), kernel.ridge)
    coefficients = cho_solve((factor, True), targets, check_finite=False)
    machine = Machine(
        power=kernel.power, evening=kernel.evening, rate=rate, coefficients=coefficients
    )
    return machine, None if related is None else _left_out(factor, coefficients, targets, related)
