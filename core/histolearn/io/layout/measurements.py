"""A label that is a measurement, such as a pH, is cut into a few classes, or else refused."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from histolearn.datasets import Dataset, Guess
from histolearn.io.decisions import Decisions
from histolearn.io.layout.samples import describe
from histolearn.io.options import NONE

_CHOICES = (2, 3, 4, NONE)
_FEW_VALUES = 4  # so few, such as three doses, are classes whatever they measure
_FEW_WHOLE_VALUES = 10
_MEASURE = re.compile(
    r"(.*[ _.-])?(age|bmi|ph|weight|height|depth|temperature|score|dose|days?|years?)([ _.(-].*)?",
    re.IGNORECASE,
)


def with_measurement_cut(dataset: Dataset, cut: object, log: Decisions) -> Dataset:
    """`cut` is a number of classes of about equal size, NONE, or None if not given."""
    if dataset.y is None:
        return dataset
    name = dataset.guesses["label"].value if "label" in dataset.guesses else None
    codes, labels = pd.factorize(dataset.y)
    numbers = pd.to_numeric(pd.Series(labels.astype(str)).str.replace(",", "."), errors="coerce")
    values = numbers.to_numpy(float)[codes]

    if cut is None:
        if np.isfinite(values).all() and _is_measurement(values, str(name)):
            raise log.ask(
                f"the label{f' {name!r}' if name else ''} seems to be a measurement, with "
                f"{len(labels):,} values from {values.min():g} to {values.max():g}. Cut it into a "
                f"few classes of about equal size, or choose {NONE} if each value is a class.",
                "cut",
                _CHOICES,
            )
        return dataset
    if cut == NONE:
        return replace(dataset, guesses={**dataset.guesses, "cut": Guess(NONE, _CHOICES)})
    if not np.isfinite(values).all():
        raise log.ask("the labels are not all numbers, so they cannot be cut.", "cut", [NONE])
    if not str(cut).isdecimal() or not 2 <= int(str(cut)) <= len(labels):
        doubt = f"cut must be a number of classes from 2 to {len(labels):,}, not {cut!r}."
        raise log.ask(doubt, "cut", _CHOICES)
    y = _cut(values, int(str(cut)))
    guess = Guess(int(str(cut)), tuple(dict.fromkeys([*_CHOICES, int(str(cut))])))
    classes = ", ".join(pd.unique(y[np.argsort(values)]))
    return replace(
        dataset,
        y=y,
        description=describe(dataset.X.shape, y),
        guesses={**dataset.guesses, "cut": guess},
        notes=(*dataset.notes, f"The label is cut into the classes {classes}."),
    )


def _is_measurement(values: np.ndarray, name: str) -> bool:
    distinct, sizes = np.unique(values, return_counts=True)
    if (distinct % 1 != 0).any():
        return len(distinct) > _FEW_VALUES
    # Codes of classes are numbered without gaps, or else each has several samples.
    is_scattered = (np.diff(distinct) > 1).mean() > 0.2 if len(distinct) > 1 else False
    is_thin = is_scattered and np.mean(sizes == 1) > 0.25
    return len(distinct) > _FEW_WHOLE_VALUES and (is_thin or _MEASURE.fullmatch(name) is not None)


def _cut(values: np.ndarray, n_classes: int) -> np.ndarray:
    """Name each value's class by its range. Equal values stay together."""
    distinct, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
    below = np.cumsum(sizes)[:-1]
    wanted = len(values) * np.arange(1, n_classes) / n_classes
    starts = np.unique(1 + np.abs(below[:, None] - wanted).argmin(axis=0))
    names = [
        f"{distinct[start]:g} to {distinct[end - 1]:g}"
        if end - start > 1
        else f"{distinct[start]:g}"
        for start, end in pairwise([0, *starts, len(distinct)])
    ]
    return np.array(names)[np.searchsorted(starts, places, side="right")]
