"""Find the column that marks related samples, such as those of one patient, from the data."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from histolearn.datasets import Dataset, Guess
from histolearn.distances.neighbors import nearest
from histolearn.evaluation.holdout import comparable_rows, plain_distance
from histolearn.io.layout.groups import named_groups
from histolearn.io.layout.kinds import is_identifier
from histolearn.io.layout.names import name_parts
from histolearn.io.options import NONE
from histolearn.learners.common.groups import encode_groups

_MOST_ROWS, _MOST_OF_A_VALUE = 3000, 30
_TIMES_CHANCE, _LEAST_SHARED, _SIGNIFICANCE = 3, 0.1, 0.001
_LEAST_PURITY = 0.8
_SMALL_GROUP, _MANY_VALUES = 5, 10


class _Sharing(NamedTuple):
    """How often a sample's nearest neighbour has its value, and how often any other would."""

    found: float
    chance: float
    n: int

    @property
    def shows_relatives(self) -> bool:
        # Where a class has few values, three times chance is out of reach.
        is_large = self.found >= min(_TIMES_CHANCE * self.chance, (1 + self.chance) / 2)
        # Nearest neighbours often come in mutual pairs, so only half of them count.
        n = self.n // 2
        is_sure = n > 0 and bdtrc(round(self.found * n) - 1, n, self.chance) < _SIGNIFICANCE
        return bool(is_large and is_sure and self.found >= _LEAST_SHARED and self.chance <= 0.4)


def with_found_groups(dataset: Dataset) -> Dataset:
    """Make the groups of the coarsest column or part of the names that shows relatives."""
    if dataset.y is None or dataset.about is None or dataset.groups is not None:
        return dataset
    classes, n = pd.factorize(dataset.y)[0], len(dataset.y)
    search = _Search(dataset, classes)
    passed: list[tuple[int, bool, int, str, _Sharing]] = []
    columns = {name: column.to_numpy() for name, column in dataset.about.items()}
    parts = name_parts(dataset.ids or ())
    columns |= parts
    for name, column in columns.items():
        values = np.asarray(encode_groups(column, n))
        n_values = values.max() + 1
        if 3 <= n_values < n and (sharing := search.evidence_for(values, str(name))) is not None:
            passed.append((n_values, not is_identifier(str(name)), len(passed), name, sharing))
    if not passed:
        return dataset
    n_values, _, _, name, sharing = min(passed)
    offered = dataset.guesses["groups"].choices if "groups" in dataset.guesses else (NONE,)
    shared = name if name in parts else repr(name)
    note = (
        f"Samples that share {shared} are related: {100 * sharing.found:.0f} % have a nearest "
        f"neighbour that shares it, against {100 * sharing.chance:.0f} % by chance. So its "
        f"{n_values:,} values are the groups, which no split parts. "
        f"To decline, set groups to {NONE}."
    )
    return replace(
        dataset,
        groups=named_groups(columns[name]),
        guesses={**dataset.guesses, "groups": Guess(name, tuple(dict.fromkeys([*offered, name])))},
        notes=(*dataset.notes, note),
    )


class _Search:
    """Nearest neighbours, found once for all columns unless the set is large."""

    def __init__(self, dataset: Dataset, classes: np.ndarray) -> None:
        self._dataset, self._classes = dataset, classes
        self._found: dict[tuple[bytes, bool], np.ndarray] = {}

    def evidence_for(self, values: np.ndarray, name: str) -> _Sharing | None:
        """A group carries the label, or is small. A site or a sex, though shared, is neither."""
        rows = _sample(values)
        # Books that are numbered anew for each author look like sites, so the name breaks the tie.
        is_numbered_by_class = is_identifier(name) and values.max() + 1 >= _MANY_VALUES
        tests = [True] if is_numbered_by_class or _carries_label(values, self._classes) else []
        if len(values) <= _SMALL_GROUP * (values.max() + 1):
            tests.append(False)  # such as a patient with a tumour and a healthy sample
        for within_class in tests:
            if (sharing := self._sharing(rows, values[rows], within_class)).shows_relatives:
                return sharing
        return None

    def _sharing(self, rows: np.ndarray, values: np.ndarray, within_class: bool) -> _Sharing:
        pools = self._classes[rows] if within_class else np.zeros(len(rows), int)
        key = rows.tobytes(), within_class
        if key not in self._found:
            self._found[key] = self._nearest_in_pool(rows, pools)
        found = self._found[key]
        table = pd.DataFrame({"pool": pools, "value": values})
        n_alike = table.groupby(["pool", "value"])["value"].transform("size").to_numpy() - 1
        n_others = np.bincount(pools)[pools] - 1
        asked = found >= 0
        if not asked.any():
            return _Sharing(0, 0, 0)
        shared = values[found[asked]] == values[asked]
        return _Sharing(shared.mean(), np.mean(n_alike[asked] / n_others[asked]), int(asked.sum()))

    def _nearest_in_pool(self, rows: np.ndarray, pools: np.ndarray) -> np.ndarray:
        """Each row's nearest of its own pool, by its place in `rows`; −1 if it is alone."""
        with warnings.catch_warnings(action="ignore"):  # the notes name any rows of zeros
            X = comparable_rows(self._dataset, rows)
        distance, found = plain_distance(self._dataset), np.full(len(rows), -1)
        for pool in np.flatnonzero(np.bincount(pools) > 1):
            members = np.flatnonzero(pools == pool)
            found[members] = members[nearest(None, X[members], 1, distance)[0][:, 0]]
        return found


def _sample(values: np.ndarray) -> np.ndarray:
    """All rows or, of a large set, a random choice of values with several rows of each."""
    if len(values) <= _MOST_ROWS:
        return np.arange(len(values))
    rng = np.random.default_rng(0)
    shuffled = pd.Series(rng.permutation(values.max() + 1)[values]).sample(frac=1, random_state=0)
    few_of_each = shuffled.groupby(shuffled).head(_MOST_OF_A_VALUE)
    return np.sort(few_of_each.sort_values(kind="stable").index[:_MOST_ROWS])


def _carries_label(values: np.ndarray, classes: np.ndarray) -> bool:
    """Whether most samples have their value's main class, and far more than guessing gives."""
    sizes = pd.DataFrame({"value": values, "class": classes}).value_counts()
    purity = sizes.groupby(level="value").max().sum() / len(values)
    guessing = np.bincount(classes).max() / len(classes)
    return bool(purity >= max(_LEAST_PURITY, (1 + guessing) / 2))
