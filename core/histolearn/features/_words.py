"""Features that rest on a learned codebook of dense SIFT descriptors."""

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from histolearn.features._gradients import CELL, PATCH, dense_descriptors, whole_cells
from histolearn.features.base import ImageFeatures, ProgressCallback
from histolearn.features.pixels import grey
from histolearn.kernels.coding import pooled_codes, squared_distances
from histolearn.learners.common.checks import check_integer

_MOST_IMAGES = 500
_PATCHES_PER_WORD = 100
_ITERATIONS = 10
_Seed = int | np.random.RandomState | None


class _Codebook(ImageFeatures):
    learned = True
    n_words: int
    random_state: _Seed
    word_pictures_: np.ndarray | None = None

    def without_samples(self) -> tuple[Self, str]:
        """The step without its crops of the training images, which only illustrate the words."""
        bare = copy.copy(self)
        bare.word_pictures_ = None
        return bare, ""

    def _word_pictures(self) -> tuple[np.ndarray, ...]:
        return () if self.word_pictures_ is None else tuple(self.word_pictures_)

    def _learn(self, images: Sequence[Any], progress: ProgressCallback | None) -> None:
        n_words = check_integer("n_words", self.n_words, 1)
        rng = check_random_state(self.random_state)
        chosen = [images[row] for row in rng.permutation(len(images))[:_MOST_IMAGES]]
        per_image = math.ceil(n_words * _PATCHES_PER_WORD / len(chosen))
        each = self._each(chosen, "Learning visual words", progress)
        samples = [_sample(pixels, per_image, rng) for pixels in each]
        descriptors, patches = map(np.concatenate, zip(*samples, strict=True))
        # Drawings repeat patches, and words that start alike would stay alike.
        distinct = list({row.tobytes(): n for n, row in enumerate(descriptors)}.values())
        descriptors, patches = descriptors[distinct], patches[distinct]
        seeds = descriptors[rng.permutation(len(descriptors))[:n_words]]
        means = KMeans(len(seeds), init=seeds, n_init=1, max_iter=_ITERATIONS)
        # One thread, since the order of k-means' sums would otherwise follow the thread count.
        with threadpool_limits(1, user_api="openmp"):
            self.words_ = np.ascontiguousarray(means.fit(descriptors).cluster_centers_)
        self.word_pictures_ = patches[squared_distances(descriptors, self.words_).argmin(axis=0)]

    def _distances(self, pixels: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
        """From each patch to each word, and the shape of the patches' grid."""
        descriptors = dense_descriptors(whole_cells(grey(pixels)))
        flat = descriptors.reshape(-1, descriptors.shape[2])
        if self.words_.shape[1:] != flat.shape[1:]:
            raise ValueError("The codebook does not match the descriptors; fit this step again.")
        return squared_distances(flat, self.words_), descriptors.shape[:2]


class VisualWords(_Codebook):
    """Count an image's 16 × 16 patches by their nearest word in a k-means codebook.

    Parameters
    ----------
    n_words : int
        The codebook's size. It is smaller if the images have fewer distinct patches.
    random_state : int, RandomState or None
        Picks the patches that the words are learned from.
    verbose : bool, optional
        Whether to show a progress bar. By default, only on a terminal.

    Attributes
    ----------
    words_ : ndarray of shape (n_words, 128)
        The words, as SIFT descriptors.
    word_pictures_ : ndarray of shape (n_words, 16, 16)
        The training patch that is most like each word. A model file has them only with a gallery.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(3, 32, 32), dtype=np.uint8)
    >>> VisualWords(8).fit_transform(images).sum(axis=1).tolist()
    [25.0, 25.0, 25.0]
    """

    label = "Visual words"
    explanation = (
        "Learns typical small grey patches from the training images and counts them, wherever "
        "they lie: it suits textures and objects that move about."
    )

    def __init__(
        self, n_words: int = 256, *, random_state: _Seed = 0, verbose: bool | None = None
    ) -> None:
        self.n_words = n_words
        self.random_state = random_state
        self.verbose = verbose

    def _bin_pictures(self) -> tuple[np.ndarray, ...] | None:
        return self._word_pictures() or None

    def _names(self) -> list[str]:
        return [f"word {word}" for word in range(len(self.words_))]

    def _histogram(self, pixels: np.ndarray) -> np.ndarray:
        return np.bincount(self._distances(pixels)[0].argmin(axis=1), minlength=len(self.words_))


class LLCPyramid(_Codebook):
    """Locality-constrained linear coding, max-pooled over a spatial pyramid.

    Negative weights are pooled as 0, so that a row is a histogram. Rows have unit length.

    Parameters
    ----------
    n_words : int
        The codebook's size. It is smaller if the images have fewer distinct patches.
    n_neighbors : int
        How many words code each patch.
    levels : int
        The pyramid's depth: 3 gives grids of 1 × 1, 2 × 2 and 4 × 4, or 21 regions.
    random_state : int, RandomState or None
        Picks the patches that the words are learned from.
    verbose : bool, optional
        Whether to show a progress bar. By default, only on a terminal.

    Attributes
    ----------
    words_, word_pictures_ : ndarray
        As in `VisualWords`.
    word_distances_ : ndarray of shape (n_words, n_words)
        The squared distances between the words.

    See Also
    --------
    VisualWords : Plain counts of the nearest word.

    References
    ----------
    J. Wang, J. Yang, K. Yu, F. Lv, T. Huang and Y. Gong, "Locality-constrained linear coding
    for image classification", CVPR 2010.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(3, 32, 32), dtype=np.uint8)
    >>> LLCPyramid(10).fit_transform(images).shape
    (3, 210)
    """

    label = "LLC with a spatial pyramid"
    explanation = (
        "Learns typical small grey patches, and records how strongly each shows in each region "
        "of the image: it keeps the layout, but its thousands of bins train slowly."
    )

    def __init__(
        self,
        n_words: int = 200,
        *,
        n_neighbors: int = 5,
        levels: int = 3,
        random_state: _Seed = 0,
        verbose: bool | None = None,
    ) -> None:
        self.n_words = n_words
        self.n_neighbors = n_neighbors
        self.levels = levels
        self.random_state = random_state
        self.verbose = verbose

    def _learn(self, images: Sequence[Any], progress: ProgressCallback | None) -> None:
        # Check the parameters before the slow part.
        self._sides()
        self._neighbors()
        super()._learn(images, progress)
        self.word_distances_ = squared_distances(self.words_, self.words_)

    def _sides(self) -> list[int]:
        if check_integer("levels", self.levels, 1) > 5:
            raise ValueError(f"levels must be 1 to 5, not {self.levels}; finer regions are empty.")
        return [2**level for level in range(self.levels)]

    def _neighbors(self) -> int:
        return check_integer("n_neighbors", self.n_neighbors, 1)

    def _bin_pictures(self) -> tuple[np.ndarray, ...] | None:
        return self._word_pictures() * sum(side**2 for side in self._sides()) or None

    def _names(self) -> list[str]:
        return [
            f"word {word} in row {row}, column {column} of {side} × {side}"
            for side in self._sides()
            for row, column, word in np.ndindex(side, side, len(self.words_))
        ]

    def _histogram(self, pixels: np.ndarray) -> np.ndarray:
        distances, grid = self._distances(pixels)
        if self.word_distances_.shape != (len(self.words_),) * 2:
            raise ValueError("word_distances_ does not match the codebook; fit this step again.")
        regions, n_regions = [], 0
        for side in self._sides():
            rows, columns = ((2 * np.arange(n) + 1) * side // (2 * n) for n in grid)
            regions.append(n_regions + (rows[:, None] * side + columns).ravel())
            n_regions += side**2
        k = min(self._neighbors(), len(self.words_))
        codes = pooled_codes(distances, self.word_distances_, np.stack(regions, 1), n_regions, k)
        return codes.ravel() / np.sqrt(np.square(codes).sum())


def _sample(
    pixels: np.ndarray, count: int, rng: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Some descriptors of an image, and the patches that they describe."""
    image = whole_cells(grey(pixels))
    descriptors = dense_descriptors(image)
    grid = descriptors.shape[:2]
    places = np.unravel_index(rng.permutation(grid[0] * grid[1])[:count], grid)
    return descriptors[places], sliding_window_view(image, (PATCH, PATCH))[::CELL, ::CELL][places]
