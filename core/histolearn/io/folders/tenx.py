"""Read Cell Ranger's three files: a matrix, its barcodes, and its features or genes."""

import re

from histolearn.io.decisions import Decisions
from histolearn.io.encoding import as_utf8
from histolearn.io.folders.listing import FolderEntry, some
from histolearn.io.formats.market import matrix_in
from histolearn.io.formats.single_cells import table_of_genes
from histolearn.io.options import Options
from histolearn.io.table import RawTable

_MATRIX = re.compile(r"(.*)matrix\.mtx(\.gz)?")


def tenx_files(entries: list[FolderEntry], prefix: str | None = None) -> list[FolderEntry]:
    """Each matrix whose name starts so, followed by its barcodes and its features."""
    by_name = {entry.name.removesuffix(".gz"): entry for entry in entries}
    found = []
    for entry in entries:
        if (match := _MATRIX.fullmatch(entry.name)) and prefix in (None, match[1]):
            barcodes = by_name.get(f"{match[1]}barcodes.tsv")
            features = by_name.get(f"{match[1]}features.tsv") or by_name.get(f"{match[1]}genes.tsv")
            if barcodes and features:
                found += [entry, barcodes, features]
    return found


def read_tenx(entries: list[FolderEntry], options: Options, log: Decisions) -> RawTable:
    files = tenx_files(entries)
    if len(files) > 3:
        matrices = some([entry.name for entry in files[::3]])
        raise log.error(f"there are several matrices: {matrices}. Give one of them.")
    barcodes, features = (
        [line.split("\t") for line in as_utf8(entry.read(), log).decode().splitlines() if line]
        for entry in files[1:]
    )
    # A feature's line has its identifier, its name and, since version 3, its type.
    genes = [line[:2][-1] for line in features]
    types = [line[2] for line in features if len(line) > 2]
    X = matrix_in(files[0].read(), log)
    return table_of_genes(X, genes, types, [line[0] for line in barcodes], log)
