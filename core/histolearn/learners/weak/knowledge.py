"""What the user knows of the rows, and the triplets that are drawn from it."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import column_or_1d

from histolearn.distances.histograms import Matrix
from histolearn.distances.neighbors import nearest
from histolearn.learners.common.checks import encode_labels

UNKNOWN = -1
_FREE_SLOTS, _TOLD_SLOTS = 4, 2  # triplets for each row: from its neighbours, and of each kind told
_CROWD, _CANDIDATES = 10, 30
_TOLD_WEIGHT = 10.0
_LONGEST_WALK = 3


class Triplets(NamedTuple):
    """For each row, pairs of a hit and a miss. One that does not count has the weight 0."""

    hits: np.ndarray
    misses: np.ndarray
    weights: np.ndarray


def has_label(y: np.ndarray) -> np.ndarray:
    labels = pd.Series(y)
    return (labels.notna() & ~labels.isin([UNKNOWN, "-1", ""])).to_numpy()


def partial_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's position among them or `UNKNOWN`."""
    codes = np.full(n_rows, UNKNOWN, np.int32)
    if y is None:
        return np.empty(0), codes
    # NumPy would turn a NaN among texts into the text "nan".
    y = column_or_1d(np.array(y, dtype=object) if isinstance(y, list | tuple) else y, warn=True)
    if len(y) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows but y has {len(y)} labels. Give None for a row that has none."
        )
    is_known = has_label(y)
    known = pd.Series(y[is_known]).infer_objects().to_numpy()
    if not is_known.any():
        return np.empty(0), codes
    classes, codes[is_known] = encode_labels(known, len(known))
    if classes.tolist() == [1] and np.any(y == UNKNOWN):
        warnings.warn(
            "y holds only 1 and -1, and -1 means no label. If it is a class, rename it 0.",
            stacklevel=4,
        )
    return classes, codes


def row_numbers(name: str, given: ArrayLike | None, width: int, n_rows: int) -> np.ndarray:
    """Check a list of pairs or triplets."""
    if given is None or np.size(given) == 0:
        return np.empty((0, width), np.int32)
    rows = np.asarray(given)
    if rows.ndim != 2 or rows.shape[1] != width or rows.dtype.kind not in "iu":
        raise ValueError(
            f"{name} must be row numbers of X, as integers of shape (m, {width}), not "
            f"{rows.dtype} of shape {rows.shape}."
        )
    outside = rows[(rows < 0) | (rows >= n_rows)]
    if len(outside):
        raise ValueError(f"{name} names row {outside[0]}, but X has rows 0 to {n_rows - 1}.")
    return rows.astype(np.int32)


def likely_hits(X: Matrix, k: int, n_jobs: int | None) -> np.ndarray:
    n_found = max(_CANDIDATES, 2 * k)
    return without_hubs(*nearest(None, X.astype(np.float32), n_found, n_jobs=n_jobs), k)


def without_hubs(found: np.ndarray, distances: np.ndarray, k: int) -> np.ndarray:
    """The best k of each row's nearest, with a handicap for rows that are near to many."""
    crowding = distances[:, :_CROWD].mean(axis=1)
    order = np.argsort(distances - crowding[found] / 2, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(found, order, axis=1).astype(np.int32)


class Lists:
    """For each row, the entries that begin with it."""

    def __init__(self, entries: np.ndarray, n_rows: int) -> None:
        self._entries = entries[np.argsort(entries[:, 0], kind="stable"), 1:]
        self.sizes = np.bincount(entries[:, 0], minlength=n_rows)
        self._starts = np.cumsum(self.sizes) - self.sizes

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Of shape (rows, slots, the rest of an entry), and `UNKNOWN` for a row with no entry."""
        drawn = np.full((len(self.sizes), _TOLD_SLOTS, self._entries.shape[1]), UNKNOWN, np.int32)
        rows = np.flatnonzero(self.sizes)
        places = rng.integers(self.sizes[rows, None], size=(len(rows), _TOLD_SLOTS))
        drawn[rows] = self._entries[self._starts[rows, None] + places]
        return drawn


class Knowledge:
    """Labels, pairs and triplets, of which any may be missing."""

    def __init__(
        self,
        codes: np.ndarray,
        similar: ArrayLike | None = None,
        dissimilar: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
    ) -> None:
        n = len(codes)
        alike = row_numbers("similar", similar, 2, n)
        unlike = row_numbers("dissimilar", dissimilar, 2, n)
        alike, unlike = np.vstack([alike, alike[:, ::-1]]), np.vstack([unlike, unlike[:, ::-1]])
        if (same := unlike[unlike[:, 0] == unlike[:, 1]]).size:
            raise ValueError(f"dissimilar pairs row {same[0, 0]} with itself. Drop that pair.")
        if both := set(map(tuple, alike.tolist())) & set(map(tuple, unlike.tolist())):
            raise ValueError(f"The rows {min(both)} are both similar and dissimilar. Keep one.")
        self._codes, self._alike, self._unlike = codes, Lists(alike, n), Lists(unlike, n)
        self._triplets = Lists(row_numbers("triplets", triplets, 3, n), n)
        labelled = np.flatnonzero(codes != UNKNOWN)
        self._by_class = labelled[np.argsort(codes[labelled], kind="stable")]
        n_entries = self._alike.sizes + self._unlike.sizes + self._triplets.sizes
        self.share_told = float(np.mean((n_entries > 0) | (codes != UNKNOWN)))  # of the rows

    def draw(self, neighbors: np.ndarray, rng: np.random.Generator) -> Triplets:
        """Fresh triplets. Those from the neighbours stay beside the user's, which are too few."""
        n = len(neighbors)

        def near(slots: int) -> np.ndarray:
            """The ends of short random walks from neighbour to neighbour."""
            ends = np.repeat(np.arange(n)[:, None], slots, axis=1)
            lengths = rng.integers(_LONGEST_WALK, size=ends.shape) + 1
            for step in range(_LONGEST_WALK):
                onward = neighbors[ends, rng.integers(neighbors.shape[1], size=ends.shape)]
                ends = np.where(step < lengths, onward, ends)
            return ends

        def anyone(slots: int) -> np.ndarray:
            return (np.arange(n)[:, None] + rng.integers(1, n, size=(n, slots))) % n

        kinds = [(near(_FREE_SLOTS), anyone(_FREE_SLOTS))]
        if len(self._by_class):
            kinds.append((self._classmates(rng), anyone(_TOLD_SLOTS)))
        if self._alike.sizes.any():
            kinds.append((self._alike.draw(rng)[..., 0], anyone(_TOLD_SLOTS)))
        if self._unlike.sizes.any():
            kinds.append((near(_TOLD_SLOTS), self._unlike.draw(rng)[..., 0]))
        if self._triplets.sizes.any():
            hits, misses = np.moveaxis(self._triplets.draw(rng), 2, 0)
            kinds.append((hits, misses))
        hits, misses = (np.hstack(side).astype(np.int32) for side in zip(*kinds, strict=True))

        weights = np.where(np.arange(hits.shape[1]) < _FREE_SLOTS, 1, _TOLD_WEIGHT)
        own, of_hits, of_misses = self._codes[:, None], self._codes[hits], self._codes[misses]
        against_labels = (own != UNKNOWN) & (
            ((of_hits != UNKNOWN) & (of_hits != own)) | (of_misses == own)
        )
        counts = (hits != UNKNOWN) & (misses != UNKNOWN) & (hits != misses) & ~against_labels
        return Triplets(hits, misses, (weights * counts).astype(np.float32))

    def _classmates(self, rng: np.random.Generator) -> np.ndarray:
        """Other rows with each labelled row's label."""
        rows, codes = self._by_class, self._codes[self._by_class]
        starts, sizes = np.searchsorted(codes, codes)[:, None], np.bincount(codes)[codes, None]
        onward = rng.integers(1, np.maximum(sizes, 2), size=(len(rows), _TOLD_SLOTS))
        places: np.ndarray = starts + (np.arange(len(rows))[:, None] - starts + onward) % sizes
        drawn = np.full((len(self._codes), _TOLD_SLOTS), UNKNOWN)
        drawn[rows] = np.where(sizes > 1, rows.take(places), UNKNOWN)
        return drawn
