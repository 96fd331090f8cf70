"""Join a fitted learner to the steps that must come before it, and take the two apart."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.validation import validate_data

from histolearn.datasets import Dataset
from histolearn.distances.histograms import as_compact, as_histograms
from histolearn.evaluation.holdout import holds_counts
from histolearn.learners.common.bins import by_name, forget_bins, known_bins, known_profile
from histolearn.learners.common.profile import BinProfile, profile_of


class RowScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scale rows of counts to sum to 1, as `as_histograms` does. It needs no fitting."""

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        forget_bins(self)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return as_histograms(by_name(self, X, counts=True))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


def assemble(learner: Any, dataset: Dataset) -> Any:
    """Return a model that takes new samples in the form that `dataset` was read from.

    Parameters
    ----------
    learner : estimator
        Fitted on rows of `dataset`, scaled to sum to 1 if they are counts. It is not changed.
    dataset : Dataset

    Returns
    -------
    estimator
        A copy of the learner with the bins' names as `bin_names_`. If a feature step or the
        scaling of rows must come first, a Pipeline that ends in that copy.

    Examples
    --------
    >>> from histolearn import DMKD
    >>> from histolearn.datasets import load_dataset
    >>> toy = load_dataset("toy")
    >>> list(assemble(DMKD().fit(as_histograms(toy.X), toy.y), toy).named_steps)
    ['scale', 'learner']
    """
    learner = copy.copy(learner)
    if dataset.feature_names is not None:
        learner.bin_names_ = tuple(dataset.feature_names)
        if holds_counts(dataset) and dataset.X.max() > 0:
            totals = np.asarray(dataset.X.sum(axis=0, dtype=float)).ravel()
            learner.bin_shares_ = totals / totals.sum()
    if dataset.y is not None:
        learner.bin_profile_ = dataset_profile(dataset)
    if (counting := dataset.guesses.get("zero_based")) is not None:
        learner.zero_based_ = bool(counting.value)  # a later file need not show it
    before = []
    if dataset.feature_step is not None:
        before.append(("features", dataset.feature_step))
    if getattr(learner, "distance", None) == "euclidean" and holds_counts(dataset):
        before.append(("scale", RowScaler()))
    model = Pipeline([*before, ("learner", learner)]) if before else learner
    share_bins(model)
    return model


def dataset_profile(dataset: Dataset) -> BinProfile:
    codes = np.unique(dataset.y, return_inverse=True)[1]
    return profile_of(as_compact(dataset.X), codes, counts=holds_counts(dataset))


def share_bins(model: BaseEstimator) -> None:
    """Tell the steps that scale rows the learner's bins, since their output has no names."""
    *before, learner = _flat_steps(model)
    if (names := known_bins(learner)) is None:
        return
    for step in before:
        if isinstance(step, RowScaler | Normalizer):
            step.bin_names_, step.n_features_in_ = names, len(names)
            step.bin_shares_ = getattr(learner, "bin_shares_", None)
            step.bin_profile_ = known_profile(learner)


def parts(model: Any) -> tuple[Any, Any, tuple[str, ...] | None]:
    """Return a model's feature step or None, its learner, and its bins' names or None.

    Examples
    --------
    >>> from histolearn import CDML
    >>> parts(CDML())
    (None, CDML(), None)
    """
    *before, learner = _flat_steps(model)
    features = [step for step in before if not isinstance(step, RowScaler | Normalizer)]
    if len(features) > 1:
        features = [Pipeline([(str(place), step) for place, step in enumerate(features)])]
    return (features[0] if features else None), learner, known_bins(learner)


def _flat_steps(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [model]
    steps = (step for _, step in model.steps if step is not None and step != "passthrough")
    return [inner for step in steps for inner in _flat_steps(step)]
