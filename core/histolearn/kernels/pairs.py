"""χ² and its gradient over listed pairs, in the direct form. Row −1 stands for no pair."""

from typing import Any

import numpy as np

from histolearn.kernels.runtime import kernel, run_shares, thread_count

_TINY = np.float32(1e-37)  # makes 0/0 = 0 without a branch
_NEGLIGIBLE_WEIGHT = 1e-20  # skipped, as products with less would be slow subnormals
_BIN_BLOCK = 128


@kernel
def _distances(left: Any, right: Any, others: Any, out: Any, share: int, shares: int) -> None:
    for i in range(len(left) * share // shares, len(left) * (share + 1) // shares):
        for slot in range(others.shape[1]):
            j = others[i, slot]
            total = np.float32(0)
            if j >= 0:
                for p in range(left.shape[1]):
                    gap = left[i, p] - right[j, p]
                    total += gap * gap / max(left[i, p] + right[j, p], _TINY)
            out[i, slot] = 0.5 * total


def pair_distances(
    left: np.ndarray, right: np.ndarray, others: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """Return χ²(left[i], right[others[i, slot]]), and 0 where there is no pair."""
    out = np.empty(others.shape, left.dtype)
    threads = thread_count(n_jobs, others.size * left.shape[1])
    run_shares(_distances, threads, left, right, np.ascontiguousarray(others), out)
    return out


@kernel
def _gradient(
    Z: Any, first: int, others: Any, weights: Any, G: Any, share: int, shares: int
) -> None:
    # Threads own blocks of bins, so no two write one cell and the order of the sums is fixed.
    half = np.float32(0.5)
    own = np.empty(_BIN_BLOCK, Z.dtype)
    for start in range(share * _BIN_BLOCK, Z.shape[1], shares * _BIN_BLOCK):
        width, offset = np.uint64(min(_BIN_BLOCK, Z.shape[1] - start)), np.uint64(start)
        for row in range(len(others)):
            i = first + row
            for p in range(width):
                own[p] = 0
            for slot in range(others.shape[1]):
                j, weight = others[row, slot], weights[row, slot]
                if j < 0 or abs(weight) < _NEGLIGIBLE_WEIGHT:
                    continue
                for p in range(width):
                    x, y = Z[i, offset + p], Z[j, offset + p]
                    t = (x - y) / max(x + y, _TINY)
                    own[p] += weight * (t - half * t * t)
                    G[j, offset + p] -= weight * (t + half * t * t)
            for p in range(width):
                G[i, offset + p] += own[p]


def add_pair_gradient(
    G: np.ndarray,
    Z: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    n_jobs: int | None,
    first: int = 0,
) -> None:
    """Add to G the gradient in Z of Σ weights[i, slot] χ²(Z[first + i], Z[others[i, slot]])."""
    threads = min(thread_count(n_jobs, others.size * Z.shape[1]), -(-Z.shape[1] // _BIN_BLOCK))
    weights = np.ascontiguousarray(weights, Z.dtype)
    run_shares(_gradient, threads, Z, first, np.ascontiguousarray(others), weights, G)
