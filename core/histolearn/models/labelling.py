"""Label new samples, or map them, as a table with a row for each."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix, as_compact, as_finite, densified
from histolearn.distances.memory import check_room
from histolearn.evaluation.knn import MetricKNN, mean_distances, votes_on_mapped, with_calibration
from histolearn.evaluation.methods import distance_of
from histolearn.io.assemble import parts
from histolearn.io.errors import listing
from histolearn.learners.cdmlcv.vocabulary import is_wide
from histolearn.learners.common.profile import off_scale
from histolearn.models.samples import (
    bins_for,
    has_names_on_one_side,
    ids_of,
    intake_of,
    misfit_error,
)

_TABLE_BYTES = 64  # for a cell, as a number and as text
_UNCALIBRATED = (
    "This model was not measured on held-out samples, so it cannot tell how far a familiar sample "
    "lies. Fit it again with histolearn fit, or save its learner with a gallery."
)


class Outcome(NamedTuple):
    """A table whose first column is `id`, and what the user should know about it."""

    table: pd.DataFrame
    notes: tuple[str, ...]


class Mapped(NamedTuple):
    rows: Matrix
    is_empty: np.ndarray  # whether a sample has no count in any of the model's bins
    is_off_scale: np.ndarray  # whether its counts are spread unlike the known samples'
    notes: tuple[str, ...]


def label_samples(
    classifier: MetricKNN, dataset: Dataset, *, n_neighbors: int | None = None
) -> Outcome:
    """Return the columns id, predicted, probability, neighbours, distance, familiar and p_CLASS.

    The neighbours are the nearest known samples, joined by "; ". The notes do not repeat
    `dataset.notes`.
    """
    mapped = map_rows(classifier, dataset)
    classifier, reach = with_calibration(classifier)
    votes = votes_on_mapped(classifier, mapped.rows, n_neighbors)
    distances = mean_distances(classifier, mapped.rows)
    is_far = distances > (np.inf if reach is None else reach)
    if has_names_on_one_side(intake_of(classifier), dataset) and is_far.sum() > max(
        1, len(is_far) / 2
    ):
        raise misfit_error()
    names = classifier.ids_
    known = votes.found + 1 if names is None else np.array(names, dtype=object)[votes.found]
    table = pd.DataFrame(
        {
            "id": ids_of(dataset),
            "predicted": classifier.classes_[votes.winners],
            "probability": votes.shares.max(axis=1).round(4),
            "neighbours": ["; ".join(map(str, row)) for row in known],
            "distance": [float(f"{distance:.4g}") for distance in distances],
            "familiar": np.where(
                is_far | mapped.is_off_scale, False, np.array(None if reach is None else True)
            ),
            **{
                f"p_{name}": votes.shares[:, i].round(4)
                for i, name in enumerate(classifier.classes_)
            },
        }
    )
    notes = list(mapped.notes)
    if reach is None:
        notes.append(_UNCALIBRATED)
    else:
        table = table.astype({"familiar": bool})
    strangers = table["id"][(is_far | mapped.is_off_scale) & ~mapped.is_empty]
    if len(strangers):
        notes.append(
            f"Unlike the known samples: {len(strangers):,} of {len(table):,} "
            f"({listing(strangers, 5)}). Their probabilities do not hold: they may be of another "
            "class, or measured otherwise."
        )
    if mapped.is_empty.any():
        table = table.astype({"predicted": object})
        table.loc[mapped.is_empty, table.columns.drop(["id", "familiar"])] = None
        table.loc[mapped.is_empty, "familiar"] = False
        notes.append(_note_empty(table["id"][mapped.is_empty], "Each is left without a label."))
    if n_neighbors is not None and votes.found.shape[1] < n_neighbors:
        notes.append(f"The model knows only {votes.found.shape[1]:,} samples, so all of them vote.")
    return Outcome(table, tuple(notes))


def map_samples(model: BaseEstimator, dataset: Dataset) -> Outcome:
    """Return the column id, and the rows as the model maps them, in columns z1, z2 and so on.

    Wide, sparse rows have the columns z and value instead, and a line for each value but 0.
    """
    mapped, about = map_rows(model, dataset), pd.DataFrame({"id": ids_of(dataset)})
    notes = list(mapped.notes)
    if mapped.is_empty.any():
        notes.append(_note_empty(about["id"][mapped.is_empty], "Their rows say nothing of them."))
    return Outcome(mapped_table(about, mapped.rows, first=1), tuple(notes))


def mapped_table(about: pd.DataFrame, rows: Matrix, first: int) -> pd.DataFrame:
    """Put mapped rows beside what is known of them, numbering their bins from `first`."""
    n, width = map(int, rows.shape)
    if not isinstance(rows, np.ndarray) and is_wide(width):
        lines = about.iloc[np.repeat(np.arange(n), np.diff(rows.indptr))]
        return lines.reset_index(drop=True).assign(z=rows.indices + first, value=rows.data)
    what = f"A table of {n:,} × {width:,} numbers"
    check_room(_TABLE_BYTES * n * width, what, "Give fewer samples at a time.")
    values = pd.DataFrame(densified(rows), columns=[f"z{i + first}" for i in range(width)])
    return pd.concat([about, values], axis=1)


def distance_after(model: BaseEstimator) -> str:
    """The name of the distance by which a model's mapped rows are compared."""
    last = parts(model)[1]
    return distance_of(last.metric_ if isinstance(last, MetricKNN) else last)


def map_rows(model: BaseEstimator, dataset: Dataset) -> Mapped:
    """Take samples through every step of a model, but for the vote of a `MetricKNN`."""
    intake = intake_of(model)
    rows, notes = bins_for(intake, dataset)
    rows = as_finite(rows)
    is_empty, is_off_scale = np.zeros((2, rows.shape[0]), dtype=bool)
    if intake.counts:
        is_empty = (rows != 0).sum(axis=1) == 0
        if (negative := np.flatnonzero((rows < 0).sum(axis=1))).size:
            raise ValueError(
                f"The model takes counts, and the sample {ids_of(dataset)[negative[0]]!r} has a "
                "negative value. Give the samples in the form that the model was fitted on."
            )
        if intake.profile is not None and intake.features is None and not is_empty.all():
            filled = np.flatnonzero(~is_empty)
            is_off_scale[filled], on_scale = off_scale(intake.profile, rows[filled])
            notes += (on_scale,) if on_scale else ()
    with _said_by_name():
        for step in intake.steps:
            rows = step.transform(rows)
    return Mapped(as_compact(rows), is_empty, is_off_scale, notes)


@contextmanager
def _said_by_name() -> Iterator[None]:
    """Hide the warnings about rows and columns by position, which the notes give by name."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X (has only zeros|does not have valid feature names)")
        yield


def _note_empty(ids: pd.Series, consequence: str) -> str:
    subject = "1 sample has" if len(ids) == 1 else f"{len(ids):,} samples have"
    return f"{subject} no count in any of the model's bins: {listing(ids, 5)}. {consequence}"
