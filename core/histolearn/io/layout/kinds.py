"""Tell what kind of thing each column of a table holds, by its values and its name."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from histolearn.io.cells import is_below_limit, is_missing, looks_numeric, tidy, to_number
from histolearn.io.decisions import Decisions
from histolearn.io.table import RawTable, is_nameless

# Each kind of column but "number", with the reason why it is no bin.
REASONS = {
    "serial": "identifiers, not amounts",
    "code": "codes, not amounts",
    "date": "dates",
    "side": "about the samples",
    "aside": "no counts, in this kind of table",
    "ignored": "unknown to the model",
    "empty": "empty",
    "category": "text",
    "name": "text",
    "prose": "text",
}
_IDENTIFIER = re.compile(
    r".*[ _.-]id|id[ _.-].*|(?-i:.*[a-z]I[Dd])|unnamed: 0(\.\d+)?|#"
    r"|#?(sample|image|row|doc|patient|subject|specimen|book|user|site|plot)id",
    re.I,
)
# These are also words that a bin may count, so the values must be distinct as well.
_SERIAL = re.compile(
    r"id|index|idx|row|no\.?|nr|number|sample|name|file[ _]?(name)?|image|path|specimen|patient"
    r"|subject|barcode|accession"
    r"|(sample|specimen|patient|case|record)[ _.-]?(no\.?|nr|number|code)",
    re.I,
)
_TIME = re.compile(r"(.*[ _.-])?(date|datum|fecha|year|timestamp)([ _.-].*)?", re.I)
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2})([ T]\d\d?:.*)?")
_TRUTHS = {"true": 1.0, "t": 1.0, "yes": 1.0, "false": 0.0, "f": 0.0, "no": 0.0}
ANONYMOUS_STEMS = ("column", "Unnamed:", "row")


def find_kinds(table: RawTable, log: Decisions | None = None) -> dict[str, str]:
    """Sort the columns into "number" and the keys of `REASONS`.

    Given a log, truth values and percentages become numbers in `table` if most bins are such.
    """
    names = table.names
    kinds = dict.fromkeys(names, "number")
    n_words = table.words[table.sample].sum(axis=0)
    n_numbers = (~np.isnan(table.values[table.sample])).sum(axis=0)
    for i in np.flatnonzero(n_words > n_numbers):
        kinds[names[i]] = _kind_of_text(names[i], table.cells(names[i]), table.sample)
    for i in np.flatnonzero(n_words + n_numbers == 0):
        if np.isnan(table.values[:, i]).all() and not table.words[:, i].any():
            kinds[names[i]] = "empty"
    if log is not None:
        _respell(table, kinds, log)
    numbers = [name for name in names if kinds[name] == "number"]
    if not table.roles.settles_bins:
        kinds |= _not_amounts(table, numbers)
    # Text in size3, between numbers in size2 and size4, is a fault to report.
    faulty = [name for name in among_bins(kinds) if kinds[name] != "category"]
    kinds |= {name: "number" for name in faulty if name != names[0]}
    for name, kind in table.roles.kinds.items():
        if name not in kinds or (kind == "side" and kinds[name] != "number"):
            continue
        if kind != "nominal":
            kinds[name] = kind
        elif not _is_zero_or_one(table, name):
            kinds[name] = "code" if is_identifier(name) else "category"
    if table.roles.ids in kinds:
        kinds[table.roles.ids] = "name"
    if table.declares_bins and table.roles.label in kinds:
        kinds[table.roles.label] = "category"
    return kinds


def among_bins(kinds: dict[str, str]) -> list[str]:
    """List the columns that are not numbers, though most others of their family are."""
    odd: list[str] = []
    if not any(kind != "number" and name[-1:].isdigit() for name, kind in kinds.items()):
        return odd
    for stem, members in group_columns(list(kinds)).items():
        others = [name for name in members if kinds[name] != "number"]
        if stem not in ANONYMOUS_STEMS and 2 * len(others) < len(members):
            odd += [name for name in others if kinds[name] != "aside"]
    return odd


def is_identifier(name: str) -> bool:
    folded = name.casefold()
    if not ("id" in folded or folded.startswith(("unnamed", "#"))):  # spares the slow pattern
        return False
    return folded == "id" or _IDENTIFIER.fullmatch(name) is not None


def is_distinct(cells: np.ndarray) -> bool:
    """Tell whether cells could name their rows: a few repeats are let pass."""
    return len(pd.unique(cells[pd.notna(cells)])) >= 0.9 * len(cells)


def group_columns(names: Sequence[str]) -> dict[str, list[str]]:
    """Gather columns such as shape1, shape2 and shape3 under 'shape'; the rest stand alone."""
    stems = defaultdict(list)
    for name in names:
        stem = name.rstrip("0123456789")
        stems[name if stem == name else stem.rstrip(" _.-")].append(name)
    groups, taken = {}, set(names)
    for stem, members in stems.items():
        if stem and len(members) > 1 and stem not in taken:
            groups[stem] = members
        elif len(members) == 1:
            groups[members[0]] = members
        else:
            groups.update({name: [name] for name in members})
    return groups


def _kind_of_text(name: str, column: np.ndarray, sample: slice) -> str:
    cells = column[sample][pd.notna(column[sample])].tolist()
    distinct = set(cells)
    words = {cell for cell in distinct if not looks_numeric(cell)}
    # A bin with many marks for "missing" must be reported, not dropped as text.
    is_marked = words != distinct and all(is_missing(w) or is_below_limit(w) for w in words)
    if is_marked or 2 * sum(cell in words for cell in cells) <= len(cells):
        return "number"
    if all(_DATE.fullmatch(str(word)) for word in words):
        return "date"
    values = pd.factorize(column)[1]
    n_values = len(values) if len(values) > 200 else len({tidy(str(value)) for value in values})
    if 2 * n_values <= len(column) + 1:
        return "code" if is_identifier(name) and not is_nameless(name) else "category"
    return "prose" if np.mean([len(str(cell).split()) for cell in cells]) >= 3 else "name"


def _respell(table: RawTable, kinds: dict[str, str], log: Decisions) -> None:
    """One such column beside many numbers is a remark or a label, so it is left as it is."""
    wordy = [table.names[i] for i in np.flatnonzero(table.words[table.sample].any(axis=0))]
    if len(wordy) < 2:
        return
    plain = set(kinds).difference(wordy)
    n_plain = sum(kinds[name] == "number" and not is_identifier(name) for name in plain)
    if len(wordy) < n_plain:
        return
    firsts = [table.words[:, table.position[name]].argmax() for name in wordy[:20]]
    heads = [str(table.cells(name)[row]) for name, row in zip(wordy, firsts, strict=False)]
    if not any(head.strip().casefold() in _TRUTHS or "%" in head for head in heads):
        return
    decimal = log.guesses["decimal"].value if "decimal" in log.guesses else None

    def truth(word: str) -> float:
        return _TRUTHS.get(word.casefold(), np.nan)

    def share(word: str) -> float:
        mark = "," if "," in word else decimal
        return to_number(word[:-1], mark) / 100 if word.endswith("%") else np.nan

    for read, note in ((truth, "True is read as 1, false as 0."), (share, "20% is read as 0.2.")):
        spelled = {}
        for name in wordy:
            words = table.words[:, table.position[name]]
            codes, distinct = pd.factorize(table.cells(name)[words])
            numbers = np.array([read(str(word).strip()) for word in distinct])[codes]
            is_most = 2 * len(numbers) > (~np.isnan(table.numbers(name))).sum() or read is share
            if is_most and np.isfinite(numbers).mean() > 0.5:
                spelled[name] = (np.flatnonzero(words), numbers)
        if len(spelled) >= max(2, n_plain):
            log.notes.append(note)
            for name, (rows, numbers) in spelled.items():
                table.values[rows, table.position[name]] = numbers
                table.words[rows, table.position[name]] = np.isnan(numbers)
                kinds[name] = "number"
            return


def _is_zero_or_one(table: RawTable, name: str) -> bool:
    values = table.numbers(name)
    has_words = table.words[:, table.position[name]].any()
    return not has_words and bool(np.isin(values[~np.isnan(values)], (0, 1)).all())


def _not_amounts(table: RawTable, numbers: list[str]) -> dict[str, str]:
    """Find the identifiers and dates among the columns of numbers."""
    found = {}
    marked = [name for name in numbers if is_identifier(name)]
    if len(marked) > max(3, len(numbers) / 2):  # ID_1, ID_2 and so on are the bins themselves.
        marked = []
    for name in marked:
        values = table.numbers(name)
        is_ordered = (np.diff(values) >= 0).all() and values.any()
        if is_distinct(table.cells(name)):
            found[name] = "serial"
        elif name.casefold() != "id" or np.mean(values == 0) < 0.1 or is_ordered:
            found[name] = "code"
    # Between the bins, or in a table of fractions, such a name is a word that was counted.
    are_fractions = (table.block(numbers[-9:], table.sample) % 1 > 0).any(axis=0).sum() > 4
    for name in filter(_SERIAL.fullmatch, dict.fromkeys(numbers[:2] + numbers[-1:])):
        is_counted = (
            are_fractions and (table.numbers(name) % 1 > 0).any() and name != table.names[0]
        )
        if not is_counted and len(pd.unique(table.cells(name))) == len(table):
            found[name] = "serial"

    sample = table.block(numbers, table.sample)
    if len(table) >= 6:
        counting = (np.diff(table.block(numbers, slice(200)), axis=0) == 1).all(axis=0)
        found |= {numbers[i]: "serial" for i in np.flatnonzero(counting)}
    for i in np.flatnonzero(np.fmin.reduce(sample, axis=0) >= 1800):
        if _is_date(numbers[i], sample[:, i]):
            found[numbers[i]] = "date"
    rest = [name for name in numbers if name not in found]
    if len(rest) > 1 and _is_index(table, rest):
        found[rest[0]] = "serial"
    return found


def _is_date(name: str, values: np.ndarray) -> bool:
    values = values[~np.isnan(values)]
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    is_day = (year >= 1900) & (year <= 2100) & (month >= 1) & (month <= 12) & (day <= 31)
    return bool(_TIME.fullmatch(name) or (len(values) >= 4 and (is_day & (values % 1 == 0)).all()))


def _is_index(table: RawTable, numbers: list[str]) -> bool:
    """Tell whether the first column of numbers names the rows, though its name does not say so."""
    name, values = numbers[0], table.numbers(numbers[0])
    if len(values) < 6 or (values[table.sample] % 1 != 0).any():
        return False
    others = np.nan_to_num(table.block(numbers[1:], table.sample))
    steps = np.diff(values)
    if name == table.names[0] and len(values) >= 10 and (steps > 0).all():
        # A table may also be sorted by its first bin, whose size is like that of the others.
        is_regular = np.mean(steps == np.median(steps)) >= 0.5
        return bool(is_regular or np.median(values) > 5 * np.median(others, axis=0).max())
    # A named bin may be far the largest, as iron is in a soil; but not within so narrow a range.
    least = 1000 if is_nameless(name) else max(100_000, values.max() / 10)
    return bool(values.min() >= max(least, 50 * others.max()) and is_distinct(values))


def naming_columns(table: RawTable, kinds: dict[str, str]) -> list[str]:
    """List the columns that could name the rows, the likeliest first."""
    names = [
        name
        for name, kind in kinds.items()
        if kind == "serial"
        or (kind == "name" and (is_identifier(name) or is_distinct(table.cells(name))))
        or (kind == "prose" and name == table.names[0] and is_distinct(table.cells(name)))
    ]

    def doubt(name: str) -> tuple[bool, bool]:
        return (is_nameless(name) and kinds[name] == "serial", not is_identifier(name))

    return sorted(names, key=doubt)
