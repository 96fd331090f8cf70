"""Read a file for each sample, in which each line has a bin and its count."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from histolearn.features.base import tracked
from histolearn.io.cells import as_names, looks_numeric
from histolearn.io.decisions import Decisions
from histolearn.io.encoding import as_utf8
from histolearn.io.folders.listing import (
    FILE_NAME,
    FolderEntry,
    roles_of_files,
    sample_columns,
    some,
)
from histolearn.io.formats.delimited import table_of_text
from histolearn.io.options import Options, as_list
from histolearn.io.table import RawTable, Roles, table_of_matrix
from histolearn.io.tools import declared_roles
from histolearn.io.tools.metaphlan import are_clades

_MOST_COLUMNS = 8
_LARGEST_PROBE = 50_000_000  # bytes


def count_files(entries: list[FolderEntry], options: Options) -> list[FolderEntry]:
    """The files with the commonest extension, if the first few of them list counts."""
    metadata = Path(options.metadata or "").name
    files = [entry for entry in entries if not entry.is_image and entry.parts[-1] != metadata]
    by_suffix = Counter(_suffix(entry) for entry in files)
    for suffix, _ in by_suffix.most_common(2):
        alike = [entry for entry in files if _suffix(entry) == suffix]
        probed = [_lists_counts(entry) for entry in alike[:5]]
        if len(alike) > 1 and 2 * sum(probed) > len(probed):
            return alike
    return []


def _suffix(entry: FolderEntry) -> str:
    return Path(entry.name.removesuffix(".gz")).suffix.lower().rstrip("0123456789")


def _lists_counts(entry: FolderEntry) -> bool:
    try:
        head = entry.read()[:20_000].decode("latin-1") if entry.size < _LARGEST_PROBE else ""
    except ValueError:
        return False
    lines = [line for line in head.replace("\0", "").splitlines() if line.strip()[:1] not in "#"]
    rows = [re.split("\t" if "\t" in line else "[,;]", line) for line in lines[1:20]]
    if len(rows) > 3:
        rows = rows[:-1]  # the last line may have been cut short
    rows = [row if len(row) > 1 else row[0].split() for row in rows]
    if not rows or not all(2 <= len(row) <= _MOST_COLUMNS for row in rows):
        return False
    # Kraken names the bin last. In a table of samples, the first column is a bin or a class.
    names = [row[-1] if len(row) > 5 and looks_numeric(row[0]) else row[0] for row in rows]
    are_names = len(rows[0]) == 2 or not all(map(looks_numeric, names))
    have_counts = all(any(map(looks_numeric, [*row[1:3], row[-1]])) for row in rows)
    return are_names and have_counts and len(set(names)) > 0.8 * len(rows)


def read_count_files(entries: list[FolderEntry], options: Options, log: Decisions) -> RawTable:
    """A bin that a file does not list counts as 0 there."""
    files = count_files(entries, options)
    if others := [entry.name for entry in set(entries) - set(files)]:
        log.notes.append(f"Left out the files of another kind: {some(sorted(others))}.")
    files, columns = sample_columns(files, options, log)
    samples, chosen, n_columns = [], None, 0
    not_bins: dict[str, str] = {}
    for entry in tracked(files, "Reading the samples", options.progress, False):
        own = Decisions(entry.name)
        try:
            with own.asking():
                table = table_of_text(as_utf8(entry.read(), own, options.encoding), options, own)
        finally:
            log.guesses |= {name: own.guesses[name] for name in own.guesses.keys() - log.guesses}
        roles = declared_roles(table) or Roles()
        ids = roles.ids or table.names[0]
        has_numbers = ~np.isnan(table.values).all(axis=0)
        usable = [n for n in table.names if has_numbers[table.position[n]] and n != ids]
        usable = [name for name in usable if name not in roles.kinds]
        if chosen is None and usable:
            chosen, n_columns = usable.index(_pick_column(usable, options, log)), len(usable)
            options = replace(options, separator=own.guesses["separator"].value)
        if chosen is None or len(usable) != n_columns:
            raise own.error(
                f"its columns are not those of {files[0].name}. Give files of one kind."
            )
        counts = table.numbers(usable[chosen])
        if not np.isfinite(counts).all():
            place = table.cell_place(int(np.isfinite(counts).argmin()), usable[chosen])
            raise own.error(f"{place} holds no number. Mend it, or take the file out.")
        samples.append(pd.Series(counts, index=as_names(table.cells(ids))))
        not_bins |= roles.not_bins

    every = pd.concat(samples)
    places, bins = pd.factorize(every.index)
    rows = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    X = sparse.csr_matrix((every.to_numpy(), (rows, places)))
    X.eliminate_zeros()
    log.notes.append(f"Each of the {len(files):,} files is a sample.")
    roles = replace(
        roles_of_files(columns, "file"), not_bins=not_bins, has_all_ranks=are_clades(list(bins))
    )
    X = X.toarray() if 4 * X.nnz > X.shape[0] * X.shape[1] else X
    return table_of_matrix(X, list(bins), {FILE_NAME: _sample_names(files), **columns}, roles)


def _pick_column(usable: list[str], options: Options, log: Decisions) -> str:
    if len(usable) == 1:
        return usable[0]
    given = next(iter(as_list(options.columns)), None)
    usable = sorted(usable, key=lambda name: not re.search("count|reads", name, re.IGNORECASE))
    return str(
        log.pick("columns", given, usable, None, "each file has several columns of numbers.")
    )


def _sample_names(files: list[FolderEntry]) -> list[str]:
    """The files' names, or else their folders', without an ending such as _counts.txt."""
    names = [entry.parts[-1] for entry in files]
    if len(set(names)) < len(names):
        names = [entry.name for entry in files]
    endings = (names[0][mark.start() :] for mark in re.finditer(r"[./_-]", names[0]))
    ending = next((end for end in endings if all(name.endswith(end) for name in names)), "")
    return [name.removesuffix(ending) or name for name in names]
