"""HUMAnN: each pathway or gene family, and below it its share in each species."""

import re

from histolearn.io.cells import as_names
from histolearn.io.table import RawTable, Roles

_ENDING = re.compile(r"_(Abundance|Coverage)(-RPKs|-CPM|-RELAB)?$")
_UNEXPLAINED = ("UNMAPPED", "UNINTEGRATED", "UNGROUPED", "READS_UNMAPPED")


def roles_of(table: RawTable) -> Roles | None:
    first = table.names[0]
    if not re.match(r"# ?(Pathway|Gene Family)", first):
        return None
    rows = as_names(table.cells(first))
    wholes = set(rows)
    not_bins = {row: "reads that fit nothing" for row in rows if row.split("|")[0] in _UNEXPLAINED}
    for row in rows:
        if "|" in row and row.split("|")[0] in wholes:
            not_bins.setdefault(row, "one species' part of another row")
    renamed = {name: _ENDING.sub("", name) for name in table.names[1:]}
    return Roles(
        tool="HUMAnN",
        transpose=True,
        ids=first,
        renamed=renamed,
        not_bins=not_bins,
        settles_bins=True,
    )
