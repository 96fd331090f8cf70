"""Apply what the tool that wrote a table declares about it."""

from dataclasses import replace

import numpy as np

from histolearn.io.cells import as_names
from histolearn.io.decisions import Decisions
from histolearn.io.options import Options
from histolearn.io.table import RawTable, Roles
from histolearn.io.tools import declared_roles
from histolearn.io.tools.metaphlan import are_clades


def with_declared_roles(table: RawTable, options: Options, log: Decisions) -> RawTable:
    if not len(table):
        raise log.error("there are no samples below the header. Is the file cut off?")
    if are_clades(table.bin_names or table.names):
        table = replace(table, roles=replace(table.roles, has_all_ranks=True))
    if table.declares_bins:
        return table
    if len(table.names) < 2 and options.wants_labels:
        raise log.error("there is one column only. A table needs a label column and bins.")
    roles = declared_roles(table) if table.roles == Roles() else None
    if roles is None:
        return table
    log.notes.append(f"The table has the layout of {roles.tool}.")
    names = [roles.renamed.get(name, name) for name in table.names]
    if len(set(names)) == len(names):
        former, read_column = dict(zip(names, table.names, strict=True)), table.read_column
        table = replace(table, names=names, read_column=lambda name: read_column(former[name]))
    table = replace(table, roles=roles)
    if roles.cutoffs is None:
        return table
    cutoffs = np.array(as_names(table.cells(roles.cutoffs)))
    choices = list(dict.fromkeys(cutoffs.tolist()))
    if len(choices) == 1:
        return table
    doubt = "it lists the samples once for each of several cut-offs."
    return table.take(cutoffs == log.pick("cutoff", options.cutoff, choices, None, doubt))
