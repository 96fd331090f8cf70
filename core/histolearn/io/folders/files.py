"""What images and texts share: their table of names and classes, and the unreadable ones."""

import warnings
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from histolearn.io.cells import as_names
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
from histolearn.io.layout.samples import Samples
from histolearn.io.options import Options
from histolearn.io.table import RawTable, table_of_samples


def table_of_files(
    files: list[FolderEntry], others: list[FolderEntry], noun: str, options: Options, log: Decisions
) -> tuple[list[FolderEntry], RawTable]:
    """The files that are samples, and a row for each. `others` lie beside them."""
    files, columns = sample_columns(files, options, log)
    names = [entry.name for entry in files]
    if not columns and not options.has_metadata:
        tables = {entry: _table_about(names, entry) for entry in others[:20]}
        if used := {entry: table for entry, table in tables.items() if table is not None}:
            about = pd.concat(used.values())
            columns = dict(about[~about.index.duplicated()].reindex(names).items())
            log.notes.append(f"The {noun}s are described in {some([e.name for e in used])}.")
            others = [entry for entry in others if entry not in used]
    if others:
        log.notes.append(
            f"Left out the files that are no {noun}s: {some([e.name for e in others])}."
        )
    roles = roles_of_files(columns, noun)
    return files, table_of_samples(len(files), {FILE_NAME: names, **columns}, roles)


def _table_about(names: list[str], entry: FolderEntry) -> pd.DataFrame | None:
    """A CSV file whose first column names the files beside it, such as Roboflow's _classes.csv."""
    if not entry.name.lower().endswith((".csv", ".tsv")):
        return None
    log = Decisions(entry.name)
    with suppress(ValueError), log.asking():
        table = table_of_text(as_utf8(entry.read(), log), Options(), log)
        folder = PurePosixPath(entry.name).parent
        listed = [str(folder / name) for name in as_names(table.cells(table.names[0]))]
        if len(set(listed)) == len(listed) and 2 * len(set(names).intersection(listed)) > len(
            listed
        ):
            return pd.DataFrame({name: table.cells(name) for name in table.names[1:]}, listed)
    return None


def without_unreadable(
    samples: Samples, faults: dict[int, str], noun: str, log: Decisions
) -> Samples:
    """Leave out the samples at these places, and say why."""
    if not faults:
        return samples
    n_samples = len(samples.rows)
    kept = samples.take(~np.isin(np.arange(n_samples), list(faults)))
    reasons = " ".join(list(faults.values())[:10])
    note = f"Skipped {len(faults):,} of {n_samples:,} {noun}s: {reasons}"
    if kept.y is not None and len(set(kept.y)) < 2:
        raise log.error(f"fewer than two classes have a readable {noun}. {note}")
    if not len(kept.rows):
        raise log.error(f"there is no readable {noun}. {reasons}")
    log.notes.append(note)
    warnings.warn(note, stacklevel=6)
    if kept.y is not None and samples.y is not None and (lost := set(samples.y) - set(kept.y)):
        names = some(sorted(map(str, lost)))
        log.notes.append(f"Left out the classes with no readable {noun}: {names}.")
    return kept
