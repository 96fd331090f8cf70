"""Find the column that holds the classes."""

import re

import numpy as np
import pandas as pd

from histolearn.io.cells import LABELS, SURE_LABELS, could_be_classes
from histolearn.io.layout.kinds import ANONYMOUS_STEMS, group_columns
from histolearn.io.table import RawTable, is_nameless

_LABEL_WORD = re.compile(rf"(.*[ _.-])?({'|'.join(sorted(LABELS))})([ _.-].*)?", re.I)


def is_named_as_label(name: str) -> bool:
    return _LABEL_WORD.fullmatch(name) is not None


def likely_labels(table: RawTable, kinds: dict[str, str]) -> tuple[list[str], bool]:
    """Return the columns that could be the label, and whether a lone one needs no asking."""
    named = [
        name
        for name in filter(_LABEL_WORD.fullmatch, kinds)
        if kinds[name] not in ("date", "empty", "aside", "ignored")
        and not _is_measured(table, name)
    ]
    sure = [name for name in named if name.casefold() in SURE_LABELS]
    categories = [name for name, kind in kinds.items() if kind == "category"]
    # A column of remarks is mostly empty, or always the same.
    full = [name for name in categories if could_be_classes(table.cells(name))]
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    if len(sure) == 1 and kinds[sure[0]] != "number":
        return sure, True
    # A column of numbers called "class" or "y" may be just another bin.
    if len(sure) == 1 and not (full or categories):
        is_inside = sure[0] not in (numbers[0], numbers[-1])
        rivals = _coded(table, numbers, without_gaps=True) if is_inside else []
        return list(dict.fromkeys(sure + [name for name in rivals if not is_nameless(name)])), True
    named = [name for name in named if name in sure or _repeats(table, name, kinds[name])]
    if likely := list(dict.fromkeys(named + full)):
        return likely, True
    if likely := _coded(table, numbers, without_gaps=True):
        return likely, _n_coded(table, numbers) == 1 or not is_nameless(likely[0])
    # A lone column of words is the label even if it has one class, or many gaps.
    if len(categories) == 1:
        cells = table.cells(categories[0])
        if pd.notna(cells).all() or could_be_classes(cells[pd.notna(cells)]):
            return categories, True
    return _coded(table, numbers, without_gaps=False), False


def one_hot_columns(table: RawTable, kinds: dict[str, str]) -> list[str]:
    """Find columns at either end, of 0 and 1 unlike the bins, that hold one 1 in each row."""
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    if len(numbers) < 2:
        return []
    sample = table.block(numbers, table.sample)
    is_binary = ((sample == 0) | (sample == 1)).all(axis=0)
    for way in (slice(None, None, -1), slice(None)):
        run = len(numbers) if is_binary.all() else int(is_binary[way].argmin())
        is_whole = (sample[:, way][:, :run].cumsum(axis=1) == 1).all(axis=0)
        size = int(is_whole.argmax()) + 1 if is_whole.any() else 0
        leaves_bins = table.declares_bins or size <= len(numbers) - 2
        if size >= 2 and leaves_bins and len(table) >= 2 * size:
            names = numbers[way][:size][way]
            marks = table.block(names)
            if np.isin(marks, (0, 1)).all() and (marks.sum(axis=1) == 1).all():
                return names
    return []


def _is_measured(table: RawTable, name: str) -> bool:
    values = table.numbers(name)[table.sample]
    return bool((values % 1 > 0).any()) and 2 * len(np.unique(values)) > max(10, len(values))


def _repeats(table: RawTable, name: str, kind: str) -> bool:
    if kind == "number":
        return is_coded(table.numbers(name), without_gaps=True)
    return len(table) < 10 or could_be_classes(table.cells(name))


def _coded(table: RawTable, numbers: list[str], without_gaps: bool) -> list[str]:
    """Find numbers that could be codes of classes, and that stand apart from the bins."""
    if len(numbers) < 2:
        return []
    groups = group_columns(numbers)
    alone = [members[0] for members in groups.values() if len(members) == 1]
    unnamed = {name for stem in ANONYMOUS_STEMS for name in groups.get(stem, ())}
    apart = [name for name in (numbers[-1], numbers[0]) if name in alone or name in unnamed]
    is_odd_one = len(alone) < len(numbers) / 2 and len(alone) <= 10
    if is_odd_one:
        apart += alone
    coded = [n for n in dict.fromkeys(apart) if is_coded(table.numbers(n), without_gaps)]
    if coded and not is_odd_one and _n_coded(table, numbers) > max(2, len(numbers) / 10):
        # Among many rare bins, one more that is mostly 0 is no label.
        coded = [name for name in coded if np.mean(table.numbers(name) == 0) <= 0.7]
    return coded


def _n_coded(table: RawTable, numbers: list[str]) -> int:
    """Count the columns of a few whole numbers without gaps, all at once."""
    ordered = np.sort(table.block(numbers, table.sample), axis=0)
    steps = np.diff(ordered, axis=0)
    is_run = np.isin(ordered[0], (0, 1)) & ((steps == 0) | (steps == 1)).all(axis=0)
    is_signs = (abs(ordered) == 1).all(axis=0)
    n_values = (steps != 0).sum(axis=0) + 1
    return int(((is_run | is_signs) & (n_values >= 2) & (n_values <= len(ordered) / 2)).sum())


def is_coded(column: np.ndarray, without_gaps: bool) -> bool:
    """Tell whether numbers could be codes of classes: whole, few, and none of them rare."""
    values, sizes = np.unique(column[~np.isnan(column)], return_counts=True)
    if (values % 1 != 0).any() or 2 * len(values) > len(column) or not could_be_classes(column):
        return False
    if np.mean(sizes == 1) > 0.25 or sizes.max() > 0.98 * len(column):
        return False
    is_run = list(values) == [-1, 1] or (values[0] in (0, 1) and bool((np.diff(values) == 1).all()))
    return bool(is_run or (not without_gaps and sizes.min() >= 3))
