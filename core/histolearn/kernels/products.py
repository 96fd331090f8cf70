"""Sparse times dense. Histograms are mostly zeros, and unlike BLAS the order of sums is fixed."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from histolearn.kernels.runtime import aligned, intrinsic, kernel, run_shares, thread_count

_STRIP = 32  # this many columns are summed in registers
_STRIPS_PER_THREAD = 4


@intrinsic
def _combine(_: Any, columns: Any, values: Any, strip: Any, out: Any) -> Any:
    """Write Σ values[i] × strip[columns[i]] to `out`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        columns, values, strip, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, args, strict=True)
        )
        vector = ir.VectorType(out.data.type.pointee, _STRIP)
        index = ir.IntType(32)
        rows = builder.bitcast(strip.data, vector.as_pointer())
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, columns.nitems) as loop:
            column = builder.load(builder.gep(columns.data, [loop.index]))
            value = builder.load(builder.gep(values.data, [loop.index]))
            value = builder.insert_element(vector(None), value, index(0))
            value = builder.shuffle_vector(value, vector(None), ir.VectorType(index, _STRIP)(None))
            row = builder.load(builder.gep(rows, [column]), align=4)
            term = builder.fmul(value, row, flags=("contract",))
            builder.store(builder.fadd(builder.load(total), term, flags=("contract",)), total)
        builder.store(builder.load(total), builder.bitcast(out.data, vector.as_pointer()), align=4)

    return types.void(columns, values, strip, out), emit


@kernel
def _product(
    starts: Any, columns: Any, values: Any, dense: Any, out: Any, share: int, shares: int
) -> None:
    # A contiguous copy of the strip stays in the cache while every row passes over it.
    buffer, total = np.zeros((len(dense) + 1) * _STRIP, out.dtype), np.empty(_STRIP, out.dtype)
    skip = -np.int64(buffer.ctypes.data) % 64 // buffer.itemsize
    strip = buffer[skip : skip + len(dense) * _STRIP].reshape(len(dense), _STRIP)
    # Threads take strips in turn, or where there are too few for that, a run of rows each.
    top, bottom, turn, turns = 0, len(out), share, shares
    if out.shape[1] < _STRIPS_PER_THREAD * _STRIP * shares:
        top, bottom = len(out) * share // shares, len(out) * (share + 1) // shares
        turn, turns = 0, 1
    for first in range(turn * _STRIP, out.shape[1], turns * _STRIP):
        width, offset = np.uint64(min(_STRIP, out.shape[1] - first)), np.uint64(first)
        for i in range(len(dense)):
            for p in range(width):
                strip[i, p] = dense[i, offset + p]
        for i in range(np.uint64(top), np.uint64(bottom)):
            start, stop = starts[i], starts[i + np.uint64(1)]
            _combine(columns[start:stop], values[start:stop], strip, total)
            for p in range(width):
                out[i, offset + p] = total[p]


class SparseRows:
    """A CSR matrix in the one layout that the kernel is compiled for."""

    def __init__(self, matrix: Any, dtype: Any) -> None:
        self.shape = matrix.shape
        self._starts = matrix.indptr.astype(np.int64)
        self._columns = matrix.indices.astype(np.int32)
        self._values = matrix.data.astype(dtype)

    def times(self, dense: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """Return the product with a dense matrix."""
        dense = np.require(dense, self._values.dtype, ["C", "W"])
        out = aligned((self.shape[0], dense.shape[1]), dense.dtype)
        threads = thread_count(n_jobs, len(self._values) * max(_STRIP, dense.shape[1]) / 2)
        run_shares(_product, threads, self._starts, self._columns, self._values, dense, out)
        return out
