"""Work on a block of rows of a distance matrix: the smallest entries, and LMNN's impostors."""

from typing import Any

import numpy as np

from histolearn.kernels.runtime import kernel


@kernel
def smallest(distances: Any, out: Any) -> None:
    """Fill `out` with the columns of each row's smallest entries, in order; ties to the lower."""
    n = out.shape[1]
    for i in range(len(distances)):
        row, best = distances[i], out[i]
        limit = row[0]
        for j in range(len(row)):
            if j >= n and row[j] >= limit:
                continue
            place = min(j, n - 1)
            while place > 0 and row[best[place - 1]] > row[j]:
                best[place] = best[place - 1]
                place -= 1
            best[place] = j
            limit = row[best[min(j, n - 1)]]


@kernel
def impostor_hinge(to_misses: Any, reach: Any, per_target: Any, per_miss: Any) -> float:
    """Return Σ max(0, reach[i, j] − to_misses[i, l]), and count its active terms by j and by l."""
    total: Any = 0.0
    for i in range(len(reach)):
        for j in range(reach.shape[1]):
            active, limit = 0, reach[i, j]
            for miss in range(to_misses.shape[1]):
                excess = max(limit - to_misses[i, miss], np.float32(0))
                total += excess
                active += 1 if excess > 0 else 0
                per_miss[i, miss] += np.float32(excess > 0)
            per_target[i, j] = active
    return total
