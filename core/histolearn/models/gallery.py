"""The known samples that a model file carries, so that it can classify and retrieve."""

from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix
from histolearn.evaluation.calibration import Calibration
from histolearn.evaluation.knn import MetricKNN, behind_steps, over_mapped, steps_of
from histolearn.io.assemble import parts
from histolearn.models.calibrating import calibrate
from histolearn.models.codec import DamageError
from histolearn.models.labelling import map_rows
from histolearn.models.samples import ids_of

_MOST_DOUBLES = 10**6  # a larger gallery is kept in single precision, at half the size


class NoGalleryError(ValueError):
    """A model file holds a metric, but no known samples to compare new ones with."""


class Gallery(TypedDict):
    rows: Matrix  # as the model maps them
    labels: np.ndarray
    ids: list[str]
    calibration: NotRequired[Calibration]  # format 1 has none


def make_gallery(
    model: BaseEstimator, dataset: Dataset, held_out: ArrayLike | None = None
) -> Gallery:
    if not isinstance(dataset, Dataset) or dataset.y is None:
        raise ValueError("gallery must be a Dataset with labels, such as Dataset(X=X, y=y).")
    if isinstance(parts(model)[1], MetricKNN):
        raise ValueError("A MetricKNN holds its training rows already. Leave out gallery.")
    rows = map_rows(model, dataset).rows
    labels, ids = np.asarray(dataset.y), ids_of(dataset)
    n_rows = rows.shape[0]
    if labels.shape != (n_rows,) or len(ids) != n_rows:
        raise ValueError(f"gallery has {n_rows:,} rows, and needs a label and an id for each.")
    unseen = None if held_out is None else np.unique(held_out)
    if unseen is not None:
        are_rows = unseen.dtype.kind in "iu" and np.isin(unseen, np.arange(len(ids))).all()
        if not (are_rows and 0 < len(unseen) < len(ids)):
            raise ValueError("held_out must list the numbers of some of the gallery's rows.")
    calibration = calibrate(model, dataset, rows, unseen)
    if rows.size > _MOST_DOUBLES:
        rows = rows.astype(np.float32)
    return Gallery(rows=rows, labels=labels, ids=list(map(str, ids)), calibration=calibration)


def classifier_of(model: BaseEstimator, gallery: Gallery | None) -> MetricKNN | None:
    """Return the model as one fitted `MetricKNN`, if it has samples to search."""
    last = parts(model)[1]
    if isinstance(last, MetricKNN):
        return last if last is model else behind_steps(model)
    if gallery is None:
        return None
    rows, ids = gallery["rows"], gallery["ids"]
    width = len(steps_of(model)[-1].get_feature_names_out())
    values = rows.data if sparse.issparse(rows) else rows
    if rows.shape != (len(ids), width) or not np.isfinite(values).all():
        raise DamageError("its known samples do not fit its matrix, or are not finite")
    calibration = gallery.get("calibration")
    if calibration is not None and np.isfinite(calibration["weights"]).tolist() != [True] * 3:
        raise DamageError("its calibration is not finite")
    return over_mapped(model, rows, gallery["labels"], ids, calibration)
