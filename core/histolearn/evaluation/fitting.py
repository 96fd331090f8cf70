"""Measure a method on held-out rows, and then fit it on all rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix
from histolearn.evaluation.calibrated import CalibratedKNN
from histolearn.evaluation.classifiers import CLASSIFIERS
from histolearn.evaluation.holdout import (
    HoldOut,
    comparable_rows,
    hold_out,
    holds_counts,
    plain_distance,
)
from histolearn.evaluation.methods import Method, label_of, make_learner, steps_within_memory
from histolearn.learners import LEARNERS
from histolearn.learners.common.advice import describe_collapse
from histolearn.learners.common.base import Learner

# Called with the iterations done, their most if that is known, and what is being fitted.
FitProgress = Callable[[int, int | None, str], object]


class CollapseError(ValueError):
    """Training mapped all samples to nearly one point. `learner` is as it ended."""

    def __init__(self, learner: Learner, what: str) -> None:
        super().__init__(f"{what}: {describe_collapse(learner)}")
        self.learner, self.what = learner, what


@dataclass(frozen=True, eq=False)
class Measurement:
    """A learner that was trained on a hold-out's training rows, and which others it gets wrong."""

    held: HoldOut
    learner: Learner | CalibratedKNN
    wrong: np.ndarray
    plain_wrong: np.ndarray

    def fit_on_all_rows(self, progress: FitProgress) -> Learner | CalibratedKNN:
        """A copy, at the rank that was measured."""
        data = self.held.dataset
        rows = comparable_rows(data)
        return train(clone(self.learner), rows, data.y, data.groups, "all rows", progress)


def estimator_for(method: Method, dataset: Dataset, seed: int) -> Learner | CalibratedKNN:
    """An unfitted model of any method that `compare` knows by name, or a copy of a learner."""
    if not isinstance(method, str):
        return clone(method)
    if method in LEARNERS:
        return make_learner(method, {}, seed)
    counts = holds_counts(dataset)
    if method in CLASSIFIERS:
        return CalibratedKNN(
            plain_distance(dataset), classifier=method, counts=counts, random_state=seed
        )
    return CalibratedKNN(method, counts=counts, random_state=seed)


def measure(
    learner: Learner | CalibratedKNN,
    dataset: Dataset,
    seed: int,
    progress: FitProgress,
    *,
    may_lower_rank: bool,
) -> Measurement:
    held = hold_out(dataset, seed)
    X, y, rows = comparable_rows(held.dataset), held.dataset.y, held.train
    trained = train(
        clone(learner),
        X[rows],
        y[rows],
        held.training_groups,
        "the training rows",
        progress,
        may_lower_rank=may_lower_rank,
    )
    if isinstance(trained, CalibratedKNN):
        wrong = trained.predict(X[held.test]) != y[held.test]
    else:
        wrong = held.wrong(trained.transform(X), trained.distance, trained)
    return Measurement(held, trained, wrong, held.wrong(X, plain_distance(held.dataset)))


def train(
    learner: Learner | CalibratedKNN,
    X: Matrix,
    y: np.ndarray,
    groups: np.ndarray | None,
    which: str,
    progress: FitProgress,
    *,
    may_lower_rank: bool = False,
) -> Learner | CalibratedKNN:
    """Fit on rows that messages call `which`. A collapse is an error."""
    if isinstance(learner, CalibratedKNN):
        progress(0, None, f"{label_of(learner.classifier or learner.metric)} on {which}")
        return learner.fit(X, y, groups=groups)
    what = f"{learner.label} on {which}"
    # A learner that tunes itself takes as many steps as its search needs.
    total = None if learner.validates else learner.get_params().get("max_iter")
    steps, on_rank = steps_within_memory(learner, X, y, groups, may_lower_rank=may_lower_rank)
    if on_rank:
        warnings.warn(on_rank, stacklevel=2)
    for step in steps:
        progress(step.iteration, total, what)
    if step.collapsed:
        raise CollapseError(learner, what)
    return learner
