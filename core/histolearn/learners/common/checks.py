"""Checks of parameters and labels, shared by the estimators."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, above: bool = False
) -> float:
    """Return a finite number in [low, high], or one `above` low."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        relation = ">" if above else ">="
        span = f"in [{low}, {high}]" if high < math.inf else f"{relation} {low}"
        raise ValueError(f"{name} must be a finite number {span}, not {value!r}.")
    return number


def check_integer(name: str, value: object, low: int, other: str = "") -> int:
    """Return an integer of at least `low`; `other` names what else the caller accepts."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < low:
        raise ValueError(f"{name} must be {other}an integer >= {low}, not {value!r}.")
    return int(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def encode_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's position among them."""
    if y is None:
        raise ValueError("Training requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(y)} labels; give one label a row.")
    missing = np.flatnonzero(pd.isna(y))
    if len(missing):
        raise ValueError(f"y has no label (NaN) in row {missing[0]}. Label the row or drop it.")
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise ValueError("y mixes text and numbers; convert the labels to one type.") from error
    check_classification_targets(classes[:20] if y.dtype.kind != "f" else y)
    return classes, codes.astype(np.int32)
