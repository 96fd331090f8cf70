"""Related samples, such as those of one family or one book, which no split may part."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from histolearn.distances.histograms import Matrix


def encode_groups(groups: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    """Number the groups as they first appear. A row that names none is a group of its own.

    Examples
    --------
    >>> encode_groups(["b", None, "b", None], 4).tolist()
    [0, 1, 0, 2]
    """
    if groups is None:
        return None
    names = np.asarray(groups, dtype=object)
    if names.shape != (n_rows,):
        raise ValueError(f"groups must name one group for each of the {n_rows} rows.")
    codes, known = pd.factorize(names)
    alone = codes < 0
    codes[alone] = len(known) + np.arange(alone.sum())
    return codes


def join_copies(
    X: Matrix, codes: np.ndarray, groups: np.ndarray | None, *, counts: bool
) -> np.ndarray | None:
    """Return encoded groups that also keep the copies of each row together.

    Of `counts`, a multiple of a row is a copy too. Where that would put most rows in one group, or
    leave no class with two, too little could be held out, and the groups stay as they are.

    Examples
    --------
    >>> X = np.array([[1, 2], [3, 1], [2, 4], [0, 5]])
    >>> join_copies(X, np.array([0, 0, 0, 1]), None, counts=True).tolist()
    [0, 1, 0, 2]
    """
    n = X.shape[0]
    originals, distinct = pd.factorize(np.fromiter(_fingerprints(X, counts), np.int64, n))
    if len(distinct) == n:
        return groups
    joined = originals
    if groups is not None:
        # A graph in which each row links its group to its original.
        first_original = groups.max() + 1
        size = first_original + len(distinct)
        links = sparse.coo_array((np.ones(n), (groups, first_original + originals)), (size, size))
        joined = pd.factorize(connected_components(links, directed=False)[1][groups])[0]
    is_usable = np.bincount(joined).max() <= n / 2 and can_validate(codes, joined)
    return joined if is_usable else groups


def can_validate(codes: np.ndarray, groups: np.ndarray) -> bool:
    """Whether some class has rows in two groups, so that one can train and the other test."""
    return len(set(zip(codes.tolist(), groups.tolist(), strict=True))) > len(np.unique(codes))


def _fingerprints(X: Matrix, counts: bool) -> Iterator[int]:
    for row in range(X.shape[0]):
        if isinstance(X, np.ndarray):
            bins = np.flatnonzero(X[row])
            values = X[row, bins]
        else:
            stored = slice(X.indptr[row], X.indptr[row + 1])
            bins, values = X.indices[stored], X.data[stored]
        values = values / (values.sum(dtype=np.float64) or 1) if counts else values
        yield hash((bins.tobytes(), values.tobytes()))


def hold_whole_groups(
    codes: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """Mark whole groups that hold about `share` of each class. Every class keeps a row unmarked.

    The groups come in random order. One is taken if it brings the classes nearer to their
    shares, or if its main class has no row marked yet.
    """
    sizes = np.bincount(codes)
    wanted, held = share * sizes, np.zeros_like(sizes)
    marked = np.zeros(len(codes), dtype=bool)
    for rows in _in_random_order(groups, rng):
        counts = np.bincount(codes[rows], minlength=len(sizes))
        if np.any((held + counts == sizes) & (counts > 0)):
            continue
        is_nearer = np.square(held + counts - wanted).sum() < np.square(held - wanted).sum()
        if is_nearer or held[counts.argmax()] == 0:
            marked[rows] = True
            held += counts
    return marked


def deal_whole_groups(
    codes: np.ndarray, groups: np.ndarray, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each row's fold. A group goes to the fold that has least of its classes so far."""
    dealt = np.zeros((n_folds, codes.max() + 1), dtype=int)
    folds = np.empty(len(codes), dtype=int)
    for rows in sorted(_in_random_order(groups, rng), key=len, reverse=True):
        counts = np.bincount(codes[rows], minlength=dealt.shape[1])
        fold = np.lexsort([dealt.sum(axis=1), dealt @ counts])[0]
        folds[rows] = fold
        dealt[fold] += counts
    return folds


def _in_random_order(groups: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows of each group."""
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    return [members[i] for i in rng.permutation(len(members))]
