"""Likely hits and misses under χ², from one matrix product of the square roots."""

import numpy as np

from histolearn.kernels.runtime import kernel, one_blas_thread, run_shares, thread_count

_MOST_CELLS = 1 << 24


@kernel
def _closest(
    overlaps: np.ndarray,
    first: int,
    codes: np.ndarray,
    found: np.ndarray,
    share: int,
    shares: int,
) -> None:
    k = found.shape[1] // 2
    best = np.empty(2 * k, overlaps.dtype)
    for row in range(share, len(overlaps), shares):
        i = first + row
        best[:], found[i], bar = -1, -1, best.dtype.type(-1)
        for j in range(overlaps.shape[1]):
            if overlaps[row, j] <= bar:  # most rows can enter neither list
                continue
            start = 0 if codes[j] == codes[i] else k
            place, value = start + k - 1, overlaps[row, j]
            if value > best[place] and j != i:
                while place > start and best[place - 1] < value:
                    best[place], found[i, place] = best[place - 1], found[i, place - 1]
                    place -= 1
                best[place], found[i, place] = value, j
                bar = min(best[k - 1], best[-1])


def product_search(Z: np.ndarray, k: int, codes: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Each histogram's k hits and then k misses under the Hellinger distance; −1 for none."""
    roots, found = np.sqrt(Z), np.empty((len(Z), 2 * k), np.int32)
    size = max(1, _MOST_CELLS // len(Z))
    for first in range(0, len(Z), size):
        with one_blas_thread():
            overlaps = roots[first : first + size] @ roots.T
        run_shares(_closest, thread_count(n_jobs, overlaps.size), overlaps, first, codes, found)
    return found
