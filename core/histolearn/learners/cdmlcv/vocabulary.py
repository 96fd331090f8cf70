"""On wide data the maps learn a column for each common bin, and one that the rest share."""

import numpy as np
from scipy import sparse

MOST_NARROW_BINS = 8192  # beyond this, nothing may be dense in both the bins and the rows
_MOST_OWN_COLUMNS = 16384
_MOST_USEFUL = 1000
_FEWEST_ROWS = 3  # a bin that fewer rows fill could only be learned by heart


def is_wide(n_bins: int) -> bool:
    return n_bins > MOST_NARROW_BINS


def _separation(X: sparse.csr_array, codes: np.ndarray) -> np.ndarray:
    """The share of each bin's variance, in square roots, that lies between the classes."""
    n, sizes = len(codes), np.maximum(np.bincount(codes), 1)
    sums = sparse.csc_array((np.ones(n), codes, np.arange(n + 1))) @ X.sqrt()
    of_mean = sums.sum(axis=0) ** 2 / n
    return ((1 / sizes) @ sums**2 - of_mean) / (X.sum(axis=0) - of_mean + 1e-20)


class Vocabulary:
    """The column of a map that each bin uses. On narrow data each bin has its own."""

    def __init__(self, X: sparse.csr_array, codes: np.ndarray | None = None) -> None:
        self.size = self.n_bins = X.shape[1]
        self._columns: np.ndarray | None = None
        if is_wide(self.n_bins):
            filled = np.bincount(X.indices, minlength=self.n_bins)
            common = np.argsort(-filled, kind="stable")[:_MOST_OWN_COLUMNS]
            common = common[filled[common] >= _FEWEST_ROWS]
            if codes is not None and X.nnz > _MOST_USEFUL * X.shape[0]:  # long rows, as of genes
                common = common[np.argsort(-_separation(X, codes)[common], kind="stable")]
                common = common[:_MOST_USEFUL]
            common = np.sort(common)
            self._columns = np.full(self.n_bins, len(common), np.int32)
            self._columns[common] = np.arange(len(common))
            self.size = len(common) + 1

    def pooled(self, X: sparse.csr_array) -> sparse.csr_array:
        """Add up the bins that share a column."""
        if self._columns is None:
            return X
        arrays = X.data, self._columns[X.indices], X.indptr
        pooled = sparse.csr_array(arrays, (X.shape[0], self.size), copy=True)
        pooled.sum_duplicates()
        return pooled

    def for_each_bin(self, W: np.ndarray) -> np.ndarray:
        """Return the map that does to the bins what W does to the pooled ones."""
        return W if self._columns is None else W[self._columns]
