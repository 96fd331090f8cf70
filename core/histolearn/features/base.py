"""What the image transformers share."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, ClassVar, Self

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from histolearn.features.pixels import as_pixels

ProgressCallback = Callable[[int, int, str], object]


class ImageFeatures(TransformerMixin, BaseEstimator):
    """Images in, a float32 histogram for each out. No row depends on the other images."""

    label: ClassVar[str]
    explanation: ClassVar[str]  # one sentence, for someone who must choose among the features
    learned: ClassVar[bool] = False
    verbose: bool | None
    training_rows_: np.ndarray  # set by whoever fits the step on rows of a Dataset
    white_: float | None = None  # in images of more than 8 bits; set by the reader of a set

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the codebook, if there is one, from a sequence of images."""
        self._learn(_as_sequence(X), None)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return a histogram for each image: a uint8 array, a PIL image or a path."""
        return self._histograms(_as_sequence(X), None)

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, then transform the same images."""
        images = _as_sequence(X)
        return self.fit(images).transform(images)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each bin."""
        check_is_fitted(self)
        return np.array(self._names(), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.learned
        tags.input_tags.three_d_array = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _learn(self, images: Sequence[Any], progress: ProgressCallback | None) -> None:
        self._names()  # checks the parameters

    def _histograms(self, images: Sequence[Any], progress: ProgressCallback | None) -> np.ndarray:
        rows = np.empty((len(images), len(self.get_feature_names_out())), dtype=np.float32)
        for row, pixels in enumerate(self._each(images, "Computing histograms", progress)):
            rows[row] = self._histogram(pixels)
        return rows

    def _each(
        self, images: Sequence[Any], what: str, progress: ProgressCallback | None
    ) -> Iterator[np.ndarray]:
        verbose = False if progress else self.verbose
        return (as_pixels(image, self.white_) for image in tracked(images, what, progress, verbose))

    def _bin_pictures(self) -> tuple[np.ndarray, ...] | None:
        return None

    def _names(self) -> list[str]:
        raise NotImplementedError

    def _histogram(self, pixels: np.ndarray) -> np.ndarray:
        raise NotImplementedError


def tracked(
    items: Sequence[Any], what: str, progress: ProgressCallback | None, verbose: bool | None
) -> Iterator[Any]:
    """Iterate under a bar (None: only on a terminal), reporting about every hundredth."""
    total, every = len(items), max(1, len(items) // 100)
    shown = verbose
    if verbose is None:
        shown = total > 1 and sys.stderr is not None and sys.stderr.isatty()
    # Even a disabled tqdm starts a thread.
    with tqdm(items, what, unit="image", leave=verbose) if shown else nullcontext(items) as bar:
        for done, item in enumerate(bar):
            if progress and done % every == 0:
                progress(done, total, what)
            yield item
    if progress:
        progress(total, total, what)


def _as_sequence(images: Any) -> Sequence[Any]:
    # A lone RGB array would otherwise pass for a stack of grey images three pixels wide.
    lone_array = isinstance(images, np.ndarray) and (
        images.dtype == np.uint8
        and (images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4))
    )
    if lone_array or isinstance(images, str | os.PathLike | Image.Image):
        raise ValueError("Give a sequence of images; for a single one, write [image].")
    images = images if isinstance(images, Sequence) else list(images)
    if not len(images):
        raise ValueError("There are no images; give at least one.")
    return images
