"""mothur's shared file: a row for each cut-off and sample."""

from histolearn.io.table import RawTable, Roles


def roles_of(table: RawTable) -> Roles | None:
    if len(table.names) < 4:
        return None
    cutoff, sample, n_bins = table.names[:3]
    if (cutoff.casefold(), sample.casefold()) != ("label", "group"):
        return None
    if not n_bins.casefold().startswith("num"):
        return None
    kinds = {cutoff: "aside", n_bins: "aside"}
    return Roles(tool="mothur", transpose=False, ids=sample, cutoffs=cutoff, kinds=kinds)
