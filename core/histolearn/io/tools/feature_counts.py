"""featureCounts: six columns about each gene, any further attributes, and then the samples."""

from histolearn.io.table import RawTable, Roles

_ABOUT_GENES = ["Chr", "Start", "End", "Strand", "Length"]


def roles_of(table: RawTable) -> Roles | None:
    if table.names[1:6] != _ABOUT_GENES:
        return None
    kinds = dict.fromkeys(_ABOUT_GENES, "aside")
    ids = table.names[0]
    return Roles(tool="featureCounts", transpose=True, ids=ids, kinds=kinds, settles_bins=True)
