"""The quadratic-chi form, with gallery rows in the vector lanes."""

from typing import Any

import numpy as np

from histolearn.kernels.runtime import kernel


@kernel
def quadratic_form(
    x: Any, tile: Any, scaled: Any, starts: Any, partners: Any, weights: Any, out: Any
) -> None:
    """Write DᵀAD for each column of `tile`, where D = (x − column) / `scaled`.

    A has a unit diagonal; (starts, partners, weights) is twice its strict lower triangle, as
    CSR. `scaled` is overwritten with D.
    """
    lanes = tile.shape[1]
    mixed = np.empty(lanes, tile.dtype)
    total = np.zeros(lanes, np.float64)
    for p in range(len(x)):
        own, value, column = scaled[p], x[p], tile[p]
        for lane in range(lanes):
            own[lane] = (value - column[lane]) / own[lane]
        for lane in range(lanes):
            mixed[lane] = own[lane]
        for entry in range(starts[p], starts[p + 1]):
            other, weight = scaled[partners[entry]], weights[entry]
            for lane in range(lanes):
                mixed[lane] += weight * other[lane]
        for lane in range(lanes):
            total[lane] += own[lane] * mixed[lane]
    for lane in range(len(out)):
        out[lane] = max(total[lane], 0.0)
