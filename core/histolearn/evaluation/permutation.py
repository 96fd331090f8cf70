"""A permutation test of whether the classes show in the samples at all."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from histolearn.datasets import Dataset
from histolearn.distances.table import distance_blocks, prepare_rows
from histolearn.evaluation.holdout import comparable_rows, plain_distance
from histolearn.evaluation.methods import label_of

ROUNDS = 999
_NEIGHBORS, _MOST_ROWS = 10, 3000


class PermutationTest(NamedTuple):
    p: float
    description: str


def permutations(codes: np.ndarray, units: np.ndarray, n_rounds: int) -> Iterator[np.ndarray]:
    """Shuffle labels so that related rows stay as alike in them as they are.

    Units of one class trade their classes. Mixed units of one size trade their lists of classes,
    and each list is shuffled.
    """
    rng, units = np.random.default_rng(0), pd.factorize(units)[0]
    first_rows, sizes = np.unique(units, return_index=True)[1], np.bincount(units)
    is_pure = np.bincount(units, codes != codes[first_rows][units]) == 0
    pure_units, mixed_rows = np.flatnonzero(is_pure), np.flatnonzero(~is_pure[units])
    of_mixed = units[mixed_rows]
    places = mixed_rows[np.lexsort([of_mixed, sizes[of_mixed]])]
    for _ in range(n_rounds):
        of_units = codes[first_rows]
        of_units[pure_units] = rng.permutation(of_units[pure_units])
        shuffled = of_units[units]
        keys = [rng.random(len(mixed_rows)), rng.random(len(sizes))[of_mixed], sizes[of_mixed]]
        shuffled[places] = codes[mixed_rows[np.lexsort(keys)]]
        yield shuffled


def some_units(units: np.ndarray, most_rows: int) -> np.ndarray:
    """All rows, or those of a random choice of units."""
    order = np.random.default_rng(0).permutation(units.max() + 1)[units]
    return np.sort(np.argsort(order, kind="stable")[:most_rows])


def permutation_test(dataset: Dataset, codes: np.ndarray, units: np.ndarray) -> PermutationTest:
    """The neighbours do not depend on the labels, so they are found once for all rounds."""
    rows, distance = some_units(units, _MOST_ROWS), plain_distance(dataset)
    codes, units = codes[rows], units[rows]
    n_unrelated = len(rows) - int(np.bincount(units).max())
    k = max(1, min(_NEIGHBORS, n_unrelated, int(np.median(np.bincount(codes)))))
    found, X = np.empty((len(rows), k), int), comparable_rows(dataset, rows).astype(np.float32)
    for part, block in distance_blocks(*prepare_rows(X, None, distance), None):
        block[units[part, None] == units] = np.inf
        found[part] = np.argpartition(block, k - 1, axis=1)[:, :k]

    def agreement(labels: np.ndarray) -> float:
        sizes = np.bincount(labels)
        shares = (labels[found] == labels[:, None]).mean(axis=1)
        return float(np.sum(shares / sizes[labels]) / np.count_nonzero(sizes))

    observed = agreement(codes)
    n_as_high = sum(
        agreement(each) >= observed - 1e-12 for each in permutations(codes, units, ROUNDS)
    )
    has_groups = np.bincount(units).max() > 1
    permuted = "between whole groups, and within mixed ones" if has_groups else "between samples"
    nearest = f"{k} nearest from other groups" if has_groups else f"{k} nearest"
    p = (1 + n_as_high) / (1 + ROUNDS)
    finding = "The classes show in the samples" if p < 0.05 else "The classes do not clearly show"
    return PermutationTest(
        p,
        f"{finding} (p = {p:.3f}). This tests whether a sample's {nearest}, under plain "
        f"{label_of(distance)}, share its class more often than they do in {ROUNDS} shuffles of "
        f"the labels {permuted}.",
    )
