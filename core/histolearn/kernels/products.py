"""Sparse times dense. Histograms are mostly zeros, and unlike BLAS the order of sums is fixed."""

from typing import Any

import numpy as np

from histolearn.kernels.runtime import kernel, run_shares, thread_count

_COLUMN_BLOCK = 128  # this many columns of the dense factor stay in the second-level cache


@kernel
def _product(
    starts: Any, columns: Any, values: Any, dense: Any, out: Any, share: int, shares: int
) -> None:
    total = np.empty(_COLUMN_BLOCK, out.dtype)
    for first in range(0, out.shape[1], _COLUMN_BLOCK):
        width, offset = np.uint64(min(_COLUMN_BLOCK, out.shape[1] - first)), np.uint64(first)
        for i in range(len(out) * share // shares, len(out) * (share + 1) // shares):
            for p in range(width):
                total[p] = 0
            at, stop = starts[i], starts[i + 1]
            while at + 4 <= stop:
                a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
                u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
                for p in range(width):
                    q = offset + p
                    total[p] += (
                        u * dense[a, q] + v * dense[b, q] + w * dense[c, q] + x * dense[d, q]
                    )
                at += 4
            for rest in range(at, stop):
                a, u = columns[rest], values[rest]
                for p in range(width):
                    total[p] += u * dense[a, offset + p]
            for p in range(width):
                out[i, offset + p] = total[p]


class SparseRows:
    """A CSR matrix in the one layout that the kernel is compiled for."""

    def __init__(self, matrix: Any, dtype: Any) -> None:
        self.shape = matrix.shape
        self._starts = matrix.indptr.astype(np.int64)
        self._columns = matrix.indices.astype(np.uint32)
        self._values = matrix.data.astype(dtype)

    def times(self, dense: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """Return the product with a dense matrix."""
        dense = np.require(dense, self._values.dtype, "CW")
        out = np.empty((self.shape[0], dense.shape[1]), dense.dtype)
        threads = thread_count(n_jobs, len(self._values) * dense.shape[1] / 2)
        run_shares(_product, threads, self._starts, self._columns, self._values, dense, out)
        return out
