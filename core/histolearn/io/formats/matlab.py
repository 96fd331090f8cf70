"""Read MATLAB files, of version 7.3 (HDF5) and older."""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatlabOpaque, matfile_version, varmats_from_mat

from histolearn.datasets import limits
from histolearn.io.decisions import Decisions
from histolearn.io.formats.arrays import table_of_arrays
from histolearn.io.formats.hdf5 import checked_hdf5, is_hdf5
from histolearn.io.options import Options
from histolearn.io.table import RawTable

_COMPRESSED = 15
# Stands for a string array, a categorical or a table, whose layout MathWorks does not publish.
_OBJECT = object()


def read_matlab(path: Path, options: Options, log: Decisions) -> RawTable:
    """Read a matrix and its labels. Cells and fields are named as in MATLAB: X{1}, data.X."""
    with log.parsing("MATLAB"):
        if is_hdf5(path):
            with checked_hdf5(path, log.name) as file:
                variables = _Hdf5Reader(log.name).read(file)
        else:
            variables = _read_classic(path)
        arrays = dict(pair for name, value in variables.items() for pair in _unnest(name, value))
    objects = [name for name, value in arrays.items() if value is _OBJECT]
    arrays = {name: value for name, value in arrays.items() if value is not _OBJECT}
    return table_of_arrays(arrays, options, log, objects)


def _read_classic(path: Path) -> dict[str, Any]:
    if matfile_version(path)[0] == 1:
        limits.UNPACKED.check(_unpacked_size(path), path.name)
    with path.open("rb") as file:
        # SciPy may call every object "None", so each variable is read apart.
        parts = varmats_from_mat(file) if matfile_version(path)[0] == 1 else [("", file)]
        variables = {}
        for name, part in parts:
            if name == "None":
                variables[loadmat(part)[name][0][0].decode()] = _OBJECT
                continue
            try:
                listed = whosmat(part)
            except TypeError:  # later releases name an object, but find no shape for it
                variables[name] = _OBJECT
                continue
            for _, shape, kind in listed:
                if kind != "sparse":
                    limits.CELLS.check(math.prod(shape), path.name)
            variables |= loadmat(part)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _unpacked_size(path: Path) -> int:
    """Add up the sizes that the variables declare, inflating only the tag of each."""
    total = 0
    with path.open("rb") as stream:
        layout = "<II" if stream.read(128).endswith(b"IM") else ">II"
        while len(tag := stream.read(8)) == 8:
            kind, size = struct.unpack(layout, tag)
            end = stream.tell() + size
            if kind == _COMPRESSED:
                inner = zlib.decompressobj().decompress(stream.read(min(size, 4096)), 8)
                size = struct.unpack(layout, inner)[1]
            total += size
            stream.seek(end)
    return total


def _unnest(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the plain arrays inside cells and structures."""
    if value is _OBJECT or isinstance(value, MatlabOpaque):
        yield name, _OBJECT
    elif isinstance(value, dict):
        for field, inner in value.items():
            yield from _unnest(f"{name}.{field}", inner)
    elif sparse.issparse(value):
        value.tocsc().check_format()
        yield name, value
    elif not isinstance(value, np.ndarray):
        return
    elif value.dtype.names:
        if value.size == 1:
            yield from _unnest(name, {field: value[field].item() for field in value.dtype.names})
    elif value.dtype != object:
        yield name, value
    else:
        cells = value.ravel(order="F")
        if all(isinstance(cell, np.ndarray) and cell.size <= 1 for cell in cells):
            yield name, np.array([str(cell.item()) if cell.size else "" for cell in cells])
        elif len(cells) > 1 and all(_is_row_like(cell, cells[0]) for cell in cells):
            yield name, np.array([cell.ravel() for cell in cells])
        else:
            for number, cell in enumerate(cells, 1):
                yield from _unnest(f"{name}{{{number}}}", cell)


def _is_row_like(cell: Any, other: Any) -> bool:
    numeric = isinstance(cell, np.ndarray) and cell.dtype.kind in "biuf"
    return numeric and cell.size in cell.shape and cell.shape == getattr(other, "shape", None)


class _Hdf5Reader:
    """Load version 7.3 into what `loadmat` gives, within the limits."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.unpacked = 0

    def read(self, node: Any) -> Any:
        import h5py

        if isinstance(node, h5py.Dataset):
            return self._array(node)
        keys = [key for key in node if not key.startswith("#")]
        fields = {key: self.read(node[key]) for key in keys}
        if "MATLAB_sparse" not in node.attrs:
            return fields
        parts = tuple(np.ravel(fields.get(key, [])) for key in ("data", "ir", "jc"))
        return sparse.csc_matrix(parts, shape=(int(node.attrs["MATLAB_sparse"]), len(parts[2]) - 1))

    def _array(self, node: Any) -> Any:
        import h5py

        self.unpacked += max(node.nbytes, 1000)  # The floor bounds cells that refer to each other.
        limits.UNPACKED.check(self.unpacked, self.name)
        limits.CELLS.check(node.size, self.name)
        if "MATLAB_object_decode" in node.attrs:
            return _OBJECT
        if node.attrs.get("MATLAB_empty"):
            return np.empty(0)
        array = np.asarray(node[()]).T
        if h5py.check_ref_dtype(node.dtype):
            cells = np.empty(array.shape, dtype=object)
            for index, reference in np.ndenumerate(array):
                cells[index] = self.read(node.file[reference])
            return cells
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in array])
        return array
