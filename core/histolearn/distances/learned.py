"""A fitted learner's distance, as a function of two rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from histolearn.distances.histograms import Matrix


def paired(left: Matrix, right: Matrix, distance: str = "chi2") -> np.ndarray:
    """χ² or the Euclidean distance from each mapped row to the row of the same number."""
    squares = (left - right) ** 2
    if distance == "euclidean":
        return np.sqrt(squares.sum(axis=1))
    sums: Any = left + right
    if sparse.issparse(sums):
        sums.data = 1 / np.maximum(sums.data, 1e-30)
        return (squares * sums).sum(axis=1) / 2
    return (squares / np.maximum(sums, 1e-30)).sum(axis=1) / 2


class LearnedDistance:
    """Call it on two rows. Given one, `pairwise` and `MetricKNN` map each row only once."""

    def __init__(self, model: Any) -> None:
        self.model = last = model
        while hasattr(last, "named_steps"):  # a Pipeline
            last = last[-1]
        self.distance: str = getattr(last, "distance", "euclidean")

    def __call__(self, u: ArrayLike, v: ArrayLike) -> float:
        rows = sparse.vstack([u, v]) if sparse.issparse(u) else np.vstack([u, v])
        mapped = self.model.transform(rows)
        return float(paired(mapped[:1], mapped[1:], self.distance)[0])
