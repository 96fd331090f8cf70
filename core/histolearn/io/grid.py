"""What the reader of a table hands to the stage that gives its cells their roles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
import pandas as pd

from histolearn.io.decisions import Decisions


@dataclass(frozen=True)
class Grid:
    """The cells of a table, under the column names that the file has, and with no roles yet."""

    frame: pd.DataFrame
    log: Decisions
    # Words the place of a row, such as "line 7", given its index in the frame.
    where: Callable[[int], str]
    decimal: str | None = None
    # Words a missing value.
    blank: str = "is empty"
    # What the file itself declares: its label, and the columns that hold codes, not amounts.
    label: str | None = None
    nominal: frozenset[str] = frozenset()
    # Reads a column again, given its position, with each cell as it was typed.
    as_typed: Callable[[int], np.ndarray] | None = None


class Roles(TypedDict, total=False):
    """The options of `read_dataset` that every table takes. Those left out are guessed."""

    label: str | int | None
    columns: Sequence[str] | str | None
    exclude: Sequence[str] | str | None
    text: str | None
    stop_words: str | None
    max_words: int | None
    ids: str | None
    groups: str | None
    label_pattern: str | None
    cut: int | str | None
    transpose: bool | None
    empty: str | None
    labelled: bool | None


def as_list(names: Sequence[str] | str | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
