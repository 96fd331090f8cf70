"""Bring new samples into the form that a fitted model takes."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from histolearn.datasets import Dataset, Guess
from histolearn.distances.histograms import Rows, as_finite
from histolearn.evaluation.knn import MetricKNN, steps_of
from histolearn.features.base import ImageFeatures, Progress
from histolearn.features.text import BagOfWords
from histolearn.io.assemble import RowScaler
from histolearn.io.errors import ChoiceError, ReadError
from histolearn.io.formats import read_expecting
from histolearn.io.images import GREY_NOTE
from histolearn.io.texts import is_one_text, read_one_text
from histolearn.io.words import WORDS_NOTE
from histolearn.learners.common.bins import are_names, known_bins, known_profile, match_bins
from histolearn.learners.common.profile import BinProfile, columns_fit

# Reads the file, given values for options that the user has left open.
_Read = Callable[[Mapping[str, object]], Dataset]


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
    must_check = intake.profile is not None and has_names_on_one_side(intake, dataset)
    if must_check and not columns_fit(intake.profile, as_finite(dataset.X), counts=intake.counts):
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


def read_samples(
    path: str | os.PathLike[str],
    model: BaseEstimator,
    *,
    progress: Progress | None = None,
    **options: object,
) -> Dataset:
    """Read new samples for a model, whose bins settle how a table is laid out.

    `options` are those of `read_dataset`, and its errors are raised. No label is needed.
    """
    intake = intake_of(model)
    expected = intake.names if intake.features is None and are_names(intake.names) else None
    given = {name: value for name, value in options.items() if value is not None}

    def read(settled: Mapping[str, object]) -> Dataset:
        fixed = {"labelled": False, "progress": progress}
        return read_expecting(path, {**settled, **given, **fixed}, expected or ())

    if intake.features is None:
        return _read_rows(read, intake)
    if isinstance(intake.features, ImageFeatures):
        dataset = _read_images(read, intake.features.white_)
    elif is_one_text(file := Path(path).expanduser()):
        dataset = read_one_text(file, options.get("encoding"))
    else:
        dataset = _read_texts(read, {})
    # The model makes its own bins, so what the reader says of the features does not hold.
    notes = (note for note in dataset.notes if not note.startswith((GREY_NOTE, WORDS_NOTE)))
    return replace(dataset, notes=tuple(notes))


def _read_images(read: _Read, white: float | None) -> Dataset:
    dataset = read({})
    # Deep images must be scaled as the model's own were, however dim these few are.
    if white and "white" in dataset.guesses and dataset.guesses["white"].value != white:
        return read({"white": white})
    return dataset


def _read_texts(read: _Read, settled: dict[str, object]) -> Dataset:
    """Undo the guesses that cannot be right for a model that counts its own words."""

    def is_split_at_spaces(guesses: Mapping[str, Guess]) -> bool:
        guess = guesses.get("separator")
        return guess is not None and guess.value == "space" and "separator" not in settled

    try:
        dataset = read(settled)
    except ReadError as error:
        if is_split_at_spaces(error.guesses):
            return _read_texts(read, settled | {"separator": "tab"})
        if getattr(error, "option", None) == "stop_words" and "stop_words" not in settled:
            return _read_texts(read, settled | {"stop_words": "none"})
        raise
    if is_split_at_spaces(dataset.guesses):
        return _read_texts(read, settled | {"separator": "tab"})
    texts = dataset.raw or ()
    if _is_guessed_off(dataset, "header") and texts[1:] and len(texts[0].split()) == 1:
        return read(settled | {"header": True})  # One word above a column of texts is its name.
    return dataset


def _read_rows(read: _Read, intake: Intake) -> Dataset:
    dataset = read({})
    if "zero_based" in dataset.guesses:
        return _in_known_width(read, dataset, intake)
    if dataset.raw is not None and dataset.feature_names != intake.names:
        raise ValueError(
            f"The model takes a table of its {intake.n_bins:,} bins, and {dataset.name} holds "
            f"{_kind_of(dataset.raw)}."
        )
    if intake.names and are_names(intake.names) and _is_guessed_off(dataset, "header"):
        with suppress(ValueError):  # Bins that are named by numbers look like a row of counts.
            headed = read({"header": True})
            n_found, n_before = (
                len(set(each.feature_names or ()) & set(intake.names)) for each in (headed, dataset)
            )
            if n_found > max(n_before, intake.n_bins / 2):
                return headed
    n_rows, n_columns = dataset.X.shape
    is_on_its_side = n_rows == intake.n_bins != n_columns and not are_names(dataset.feature_names)
    if is_on_its_side and _is_guessed_off(dataset, "transpose"):
        return read({"transpose": True})
    return dataset


def _in_known_width(read: _Read, dataset: Dataset, intake: Intake) -> Dataset:
    """A file of numbered bins ends at the last that it fills, and need not fill the first."""
    counting, is_given = dataset.guesses["zero_based"], "zero_based" in (dataset.options or {})
    if not is_given and intake.zero_based not in (None, counting.value):
        if counting.value:
            raise ChoiceError(
                f"{dataset.name} has an index 0, but the model's indices count from 1. Number "
                "the bins as the model's were, or confirm that these count from 0.",
                "zero_based",
                [True],
            )
        dataset = read({"zero_based": True})
    if dataset.X.shape[1] == intake.n_bins or are_names(intake.names):
        return dataset
    if not is_given and intake.zero_based is None:
        raise ChoiceError(
            f"The model takes {intake.n_bins:,} bins, and {dataset.name} ends at another index. "
            "Do its indices count from 0, rather than from 1?",
            "zero_based",
            counting.choices,
        )
    X, notes = as_finite(dataset.X), dataset.notes
    if beyond := X[:, intake.n_bins :].nnz:
        left_out = f"{beyond:,} of the {X.nnz:,} values"
        notes += (f"Left out what lies beyond the model's {intake.n_bins:,} bins: {left_out}.",)
    X.resize((X.shape[0], intake.n_bins))
    return replace(dataset, X=X, notes=notes)


def _is_guessed_off(dataset: Dataset, option: str) -> bool:
    guess = dataset.guesses.get(option)
    return guess is not None and not guess.value and option not in (dataset.options or {})
