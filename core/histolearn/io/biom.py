"""Read a BIOM table of microbes, as JSON (version 1) or HDF5 (version 2)."""

import json
from pathlib import Path

import pandas as pd
from scipy import sparse

from histolearn.datasets import limits
from histolearn.extras import import_extra
from histolearn.io.decisions import Decisions
from histolearn.io.grid import Grid
from histolearn.io.hdf5 import check_hdf5, is_hdf5
from histolearn.io.matrix import Matrix

# The library insists on these, though they say nothing about the counts.
_OPTIONAL = {"date": None, "generated_by": None, "type": None}


def read_biom(path: Path) -> Matrix:
    """Read the samples, their names, and what the file says about each."""
    log = Decisions(path)
    biom = import_extra("biom", "biom", log.name)
    with log.parsing("BIOM"):
        if is_hdf5(path):
            with import_extra("h5py", "hdf5", log.name).File(path, "r") as file:
                check_hdf5(file, log.name)
                table = biom.Table.from_hdf5(file)
        else:
            table = biom.Table.from_json(_OPTIONAL | json.loads(path.read_bytes()))
    limits.check_sparse(table.nnz, table.shape, log.name)
    ids = tuple(map(str, table.ids("sample")))
    metadata = None
    if about := table.metadata(axis="sample"):
        frame = pd.DataFrame([dict(sample) for sample in about], index=ids, dtype=object)
        frame = frame.map(lambda cell: None if cell is None else str(cell) or None)
        frame.insert(0, "#SampleID", ids, allow_duplicates=True)
        frame.index = pd.RangeIndex(len(ids))
        metadata = Grid(frame, log, lambda row: f"sample {ids[row]!r}")
    X = sparse.csr_matrix(table.matrix_data.T, dtype=float)
    bins = tuple(map(str, table.ids("observation")))
    return Matrix(X, log, ids=ids, bins=bins, metadata=metadata)
