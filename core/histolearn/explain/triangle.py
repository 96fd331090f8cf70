"""Histograms of three bins, which are the points of a triangle."""

from functools import cache
from typing import NamedTuple

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike

from histolearn.distances import pairwise
from histolearn.distances.neighbors import VOTERS, knn_error, nearest

# The first bin is at the top.
CORNERS = np.array([[0.5, np.sqrt(3) / 2], [0, 0], [1, 0]])
CENTRE = np.full(3, 1 / 3)
MOVED_MASS = 0.05
_RADII = np.array([0.1, 0.2, 0.3, 0.4])
# At the centre χ² is about ¾ of the squared Euclidean distance, so there the contours agree.
LEVELS = {"euclidean": _RADII, "chi2": 0.75 * _RADII**2}


class Move(NamedTuple):
    """What it costs to move `MOVED_MASS` from one bin to another."""

    source: int
    target: int
    end: np.ndarray
    costs: dict[str, float]  # by metric


def to_plane(histograms: ArrayLike) -> np.ndarray:
    return np.asarray(histograms) @ CORNERS


def from_plane(place: ArrayLike) -> np.ndarray:
    """Return the histogram at a place, or one on the edge for a place outside."""
    shares = np.linalg.solve(np.vstack([CORNERS.T, np.ones(3)]), np.append(place, 1)).clip(0)
    return shares / shares.sum()


def with_share(histogram: ArrayLike, index: int, share: float) -> np.ndarray:
    """Set one bin, and rescale the others so that the sum stays 1."""
    others = np.delete(np.asarray(histogram, float), index)
    if others.sum() < 1e-9:
        others = np.ones_like(others)
    return np.insert(others * (1 - share) / others.sum(), index, share)


def move_cost(point: ArrayLike) -> Move:
    """Move mass from the fullest bin to the emptiest, and measure how far that is."""
    start = np.array(point, float)
    start /= start.sum()
    source, *_, target = map(int, np.argsort(-start, kind="stable"))
    end = start + MOVED_MASS * (np.eye(3)[target] - np.eye(3)[source])
    costs = {metric: pairwise([start], [end], metric).item() for metric in LEVELS}
    return Move(source, target, end, costs)


@cache
def _mesh() -> np.ndarray:
    """Histograms that cover the triangle, densest at the edges, where χ² bends most."""
    steps = (1 - np.cos(np.linspace(0, np.pi, 91))) / 2
    first, split = np.meshgrid(steps, steps)
    return np.stack([first, (1 - first) * split, (1 - first) * (1 - split)], axis=-1)


def balls(point: ArrayLike, metric: str) -> list[np.ndarray]:
    """Outline, in the plane, the histograms within each of the metric's `LEVELS` of a point."""
    mesh = _mesh()
    distances = pairwise([point], mesh.reshape(-1, 3), metric, n_jobs=1).reshape(mesh.shape[:2])
    x, y = np.moveaxis(to_plane(mesh), -1, 0)
    contours = contour_generator(x, y, distances, fill_type="OuterCode")
    # Both distances are convex, so a ball is one piece.
    return [np.asarray(contours.filled(-1, level)[0][0]) for level in LEVELS[metric]]


def mixed(histograms: ArrayLike, mix: ArrayLike) -> np.ndarray:
    """Apply a 3 × 3 L, which may be given flat, row by row."""
    return np.asarray(histograms) @ np.reshape(mix, (3, 3)).T


def mixed_error(X: np.ndarray, y: np.ndarray, mix: ArrayLike) -> float:
    """Return the leave-one-out 3-NN error under χ²(Lx, Ly), in per cent."""
    codes = np.unique(y, return_inverse=True)[1]
    rows = mixed(X, mix).round(12)  # rounding noise must not tell collapsed rows apart
    return knn_error(codes[nearest(None, rows, VOTERS, n_jobs=1)[0]], codes)


def lattice(steps: int) -> np.ndarray:
    """Return the histograms whose shares are whole multiples of 1 / `steps`."""
    counts = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    return np.array(counts) / steps
