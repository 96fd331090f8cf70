"""htseq-count and STAR: genes in rows, beside counters of the reads that fit no gene."""

from histolearn.io.table import RawTable, Roles

_REASONS = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
# Before its version 0.5.4, HTSeq wrote no underscores.
_COUNTERS = {*_REASONS, *(f"__{reason}" for reason in _REASONS)}
_COUNTERS |= {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}


def roles_of(table: RawTable) -> Roles | None:
    first = table.names[0]
    if not table.words[[0, -1], 0].any():
        return None
    cells = table.cells(first)
    counters = [cell for cell in (*cells[:4], *cells[-5:]) if cell in _COUNTERS]
    if not any("_" in counter for counter in counters):
        return None
    not_bins = dict.fromkeys(counters, "reads that fit no gene")
    return Roles(tool="HTSeq or STAR", transpose=True, ids=first, not_bins=not_bins)
