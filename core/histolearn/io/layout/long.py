"""Pivot a long table, which has a row for each pair of a sample and a bin."""

import re
from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np
import pandas as pd
from scipy import sparse

from histolearn.io.cells import BINS, PERHAPS_BINS, SAMPLES, as_names
from histolearn.io.decisions import Decisions
from histolearn.io.errors import listing
from histolearn.io.layout.direction import RANK, joined_names
from histolearn.io.layout.family import is_measure
from histolearn.io.layout.metadata import Metadata
from histolearn.io.options import Options, as_list
from histolearn.io.table import RawTable, Roles, table_of_matrix

_FEWEST_ROWS, _MOST_COLUMNS, _MOST_KEYS = 6, 80, 14
_AMOUNT = re.compile(r".*(count|abund|value|reads|freq|cover|amount|expr).*|n|num(ber)?", re.I)


def pivoted(
    table: RawTable,
    kinds: dict[str, str],
    options: Options,
    metadata: Metadata | None,
    log: Decisions,
) -> RawTable | None:
    """The table with a row for each sample, or None if it is not a long one."""
    if not len(table) >= _FEWEST_ROWS or len(kinds) > _MOST_COLUMNS or options.text is not None:
        return None
    codes = {name: pd.factorize(table.cells(name), use_na_sentinel=False)[0] for name in kinds}
    if (found := _keys_and_amounts(table, kinds, codes, options)) is None:
        return None
    keys, amounts = found
    if len(keys) == 2:
        doubt = f"it is a long table, and both {listing(keys)} could name the samples."
        guess = _sample_key(table, keys, codes, options, metadata)
        sample = log.pick("ids", options.ids, keys, guess, doubt)
        bin_key, names = keys[1 - keys.index(sample)], as_names(table.cells(sample))
    else:  # several columns name a sample, such as its plot and its year
        bin_key, *parts = keys
        sample, names = " and ".join(parts), joined_names(table, parts)
    given, guess = next(iter(as_list(options.columns)), None), None if amounts[1:] else amounts[0]
    amount = log.pick("columns", given, amounts, guess, "several columns could hold the counts.")
    log.notes.append(f"It is a long table: the {amount!r} of each {bin_key!r} in each {sample!r}.")

    rows, places = pd.factorize(np.array(names))[0], codes[bin_key]
    cells = pd.DataFrame(
        {"row": rows, "place": places, "value": _amounts(table, amount, options, log)}
    )
    cells = _without_repeats(cells, table, options, log)
    X = sparse.csr_matrix((cells["value"], (cells["row"], cells["place"])))
    X = X.toarray() if 4 * len(cells) > X.shape[0] * X.shape[1] else X
    firsts = np.unique(rows, return_index=True)[1]
    about = {n: table.cells(n)[firsts] for n in kinds if n != amount and _follows(codes[n], rows)}
    about[sample] = np.array(names, dtype=object)[firsts]
    bins = as_names(table.cells(bin_key)[np.unique(places, return_index=True)[1]])
    return table_of_matrix(X, bins, about, Roles(transpose=False, ids=sample, is_pivoted=True))


def _follows(codes: np.ndarray, key: np.ndarray) -> bool:
    """Whether a column has one value for each value of the key."""
    return bool((codes[np.unique(key, return_index=True)[1]][key] == codes).all())


def _names_bins(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (BINS, PERHAPS_BINS, RANK))


def _keys_and_amounts(
    table: RawTable, kinds: dict[str, str], codes: dict[str, np.ndarray], options: Options
) -> tuple[list[str], list[str]] | None:
    """The columns that together tell the rows apart, and the numbers that depend on all."""
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    keys = [
        name
        for name, kind in kinds.items()
        if kind not in ("number", "empty") or SAMPLES.fullmatch(name) or _names_bins(name)
    ]
    keys = [name for name in keys if 2 <= codes[name].max() + 1 <= 0.6 * len(table)]
    keys.sort(key=lambda name: not (SAMPLES.fullmatch(name) or _names_bins(name)))
    has_texts = any(kind == "prose" and name not in keys for name, kind in kinds.items())

    def joined(names: Sequence[str]) -> np.ndarray:
        together = codes[names[0]]
        for name in names[1:]:
            together = pd.factorize(together * len(table) + codes[name])[0]
        return together

    best: tuple[str, ...] = max(
        combinations(keys[:_MOST_KEYS], 2), key=lambda pair: joined(pair).max(), default=()
    )
    if not best or has_texts:
        return None
    sides = [codes[key] for key in best]
    n_distinct = joined(list(kinds)).max()
    if joined(best).max() < 0.95 * n_distinct and any(map(_names_bins, keys)):
        bins = next(filter(_names_bins, keys))
        factors = [*keys, *(n for n in numbers if is_measure(n) and not _AMOUNT.fullmatch(n))]
        factors = [
            name for name in dict.fromkeys(factors) if not _follows(codes[name], codes[bins])
        ]
        for parts in chain(*(combinations(factors[:8], size) for size in (2, 3))):
            if joined([bins, *parts]).max() >= 0.95 * n_distinct:
                best, sides = (bins, *parts), [codes[bins], joined(parts)]
                break
    if joined(best).max() + 1 < 0.45 * len(table) or sides[1].max() + 1 > 0.6 * len(table):
        return None
    amounts = [n for n in numbers if not any(_follows(codes[n], side) for side in sides)]
    # With several amounts it may as well be a design of two factors, unless the names say more.
    is_named = any(map(_names_bins, best)) and any(map(_AMOUNT.fullmatch, amounts))
    is_meant = options.ids in best and len(as_list(options.columns)) == 1
    if len(amounts) == 1 or (amounts and is_meant) or (is_named and len(amounts) <= 4):
        return list(best), sorted(amounts, key=lambda name: not _AMOUNT.fullmatch(name))
    return None


def _sample_key(
    table: RawTable,
    keys: list[str],
    codes: dict[str, np.ndarray],
    options: Options,
    metadata: Metadata | None,
) -> str | None:
    """The key that the strongest evidence which tells the two apart speaks for."""

    def evidence(key: str, other: str) -> list[bool]:
        names, bins = (list(dict.fromkeys(as_names(table.cells(name)))) for name in (key, other))
        label = next((n for n in codes if n.casefold() == str(options.label).casefold()), None)
        return [
            options.expected is not None and bool(options.expected.among(bins)),
            metadata is not None and 2 * metadata.n_known(names) > len(names),
            label is not None and _follows(codes[label], codes[key]),
            _names_bins(other),
            SAMPLES.fullmatch(key) is not None,
        ]

    first, second = evidence(*keys), evidence(*keys[::-1])
    if first == second:
        return None
    # Lists compare item by item, so the earliest evidence that differs decides.
    return keys[0] if first > second else keys[1]


def _amounts(table: RawTable, name: str, options: Options, log: Decisions) -> np.ndarray:
    values = table.numbers(name)
    if np.isfinite(values).all() or str(options.empty).lower() == "zero":
        return np.where(np.isfinite(values), values, 0)
    place = table.cell_place(int(np.isfinite(values).argmin()), name)
    raise log.ask(f"{place} holds no number. Put one there, or read it as zero.", "empty", ["zero"])


def _without_repeats(
    cells: pd.DataFrame, table: RawTable, options: Options, log: Decisions
) -> pd.DataFrame:
    is_repeat = cells.duplicated(["row", "place"])
    if not is_repeat.any():
        return cells
    whole_rows = pd.DataFrame({name: table.cells(name) for name in table.names})
    if options.repeats is None and whole_rows.duplicated().equals(is_repeat):
        log.notes.append(f"Left out {is_repeat.sum():,} rows that repeat an earlier one exactly.")
        return cells[~is_repeat]
    doubt = (
        f"{is_repeat.sum():,} rows list a sample and a bin once more, first at "
        f"{table.place(int(is_repeat.argmax()))}. Say how to join their counts."
    )
    how = log.pick("repeats", options.repeats, ("sum", "mean"), None, doubt)
    return cells.groupby(["row", "place"], as_index=False).agg(how)
