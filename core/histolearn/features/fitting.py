"""Fit a data set's feature step on its training rows alone, and apply it to every row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from histolearn.datasets import Dataset, limits
from histolearn.features.base import ImageFeatures, ProgressCallback
from histolearn.features.text import BagOfWords


def refit(dataset: Dataset, train_rows: ArrayLike) -> Dataset:
    """Learn a set's codebook or vocabulary from some rows alone, and recompute every row.

    Parameters
    ----------
    dataset : Dataset
        It is left as it is.
    train_rows : array-like of int
        The numbers of the rows to learn from, in any order.

    Returns
    -------
    Dataset
        `dataset` itself, if it has no learned step or the step was fitted on these rows.

    Examples
    --------
    >>> data = Dataset(X=np.eye(2), y=np.array(["oak", "ash"]))
    >>> refit(data, [0]) is data
    True
    """
    step, raw = dataset.feature_step, dataset.raw
    if step is None or raw is None or not getattr(step, "learned", True):
        return dataset
    rows = np.unique(np.asarray(train_rows))
    if rows.dtype.kind not in "iu" or not len(rows) or rows[0] < 0 or rows[-1] >= len(raw):
        raise ValueError(f"train_rows must hold some row numbers from 0 to {len(raw) - 1}.")
    if np.array_equal(getattr(step, "training_rows_", ()), rows):
        return dataset
    step = clone(step).fit([raw[row] for row in rows])
    step.training_rows_ = rows
    if isinstance(step, ImageFeatures) and dataset.feature_step.white_ is not None:
        step.white_ = dataset.feature_step.white_
    return replace(dataset, X=step.transform(raw), **_step_fields(step))


def describe_images(
    step: ImageFeatures,
    images: Sequence[np.ndarray],
    y: np.ndarray | None,
    train_rows: np.ndarray,
    name: str,
    progress: ProgressCallback | None,
) -> Dataset:
    """Make a data set of images. A codebook, if `step` has one, is learned from `train_rows`."""
    if step.learned:
        step.training_rows_ = train_rows
        step._learn([images[row] for row in train_rows], progress)
    limits.CELLS.check(len(images) * len(step.get_feature_names_out()), name)
    labels = ", with no labels" if y is None else f" in {len(set(y)):,} classes"
    count = "1 image" if len(images) == 1 else f"{len(images):,} images"
    return Dataset(
        X=step._histograms(images, progress),
        y=cast(np.ndarray, y),
        name=name,
        description=f"{count}{labels}. Features: {step.label}.",
        pictures=images,
        raw=images,
        **_step_fields(step),
    )


def _step_fields(step: ImageFeatures | BagOfWords) -> dict[str, Any]:
    """The fields of a `Dataset` that follow from its fitted step."""
    return {
        "feature_step": step,
        "feature_names": tuple(map(str, step.get_feature_names_out())),
        "bin_pictures": step._bin_pictures() if isinstance(step, ImageFeatures) else None,
    }
