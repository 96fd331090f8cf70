"""Kraken's report on one sample, which has no header.

Its columns are a percentage, the reads in the clade, the reads of the taxon itself, perhaps two
counts of minimizers, the rank, the taxon's number and its name. The third counts each read once.
"""

import re

from histolearn.io.table import RawTable, Roles

_RANK = re.compile(r"[URDKPCOFGS-]\d*")


def roles_of(table: RawTable) -> Roles | None:
    if len(table.names) not in (6, 8) or table.names[0] != "column 1":
        return None
    ranks, taxa = table.cells(table.names[-3]), table.cells(table.names[-1])
    if not all(_RANK.fullmatch(str(rank)) for rank in ranks[:20]) or not table.gapless[:3].all():
        return None
    if not isinstance(taxa[0], str) or (table.values[:, 1] < table.values[:, 2]).any():
        return None
    return Roles(
        tool="Kraken",
        transpose=True,
        ids=table.names[-1],
        kinds={name: "aside" for name in table.names[:-1] if name != "column 3"},
        not_bins={"unclassified": "reads that fit no taxon"},
        settles_bins=True,
    )
