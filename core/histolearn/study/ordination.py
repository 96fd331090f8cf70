"""Principal coordinates under the plain distance. They never see the labels."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from histolearn.datasets import Dataset
from histolearn.distances import pairwise
from histolearn.evaluation.holdout import comparable_rows, plain_distance
from histolearn.evaluation.permutation import some_units

_MOST_ROWS, _AXES = 3000, 30


@dataclass(frozen=True, eq=False)
class Ordination:
    rows: np.ndarray  # of the data set; a sample of a large one
    places: np.ndarray
    shares: np.ndarray  # of the whole spread, for each axis


def ordinate(dataset: Dataset, units: np.ndarray) -> Ordination:
    rows, distance = some_units(units, _MOST_ROWS), plain_distance(dataset)
    squares = pairwise(comparable_rows(dataset, rows), metric=distance)
    if distance == "euclidean":  # χ² is itself the square of a Euclidean distance
        squares **= 2
    squares -= squares.mean(axis=0)
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2
    axes, spreads, _ = randomized_svd(products, min(_AXES, len(rows)), random_state=0)
    return Ordination(rows, axes * np.sqrt(spreads), spreads / max(np.trace(products), 1e-30))
