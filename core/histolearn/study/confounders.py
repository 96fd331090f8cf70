"""The side columns that go with both the label and the distances."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control

from histolearn.evaluation.permutation import permutations
from histolearn.study.ordination import Ordination

_MOST_COLUMNS, _MOST_LEVELS, _ROUNDS = 60, 30, 499
_COLUMNS = [
    "column",
    "cramers_v",
    "p_label",
    "share_of_spread",
    "share_within_classes",
    "p_distances",
]


def levels_of(column: pd.Series) -> pd.Series | None:
    """A column's values, or the quartiles of a measurement. None if it tells nothing."""
    n_values = column.nunique()
    if pd.api.types.is_numeric_dtype(column) and n_values > 6:
        column = pd.qcut(column, 4, duplicates="drop")
    is_usable = 2 <= column.nunique() <= min(_MOST_LEVELS, column.count() / 3)
    return column if is_usable else None


def confounders_of(
    about: pd.DataFrame, codes: np.ndarray, units: np.ndarray, ordination: Ordination
) -> pd.DataFrame:
    """A row for each column that could be tested, the confounders first.

    Both tests shuffle the column as the labels are shuffled, so that relatives stay alike in it.
    """
    rows, tested = ordination.rows, []
    total = np.square(ordination.places[:, 0]).sum() / max(ordination.shares[0], 1e-30)
    usable = {name: levels_of(column.iloc[rows]) for name, column in about.items()}
    for name, column in [item for item in usable.items() if item[1] is not None][:_MOST_COLUMNS]:
        levels = pd.factorize(column)[0]
        is_known = levels >= 0
        levels, classes = levels[is_known], pd.factorize(codes[rows][is_known])[0]
        places = ordination.places[is_known] - ordination.places[is_known].mean(axis=0)
        spread = total * is_known.mean()
        v, between = _cramers_v(levels, classes), _between(levels, places)
        as_high = np.ones(2)
        for shuffled in permutations(levels, units[rows][is_known], _ROUNDS):
            as_high += (
                _cramers_v(shuffled, classes) >= v - 1e-9,
                _between(shuffled, places) >= between * (1 - 1e-9),
            )
        within = places - pd.DataFrame(places).groupby(classes).transform("mean").to_numpy()
        p_label, p_distances = as_high / (1 + _ROUNDS)
        tested.append(
            [name, v, p_label, between / spread, _between(levels, within) / spread, p_distances]
        )
    table = pd.DataFrame(tested, columns=_COLUMNS)
    both = table[["p_label", "p_distances"]].max(axis=1).to_numpy(float)
    table["q_value"] = false_discovery_control(both) if len(table) else both
    table["is_confounder"] = table["q_value"] < 0.05
    return table.sort_values(["is_confounder", "share_of_spread"], ascending=False).round(4)


def _cramers_v(levels: np.ndarray, classes: np.ndarray) -> float:
    shape = levels.max() + 1, classes.max() + 1
    counts = np.bincount(levels * shape[1] + classes, minlength=shape[0] * shape[1]).reshape(shape)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(levels)
    chi_squared = np.sum((counts - expected) ** 2 / np.maximum(expected, 1e-30))
    return float(np.sqrt(chi_squared / (len(levels) * max(min(shape) - 1, 1))))


def _between(levels: np.ndarray, centred: np.ndarray) -> float:
    """The sum of squares between the levels."""
    n = len(levels)
    sums = sparse.csc_array((np.ones(n), levels, np.arange(n + 1))) @ centred
    return float(np.sum(np.square(sums).sum(axis=1) / np.maximum(np.bincount(levels), 1)))
