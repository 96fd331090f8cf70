"""The table from name to distance, and all-pairs distances."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from histolearn.distances.histograms import _as_dense, as_histograms
from histolearn.kernels import tiles

_BLOCK_CELLS = 1 << 21


@dataclass(frozen=True)
class Distance:
    """An entry of `DISTANCES`.

    Attributes
    ----------
    label : str
        The name to show.
    needs_histograms : bool
        Whether rows must be non-negative, and are scaled to sum to 1 first.
    """

    label: str
    needs_histograms: bool
    _kind: int
    _before: Callable[[np.ndarray], np.ndarray] = np.asarray
    _after: Callable[[np.ndarray], np.ndarray] = np.asarray


def _root_of_half(values: np.ndarray) -> np.ndarray:
    return np.sqrt(values / 2)


DISTANCES: dict[str, Distance] = {
    "chi2": Distance("χ²", True, tiles.CHI2),
    "euclidean": Distance("Euclidean", False, tiles.SQUARED_EUCLIDEAN, _after=np.sqrt),
    "l1": Distance("L1", False, tiles.L1),
    "hellinger": Distance("Hellinger", True, tiles.SQUARED_EUCLIDEAN, np.sqrt, _root_of_half),
    "chebyshev": Distance("Chebyshev", False, tiles.CHEBYSHEV),
}


def _prepare(
    X: Any, Y: Any, metric: str, names: tuple[str, str] = ("X", "Y")
) -> tuple[Distance, np.ndarray, np.ndarray]:
    """Look the distance up, and validate both arrays for it. Y=None gives X twice."""
    if not isinstance(metric, str) or metric not in DISTANCES:
        raise ValueError(f"Unknown metric {metric!r}; choose one of {', '.join(DISTANCES)}.")
    distance = DISTANCES[metric]
    check = as_histograms if distance.needs_histograms else _as_dense
    X = check(X, names[0])
    if Y is None:
        return distance, X, X
    Y = check(Y, names[1])
    if X.shape[1] != Y.shape[1]:
        raise ValueError(
            f"{names[0]} has {X.shape[1]} columns and {names[1]} has {Y.shape[1]}; "
            "both need the same columns."
        )
    dtype = np.result_type(X, Y)
    return distance, X.astype(dtype, copy=False), Y.astype(dtype, copy=False)


def _blocks(
    distance: Distance, X: np.ndarray, Y: np.ndarray, n_jobs: int | None, whole: bool = False
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield (rows of X, their distances to all of Y), in blocks of bounded size or `whole`."""
    scale = 1.0
    if not distance.needs_histograms:
        peak = float(max(X.max(), -X.min(), Y.max(), -Y.min()))
        if peak > 1e12 or 0 < peak < 1e-12:  # squares would overflow or vanish
            scale = 2.0 ** (int(np.frexp(peak)[1]) - 1)

    def pack(rows: np.ndarray) -> np.ndarray:
        return tiles.pack(distance._before(rows if scale == 1 else rows / scale), distance._kind)

    right = pack(Y)
    size = len(X) if whole else max(16, _BLOCK_CELLS // len(Y) // 16 * 16)
    for start in range(0, len(X), size):
        rows = slice(start, min(start + size, len(X)))
        left = right if X is Y and size >= len(X) else pack(X[rows])
        shape = (rows.stop - start, len(Y))
        block = distance._after(tiles.cross(left, right, shape, distance._kind, n_jobs))
        yield rows, block if scale == 1 else block * scale


def pairwise(X: Any, Y: Any = None, metric: str = "chi2", n_jobs: int | None = None) -> np.ndarray:
    """Return the distance from every row of X to every row of Y.

    Parameters
    ----------
    X, Y : array-like or sparse matrix
        Samples in rows; Y defaults to X. For "chi2" and "hellinger" they are counts, and each
        row is scaled to sum to 1. The other distances take the rows as they are.
    metric : str
        A name in `DISTANCES`.
    n_jobs : int, optional
        Threads; every core by default. The result does not depend on it.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        float32 if the input is, otherwise float64.

    Examples
    --------
    >>> pairwise([[2, 0], [0, 5]])
    array([[0., 1.],
           [1., 0.]])
    """
    return next(_blocks(*_prepare(X, Y, metric), n_jobs, whole=True))[1]
