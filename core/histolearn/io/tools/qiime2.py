"""QIIME 2: a feature table as text, and the export of its bar plots."""

import re

from histolearn.io.table import RawTable, Roles

_LINEAGE = re.compile(r"([kd]|D_0)__|Unassigned|Unclassified|.*;")


def roles_of(table: RawTable) -> Roles | None:
    first, *others = table.names
    if re.fullmatch(r"#? ?OTU[ _]?ID", first):
        return Roles(tool="QIIME", transpose=True, ids=first)
    if first != "index" or not others or not _LINEAGE.match(others[0]):
        return None
    # The samples' metadata follow the lineages.
    kinds = {name: "side" for name in others if not _LINEAGE.match(name)}
    return Roles(tool="QIIME 2", transpose=False, ids=first, kinds=kinds, settles_bins=True)
