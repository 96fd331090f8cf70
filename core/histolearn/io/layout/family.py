"""Find numeric columns that are not bins, such as an age or a total beside the counts.

Bins form a family: they are adjacent, with one style of name and one kind of value. So do the
samples of a table that has them in columns. A "sign" is a reason to think a column is not in it.
"""

import re
from collections import Counter

import numpy as np

from histolearn.io.layout.kinds import ANONYMOUS_STEMS
from histolearn.io.table import RawTable

NAME = "its name is of another style"
MEASURE = "its name is that of a measurement"
KIND = "its values are of another kind"
SIZE = "it is as large as the rest together"
CODES = "it holds a few codes"
PLACE = "it stands apart"
_OUTSIDE_SUM = "it is no part of the others' fixed sum"
_LONGEST_EDGE = 60  # columns examined from each end of the table
_COLUMNS_JUDGED = 2000  # the most that are sampled to learn what is typical
_MEASURES = """
    age bmi ph weight height width length depth area volume size temp temperature salinity
    moisture conductivity lat latitude lon long longitude easting northing elev elevation
    altitude slope aspect distance year month week day time date dose score sex gender batch rep
    replicate plot site subject patient richness shannon simpson chao1 diversity evenness reads
    effort trap nights hours days num number label class start end gc taxid
    entrez mz rt confidence
"""
_IS_MEASURE = frozenset(_MEASURES.split())
_REMAINDER = re.compile(r"others?|rest|un(known|classified|assigned|identified|determined)", re.I)
_STYLES = (
    re.compile(r".*[;|].*|[a-zD](_\d+)?__.*"),  # lineages
    re.compile(r"[-+<>]?[\d.,]+( ?[-–] ?[\d.,]+)?"),  # numbers and ranges
    re.compile(r".*[ACGT]>[ACGT].*"),  # mutations
)
# Matches species, but also measurements such as citric_acid, so the values are checked too.
_TWO_WORDS = re.compile(r"[A-Za-z][a-z]+[ _.][A-Za-z][a-z]+([ _.].*)?")


def is_measure(name: str) -> bool:
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold()
    return not _IS_MEASURE.isdisjoint(re.split(r"[\W_]+", words))


def standing_apart(table: RawTable, numbers: list[str]) -> dict[str, list[str]]:
    """The columns that may not belong, each with its signs.

    A column with no sign is listed if it lies between the table's edge and one that has a sign.
    """
    if len(numbers) < 3:
        return {}
    values = table.block(numbers, table.sample)
    fixed_sum = _fixed_sum_run(values)
    if fixed_sum == range(len(numbers)):
        return {}
    is_styled = _has_the_common_style(numbers, values)
    signs = _Signs(table, numbers, values, is_styled, fixed_sum)
    if is_styled.any():
        first, last = np.flatnonzero(is_styled)[[0, -1]]
        found = {}
        for place in np.flatnonzero(~is_styled).tolist():
            other_signs = signs.of(place)
            if not first < place < last:
                found[place] = [NAME, *other_signs]
            elif MEASURE in other_signs or KIND in other_signs:
                # Amid the bins an odd name is no sign, and one sign alone makes the reader ask.
                found[place] = other_signs[:1]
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
    are_many = len(places) >= max(3, len(names) / 3)
    are_many_and_close = are_many and len(places) > 0.6 * np.ptp(places)
    return best & are_many_and_close


def _stem(name: str) -> str:
    stem = name.rstrip("0123456789")
    return "" if stem == name else stem.rstrip(" _.-")


def _fixed_sum_run(values: np.ndarray) -> range | None:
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
        fixed_sum: range | None,
    ) -> None:
        self._numbers, self._values, self._fixed_sum = numbers, np.nan_to_num(values), fixed_sum
        members = np.flatnonzero(is_styled) if is_styled.any() else np.arange(len(numbers))
        stride = 1 + len(members) // _COLUMNS_JUDGED
        bulk = self._values[:, members[::stride]]
        bulk = bulk[:, bulk.any(axis=0)] if bulk.any() else bulk
        self._are_whole = (bulk % 1 == 0).all(axis=0).mean() >= 0.7 and len(members) > 3
        self._are_shares = (bulk <= 1).all(axis=0).mean() >= 0.7 and not self._are_whole
        self._are_positive = (bulk >= 0).all(axis=0).mean() >= 0.8
        self._have_many_values = _has_few_values(bulk).mean() <= max(0.1, 1.5 / bulk.shape[1])
        self._are_counts = (
            self._are_whole and self._are_positive and np.median(bulk.max(axis=0)) > 1
        )
        self._totals = self._values.sum(axis=1)
        # A run is a block of numeric columns that are adjacent in the table.
        steps = np.diff([table.position[name] for name in numbers], prepend=-1)
        self._runs = np.cumsum(steps > 1)
        self._run_sizes = np.bincount(self._runs)
        self._family_runs = set(self._runs[is_styled].tolist())

    def of(self, place: int) -> list[str]:
        column, n_columns, run = self._values[:, place], len(self._numbers), self._runs[place]
        is_dense, is_long = np.mean(column == 0) < 0.25, len(column) >= 8
        has_few_values = is_long and _has_few_values(column[:, None])[0] and column.any()
        is_largest = np.mean(column >= 0.42 * self._totals) >= 0.9
        is_whole = (column % 1 == 0).all()
        looks_coded = has_few_values and self._have_many_values
        fraction_among_whole = self._are_whole and not is_whole
        count_among_shares = self._are_shares and column.max() > 2 and is_whole
        negative_among_counts = self._are_whole and self._are_positive and column.min() < 0
        if self._family_runs:
            is_separate = run not in self._family_runs
        else:
            is_separate = 5 * self._run_sizes[run] <= n_columns
        signs = {
            MEASURE: is_measure(self._numbers[place]) and (is_dense or looks_coded),
            KIND: fraction_among_whole or count_among_shares or negative_among_counts,
            SIZE: is_largest and n_columns > 4 and self._are_counts,
            CODES: looks_coded and np.mean(column == 0) <= 0.7,
            PLACE: is_separate,
        }
        found = [sign for sign, is_there in signs.items() if is_there]
        if self._fixed_sum is not None and place not in self._fixed_sum:
            found += [_OUTSIDE_SUM] * 2  # two signs exclude a column without asking the user
        return found


def _has_few_values(values: np.ndarray) -> np.ndarray:
    """Mark the columns that look like category codes, such as 0/1 or 1/2/3."""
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
