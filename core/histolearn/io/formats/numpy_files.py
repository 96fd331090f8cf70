"""Read NumPy's arrays and archives of them, without pickle."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.lib import format as npy
from scipy import sparse

from histolearn.datasets import limits
from histolearn.io.cells import tidy_labels
from histolearn.io.decisions import Decisions
from histolearn.io.formats.arrays import table_of_arrays
from histolearn.io.options import Options
from histolearn.io.table import RawTable, table_of_cells

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")
_COORDINATE_PARTS = ("data", "row", "col", "shape")


def read_npy(path: Path, options: Options, log: Decisions) -> RawTable:
    """Read a matrix, or the vector of labels that goes with one."""
    with log.parsing(".npy"), path.open("rb") as stream:
        array = _read_array(stream, log)
    if array.ndim == 1 or array.shape[1:] == (1,):
        labels = pd.DataFrame({"label": tidy_labels(array.ravel())})
        return table_of_cells(labels, lambda row: f"entry {row + 1}")
    return table_of_arrays({"X": array.reshape(len(array), -1)}, options, log)


def read_npz(path: Path, options: Options, log: Decisions) -> RawTable:
    """Read a matrix and its labels, as `numpy.savez` or `scipy.sparse.save_npz` writes them."""
    arrays: dict[str, Any] = {}
    with log.parsing(".npz"), zipfile.ZipFile(path) as archive:
        limits.check_archive(path)
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as stream:
                arrays[member.removesuffix(".npy")] = _read_array(stream, log)
        if all(part in arrays for part in _SPARSE_PARTS):
            *parts, size = (arrays.pop(part) for part in _SPARSE_PARTS)
            by_column = arrays.pop("format", np.array("csr")).astype(str) == "csc"
            build = sparse.csc_matrix if by_column else sparse.csr_matrix
            arrays["data"] = build(tuple(parts), shape=tuple(size))
            arrays["data"].check_format()
        elif all(part in arrays for part in _COORDINATE_PARTS):
            values, rows, columns, size = (arrays.pop(part) for part in _COORDINATE_PARTS)
            arrays.pop("format", None)
            limits.check_sparse(len(values), tuple(size), log.name)
            arrays["data"] = sparse.csr_matrix((values, (rows, columns)), tuple(size), dtype=float)
    return table_of_arrays(arrays, options, log)


def _read_array(stream: IO[bytes], log: Decisions) -> np.ndarray:
    is_old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(stream)
    limits.CELLS.check(math.prod(shape), log.name)
    limits.UNPACKED.check(math.prod(shape) * dtype.itemsize, log.name)
    if dtype.hasobject:
        raise log.error(
            "pickled objects are never loaded, as they can run code. Save plain arrays, such as "
            "y.astype(str)."
        )
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)
