"""What learners share whose L is several small maps, over plain χ²."""

from typing import Any

import numpy as np
from scipy import sparse

from histolearn.distances.histograms import Matrix, Rows, as_sparse_histograms
from histolearn.kernels.products import SparseRows
from histolearn.learners.cdmlcv.members import raised
from histolearn.learners.common.base import Learner


class StackedMaps(Learner):
    distance = "chi2"
    stacks_maps = True
    n_jobs: int | None
    best_params_: dict[str, Any]  # at least n_components and power
    _plain: sparse.csr_array | None = None  # the rows of L that follow `components_`, if sparse

    def rank(self) -> int:
        return int(self.best_params_["n_components"])

    def arrays_agree(self) -> bool:
        plain_fits = self._plain is None or self._plain.shape[1:] == (self.n_features_in_,)
        return plain_fits and super().arrays_agree()

    def input_power(self) -> float:
        return float(self.best_params_["power"])

    def matrix_columns(self, bins: np.ndarray) -> Matrix:
        if self._plain is None:
            return super().matrix_columns(bins)
        parts = [sparse.csr_array(super().matrix_columns(bins)), self._plain[:, bins]]
        return sparse.vstack(parts, format="csr")

    def beyond_components(self) -> list[str]:
        if self._plain is None or not self._plain.nnz:
            return super().beyond_components()
        return ["the rows of plain χ²", *super().beyond_components()]

    @property
    def _n_features_out(self) -> int:
        return len(self.components_) + (0 if self._plain is None else self._plain.shape[0])

    def _check_rows(self, X: Rows) -> tuple[sparse.csr_array, np.dtype]:
        return as_sparse_histograms(X)

    def _map(self, X: sparse.csr_array, dtype: np.dtype) -> Any:
        X = raised(X, self.best_params_["power"])
        if self._plain is None:
            return SparseRows(X, dtype).times(self.components_.T, self.n_jobs)
        # In L's own type and by SciPy, so that L is not copied.
        mapped = sparse.csr_array(X.astype(np.float32) @ self.components_.T)
        Z = sparse.hstack([mapped, X @ self._plain.T], format="csr", dtype=dtype)
        Z.sort_indices()
        return Z
