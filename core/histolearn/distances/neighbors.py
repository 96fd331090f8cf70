"""Exact nearest neighbours, without an N × N matrix, and the error of their vote."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from histolearn.distances.histograms import Matrix, Rows
from histolearn.distances.shortlist import shortlist
from histolearn.distances.table import (
    DISTANCES,
    check_takes_ground,
    distance_blocks,
    prepare_rows,
)
from histolearn.kernels import tiles
from histolearn.kernels.pairs import pair_distances
from histolearn.kernels.ranking import smallest

VOTERS = 3
_SPARE_CANDIDATES = 2
_SHORT_LIST = 128  # for more neighbours than this, sorting beats insertion


def nearest(
    queries: Rows | None,
    gallery: Rows,
    n: int,
    metric: str = "chi2",
    n_jobs: int | None = None,
    ground_distance: ArrayLike | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Rank the gallery's nearest rows for each query. Ties go to the lower row.

    Parameters
    ----------
    queries : array-like or None
        None searches for each row of the gallery among the other rows.
    gallery : array-like
        The rows to search.
    n : int
        How many neighbours; fewer come back if the gallery has fewer.
    metric : str
        A name in `DISTANCES`.
    n_jobs : int, optional
        Threads; every core by default.
    ground_distance : array-like, optional
        As for `pairwise`; by default it comes from the gallery.

    Returns
    -------
    indices, distances : ndarray of shape (n_queries, n)
        Nearest first.

    Examples
    --------
    >>> nearest(None, [[9, 1], [1, 9], [8, 2]], 1)[0].ravel().tolist()
    [2, 2, 0]
    """
    if not isinstance(n, Integral) or n < 1:
        raise ValueError(f"The number of neighbours must be an integer of at least 1, not {n!r}.")
    distance, Y, X = prepare_rows(gallery, queries, metric, ("gallery", "queries"))
    check_takes_ground(metric, ground_distance)
    asked, known = X.shape[0], Y.shape[0]
    own = np.arange(known) if queries is None else None
    available = known - 1 if queries is None else known
    count = min(int(n), available)
    if count == 0:
        return np.empty((asked, 0), np.intp), np.empty((asked, 0), X.dtype)
    length, listed = count + _SPARE_CANDIDATES, None
    if metric == "chi2" and length <= min(available, _SHORT_LIST):
        listed = shortlist(X, Y, length, queries is None, n_jobs)
    if listed is None:
        return _scan(distance, X, Y, count, own, n_jobs, ground_distance)

    order = np.argsort(listed.distances, kind="stable")[:, :count]
    indices = np.take_along_axis(listed.rows, order, 1).astype(np.intp)
    distances = np.take_along_axis(listed.distances, order, 1)
    unsure = np.flatnonzero(listed.floor <= distances[:, -1])
    if len(unsure):
        indices[unsure], distances[unsure] = _scan(
            distance, X[unsure], Y, count, None if own is None else unsure, n_jobs
        )
    return indices, distances


def nearest_among(
    rows: np.ndarray, hits_and_misses: np.ndarray, n: int, n_jobs: int | None
) -> np.ndarray:
    """Each histogram's n nearest under χ², exactly, given a quick search's hits and misses."""
    k, candidates = hits_and_misses.shape[1] // 2, np.sort(hits_and_misses)
    if k <= n or candidates.min() < 0:
        return nearest(None, rows, n, "chi2", n_jobs)[0]
    exact = pair_distances(rows, rows, candidates, n_jobs)
    order = np.argsort(exact, kind="stable")[:, :n]
    indices = np.take_along_axis(candidates, order, 1).astype(np.intp)
    last_listed = pair_distances(rows, rows, hits_and_misses[:, k - 1 :: k], n_jobs).min(axis=1)
    lead = last_listed - np.take_along_axis(exact, order, 1)[:, -1]
    unsure = np.flatnonzero(lead <= 2 * tiles.reciprocal_error(rows.shape[1]))
    if len(unsure):
        indices[unsure] = _scan(DISTANCES["chi2"], rows[unsure], rows, n, unsure, n_jobs)[0]
    return indices


def _scan(
    distance: Any,
    X: Matrix,
    Y: Matrix,
    n: int,
    own: np.ndarray | None,
    n_jobs: int | None,
    ground_distance: ArrayLike | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Rank by full rows of distances, leaving out row ``own[i]`` of Y for row i of X."""
    indices, distances = np.empty((X.shape[0], n), np.intp), np.empty((X.shape[0], n), X.dtype)
    wanted = n if own is None else n + 1
    blocks = distance_blocks(
        distance, X, Y, n_jobs, ground_distance=ground_distance, nearest=wanted
    )
    for rows, block in blocks:
        if own is not None:
            block[np.arange(len(block)), own[rows]] = np.inf
        if n > _SHORT_LIST:
            indices[rows] = np.argsort(block, kind="stable")[:, :n]
        else:
            smallest(block, indices[rows])
        distances[rows] = np.take_along_axis(block, indices[rows], 1)
    return indices, distances


def vote(neighbor_codes: ArrayLike) -> np.ndarray:
    """Return each row's most frequent class; of tied classes, the one with the nearest member.

    Parameters
    ----------
    neighbor_codes : array-like of shape (n_queries, n_neighbors)
        Integer class codes, nearest first.

    Examples
    --------
    >>> vote([[0, 1, 1], [2, 1, 0]]).tolist()
    [1, 2]
    """
    codes = np.asarray(neighbor_codes)
    if codes.ndim != 2 or codes.shape[1] == 0:
        raise ValueError(f"A vote needs rows of at least one neighbour, not shape {codes.shape}.")
    support = np.zeros(codes.shape, np.intp)
    for column in codes.T:
        support += codes == column[:, None]
    return codes[np.arange(len(codes)), support.argmax(axis=1)]


def misclassified(
    neighbor_codes: np.ndarray, codes: np.ndarray, voters: int = VOTERS
) -> np.ndarray:
    """Return, for each query, whether the vote of its nearest `voters` misses its class."""
    return vote(neighbor_codes[:, :voters]) != codes


def knn_error(neighbor_codes: np.ndarray, codes: np.ndarray, voters: int = VOTERS) -> float:
    """Return the share of queries that are `misclassified`, in per cent.

    Parameters
    ----------
    neighbor_codes : ndarray of shape (n_queries, n_neighbors)
        The classes of each query's neighbours, nearest first.
    codes : ndarray of shape (n_queries,)
        The queries' own classes.
    voters : int
        How many of the neighbours vote.

    Examples
    --------
    >>> knn_error(np.array([[0, 1, 1], [2, 1, 0]]), np.array([0, 2]))
    50.0
    """
    return 100 * int(misclassified(neighbor_codes, codes, voters).sum()) / len(codes)


def usual_reach(distances: np.ndarray) -> float:
    """The distance that at most one further sample in 25 would exceed, given those of some."""
    level = min(1, 0.96 * (len(distances) + 1) / len(distances))
    return float(np.quantile(distances, level, method="higher"))
