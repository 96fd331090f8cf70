"""Find where the table starts among the first rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from histolearn.io.cells import BINS, LABELS, PERHAPS_BINS, SAMPLES, looks_numeric, to_number
from histolearn.io.decisions import Decisions
from histolearn.io.options import Options
from histolearn.io.tools.orange import one_line_header

_COLUMNS_JUDGED = 1000
_UNITS = re.compile(r"units?|einheit|unité|unidad|#.*", re.I)


def rows_to_skip(options: Options) -> int:
    return int(str(options.skip)) if str(options.skip).isdecimal() else 0


def find_start(
    rows: Sequence[Sequence[str]], options: Options, log: Decisions
) -> tuple[int, list[str] | None]:
    """Return the index of the first sample among trimmed, non-blank rows, and the header."""
    if options.header is not False and not options.skip and (orange := one_line_header(rows)):
        log.notes.append("The lines below the header give the columns' types, as in Orange.")
        return orange
    filled = [sum(map(bool, row)) for row in rows]
    # The table holds most of the cells, even where more lines stand above it than in it.
    n_rows = Counter(reversed(filled))
    usual = max(n_rows, key=lambda width: width * (n_rows[width] - 0.9))
    titles = 0
    while titles < len(rows) - 1 and _is_title(rows[titles], usual):
        titles += 1
    if not _is_header(rows[titles:]):
        titles = next((i for i in range(titles) if any(map(looks_numeric, rows[i]))), titles)
    elif len(rows) > titles + 2 and _names_numbers(rows[titles + 1], rows[titles + 2 :]):
        # A row of group headings may stand right above the header.
        is_fuller = filled[titles + 1] > filled[titles] + 1
        if is_fuller:
            titles += 1
    most = max(titles, rows_to_skip(options), 9)
    skip = log.pick("skip", options.skip, range(min(len(rows), most + 1)), titles)
    if skip:
        log.notes.append(f"Left out {skip} row(s) above the table, from {rows[0][0]!r} on.")
    is_header = _is_header(rows[skip:]) or _is_expected_header(rows[skip:], options)
    if log.pick("header", options.header, (True, False), is_header):
        if len(rows) > skip + 2 and _is_units(rows[skip + 1], rows[skip + 2 :]):
            log.notes.append("Left out the row below the header, which holds no number.")
            return skip + 2, list(rows[skip])
        return skip + 1, list(rows[skip])
    log.notes.append("The first row is a sample, not a header.")
    return skip, None


def _is_expected_header(rows: Sequence[Sequence[str]], options: Options) -> bool:
    """A model knows bins that are named by numbers. Single words above its texts are headings."""
    if options.expected is None or len(rows) < 2:
        return False
    if options.expected.kind == "texts":
        return all(len(cell.split()) == 1 and not looks_numeric(cell) for cell in rows[0])
    return 2 * len(set(options.expected.among(rows[0]))) > options.expected.n_bins


def _is_units(row: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Tell a row of units from a sample with missing values: it has no number and no label."""
    if any(map(looks_numeric, row)) or not set(row).isdisjoint(filter(None, chain(*rest))):
        return False
    names_samples = len(row) > 5 and len(set(row)) == len(row) and not _UNITS.fullmatch(row[0])
    return _names_numbers(row, rest) and not _is_classes(row, rest) and not names_samples


def _is_classes(row: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Tell whether a row gives the class of each column, in a table that has no other labels."""
    if not row[0] or _UNITS.fullmatch(row[0]) or not 2 <= len(set(row[1:]) - {""}) <= len(row) / 2:
        return False
    columns = islice(zip(*rest, strict=False), _COLUMNS_JUDGED)
    wordy = (set(column) for column in columns if not any(map(looks_numeric, column)))
    has_labels = any(2 <= len(words - {""}) <= len(rest) / 2 for words in wordy)
    return row[0].casefold() in LABELS or not has_labels


def _is_title(row: Sequence[str], usual: int) -> bool:
    cells = [cell for cell in row if cell]
    if row[0].startswith("#") and len(cells) != usual:
        return True
    short = len(cells) < usual - 1 or len(cells) == 1 < usual
    return short and len(cells) <= max(2, usual // 2) and not looks_numeric(cells[0])


def _names_numbers(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Tell whether words head most of the columns of numbers."""
    rest = rest[:9]
    heads = [
        cell
        for i, cell in enumerate(first[:_COLUMNS_JUDGED])
        if cell and 2 * sum(i < len(row) and looks_numeric(row[i]) for row in rest) > len(rest)
    ]
    return 2 * sum(not looks_numeric(cell) for cell in heads) > len(heads)


def _is_header(rows: Sequence[Sequence[str]]) -> bool:
    first, rest = rows[0], rows[1:]
    if not rest:
        return not any(map(looks_numeric, first))
    if _names_numbers(first, rest):
        return True
    # Bins, or samples in columns, may be named by numbers.
    is_corner = any(heading.fullmatch(first[0]) for heading in (BINS, PERHAPS_BINS, SAMPLES))
    if is_corner and len(set(first)) == len(first) and all(row[0] != first[0] for row in rest):
        return True
    numbers = np.array([to_number(cell, None) for cell in first if looks_numeric(cell)])
    columns = [[row[i] for row in rest if i < len(row)] for i in range(len(first))]
    new = [i for i, c in enumerate(first) if not looks_numeric(c) and c not in columns[i]]
    if any(first[i].casefold() in LABELS for i in new):
        return True
    # pandas numbers the columns from 0; wavelengths rise, and sieves' sizes fall.
    steps = np.diff(numbers)
    if len(numbers) >= 3 and (steps == 1).all() and numbers[0] in (0, 1):
        return bool(new) or (numbers[0] == 0 and len(numbers) == len(first))
    is_ordered = bool((steps > 0).all() or (len(numbers) >= 4 and (steps < 0).all()))
    if (
        len(numbers) >= 2
        and is_ordered
        and not first[0]
        and len(numbers) == len(first) - 1
        and all(columns[0])
    ):
        return True
    odd_label = any(2 * len(set(columns[i])) <= len(columns[i]) for i in new)
    return odd_label and (not len(numbers) or (len(numbers) >= 4 and is_ordered))
