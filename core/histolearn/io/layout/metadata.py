"""Join the samples to the rows of a second table, by name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from histolearn.io.cells import SAMPLES, as_names, could_be_classes, is_missing
from histolearn.io.decisions import Decisions
from histolearn.io.errors import listing
from histolearn.io.export import unguarded
from histolearn.io.layout.columns import NAMES, Columns
from histolearn.io.layout.kinds import find_kinds, is_distinct, is_identifier, naming_columns
from histolearn.io.options import NONE, Options
from histolearn.io.table import RawTable, is_nameless

_NUMBER = re.compile(r"x?(\d+)(?:\.(\d*?)0*)?")
_EXTENSION = re.compile(
    r"(\.(jpe?g|png|tiff?|bmp|gif|webp|txt|md)"
    # What sequencing tools add to a sample's name.
    r"|(\.sorted)?\.(bam|sam|cram)|\.(fastq|fq|fasta)(\.gz)?|_profile)$"
)
_NOT_GIVEN = re.compile(r"not[ _](applicable|available|collected|provided)|missing(: .*)?", re.I)


def _loosely(name: str) -> str:
    """Spell a name without what programs change in it: R makes X001.a of 001-a, Excel 1 of 001."""
    name = _EXTENSION.sub("", unguarded(name).casefold().replace("\\", "/"))
    if number := _NUMBER.fullmatch(name):
        return f"{number[1].lstrip('0') or 0}.{number[2] or ''}"
    return re.sub(r"^x(?=\d)", "", re.sub(r"[ ._-]", ".", name))


def _without_folder(name: str) -> str:
    return _loosely(name).rpartition("/")[2]


def _without_endings(name: str) -> str:
    """Pipelines add endings such as .trimmed.markdup.bam to a sample's name."""
    return _without_folder(re.sub(r"(\.[A-Za-z]\w+)+$", "", name))


def _match(ids: Sequence[str], keys: Sequence[str]) -> list[str | None]:
    """Find each name among the keys: as it is, or else loosely where only one fits each way."""
    known = set(keys) - {""}
    found = {name: name for name in ids if name in known}
    for spell in (_loosely, _without_folder, _without_endings):
        # Only the samples' names may have endings: 3.1 is not 3.2.
        spell_key = _without_folder if spell is _without_endings else spell
        free = {key: spell_key(key) for key in known.difference(found.values())}
        if not free:
            break
        lost = {name: spell(name) for name in ids if name and name not in found}
        n_free, n_lost = Counter(free.values()), Counter(lost.values())
        key_of = {loose: key for key, loose in free.items() if n_free[loose] == 1}
        found |= {n: key_of[s] for n, s in lost.items() if s in key_of and n_lost[s] == 1}
    return [found.get(name) for name in ids]


@dataclass(frozen=True)
class Metadata:
    """A table about the samples. `name` is what messages call it."""

    name: str
    table: RawTable

    @classmethod
    def of(cls, table: RawTable, name: str, log: Decisions) -> "Metadata":
        if len(table) and table.names:
            # QIIME lets lines of comments and of types follow the header.
            first = as_names(table.cells(table.names[0]))
            is_sample = np.array([not cell.startswith("#") for cell in first])
            table = table.take(is_sample) if is_sample.mean() >= 0.5 else table
        if not len(table):
            raise log.error("there are no samples below the header.")
        return cls(name, table)

    @cached_property
    def kinds(self) -> dict[str, str]:
        return find_kinds(self.table)

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """The columns that could hold the samples' names."""
        return {
            name: as_names(self.table.cells(name))
            for name, kind in self.kinds.items()
            if name == self.table.names[0]
            or is_identifier(name)
            or (kind in ("name", "serial", "prose") and is_distinct(self.table.cells(name)))
            or (kind == "number" and SAMPLES.fullmatch(name))
        }

    def has_classes(self, options: Options) -> bool:
        """Whether the label may be here, rather than the groups alone."""
        others = [name for name in self.table.names if name != options.groups]
        return any(could_be_classes(self.table.cells(name)) for name in others)

    def check_is_no_counts(self, ids: Sequence[str], log: Decisions) -> None:
        if 2 * len(set(ids).intersection(self.table.names)) > len(ids) and not self.n_known(ids):
            raise log.error(
                f"its samples are the columns of {self.name}, so the two files seem to be swapped. "
                "Give the counts as the data, and the table with a row for each sample as the "
                "metadata."
            )

    def best_key(self, ids: Sequence[str], like: str = "") -> tuple[int, str]:
        """Return the most names that one column holds, and that column."""
        counts = {key: len(ids) - _match(ids, keys).count(None) for key, keys in self.keys.items()}

        def rank(key: str) -> tuple[bool, int, bool, bool]:
            # Row numbers match any others, so they come last.
            is_counter = self.keys[key] == list(map(str, range(1, len(self.table) + 1)))
            is_namesake = counts[key] > 0 and key.casefold() == like.casefold()
            return is_namesake, counts[key], not is_counter, not is_nameless(key)

        best = max(counts, key=rank)
        return counts[best], best

    def n_known(self, ids: Sequence[str]) -> int:
        return self.best_key(ids[:: max(1, len(ids) // 500)])[0] * max(1, len(ids) // 500)


@dataclass(frozen=True)
class Join:
    """The rows of the metadata that each sample has: none, one, or several of one name."""

    metadata: Metadata
    key: str
    ids: Sequence[str]
    rows: list[list[int]] = field(repr=False)

    @cached_property
    def matched(self) -> np.ndarray:
        return np.array([bool(rows) for rows in self.rows])

    def cells(self, column: str) -> np.ndarray:
        """Return a cell for each sample, with None where there is no value."""
        values = self._values(column)
        found = [next(filter(None, (values[row] for row in rows)), None) for rows in self.rows]
        return np.array(found, dtype=object)

    def coded_columns(self) -> dict[str, np.ndarray]:
        """The columns that hold no fractions, for the samples that the metadata knows."""
        table = self.metadata.table
        names = [n for n in table.names if n != self.key and not (table.numbers(n) % 1 > 0).any()]
        return {name: self.cells(name)[self.matched] for name in names}

    def check_repeats(self, column: str, log: Decisions) -> None:
        values = self._values(column)
        for name, rows in zip(self.ids, self.rows, strict=True):
            if len(different := dict.fromkeys(filter(None, (values[row] for row in rows)))) > 1:
                places = " and ".join(map(self.metadata.table.place, rows[:3]))
                raise log.error(
                    f"{self.metadata.name} lists {name!r} more than once ({places}), with "
                    f"{listing(different)} as its {column!r}. Keep one of those rows."
                )

    def _values(self, column: str) -> list[str | None]:
        cells = list(map(unguarded, as_names(self.metadata.table.cells(column))))
        absent = set(filter(reads_as_no_label, set(cells)))
        return [None if cell in absent else cell for cell in cells]


# These mark a missing number, but are also a treatment, a diet and the result of a test.
_CLASSES = ("none", "nd", "-")


def reads_as_no_label(cell: str) -> bool:
    is_mark = is_missing(cell) and cell.casefold() not in _CLASSES
    return is_mark or _NOT_GIVEN.fullmatch(cell) is not None


def join_metadata(columns: Columns, ids: Sequence[str] | None, metadata: Metadata) -> Join:
    log = columns.log
    if ids is not None:
        column = next(name for name, job in columns.jobs.items() if job == NAMES)
        return _join_by_name(ids, metadata, log, column)
    named = naming_columns(metadata.table, metadata.kinds)
    could_have_names = not columns.table.declares_bins and columns.options.ids != NONE
    if named and not is_nameless(named[0]) and could_have_names:
        doubt = (
            f"the samples have no names by which to find them in {metadata.name}. Add a column of "
            "names, or use none if both are in the same order."
        )
        raise log.ask(doubt, "ids", [NONE])
    return _join_in_order(len(columns.table), metadata, log)


def _join_by_name(ids: Sequence[str], metadata: Metadata, log: Decisions, like: str) -> Join:
    """Match the names, and note what did not match on either side."""
    count, key = metadata.best_key(ids, like)
    keys = metadata.keys[key]
    if not count:
        raise log.error(
            f"none of the samples' names, such as {listing(ids[:3])}, is in {metadata.name}, whose "
            f"names are such as {listing(keys[:3])}. Spell them alike in both."
        )
    rows_of: dict[str | None, list[int]] = {}
    for row, name in enumerate(keys):
        rows_of.setdefault(name, []).append(row)
    found = _match(ids, keys)
    log.notes.append(
        f"{count:,} of the {len(ids):,} samples are in the column {key!r} of {metadata.name}."
    )
    if respelled := [(a, b) for a, b in zip(ids, found, strict=True) if b not in (a, None)]:
        ours, theirs = respelled[0]
        log.notes.append(
            f"Names matched though spelled otherwise: {len(respelled):,}, such as {ours!r} with "
            f"{theirs!r}."
        )
    if lost := [name for name, match in zip(ids, found, strict=True) if match is None]:
        log.notes.append(f"Samples that are not in {metadata.name}: {_counted(lost)}.")
    used = set(found)
    if spare := [name for name in keys if name not in used]:
        log.notes.append(f"Rows of {metadata.name} that match no sample: {_counted(spare)}.")
    return Join(metadata, key, ids, [rows_of.get(match, []) for match in found])


def _join_in_order(n_samples: int, metadata: Metadata, log: Decisions) -> Join:
    """Pair samples that have no names with as many rows, first with first."""
    table = metadata.table
    if len(table) != n_samples:
        raise log.error(
            f"the {n_samples:,} samples have no names by which to find them among the "
            f"{len(table):,} rows of {metadata.name}. Name them in both, or give a row for each."
        )
    log.notes.append(
        f"The samples have no names, so they are taken to be in the order of {metadata.name}."
    )
    key = next(iter(naming_columns(table, metadata.kinds)), "")
    ids = as_names(table.cells(key)) if key else [""] * n_samples
    return Join(metadata, key, ids, [[row] for row in range(n_samples)])


def _counted(names: Sequence[str]) -> str:
    return f"{len(names):,} ({listing(names, most=5)})"
