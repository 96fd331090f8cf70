"""Fit any method of a comparison on all rows, as a model that takes samples as they came."""

from sklearn.base import BaseEstimator

from histolearn.datasets import Dataset
from histolearn.evaluation.calibrated import CalibratedKNN
from histolearn.evaluation.fitting import FitProgress, estimator_for, train
from histolearn.evaluation.holdout import comparable_rows
from histolearn.evaluation.knn import MetricKNN
from histolearn.evaluation.methods import Method
from histolearn.io.assemble import assemble
from histolearn.learners.common.base import Learner
from histolearn.models.gallery import classifier_of, make_gallery
from histolearn.models.samples import ids_of


def with_gallery(
    fitted: Learner | CalibratedKNN, known: Dataset
) -> tuple[BaseEstimator, Dataset | None]:
    """The model, and the gallery to `save` it with. A `CalibratedKNN` is its own."""
    if isinstance(fitted, CalibratedKNN):
        fitted.ids_ = ids_of(known)
        return assemble(fitted, known), None
    return assemble(fitted, known), known


def fit_method(
    method: Method, known: Dataset, seed: int, progress: FitProgress = lambda *_: None
) -> tuple[BaseEstimator, Dataset | None]:
    estimator, rows = estimator_for(method, known, seed), comparable_rows(known)
    fitted = train(
        estimator, rows, known.y, known.groups, "all rows", progress, may_lower_rank=True
    )
    return with_gallery(fitted, known)


def classifier_for(method: Method, known: Dataset, seed: int) -> MetricKNN:
    """What `load_classifier` would give of the saved model."""
    model, gallery = fit_method(method, known, seed)
    classifier = classifier_of(model, None if gallery is None else make_gallery(model, gallery))
    assert classifier is not None
    return classifier
