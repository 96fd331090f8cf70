"""Bracken: its table for one sample, and that of combine_bracken_outputs.py."""

import re

from histolearn.io.table import RawTable, Roles

_ENDING = re.compile(r"(\.bracken(\.\w+)?)?_num$")


def roles_of(table: RawTable) -> Roles | None:
    if table.names[:2] != ["name", "taxonomy_id"]:
        return None
    counts = [name for name in table.names if name.endswith("_num") or name == "new_est_reads"]
    if not counts:
        return None
    return Roles(
        tool="Bracken",
        transpose=True,
        ids="name",
        kinds={name: "aside" for name in table.names[1:] if name not in counts},
        renamed={name: _ENDING.sub("", name) for name in counts},
        settles_bins=True,
    )
