"""Read images by themselves, or a folder of them."""

import os
from pathlib import Path

import numpy as np

from histolearn.datasets import Dataset
from histolearn.features.base import ProgressCallback
from histolearn.features.pixels import as_pixels
from histolearn.io.read import read_dataset

__all__ = ["read_image", "read_images"]


def read_image(path: str | os.PathLike[str], *, white: float | None = None) -> np.ndarray:
    """Read one image as `read_images` would: upright, on white, and at most 128 pixels across.

    For an image of more than 8 bits, give its set's ``feature_step.white_`` as `white`.

    Returns
    -------
    ndarray of uint8
        Grey, of shape (height, width), or RGB, of shape (height, width, 3).

    Examples
    --------
    >>> from importlib.resources import files
    >>> read_image(str(files("sklearn.datasets.images") / "flower.jpg")).shape
    (85, 128, 3)
    """
    return as_pixels(Path(path).expanduser(), white)


def read_images(
    path: str | os.PathLike[str], features: str = "colour", progress: ProgressCallback | None = None
) -> Dataset:
    """Turn a folder or a zip with a sub-folder for each class into histograms.

    Parameters
    ----------
    path : path-like
        Nothing is unpacked to disk, and the result does not need the files again.
    features : {"colour", "sift", "csift", "words", "llc"}
        A key of `histolearn.features.FEATURES`. A codebook is learned from the training rows of
        ``holdout_rows(y, 0)``; for another split, use `histolearn.features.refit`.
    progress : callable, optional
        Called as ``progress(done, total, what)`` in each stage. What it raises aborts the read.

    Returns
    -------
    Dataset
        Its rows are sorted by folder and file name, and its `ids` are those names.

    Warns
    -----
    UserWarning
        If an image cannot be read. It is skipped, and named in the notes too.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from PIL import Image
    >>> with TemporaryDirectory() as folder:
    ...     for colour in "red", "blue":
    ...         Path(folder, colour).mkdir()
    ...         Image.new("RGB", (8, 8), colour).save(Path(folder, colour, "1.png"))
    ...     data = read_images(folder)
    >>> data.X.shape, data.y.tolist()
    ((2, 192), ['blue', 'red'])
    """
    return read_dataset(path, features=features, progress=progress)
