"""Samples with few labels or none, which open in the Collection view."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from histolearn.datasets import Dataset


@dataclass(frozen=True, eq=False)
class Unsorted:
    dataset: Dataset  # y is None, or has "" for a sample with no label
    path: Path | None = None  # the files that it was read from
    drops: tuple[object, ...] = ()  # holding these keeps dropped files on disk


def n_blank(dataset: Dataset) -> int:
    """How many of its rows have no label."""
    if dataset.y is None:
        return dataset.X.shape[0]
    return int(np.count_nonzero(np.asarray(dataset.y, dtype=object) == ""))


def lacks_labels(dataset: Dataset) -> bool:
    """Whether most samples have no label, counting those that the reader left out."""
    blank = n_blank(dataset)
    return blank + dataset.n_unlabelled > dataset.X.shape[0] - blank


def labelled_or_all(
    read_labelled: Callable[[], Dataset], read_all: Callable[[], Dataset]
) -> Dataset:
    """The labelled samples or, if those are the lesser part, all. Open questions are raised."""
    from histolearn.io.errors import NoLabelsError, ReadError

    try:
        dataset = read_labelled()
    except ReadError as error:
        try:
            everything = read_all()
        except ValueError:
            raise error from None
        if getattr(error, "option", "") == "label_pattern" and everything.y is None:
            return replace(everything, notes=(*everything.notes, str(error)))
        # Without y, the reader may only have been unsure which column is the label.
        is_unsure = everything.y is None and not isinstance(error, NoLabelsError)
        if is_unsure or not lacks_labels(everything):
            raise
        return everything
    return read_all() if dataset.y is not None and lacks_labels(dataset) else dataset


def read_any(path: Any, **options: Any) -> Dataset:
    """As `read_dataset`, but a file that `lacks_labels` keeps all its samples."""
    from histolearn.io import read_collection, read_dataset

    return labelled_or_all(
        lambda: read_dataset(path, **options), lambda: read_collection(path, **options)
    )
