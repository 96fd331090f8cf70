"""Bins are a family: they stand together, and have one style of name and one kind of value.

So are the samples of a table that has them in columns. This finds the columns that stand apart.
"""

import re
from collections import Counter

import numpy as np

from histolearn.io.layout.kinds import ANONYMOUS_STEMS
from histolearn.io.table import RawTable

NAME, MEASURE, KIND, SIZE, CODES, PLACE = (
    "its name is of another style",
    "its name is that of a measurement",
    "its values are of another kind",
    "it is as large as the rest together",
    "it holds a few codes",
    "it stands apart",
)
_LONGEST_EDGE, _COLUMNS_JUDGED = 60, 2000
_MEASURES = """
    age bmi ph weight height width length depth area volume size temp temperature salinity
    moisture conductivity lat latitude lon long longitude easting northing elev elevation
    altitude slope aspect distance year month week day time date dose score sex gender batch rep
    replicate plot site subject patient richness shannon simpson chao1 diversity evenness reads
    effort trap nights hours days total sum count num number label class start end gc taxid
    entrez mz rt confidence
"""
_IS_MEASURE = frozenset(_MEASURES.split())
_REMAINDER = re.compile(r"others?|rest|un(known|classified|assigned|identified|determined)", re.I)
_STYLES = (
    re.compile(r".*[;|].*|[a-zD](_\d+)?__.*"),  # lineages
    re.compile(r"[-+<>]?[\d.,]+( ?[-–] ?[\d.,]+)?"),  # numbers and ranges
    re.compile(r".*[ACGT]>[ACGT].*"),  # mutations
)
# Species are named so, but so are measurements such as citric_acid, which are not whole numbers.
_TWO_WORDS = re.compile(r"[A-Za-z][a-z]+[ _.][A-Za-z][a-z]+([ _.].*)?")


def is_measure(name: str) -> bool:
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold()
    return not _IS_MEASURE.isdisjoint(re.split(r"[\W_]+", words))


def standing_apart(table: RawTable, numbers: list[str]) -> dict[str, list[str]]:
    """The columns that may not belong, each with the signs of it. One between two may have none."""
    if len(numbers) < 3:
        return {}
    values = table.block(numbers, table.sample)
    closed = _closed_run(values)
    if closed == range(len(numbers)):
        return {}
    is_styled = _has_the_common_style(numbers, values)
    signs = _Signs(table, numbers, values, is_styled, closed)
    if is_styled.any():
        first, last = np.flatnonzero(is_styled)[[0, -1]]
        others = {place: [NAME, *signs.of(place)] for place in np.flatnonzero(~is_styled).tolist()}
        # A bin with an odd name may stand among the others, if nothing else sets it apart.
        found = {
            place: apart if not first < place < last else apart[1:2]
            for place, apart in others.items()
            if not first < place < last or {MEASURE, KIND} & set(apart)
        }
    else:
        places = range(len(numbers))
        found = _edge(signs, places[:_LONGEST_EDGE]) | _edge(signs, places[::-1][:_LONGEST_EDGE])
        if len(numbers) - len(found) < 2:  # a table of measurements, which has no family
            return {}
    return {numbers[p]: found[p] for p in sorted(found) if not _REMAINDER.match(numbers[p])}


def _has_the_common_style(names: list[str], values: np.ndarray) -> np.ndarray:
    """Mark the names of the style that many share, such as OTU1 and OTU2, if there is one."""
    stems = [_stem(name) for name in names]
    sizes = Counter(stem for stem in stems if stem and stem not in ANONYMOUS_STEMS)
    least = max(2, max(sizes.values(), default=0) / 4)
    by_style = [np.array([sizes[stem] >= least for stem in stems])]
    by_style += [np.array([bool(style.fullmatch(name)) for name in names]) for style in _STYLES]
    is_species = np.array([bool(_TWO_WORDS.fullmatch(n)) and not is_measure(n) for n in names])
    amounts = np.nan_to_num(values[:, is_species])
    if amounts.size and ((amounts % 1 == 0).all() or np.mean(amounts == 0) > 0.1):
        by_style.append(is_species)
    best = max(by_style, key=np.count_nonzero)
    places = np.flatnonzero(best)
    is_common = len(places) >= max(3, len(names) / 3) and len(places) > 0.6 * np.ptp(places)
    return best & is_common


def _stem(name: str) -> str:
    stem = name.rstrip("0123456789")
    return "" if stem == name else stem.rstrip(" _.-")


def _closed_run(values: np.ndarray) -> range | None:
    """The longest run of columns with one sum in every row, as shares or rarefied counts have."""
    n_rows, n_columns = values.shape
    if n_rows < 6 or not np.isfinite(values).all():
        return None
    sums = np.pad(values.cumsum(axis=1), [(0, 0), (1, 0)])
    for n_apart in range(min(13, n_columns // 2 + 1, n_columns - 2)):
        for start in range(n_apart + 1):
            end = n_columns - (n_apart - start)
            totals = sums[:, end] - sums[:, start]
            are_shares = any(np.allclose(totals, whole, rtol=0.01) for whole in (1, 100))
            if are_shares or (np.ptp(totals) == 0 and totals[0] >= 100):
                return range(start, end)
    return None


class _Signs:
    """Judges a column against the bulk of the others."""

    def __init__(
        self,
        table: RawTable,
        numbers: list[str],
        values: np.ndarray,
        is_styled: np.ndarray,
        closed: range | None,
    ) -> None:
        self._numbers, self._values, self._closed = numbers, np.nan_to_num(values), closed
        members = np.flatnonzero(is_styled if is_styled.any() else ~is_styled)
        bulk = self._values[:, members[:: 1 + len(members) // _COLUMNS_JUDGED]]
        bulk = bulk[:, bulk.any(axis=0)] if bulk.any() else bulk
        self._are_whole = (bulk % 1 == 0).all(axis=0).mean() >= 0.7 and len(members) > 3
        self._are_shares = (bulk <= 1).all(axis=0).mean() >= 0.7 and not self._are_whole
        self._are_positive = (bulk >= 0).all(axis=0).mean() >= 0.8
        self._have_many_values = _has_few_values(bulk).mean() <= max(0.1, 1.5 / bulk.shape[1])
        self._are_counts = (
            self._are_whole and self._are_positive and np.median(bulk.max(axis=0)) > 1
        )
        self._totals = self._values.sum(axis=1)
        # The columns between which no other stands are a run.
        steps = np.diff([table.position[name] for name in numbers], prepend=-1)
        self._runs = np.cumsum(steps > 1)
        self._run_sizes = np.bincount(self._runs)
        self._family_runs = set(self._runs[is_styled].tolist())

    def of(self, place: int) -> list[str]:
        column, n_columns, run = self._values[:, place], len(self._numbers), self._runs[place]
        is_dense, is_long = np.mean(column == 0) < 0.25, len(column) >= 8
        has_few_values = is_long and _has_few_values(column[:, None])[0] and column.any()
        is_largest = np.mean(column >= 0.42 * self._totals) >= 0.9
        signs = {
            MEASURE: is_measure(self._numbers[place])
            and (is_dense or (has_few_values and self._have_many_values)),
            KIND: (self._are_whole and (column % 1 != 0).any())
            or (self._are_shares and column.max() > 2 and (column % 1 == 0).all())
            or (self._are_positive and column.min() < 0 and self._are_whole),
            SIZE: is_largest and n_columns > 4 and self._are_counts,
            CODES: has_few_values and self._have_many_values and np.mean(column == 0) <= 0.7,
            PLACE: run not in self._family_runs
            if self._family_runs
            else 5 * self._run_sizes[run] <= n_columns,
        }
        found = [sign for sign, is_there in signs.items() if is_there]
        if self._closed is not None and place not in self._closed:
            found += ["it is no part of the others' fixed sum"] * 2  # which settles it
        return found


def _has_few_values(values: np.ndarray) -> np.ndarray:
    n_values = 1 + (np.diff(np.sort(values, axis=0), axis=0) != 0).sum(axis=0)
    are_numbered = (n_values <= 2) | (values.max(axis=0) <= n_values)
    return are_numbered & (n_values <= min(4, len(values) / 4))


def _edge(signs: _Signs, places: range) -> dict[int, list[str]]:
    """The columns from one end up to the last that has a sign, while at least half have one."""
    found, n_signed, length = {}, 0, 0
    for count, place in enumerate(places, 1):
        found[place] = signs.of(place)
        n_signed += bool(found[place])
        if found[place] and 2 * n_signed >= count:
            length = count
        if count - length > 2:
            break
    return {place: found[place] for place in places[:length]}
