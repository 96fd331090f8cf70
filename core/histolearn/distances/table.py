"""The table from name to distance, and all-pairs distances."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist

from histolearn.distances.earth_mover import EarthMover
from histolearn.distances.ground import CrossBin, Ground
from histolearn.distances.histograms import (
    Matrix,
    Rows,
    as_finite,
    as_histograms_like,
    densified,
    divide_rows,
    fill_empty_rows,
    is_mostly_empty,
)
from histolearn.distances.learned import LearnedDistance
from histolearn.distances.memory import check_room
from histolearn.distances.quadratic_chi import QuadraticChi
from histolearn.kernels import tiles
from histolearn.kernels.any_distance import RowDistance, all_pairs
from histolearn.kernels.entropy import jensen_shannon
from histolearn.kernels.intrinsics import CHEBYSHEV, CHI2, L1, RECIPROCAL_CHI2, SQUARED_EUCLIDEAN
from histolearn.kernels.overlaps import InvertedIndex
from histolearn.kernels.pairs import pair_distances, redo_below
from histolearn.kernels.runtime import is_compiled

_BLOCK_CELLS = 1 << 21
_BLOCK_WORK = 1 << 30  # in bins of a tile: a fraction of a second, after which Ctrl-C can act
_WORTH_AN_INDEX = 512  # dense rows on each side; with fewer, making them sparse costs too much
_GROUND_BYTES = 32  # for a pair of bins, in the copies that a cross-bin distance makes
_TOLERANCE = 1e-5
_SMALL_CHI2 = 1e-3  # below this, the reciprocal form keeps too few digits
_PROBES = 32

RowFunction: TypeAlias = Callable[[np.ndarray, np.ndarray], float]


class Tiled(NamedTuple):
    """A kind of sum in `kernels.tiles`, and what is done to the rows before and the sums after."""

    kind: int
    before: Callable[[np.ndarray], np.ndarray] = np.asarray
    after: Callable[[np.ndarray], np.ndarray] = np.asarray
    grows_with_rows: bool = True  # False if the distance ignores the rows' lengths
    # `before` for CSR rows, if the distance can keep them sparse.
    before_sparse: Callable[[sparse.csr_array], sparse.csr_array] | None = None


@dataclass(frozen=True)
class Distance:
    """An entry of `DISTANCES`. Give it one of `between`, `tiled` and `cross_bin`.

    Attributes
    ----------
    label : str
        The name to show.
    needs_histograms : bool
        Whether rows must be non-negative, and are scaled to sum to 1 first.
    between : numba function, optional
        Returns the distance between two rows, which are both float32 or both float64.
    tiled : Tiled, optional
        The quicker form of the built-in bin-to-bin distances.
    cross_bin : callable, optional
        Builds a `CrossBin` from the gallery and the ground distance.
    usual_ground : str
        How the ground distance is derived, if none is given.

    Examples
    --------
    >>> import numba
    >>> Distance("Largest gap", False, numba.njit(lambda x, y: np.abs(x - y).max())).takes_ground
    False
    """

    label: str
    needs_histograms: bool
    between: RowDistance | None = None
    _: KW_ONLY
    tiled: Tiled | None = None
    cross_bin: Callable[[np.ndarray, Ground], CrossBin] | None = None
    usual_ground: str = "correlation"

    def __post_init__(self) -> None:
        if [self.between, self.tiled, self.cross_bin].count(None) != 2:
            raise TypeError(f"Give {self.label} exactly one of between, tiled and cross_bin.")
        if self.between is not None and not is_compiled(self.between):
            raise TypeError(
                f"{self.label} needs a compiled function of two rows; decorate it with @numba.njit."
            )

    @property
    def takes_ground(self) -> bool:
        """Whether it rests on a distance between the bins."""
        return self.cross_bin is not None


class _OfFunction:
    """Stands in for a `Distance`, where the user gives a function of two rows."""

    needs_histograms = takes_ground = False
    tiled = cross_bin = None

    def __init__(self, function: RowFunction) -> None:
        self.function, self.label = function, getattr(function, "__name__", "given")

    def blocks(
        self, X: np.ndarray, Y: np.ndarray, size: int, n_jobs: int | None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        if isinstance(self.function, LearnedDistance):
            mapped = map(self.function.model.transform, (X, Y))
            prepared = prepare_rows(next(mapped), next(mapped), self.function.distance)
            yield from distance_blocks(*prepared, n_jobs)
            return
        for rows in _runs(len(X), size):
            block = cdist(X[rows], Y, self.function)
            _check_finite(block, self.label)
            yield rows, block


def _root_of_half(values: np.ndarray) -> np.ndarray:
    return np.sqrt(values / 2)


def _half(values: np.ndarray) -> np.ndarray:
    return values / 2


def _directions(rows: np.ndarray) -> np.ndarray:
    """Scale rows to length 1. A row of zeros counts as a uniform one."""
    peaks = np.abs(rows).max(axis=1, keepdims=True)
    rows = np.divide(rows, peaks, out=np.ones_like(rows), where=peaks > 0)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _sparse_directions(rows: sparse.csr_array) -> sparse.csr_array:
    rows = fill_empty_rows(rows.copy())
    divide_rows(rows, np.maximum.reduceat(np.abs(rows.data), rows.indptr[:-1]))
    squares = np.add.reduceat(np.square(rows.data, dtype=np.float64), rows.indptr[:-1])
    divide_rows(rows, np.sqrt(squares))
    return rows


def _centred_logs(rows: np.ndarray) -> np.ndarray:
    """The centred log-ratios, after the multiplicative replacement of zeros.

    A zero becomes 0.65 of the detection limit, and the filled bins shrink alike to make room
    (Martín-Fernández et al. 2003). The limit is the row's smallest share, or else 0.001 if that
    is less. It is lower still where the zeros would otherwise take over half of the row.
    """
    is_filled, shares = rows > 0, rows.astype(np.float64)
    n_zeros = (~is_filled).sum(axis=1, keepdims=True)
    limit = np.where(is_filled, shares, 1).min(axis=1, keepdims=True, initial=0.001)
    stand_in = np.minimum(0.65 * limit, 0.5 / np.maximum(n_zeros, 1))
    logs = np.log(np.where(is_filled, shares * (1 - n_zeros * stand_in), stand_in))
    return (logs - logs.mean(axis=1, keepdims=True)).astype(rows.dtype)


def _also_sparse(kind: int, after: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Tiled:
    return Tiled(kind, after=after, before_sparse=sparse.csr_array)


DISTANCES: dict[str, Distance] = {
    "chi2": Distance("χ²", True, tiled=_also_sparse(CHI2)),
    "euclidean": Distance("Euclidean", False, tiled=_also_sparse(SQUARED_EUCLIDEAN, np.sqrt)),
    "l1": Distance("L1", False, tiled=_also_sparse(L1)),
    "hellinger": Distance(
        "Hellinger",
        True,
        tiled=Tiled(SQUARED_EUCLIDEAN, np.sqrt, _root_of_half, before_sparse=np.sqrt),
    ),
    "chebyshev": Distance("Chebyshev", False, tiled=Tiled(CHEBYSHEV)),
    "jensenshannon": Distance("Jensen–Shannon", True, between=jensen_shannon),
    "braycurtis": Distance("Bray–Curtis", True, tiled=_also_sparse(L1, _half)),
    "cosine": Distance(
        "Cosine",
        False,
        tiled=Tiled(
            SQUARED_EUCLIDEAN,
            _directions,
            _half,
            grows_with_rows=False,
            before_sparse=_sparse_directions,
        ),
    ),
    "aitchison": Distance(
        "Aitchison", True, tiled=Tiled(SQUARED_EUCLIDEAN, _centred_logs, np.sqrt)
    ),
    "qcs": Distance("QCS", True, cross_bin=partial(QuadraticChi, square_root=True)),
    "qcn": Distance(
        "QCN", True, cross_bin=partial(QuadraticChi, square_root=False), usual_ground="intersection"
    ),
    "emd": Distance("EMD", True, cross_bin=EarthMover),
}


def prepare_rows(
    X: Rows, Y: Rows | None, metric: str | RowFunction, names: tuple[str, str] = ("X", "Y")
) -> tuple[Distance | _OfFunction, Matrix, Matrix]:
    """Look the distance up, and validate both arrays for it. Y=None gives X twice.

    Both come back as CSR if the distance has a sparse form that suits them, or else both dense.
    """
    distance: Distance | _OfFunction
    if callable(metric) and not isinstance(metric, type):
        distance = _OfFunction(metric)
    elif isinstance(metric, str) and metric in DISTANCES:
        distance = DISTANCES[metric]
    else:
        raise ValueError(
            f"Unknown metric {metric!r}; give a function of two rows, or choose one of "
            f"{', '.join(DISTANCES)}."
        )
    sides = [as_finite(X, names[0])]
    if Y is not None:
        sides.append(as_finite(Y, names[1]))
    if sides[0].shape[1] != sides[-1].shape[1]:
        raise ValueError(
            f"{names[0]} has {sides[0].shape[1]} columns and {names[1]} has {sides[1].shape[1]}; "
            "both need the same columns."
        )
    if distance.takes_ground:
        bins = int(sides[0].shape[1])
        what = f"{distance.label}, with its {bins:,} × {bins:,} distances between bins,"
        check_room(_GROUND_BYTES * bins**2, what, "Use chi2, which needs no such matrix.")
    hold = sparse.csr_array if _suits_index(distance, sides) else densified
    sides = [hold(side) for side in sides]
    if distance.needs_histograms:
        sides = list(map(as_histograms_like, sides, names))
    dtype = np.result_type(sides[0].dtype, sides[-1].dtype)
    sides = [side.astype(dtype, copy=False) for side in sides]
    return distance, sides[0], sides[-1]


def _suits_index(distance: Distance | _OfFunction, sides: list[Matrix]) -> bool:
    """One side that is mostly empty is enough, as only the bins that both fill cost time."""
    if distance.tiled is None or distance.tiled.before_sparse is None:
        return False
    if min(side.shape[0] for side in sides) < _WORTH_AN_INDEX:
        sides = [side for side in sides if sparse.issparse(side)]
    largest = max(sides, key=lambda side: side.shape[0], default=None)
    return largest is not None and is_mostly_empty(largest)


def check_takes_ground(metric: str | RowFunction, ground_distance: ArrayLike | None) -> None:
    if ground_distance is not None and (callable(metric) or not DISTANCES[metric].takes_ground):
        takers = ", ".join(name for name, entry in DISTANCES.items() if entry.takes_ground)
        raise ValueError(f"{metric} takes no ground_distance; drop it, or choose from {takers}.")


def distance_blocks(
    distance: Distance | _OfFunction,
    X: Matrix,
    Y: Matrix,
    n_jobs: int | None,
    whole: bool = False,
    ground_distance: ArrayLike | None = None,
    nearest: int | None = None,
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield (rows of X, their distances to all of Y), in blocks of bounded size or `whole`.

    Given `nearest`, distances beyond that many of the smallest may come back infinite.
    """
    if distance.tiled is not None and sparse.issparse(X):
        yield from _sparse_blocks(distance.tiled, distance.needs_histograms, X, Y, n_jobs)
        return
    most = min(_BLOCK_CELLS // len(Y), _BLOCK_WORK // Y.size)
    size = len(X) if whole else max(16, most // 16 * 16)
    if isinstance(distance, _OfFunction):
        yield from distance.blocks(X, Y, size, n_jobs)
    elif distance.cross_bin is not None:
        ground = distance.usual_ground if ground_distance is None else ground_distance
        measure = distance.cross_bin(Y, ground)
        for rows in _runs(len(X), len(X) if whole else measure.block_rows):
            if nearest is not None and nearest < len(Y):
                yield rows, measure.nearest_only(X[rows], nearest, n_jobs)
            else:
                yield rows, measure.distances(X[rows], n_jobs)
    elif distance.tiled is not None:
        may_overflow = distance.tiled.grows_with_rows and not distance.needs_histograms
        scale = _safe_scale(X, Y) if may_overflow else 1.0
        yield from _tiled_blocks(distance.tiled, X, Y, size, scale, n_jobs)
    elif distance.between is not None:
        for rows in _runs(len(X), size):
            block = all_pairs(distance.between, X[rows], Y, n_jobs)
            _check_finite(block, distance.label)
            yield rows, block


def _runs(length: int, size: int) -> Iterator[slice]:
    for start in range(0, length, size):
        yield slice(start, min(start + size, length))


def runs_of_work(work: np.ndarray, width: int) -> Iterator[slice]:
    """Divide rows, given what each costs, into blocks that are quick and small."""
    fullness = np.maximum(work / _BLOCK_WORK, width / _BLOCK_CELLS)
    starts = np.unique(np.cumsum(fullness).astype(int), return_index=True)[1]
    return map(slice, starts, [*starts[1:], len(work)])


def _check_finite(block: np.ndarray, label: str) -> None:
    """A NaN would be ranked anywhere, and infinity marks the rows that a search leaves out."""
    finite = np.isfinite(block)
    if not finite.all():
        raise ValueError(
            f"The {label} distance is {block[~finite][0]} between some rows. Its function must "
            "return a finite number for every pair: look for 0/0, log 0 or an overflow."
        )


def _safe_scale(X: Matrix, Y: Matrix) -> float:
    """Return a power of two to divide the rows by, so that squares neither overflow nor vanish."""
    peak = float(max(X.max(), -X.min(), Y.max(), -Y.min()))
    if peak > 1e12 or 0 < peak < 1e-12:
        return 2.0 ** (int(np.frexp(peak)[1]) - 1)
    return 1.0


def _tiled_blocks(
    tiled: Tiled, X: np.ndarray, Y: np.ndarray, size: int, scale: float, n_jobs: int | None
) -> Iterator[tuple[slice, np.ndarray]]:
    def pack(rows: np.ndarray) -> np.ndarray:
        return tiles.pack(tiled.before(rows if scale == 1 else rows / scale), tiled.kind)

    right = pack(Y)
    for rows in _runs(len(X), size):
        left = right if X is Y and size >= len(X) else pack(X[rows])
        shape = (rows.stop - rows.start, len(Y))
        block = tiled.after(tiles.cross(left, right, shape, tiled.kind, n_jobs))
        yield rows, block if scale == 1 else block * scale


def _sparse_blocks(
    tiled: Tiled, histograms: bool, X: sparse.csr_array, Y: sparse.csr_array, n_jobs: int | None
) -> Iterator[tuple[slice, np.ndarray]]:
    assert tiled.before_sparse is not None
    unit = histograms or not tiled.grows_with_rows
    scale = 1.0 if unit else _safe_scale(X, Y)
    if scale != 1:
        X, Y = X.copy(), Y.copy()
        X.data /= scale
        Y.data /= scale
    X, index = tiled.before_sparse(X), InvertedIndex(tiled.before_sparse(Y), tiled.kind, unit)
    for rows in runs_of_work(index.work(X), Y.shape[0]):
        block = tiled.after(index.cross(X[rows], n_jobs))
        yield rows, block if scale == 1 else block * scale


def _suits_reciprocals(X: np.ndarray, Y: np.ndarray) -> bool:
    """Tell whether the quick form of χ² is accurate here, and would leave little to redo."""
    if tiles.search_kind(X) != RECIPROCAL_CHI2:
        return False
    if tiles.reciprocal_error(X.shape[1]) > _TOLERANCE or min(len(X), len(Y)) < _PROBES:
        return False
    steps = np.arange(_PROBES, dtype=np.int32)
    rows, others = steps * (len(X) // _PROBES), (7 * steps + 3) % _PROBES * (len(Y) // _PROBES)
    return bool(np.mean(pair_distances(X[rows], Y, others[:, None], 1) < _SMALL_CHI2) < 0.25)


def _quick_chi2(X: np.ndarray, Y: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Return χ² by the reciprocal form, with small values from the direct one."""
    kind = RECIPROCAL_CHI2
    left = tiles.pack(X, kind, n_jobs)
    right = left if X is Y else tiles.pack(Y, kind, n_jobs)
    distances = tiles.cross(left, right, (len(X), len(Y)), kind, n_jobs)
    redo_below(_SMALL_CHI2, distances, X, Y)
    return distances


def pairwise(
    X: Rows,
    Y: Rows | None = None,
    metric: Any = "chi2",
    n_jobs: int | None = None,
    ground_distance: ArrayLike | None = None,
) -> np.ndarray:
    """Return the distance from every row of X to every row of Y.

    Parameters
    ----------
    X, Y : array-like or sparse matrix
        Samples in rows; Y defaults to X. "euclidean", "l1" and "chebyshev" take the rows as
        they are. For the others they are counts, and each row is scaled to sum to 1.
        Sparse rows stay sparse under "chi2", "hellinger", "braycurtis", "cosine", "euclidean"
        and "l1".
    metric : str, learner or callable
        A name in `DISTANCES`, a fitted learner, or a function of two rows.
    n_jobs : int, optional
        Threads; every core by default. The result does not depend on it.
    ground_distance : array-like of shape (n_bins, n_bins) or str, optional
        The distances between bins, for "qcs", "qcn" and "emd". Its largest value is the
        threshold: cap it, as in ``np.minimum(ground, 3)``, so that few bins are near each other.
        "correlation" and "intersection" derive it from the columns of Y; the second is the
        default for "qcn", and the first for the others.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        float32 if the input is, otherwise float64. In float32, χ² is within 1e-5 of the true
        value, and exactly 0 between equal rows.

    Examples
    --------
    >>> pairwise([[2, 0], [0, 5]])
    array([[0., 1.],
           [1., 0.]])
    """
    learned = LearnedDistance(metric) if hasattr(metric, "transform") else metric
    if isinstance(learned, LearnedDistance):
        X, Y = learned.model.transform(X), None if Y is None else learned.model.transform(Y)
        metric = learned.distance
    distance, left, right = prepare_rows(X, Y, metric)
    check_takes_ground(metric, ground_distance)
    n, m = left.shape[0], right.shape[0]
    what = f"A matrix of {n:,} × {m:,} distances"
    check_room(n * m * left.dtype.itemsize, what, "Give fewer rows at a time, or use MetricKNN.")
    if sparse.issparse(left):
        distances = np.empty((n, m), left.dtype)
        for rows, block in distance_blocks(distance, left, right, n_jobs):
            distances[rows] = block
        return distances
    if metric == "chi2" and _suits_reciprocals(left, right):
        return _quick_chi2(left, right, n_jobs)
    blocks = distance_blocks(
        distance, left, right, n_jobs, whole=True, ground_distance=ground_distance
    )
    return next(blocks)[1]
