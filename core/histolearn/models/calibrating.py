"""Measure, on known samples that a model has not seen, how far its labels can be trusted."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix, as_compact, as_finite
from histolearn.distances.neighbors import VOTERS, nearest, usual_reach, vote
from histolearn.evaluation.calibration import (
    CAUTIOUS_WEIGHTS,
    WITNESSES,
    Calibration,
    evidence,
    fit_weights,
    mean_distance,
)
from histolearn.evaluation.holdout import related_samples
from histolearn.evaluation.methods import distance_of
from histolearn.learners.cdmlcv.folds import sample_rows
from histolearn.learners.common.base import Learner
from histolearn.learners.common.groups import deal_whole_groups
from histolearn.models.samples import bins_for, intake_of

_FOLDS = 3
_MOST_ROWS = 3000
_ENOUGH_HELD_OUT = 400


class _Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


class _Outcome(NamedTuple):
    evidence: np.ndarray
    is_right: np.ndarray
    distances: np.ndarray  # to the three nearest, as shares of the mean distance


def calibrate(
    model: BaseEstimator, known: Dataset, mapped: Matrix, held_out: np.ndarray | None = None
) -> Calibration:
    """`mapped` is `known` as the model maps it, and `held_out` the rows that it never saw.

    Without those, copies of the learner are trained on parts of the known samples.
    """
    intake, codes = intake_of(model), np.unique(known.y, return_inverse=True)[1]
    learner, groups = intake.steps[-1], related_samples(known)
    distance = distance_of(learner)
    folds = list(_folds(codes, groups))
    # The model's own rows lie closer together than new ones will, so they give a lower bound.
    as_fitted = [_judge(mapped[f.train], mapped[f.test], codes, f, distance) for f in folds]
    honest: list[_Outcome] = []
    reaches = [learner.familiar_within() or 0.0]
    if held_out is not None:
        fold = _Fold(np.setdiff1d(np.arange(len(codes)), held_out), held_out)
        honest.append(_judge(mapped[fold.train], mapped[fold.test], codes, fold, distance))
    elif learner.own_labels(mapped[:1]) is None:
        rows = as_finite(bins_for(intake, known)[0])
        # A fold that is too small to train on leaves the cautious weights.
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            for step in intake.steps[:-1]:
                rows = as_finite(step.transform(rows))
            for fold in folds:
                related = None if groups is None else groups[fold.train]
                again = _untrained(learner).fit(rows[fold.train], codes[fold.train], groups=related)
                train, test = (as_compact(again.transform(rows[part])) for part in fold)
                honest.append(_judge(train, test, codes, fold, distance))
    for outcomes in as_fitted, honest:
        if outcomes:
            reaches.append(usual_reach(np.concatenate([each.distances for each in outcomes])))
    weights = CAUTIOUS_WEIGHTS
    if honest:
        all_evidence, is_right, _ = map(np.concatenate, zip(*honest, strict=True))
        weights = fit_weights(all_evidence, is_right)
    reach = max(reaches) * mean_distance(mapped, distance) if folds else np.inf
    return Calibration(weights=weights, familiar_within=reach)


def _folds(codes: np.ndarray, groups: np.ndarray | None) -> Iterator[_Fold]:
    """As many folds of a sample of the rows as it takes to hold enough out."""
    rng = np.random.default_rng(0)
    rows = np.sort(sample_rows(codes, _MOST_ROWS, rng))
    turns = deal_whole_groups(codes[rows], rows if groups is None else groups[rows], _FOLDS, rng)
    n_held_out = 0
    for turn in range(_FOLDS):
        fold = _Fold(rows[turns != turn], rows[turns == turn])
        if len(fold.train) and len(fold.test) and n_held_out < _ENOUGH_HELD_OUT:
            n_held_out += len(fold.test)
            yield fold


def _untrained(learner: Learner) -> Learner:
    """A copy that trains as long as the learner did, which may have been stopped early."""
    fresh: Learner = clone(learner)
    fresh.verbose = False
    if learner.resumes and "max_iter" in fresh.get_params():
        fresh.set_params(warm_start=False, max_iter=learner.n_iter_)
    return fresh


def _judge(train: Matrix, test: Matrix, codes: np.ndarray, fold: _Fold, distance: str) -> _Outcome:
    found, distances = nearest(test, train, WITNESSES, distance)
    classes = codes[fold.train][found]
    called = vote(classes[:, :VOTERS])
    # Each fit has a scale of its own.
    relative = distances[:, :VOTERS].mean(axis=1) / mean_distance(train, distance)
    return _Outcome(evidence(classes, distances, called), called == codes[fold.test], relative)
