"""Gradient orientations, pooled over a grid of cells."""

import numpy as np

from histolearn.kernels.runtime import kernel

ORIENTATIONS = 8
CELL, PATCH_CELLS = 4, 4
PATCH = CELL * PATCH_CELLS
_CLIP = 0.2  # Lowe's cap on one entry of a unit descriptor
_FLAT = 32.0  # a patch with less gradient than this is noise, and is not scaled up to unit length


def pooled_gradients(pixels: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Shape (rows, columns, 8). In a colour image, each pixel's steepest channel counts."""
    return _pool(np.ascontiguousarray(np.atleast_3d(pixels), dtype=np.float32), rows, columns)


def whole_cells(grey: np.ndarray) -> np.ndarray:
    """Extend the edges so that the image is a whole number of cells, and at least one patch."""
    padding = [(0, max(PATCH - side, -side % CELL)) for side in grey.shape]
    return np.pad(grey, padding, mode="edge")


def dense_descriptors(grey: np.ndarray) -> np.ndarray:
    """A SIFT descriptor of the patch at each cell of `whole_cells`: shape (rows, columns, 128)."""
    return _describe(pooled_gradients(grey, grey.shape[0] // CELL, grey.shape[1] // CELL))


def sift_normalised(descriptor: np.ndarray) -> np.ndarray:
    clipped = np.minimum(descriptor, _CLIP * np.linalg.norm(descriptor))
    return clipped / (np.linalg.norm(clipped) or 1)


@kernel
def _pool(image: np.ndarray, rows: int, columns: int) -> np.ndarray:
    height, width, channels = image.shape
    # A border of cells takes the shares that fall outside.
    cells = np.zeros((rows + 2, columns + 2, ORIENTATIONS), dtype=np.float32)
    for y in range(height):
        row = (y + 0.5) * rows / height + 0.5
        top, above, below = int(row), max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            steepest = dx = dy = 0.0
            for c in range(channels):
                across = image[y, min(x + 1, width - 1), c] - image[y, max(x - 1, 0), c]
                up = image[above, x, c] - image[below, x, c]
                if across * across + up * up > steepest:
                    steepest, dx, dy = across * across + up * up, across, up
            if steepest == 0:
                continue
            turn = np.arctan2(dy, dx) * (ORIENTATIONS / (2 * np.pi)) + ORIENTATIONS
            column = (x + 0.5) * columns / width + 0.5
            left, first, size = int(column), int(turn), np.sqrt(steepest)
            for i in range(2):
                for j in range(2):
                    share = size * abs(1 - i - (row - top)) * abs(1 - j - (column - left))
                    cells[top + i, left + j, first % ORIENTATIONS] += share * (first + 1 - turn)
                    cells[top + i, left + j, (first + 1) % ORIENTATIONS] += share * (turn - first)
    return cells[1:-1, 1:-1].copy()


@kernel
def _describe(cells: np.ndarray) -> np.ndarray:
    rows, columns = cells.shape[0] - PATCH_CELLS + 1, cells.shape[1] - PATCH_CELLS + 1
    run = PATCH_CELLS * ORIENTATIONS
    lines = cells.reshape(cells.shape[0], -1)
    descriptors = np.zeros((rows, columns, PATCH_CELLS * run), dtype=np.float32)
    for row in range(rows):
        for column in range(columns):
            out, energy, clipped = descriptors[row, column], np.float32(0), np.float32(0)
            for i in range(PATCH_CELLS):
                source, target = lines[row + i, column * ORIENTATIONS :], out[i * run :]
                for k in range(run):
                    target[k] = source[k]
                    energy += source[k] * source[k]
            if energy == 0:
                continue
            cap = np.float32(_CLIP * np.sqrt(energy))
            for k in range(len(out)):
                out[k] = min(out[k], cap)
                clipped += out[k] * out[k]
            scale = np.float32(min(1.0, np.sqrt(energy) / _FLAT) / np.sqrt(clipped))
            for k in range(len(out)):
                out[k] *= scale
    return descriptors
