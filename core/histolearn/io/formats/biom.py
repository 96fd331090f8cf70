"""Read a BIOM table of microbes, as JSON (version 1) or HDF5 (version 2)."""

import json
from pathlib import Path

import pandas as pd

from histolearn.datasets import limits
from histolearn.extras import import_extra
from histolearn.io.decisions import Decisions
from histolearn.io.formats.hdf5 import checked_hdf5, is_hdf5
from histolearn.io.options import Options
from histolearn.io.table import RawTable, Roles, table_of_matrix

# The library insists on these, though they say nothing about the counts.
_OPTIONAL = {"date": None, "generated_by": None, "type": None}
_IDS = "#SampleID"


def read_biom(path: Path, options: Options, log: Decisions) -> RawTable:
    """Read the samples, their names, and what the file says about each."""
    biom = import_extra("biom", "biom", log.name)
    with log.parsing("BIOM"):
        if is_hdf5(path):
            with checked_hdf5(path, log.name) as file:
                table = biom.Table.from_hdf5(file)
        else:
            table = biom.Table.from_json(_OPTIONAL | json.loads(path.read_bytes()))
    limits.check_sparse(table.nnz, table.shape, log.name)
    about = pd.DataFrame([dict(sample) for sample in table.metadata(axis="sample") or ()])
    about = about.astype(object).map(lambda cell: str(cell) or None, na_action="ignore")
    columns = {**dict(about.items()), _IDS: table.ids("sample").astype(str)}
    bins = list(map(str, table.ids("observation")))
    return table_of_matrix(table.matrix_data.T, bins, columns, Roles(transpose=False, ids=_IDS))
