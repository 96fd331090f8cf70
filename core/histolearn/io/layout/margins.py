"""Find the totals and means at the edges of a table, by their numbers."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from histolearn.io.decisions import Decisions
from histolearn.io.table import RawTable

_TOTAL = re.compile(r"(grand |row |column )?(totals?|sums?)[ :]*", re.I)
_STATISTIC = re.compile(r"(mean|average|avg|median|std?\.? ?(dev)?|sd|min|max|count)[ .:]*", re.I)
_TOTAL_OF = re.compile(r"(.*[ _.-])?(totals?|sum)([ _.-].*)?", re.I)
_MOST_MARGINS = 6
_COLUMNS_CHECKED = 50
_CELLS_CHECKED = 200_000


def without_margin_rows(table: RawTable, log: Decisions) -> RawTable:
    """Drop the rows that sum up the others: a few at the end, or a total at the top."""
    has_words = table.words[[0, *range(-min(len(table), _MOST_MARGINS), 0)]].any(axis=0)
    titles = [table.cells(table.names[i]) for i in np.flatnonzero(has_words)[:_COLUMNS_CHECKED]]
    values = table.values[:, :_COLUMNS_CHECKED]

    def title(row: int) -> str | None:
        """Return the row's name, which may be ''; or None if it has the class of other rows."""
        filled = [(column, column[row]) for column in titles if pd.notna(column[row])]
        if len(filled) == 1 and (filled[0][0][table.sample] == filled[0][1]).sum() > 1:
            return None
        own = (str(cell) for column, cell in filled if (column == cell).sum() == 1)
        return next(own, None if filled else "")

    end, named = len(table), []
    for row in range(len(table) - 1, max(0, len(table) - 1 - _MOST_MARGINS), -1):
        name = title(row)
        if name is None:
            break
        named.append(name)
        is_figure = [bool(_STATISTIC.fullmatch(each)) for each in named]
        # Where rows are words or taxa, one of them may well be called "total".
        if _TOTAL.fullmatch(name) and _is_largest(values[row], values[:row]):
            is_margin = all(is_figure[: end - row - 1])
        else:
            is_margin = _sums_up(values[row], values[:row], is_figure[-1])
        if is_margin:
            end = row
    for row in range(end, len(table)):
        log.notes.append(f"Left out {_called(table, row, title(row))}: it sums up the others.")
    start = 0
    if end > 3 and title(0) is not None and _is_sum(values[0], values[1:end]):
        log.notes.append(f"Left out {_called(table, 0, title(0))}: it sums up the others.")
        start = 1
    return table if end - start == len(table) else table.take(slice(start, end))


def higher_ranks(names: Sequence[str], X: Any, has_all_ranks: bool) -> list[str]:
    """Find the lineages such as a|b that hold the counts of a|b|c and a|b|d once more.

    Unless the table is known to have all ranks, a|b may instead hold what could not be placed
    lower. `X` has some rows, and a column for each name.
    """
    place_of = {name: place for place, name in enumerate(names)}
    ancestors = {
        place: [place_of[start] for start in _starts_of(name) if start in place_of]
        for place, name in enumerate(names)
        if "|" in name or ";" in name
    }
    higher = sorted(set().union(*ancestors.values()))
    if higher and not has_all_ranks:
        leaves = ancestors.keys() - higher
        pairs = np.array([(leaf, above) for leaf in leaves for above in ancestors[leaf]]).T
        below = sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), (len(names),) * 2)
        X = sparse.csr_array(X)
        own, sums = X[:, higher].toarray(), (X @ below[:, higher]).toarray()
        is_equal = np.isclose(own, sums, 1e-3, 1e-4)
        if is_equal.all(axis=0).mean() < 0.5:
            return []
        higher = np.array(higher)[(is_equal | (own > sums)).all(axis=0)].tolist()
    return [names[place] for place in higher]


def _starts_of(lineage: str) -> list[str]:
    return [lineage[: mark.start()].strip() for mark in re.finditer(r"[|;]", lineage)]


def margin_columns(table: RawTable, numbers: list[str]) -> dict[str, str]:
    """Return the columns that are worked out from the other numbers, each with the reason."""
    n_rows = max(12, min(200, _CELLS_CHECKED // max(1, len(numbers))))
    rows = slice(None, None, max(1, len(table) // n_rows))
    values = np.nan_to_num(table.block(numbers, rows), posinf=0, neginf=0).T
    for first in range(max(2, len(numbers) - 3), len(numbers)):
        body = values[:first]
        trailing = range(first, len(numbers))
        if all(_sums_up(values[i], body, bool(_STATISTIC.fullmatch(numbers[i]))) for i in trailing):
            return dict.fromkeys(numbers[first:], "the sum or the mean of the bins")
    if len(numbers) < 2:
        return {}
    found = {}
    largest = int(values.sum(axis=1).argmax())
    if _is_sum(values[largest], np.delete(values, largest, axis=0)):
        found[numbers[largest]] = "the sum of the bins"
    named = [i for i, name in enumerate(numbers) if _TOTAL_OF.fullmatch(name)]
    for i in named:
        # The sums of the last column before it, of the last two, and so on.
        runs = values[:i][::-1].cumsum(axis=0)[1:]
        if values[i].any() and np.isclose(runs, values[i]).all(axis=1).any():
            found.setdefault(numbers[i], "the sum of some bins")
    if 0 < len(named) <= _MOST_MARGINS and 2 * len(named) <= len(numbers):
        others = np.delete(values, named, axis=0)
        for i in named:
            # A total may count what is not in the table, or pass over a column such as an age.
            exceeded = (others > values[i]).any(axis=1).sum()
            if _TOTAL.fullmatch(numbers[i]):
                is_total = exceeded <= (len(others) > 2) and values[i].any()
            else:
                is_total = (values[i] >= others.sum(axis=0)).all() and len(others) > 2
            if is_total:
                found.setdefault(numbers[i], "a total")
    return found


def _called(table: RawTable, row: int, title: str | None) -> str:
    if title:
        return f"the {'column' if table.turned else 'row'} {title!r}"
    return table.place(row)


def _is_largest(line: np.ndarray, body: np.ndarray) -> bool:
    return bool(np.mean((body > line).any(axis=0)) < 0.5 or (body < 0).any())


def _is_sum(line: np.ndarray, body: np.ndarray) -> bool:
    # A line may equal the only other one that is filled, by chance or as its copy.
    if len(body) < 2 or (np.nan_to_num(body[:1000]) != 0).any(axis=1).sum() < 2:
        return False
    total = np.nansum(body, axis=0)
    # Only fractions can have been rounded.
    rounding = 0.005 if (total % 1 > 0).any() or (body[:1000] % 1 > 0).any() else 0.0
    return _agrees(line, total, rounding * abs(line), least=3 if rounding else 2)


def _sums_up(line: np.ndarray, body: np.ndarray, is_named: bool) -> bool:
    """Tell whether a row or column is the sum or the mean of those in `body`."""
    if _is_sum(line, body):
        return True
    if len(body) < 2:
        return False
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        mean, deviation = np.nanmean(body, axis=0), np.nanstd(body, axis=0)
    decimals = next((d for d in range(6) if np.allclose(line.round(d), line, 0, 1e-9, True)), 6)
    rounding = 0.51 * 10.0**-decimals
    if not is_named:
        # No sample comes so near the mean in every bin, unless rounding hides the difference.
        mean = np.where(deviation > 20 * rounding, mean, np.nan)
    return _agrees(line, mean, rounding, least=2 if is_named else 4)


def _agrees(line: np.ndarray, worked: np.ndarray, slack: np.ndarray | float, least: int) -> bool:
    telling = np.isfinite(line) & np.isfinite(worked) & ((line != 0) | (worked != 0))
    near = ((abs(line - worked) <= slack) & (line != 0))[telling]
    return bool(near.sum() >= least and near.mean() >= (0.75 if len(near) < 12 else 0.9))
