"""The quadratic-chi distances of Pele and Werman (2010)."""

import numpy as np
from scipy import sparse

from histolearn.kernels.quadratic import quadratic_form
from histolearn.kernels.runtime import run_shares, thread_count

_LANES = 64


class QuadraticChi:
    """√(DᵀAD), with D = (x − y) / ((x + y)A)^exponent and A = 1 − ground / max(ground)."""

    block_rows = 16

    def __init__(self, gallery: np.ndarray, ground: np.ndarray, exponent: float) -> None:
        similarity = (1 - ground / (ground.max() or 1)).astype(gallery.dtype)
        self._similarity = sparse.csr_array(similarity)
        lower = sparse.tril(self._similarity, -1, format="csr")
        self._lower = lower.indptr, lower.indices, 2 * lower.data
        self._exponent, self._size = exponent, len(gallery)
        padded = np.pad(gallery, ((0, -len(gallery) % _LANES), (0, 0)))
        self._tiles, self._spread_tiles = (
            np.ascontiguousarray(rows.reshape(-1, _LANES, len(ground)).transpose(0, 2, 1))
            for rows in (padded, self._spread(padded))
        )

    def _spread(self, rows: np.ndarray) -> np.ndarray:
        # (x + y)A = xA + yA, so each row is multiplied once. The floor makes 0/0 = 0.
        return np.maximum(rows @ self._similarity, np.finfo(rows.dtype).tiny * 1e6)

    def distances(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        out = np.empty((len(X), self._size), X.dtype)
        threads = min(thread_count(n_jobs, out.size * X.shape[1]), len(self._tiles))
        run_shares(self._fill, threads, X, self._spread(X), out)
        return np.sqrt(out, out=out)

    def _fill(
        self, X: np.ndarray, spread: np.ndarray, out: np.ndarray, share: int, shares: int
    ) -> None:
        scale = np.empty_like(self._tiles[0])
        for tile in range(share, len(self._tiles), shares):
            columns = slice(tile * _LANES, (tile + 1) * _LANES)
            for i, x in enumerate(X):
                np.add(self._spread_tiles[tile], spread[i, :, None], out=scale)
                scale **= self._exponent  # NumPy's power is vectorised, and numba's is not
                quadratic_form(x, self._tiles[tile], scale, *self._lower, out[i, columns])
