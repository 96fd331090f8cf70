"""The evidence on whether the samples of a table of cells are its rows or its columns."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from histolearn.io.cells import (
    BINS,
    PERHAPS_BINS,
    SAMPLES,
    SURE_LABELS,
    as_names,
    could_be_classes,
    is_missing,
    typed_name,
)
from histolearn.io.layout.label_columns import is_coded, likely_labels
from histolearn.io.layout.metadata import Metadata
from histolearn.io.layout.names import likely_patterns, parts_of
from histolearn.io.options import Options
from histolearn.io.table import RawTable, is_nameless

RANK = re.compile(
    r"(consensus ?)?lineage|taxon(omy)?|domain|kingdom|phylum|class|order|family|genus|species",
    re.I,
)
_BIN_NAME = re.compile(
    r"[a-zD](_\d+)?__.*|.*[a-z][;|].*[;|].*|.*[ACGT]>[ACGT].*|[ACGT]{3,}|[0-9a-f]{32}"
    r"|(?i:(z?otu|asv|bin|taxon|gene|feature|word)[ _.-]?\d+)|ENS[A-Z]*[GT]\d+.*|K\d{5}"
    r"|[A-Z][a-z]+[ _.][a-z]{3,}"
)
_SAMPLE_NAME = re.compile(
    r"(?i:(sample|site|plot|patient|subject|cell)[ _.-]?\d+).*|([SED]RR|GSM|TCGA-).+|S\d\d+"
    r"|[ACGT]{12,}-\d"
)
_ROWS_SEARCHED, _NAMES_JUDGED = 20, 200
# Whether each column is a sample, and how that shows.
Sign = tuple[bool, str]


@dataclass
class DirectionEvidence:
    """`samples` are the columns that would be samples, and `heads` those that would name bins."""

    table: RawTable
    kinds: dict[str, str]
    samples: list[str]
    heads: list[str]
    options: Options
    metadata: Metadata | None

    def sign(self) -> Sign | None:
        """The verdict of the strongest kind of evidence that there is, unless that is divided."""
        for evidence in (
            self._from_the_caller,
            self._from_the_cells,
            self._from_names,
            self._from_sums,
        ):
            if signs := [sign for sign in evidence() if sign is not None]:
                return signs[0] if len({in_columns for in_columns, _ in signs}) == 1 else None
        return None

    @cached_property
    def _header(self) -> list[str]:
        return [typed_name(name) for name in self.samples]

    @cached_property
    def _row_names(self) -> list[str]:
        return joined_names(self.table, self.heads) if self.heads else []

    def _from_the_caller(self) -> list[Sign | None]:
        """What the model, the metadata, the label or the pattern fits."""
        table, options, label = self.table, self.options, self.options.label
        if (expected := options.expected) is not None:
            across, down = len(expected.among(table.names)), len({*expected.among(self._row_names)})
            # Where bins are named by numbers, a few counts may spell one by chance.
            if down > max(across, min(len(table), expected.n_bins) / 2):
                return [(True, "the rows are the model's bins")]
            if across or expected.kind != "bins" or len(self.samples) == expected.n_bins:
                return [(False, "")]
            if len(table) == expected.n_bins and all(map(is_nameless, table.names)):
                return [(True, "there is a row for each of the model's bins")]
        if self.metadata is not None:
            named = [n for n, kind in self.kinds.items() if kind in ("name", "serial", "prose")]
            in_rows = [as_names(table.cells(n)) for n in [table.names[0], *named[:_ROWS_SEARCHED]]]
            share = max(map(self.metadata.n_known, in_rows)) / len(table)
            if self.metadata.n_known(self._header) / len(self._header) > share:
                return [(True, f"{self.metadata.name} lists the columns' names")]
            if share:
                return [(False, "")]
        if isinstance(label, int) or (_holds(table.names, str(label)) and label is not None):
            return [(False, "")]
        if label is not None and _holds(self._row_names, str(label)):
            return [(True, f"{label!r} names a row")]
        if options.has_pattern:
            if self._fits_pattern(self._row_names):
                return [(False, "")]
            if self._fits_pattern(self._header):
                return [(True, "their names fit the pattern")]
        is_picked = options.columns is not None or options.text is not None
        return [(False, "")] if is_picked or _holds(table.names, str(options.ids)) else []

    def _fits_pattern(self, names: list[str]) -> bool:
        with suppress(ValueError):  # the label's step reports it
            parts = parts_of(names, str(self.options.label_pattern))
            return could_be_classes(np.array([part or None for part in parts], dtype=object))
        return False

    def _from_the_cells(self) -> list[Sign | None]:
        """Where the classes stand, and what the first column says that it lists."""
        table, kinds, first = self.table, self.kinds, self.table.names[0]
        has_ranks = sum(RANK.fullmatch(name) is not None for name in table.names) > 2
        if not has_ranks and any(name.casefold() in SURE_LABELS for name in table.names):
            return [(False, "")]
        if row := self._label_row():
            return [(True, f"the row {row!r} holds their classes")]
        if not self.heads:  # the rows have no names, as bins would
            return [(False, "")]
        if all("::" in name for name in self._header):
            return [(True, "the columns' names have the form class::sample")]
        likely, is_clear = likely_labels(table, kinds)
        likely = [name for name in likely if name != first or kinds[name] == "category"]
        if lists_bins := bool(BINS.fullmatch(first)) or has_ranks:
            likely = [n for n in likely if n not in self.heads and not RANK.fullmatch(n)]
        has_classes = bool(likely) and is_clear
        are_texts = "prose" in kinds.values() and len(self.samples) <= 2
        if lists_bins or (PERHAPS_BINS.fullmatch(first) and not has_classes):
            bins: Sign | None = (True, f"the first column, {first!r}, lists bins")
        elif _mostly(_BIN_NAME, self._row_names) and not _mostly(_BIN_NAME, self._header):
            bins = (True, f"the rows are named as bins are, such as {self._row_names[0]!r}")
            if not _mostly(re.compile(r".*[^a-zA-Z_. ].*|.*__.*"), self._row_names):
                bins = None if has_classes or likely else bins  # species may also be samples
        else:
            bins = None
        has_words = any(kinds[name] != "number" for name in likely)
        describes_samples = has_words or (has_classes and bins is None) or "date" in kinds.values()
        return [bins, (False, "") if describes_samples or are_texts else None]

    def _label_row(self) -> str:
        """Name a row near the top or the bottom that holds classes."""
        table, first = self.table, self.table.names[0]
        samples = [name for name in self.samples if name != first]
        if len(samples) < 4 or self.kinds[first] == "category" or not table.words[:, 0].any():
            return ""
        places, titles = [table.position[name] for name in samples], table.cells(first)
        for row in dict.fromkeys([*range(min(len(table), _ROWS_SEARCHED)), len(table) - 1]):
            title = str(titles[row])
            # A letter may name any sample.
            is_named = title.casefold() in SURE_LABELS - {"y"} | {"group"} and row in (
                0,
                len(table) - 1,
            )
            is_only_word = table.words[row, 0] and table.words[:, 0].sum() == 1 and len(table) > 3
            if is_only_word and is_coded(table.values[row, places], without_gaps=True):
                return title
            if table.words[row, 0] and (is_named or table.words[row, places].mean() > 0.5):
                cells = row_of(table, samples, row)
                cells[[is_missing(cell) for cell in cells]] = None
                if could_be_classes(cells):
                    return title
        return ""

    def _from_names(self) -> list[Sign | None]:
        rows, header = self._row_names, self._header
        in_rows = _mostly(_BIN_NAME, header) or _mostly(_SAMPLE_NAME, rows)
        in_rows = in_rows or any(SAMPLES.fullmatch(name) for name in self.heads)
        in_rows = in_rows or all(map(is_nameless, header))
        in_rows = in_rows or all(self.kinds[name] in ("serial", "number") for name in self.heads)
        # A heading such as "pit" over pit01 and pit02 names what was sampled.
        numbered = re.compile(rf"{re.escape(self.heads[0])}[ _.-]?\d+", re.I)
        in_columns = _mostly(_SAMPLE_NAME, header)
        in_rows = in_rows or (_mostly(numbered, rows) and not any(n[-1:].isdigit() for n in header))
        if not (in_rows or in_columns) and self.options.wants_labels and self.metadata is None:
            # Classes in the names lead to a question, which shows the table as it is read.
            in_rows, in_columns = bool(likely_patterns(rows)), bool(likely_patterns(header))
        why = f"they are named as samples are, such as {header[0]!r}"
        return [(False, "") if in_rows else None, (True, why) if in_columns else None]

    def _from_sums(self) -> list[Sign | None]:
        """Samples have one sum or at least similar ones, while some bins are far above others."""
        values = np.nan_to_num(self.table.block(self.samples))
        if min(values.shape) < 4 or values.min() < 0:
            return []
        sums = [totals[totals > 0] for totals in (values.sum(axis=1), values.sum(axis=0))]
        if min(map(len, sums)) < 4:
            return []
        of_rows, of_columns = (float(np.log(totals).std()) for totals in sums)
        least, most = sorted([of_rows, of_columns])
        if (least < 0.005 and most > 0.05) or (most > 0.7 and most > 3 * least):
            return [(of_columns < of_rows, "their sums are alike, and the rows' are not")]
        return []


def _holds(names: Collection[str], name: str) -> bool:
    return name.strip().casefold() in map(str.casefold, names)


def _mostly(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    judged = names[:: 1 + len(names) // _NAMES_JUDGED]
    return 2 * sum(pattern.fullmatch(name[:300]) is not None for name in judged) > len(judged)


def row_of(table: RawTable, columns: list[str], row: int) -> np.ndarray:
    places = [table.position[name] for name in columns]
    cells = table.values[row, places].astype(object)
    for i in np.flatnonzero(table.words[row, places]):
        cells[i] = table.read_column(columns[i])[table.rows[row]]
    return cells


def joined_names(table: RawTable, names: list[str]) -> list[str]:
    columns = [as_names(table.cells(name)) for name in names]
    return [" ".join(parts).strip() for parts in zip(*columns, strict=True)]
