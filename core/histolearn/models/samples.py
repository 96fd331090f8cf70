"""Bring new samples into the form that a fitted model takes."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Rows, as_finite
from histolearn.evaluation.knn import MetricKNN, steps_of
from histolearn.features.base import ImageFeatures
from histolearn.features.text import BagOfWords
from histolearn.io.assemble import RowScaler
from histolearn.io.options import Expected, Options
from histolearn.io.read import read
from histolearn.learners.common.bins import are_names, known_bins, known_profile, match_bins
from histolearn.learners.common.profile import BinProfile, columns_fit


class Intake(NamedTuple):
    """What a model takes: images or texts for its feature step, or else rows of bins."""

    features: ImageFeatures | BagOfWords | None
    steps: list[BaseEstimator]  # those after the features
    names: tuple[str, ...] | None
    n_bins: int
    counts: bool
    shares: np.ndarray | None
    profile: BinProfile | None
    zero_based: bool | None  # of the svmlight file that it was fitted on


def intake_of(model: BaseEstimator) -> Intake:
    steps = steps_of(model)
    features = steps.pop(0) if steps and isinstance(steps[0], ImageFeatures | BagOfWords) else None
    holders = [*steps[::-1], model] if isinstance(model, MetricKNN) else steps[::-1]
    named = next((step for step in holders if known_bins(step)), holders[0])
    counts = any(
        isinstance(step, RowScaler) or step.__sklearn_tags__().input_tags.positive_only
        for step in holders
    )
    shares = getattr(named, "bin_shares_", None)
    zero_based = getattr(named, "zero_based_", None)
    names, n_bins = known_bins(named), named.n_features_in_
    return Intake(features, steps, names, n_bins, counts, shares, known_profile(named), zero_based)


def ids_of(dataset: Dataset) -> tuple[str, ...]:
    """The rows' names, or else their numbers from 1."""
    return dataset.ids or tuple(str(row + 1) for row in range(dataset.X.shape[0]))


def bins_for(intake: Intake, dataset: Dataset) -> tuple[Rows, tuple[str, ...]]:
    """Return the samples as rows of the model's bins, and what to say of the match."""
    if intake.features is not None and dataset.raw is not None:
        if dataset.feature_step is intake.features:
            return dataset.X, ()
        _check_kind(intake, _kind_of(dataset.raw))
        return intake.features.transform(dataset.raw), ()
    names, width = dataset.feature_names, dataset.X.shape[1]
    if intake.names and names and are_names(intake.names) and are_names(names):
        if not set(names) & set(intake.names):
            _check_kind(intake, "rows of bins")
        match = match_bins(
            intake.names, names, counts=intake.counts, shares=intake.shares, profile=intake.profile
        )
        return match.take(as_finite(dataset.X)), match.notes
    _check_kind(intake, "rows of bins")
    nameless = "The samples' bins" if are_names(intake.names) else "The model's bins"
    if width != intake.n_bins:
        raise ValueError(
            f"The model takes {intake.n_bins:,} bins, and the samples have {width:,}. {nameless} "
            "have no names to match them by, so give the same bins in the same order, and no "
            "column of classes."
        )
    profile = intake.profile if has_names_on_one_side(intake, dataset) else None
    if profile is not None and not columns_fit(profile, as_finite(dataset.X), counts=intake.counts):
        raise misfit_error()
    return dataset.X, (f"{nameless} have no names, so the bins were matched by position.",)


def has_names_on_one_side(intake: Intake, dataset: Dataset) -> bool:
    """Whether the bins go by position, though the two tables were evidently not made alike."""
    return intake.features is None and are_names(intake.names) != are_names(dataset.feature_names)


def misfit_error() -> ValueError:
    return ValueError(
        "Only one of the model and the samples has names for its bins, and taken by position the "
        "samples' columns do not fit the known ones. Put them in the order that the model was "
        "fitted on, or give both files a header that names the bins."
    )


def _kind_of(raw: Sequence[object]) -> str:
    return "texts" if isinstance(raw[0], str) else "images"


def _check_kind(intake: Intake, given: str) -> None:
    if intake.features is None:
        return
    wanted = "texts" if isinstance(intake.features, BagOfWords) else "images"
    if wanted != given:
        raise ValueError(f"The model takes {wanted}, and these samples are {given}.")


def expected_by(intake: Intake) -> Expected:
    if isinstance(intake.features, ImageFeatures):
        return Expected("images", intake.n_bins, white=intake.features.white_)
    if intake.features is not None:
        return Expected("texts", intake.n_bins)
    names = intake.names if are_names(intake.names) else None
    return Expected("bins", intake.n_bins, names, intake.zero_based)


def read_samples(path: str | os.PathLike[str], model: BaseEstimator, **options: Any) -> Dataset:
    """Read new samples for a model, whose bins are evidence of how a table is laid out.

    `options` are those of `read_dataset`, and its errors are raised. No label is needed.
    """
    return read_expected(Path(path), expected_by(intake_of(model)), **options)


def read_expected(path: Path, expected: Expected, **options: Any) -> Dataset:
    dataset = read(path, replace(Options(**options), labelled=False, expected=expected))
    takes_bins = expected.kind == "bins"
    if takes_bins and dataset.raw is not None and dataset.feature_names != expected.names:
        raise ValueError(
            f"The model takes a table of its {expected.n_bins:,} bins, and {dataset.name} holds "
            f"{_kind_of(dataset.raw)}."
        )
    return dataset
