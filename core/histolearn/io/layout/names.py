"""The samples' names: which column holds them, and the classes and groups that they may spell."""

import time
from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from histolearn.io.cells import SURE_LABELS, as_names
from histolearn.io.decisions import Decisions
from histolearn.io.layout.columns import NAMES, Columns
from histolearn.io.layout.kinds import is_distinct, naming_columns
from histolearn.io.layout.metadata import Metadata
from histolearn.io.options import NONE, as_list
from histolearn.io.table import is_nameless

_PATTERNS = (
    *(r"(.*)::", r"(.*)/", r"^([^_]+)_", r"(.*)_", r"^([^-]+)-", r"(.*)-", r"^([^.]+)\."),
    r"^([^\W\d_]+)",
)
_PATTERN_SECONDS = 2
_NAME_PARTS = {
    "the first part of the name": r"^([^\W_]+)[\W_]",
    "the name without its last part": r"^(.+)[ _.-][^\W_]+$",
}


def find_names(columns: Columns, metadata: Metadata | None) -> list[str] | None:
    table, kinds, options = columns.table, columns.kinds, columns.options
    given = None if table.roles.is_pivoted else options.ids
    if table.roles.ids is not None and table.declares_bins and given is None:
        columns.jobs[table.roles.ids] = NAMES
        return as_names(table.cells(table.roles.ids))
    taken = {options.label, options.groups, options.text, table.roles.label, table.roles.groups}
    taken.update(as_list(options.exclude), as_list(options.columns))
    likely = [
        name
        for name in dict.fromkeys([table.roles.ids, *naming_columns(table, kinds)])
        if name is not None and name not in taken and name.casefold() not in SURE_LABELS
    ]
    likely = [name for name in likely if table.declares_bins or not _may_be_the_text(columns, name)]
    if metadata is not None and given is None and table.names:
        likely = _by_matches(columns, likely, metadata)
    if given not in (None, NONE):
        likely = [*likely, columns.log.match("ids", given, [*likely, *kinds])]
    if not likely and given is None:
        return None
    choices = dict.fromkeys([*likely, NONE])
    column = columns.log.pick("ids", given, choices, next(iter(choices)))
    if column == NONE:
        return None
    columns.jobs[column] = NAMES
    return as_names(table.cells(column))


def _may_be_the_text(columns: Columns, name: str) -> bool:
    counts = Counter(columns.kinds.values())
    if columns.kinds[name] == "prose":
        return counts["number"] <= 2
    is_lone = not counts["number"] and not counts["prose"] and counts["name"] == 1
    cells = columns.table.cells(name)[columns.table.sample]
    return is_lone and any(" " in str(cell).strip() for cell in cells)


def _by_matches(columns: Columns, likely: list[str], metadata: Metadata) -> list[str]:
    """Put first the column whose names the metadata knows."""
    table, kinds = columns.table, columns.kinds
    shared = [name for name in metadata.keys if name in kinds and not is_nameless(name)]
    shared = [name for name in shared if name.casefold() not in SURE_LABELS]
    wordy = [name for name, kind in kinds.items() if kind in ("name", "prose")]
    names = list(dict.fromkeys([*likely, *shared, *wordy]))
    counts = {name: metadata.n_known(as_names(table.cells(name))) for name in names}
    first = table.names[0]
    if not any(counts.values()) and is_distinct(table.cells(first)):
        # Names may look like amounts, and a few amounts may match names by chance.
        known = metadata.n_known(as_names(table.cells(first)))
        if known >= 0.8 * min(len(table), len(metadata.table)):
            return [first, *likely]

    def doubt(name: str) -> tuple[bool, bool, int]:
        is_row_number = is_nameless(name) and kinds[name] == "serial"
        return (counts[name] == 0, is_row_number, -counts[name])

    return sorted((name for name in names if name in likely or counts[name]), key=doubt)


def name_parts(ids: Sequence[str]) -> dict[str, np.ndarray]:
    """The parts of the names that repeat, and so may mark a group, as M7 does in M7_day3."""
    found = {}
    for title, pattern in _NAME_PARTS.items():
        if all(parts_of(ids[:20], pattern)) and len(set(parts := parts_of(ids, pattern))) < len(
            ids
        ):
            found[title] = np.array([part or None for part in parts], dtype=object)
    return found


def likely_patterns(ids: Sequence[str]) -> list[str]:
    """List the usual ways of putting a class in a name that give a few classes here."""
    found: dict[tuple[str, ...], str] = {}
    for pattern in _PATTERNS:
        parts = parts_of(ids, pattern)
        sizes = Counter(parts)
        is_few = 2 <= len(sizes) <= min(len(ids) / 2, 3 * len(ids) ** 0.5)
        if is_few and "" not in sizes and sorted(sizes.values())[-2] >= 2:
            found.setdefault(tuple(parts), pattern)
    return list(found.values())


def classes_in(names: Sequence[str], pattern: str, log: Decisions) -> np.ndarray:
    """Return the part of each name that is in the pattern's first brackets, or else ''."""
    offers = likely_patterns(names)
    try:
        parts = parts_of(names, pattern)
    except ValueError as error:
        raise log.ask(str(error), "label_pattern", offers) from None
    log.pick("label_pattern", pattern, dict.fromkeys([NONE, *offers, pattern]))
    if not any(parts):
        doubt = f"the pattern {pattern!r} finds no class in names such as {names[0]!r}."
        raise log.ask(doubt, "label_pattern", offers)
    name, part = next((name, part) for name, part in zip(names, parts, strict=True) if part)
    log.notes.append(f"The label is a part of each name, such as {part!r} in {name!r}.")
    return np.array(parts, dtype=object)


def parts_of(names: Sequence[str], pattern: str) -> list[str]:
    """Apply a pattern, which may be a user's and may never end."""
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"the pattern {pattern!r} is no regular expression: {error}.") from None
    deadline, parts = time.monotonic() + _PATTERN_SECONDS + len(names) / 50_000, []
    for name in names:
        try:
            match = compiled.search(name, timeout=max(deadline - time.monotonic(), 0))
        except TimeoutError:
            raise ValueError(
                f"the pattern {pattern!r} takes too long on {name!r}. Write it with no repetition "
                "inside another, as there is in (a+)+."
            ) from None
        parts.append((match[min(1, compiled.groups)] or "") if match else "")
    return parts
