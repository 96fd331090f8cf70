"""Take the groups of related samples from the column that the caller or the format names."""

import numpy as np
import pandas as pd

from histolearn.io.cells import as_names, tidy_labels
from histolearn.io.layout.columns import GROUPS, LABEL, Columns
from histolearn.io.layout.names import name_parts
from histolearn.io.options import NONE


def find_groups(columns: Columns, ids: list[str] | None) -> np.ndarray | None:
    """Where none is named, the columns that repeat are offered, and `related` tests them."""
    log, parts = columns.log, name_parts(ids or [])
    given = columns.options.groups or columns.table.roles.groups
    offered = {
        name: columns.table.cells(name)
        for name, kind in columns.kinds.items()
        if kind in ("code", "category", "date", "name", "side") and name not in columns.jobs
    }
    if columns.join is not None:
        offered |= columns.join.coded_columns()
    likely = [n for n, cells in offered.items() if n not in columns.jobs and _repeats(cells)]
    if given in (None, NONE):
        if likely or given is not None:
            log.pick("groups", given, [NONE, *likely], NONE)
        return None
    name = given if given in parts else columns.find(given)
    if name is None:
        others = likely or [*columns.joined(), *columns.kinds]
        raise log.ask(f"groups cannot be {given!r}.", "groups", others)
    if columns.jobs.get(name) == LABEL:
        raise log.ask(
            f"{name!r} cannot be both the label and the groups.", "groups", [*likely, NONE]
        )
    log.pick("groups", name, dict.fromkeys([NONE, *likely, name]))
    cells = parts[name] if name in parts else columns.take(name, GROUPS)
    groups = named_groups(cells)
    if n_alone := as_names(cells).count(""):
        log.notes.append(f"Samples with no {name!r}, each a group alone: {n_alone:,}.")
    log.notes.append(f"The groups are in {name!r}; there are {len(set(groups)):,}.")
    return groups


def named_groups(cells: np.ndarray) -> np.ndarray:
    """A sample with no group is a group of its own."""
    names = [name or f"(no group {row})" for row, name in enumerate(as_names(cells), 1)]
    return tidy_labels(np.array(names, dtype=object))


def _repeats(cells: np.ndarray) -> bool:
    codes, distinct = pd.factorize(cells)
    return bool(3 <= len(distinct) < (codes >= 0).sum())
