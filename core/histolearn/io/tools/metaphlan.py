"""MetaPhlAn: a row for each clade at every rank, such as k__Bacteria|p__Firmicutes."""

import re
from collections.abc import Sequence

from histolearn.io.cells import as_names
from histolearn.io.table import RawTable, Roles

_ABOUT_CLADES = ("NCBI_tax_id", "clade_taxid", "additional_species", "coverage")


def are_clades(names: Sequence[str]) -> bool:
    return 2 * sum(bool(re.match(r"[kd]__[^|;]+\|", name)) for name in names[:50]) > len(names[:50])


def roles_of(table: RawTable) -> Roles | None:
    first = table.names[0]
    if not table.words[-1, 0] or not are_clades(as_names(table.cells(first)[:50])):
        return None
    return Roles(
        tool="MetaPhlAn",
        transpose=True,
        ids=first,
        kinds={name: "aside" for name in _ABOUT_CLADES if name in table.position},
        has_all_ranks=True,
    )
