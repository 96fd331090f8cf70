"""Measure a metric on a fixed hold-out split, often enough to watch it being learned."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from histolearn.distances.neighbors import nearest
from histolearn.evaluation.knn import vote
from histolearn.evaluation.retrieval import correct_at

VOTERS = 3
SHOWN_NEIGHBORS = 8
CURVE_LENGTH = 50


def holdout_rows(
    y: ArrayLike, seed: int = 0, test_size: float = 0.2, at_most: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Split row numbers into training and held-out rows, class by class.

    Unlike scikit-learn's stratified splits, this accepts classes of any size: every class
    keeps at least one training row. With `at_most`, a larger set is first subsampled to about
    that many rows, each class in proportion.

    Examples
    --------
    >>> train, test = holdout_rows(["a"] * 5 + ["b"] * 10)
    >>> len(train), len(test)
    (12, 3)
    """
    codes = np.unique(np.asarray(y), return_inverse=True)[1]
    rng = np.random.default_rng(seed)
    held_out, used = np.zeros((2, len(codes)), dtype=bool)
    share = min(1, (at_most or len(codes)) / max(1, len(codes)))
    sizes = np.bincount(codes)
    for members in np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1]):
        members = rng.permutation(members)[: max(2, round(share * len(members)))]
        count = min(len(members) - 1, max(1, round(test_size * len(members))))
        used[members] = True
        held_out[members[:count]] = True
    if not held_out.any():
        raise ValueError(
            "Every class has a single row, so nothing can be held out. "
            "Check that y holds class labels rather than identifiers."
        )
    return np.flatnonzero(used & ~held_out), np.flatnonzero(held_out)


@dataclass(frozen=True, eq=False)
class Reading:
    """How well one metric does. Errors are in per cent."""

    train_error: float
    test_error: float
    # The nearest training rows of each training row, then of each held-out row.
    neighbors: np.ndarray
    # The mean number of correct results among the first 1, 2, … for held-out queries.
    correct: np.ndarray


def take_reading(
    train: np.ndarray,
    train_codes: np.ndarray,
    test: np.ndarray,
    test_codes: np.ndarray,
    metric: str,
    n_jobs: int | None = None,
) -> Reading:
    """Leave-one-out and held-out kNN error, and retrieval, for rows already transformed."""
    own = nearest(None, train, SHOWN_NEIGHBORS, metric, n_jobs)[0]
    found = nearest(test, train, CURVE_LENGTH, metric, n_jobs)[0]
    return Reading(
        train_error=_error(train_codes[own], train_codes),
        test_error=_error(train_codes[found], test_codes),
        neighbors=np.vstack([own, found[:, : own.shape[1]]]).astype(np.int32),
        correct=np.asarray(correct_at(train_codes[found], test_codes)),
    )


def _error(neighbor_codes: np.ndarray, codes: np.ndarray) -> float:
    return 100 * float(np.mean(vote(neighbor_codes[:, :VOTERS]) != codes))
