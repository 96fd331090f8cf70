"""The model that labels, and what it makes of a file. All of this runs in the background."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.base import BaseEstimator

from histolearn import MetricKNN, load, load_classifier
from histolearn.datasets import Dataset
from histolearn.io.assemble import assemble
from histolearn.models.gallery import NoGalleryError, classifier_of, make_gallery
from histolearn.models.labelling import label_samples, map_samples
from histolearn_app.training.frame import Frame

# The frame on screen, or a model file.
Source = Frame | Path
UNTRAINED = "This model has learned nothing yet. To train it, open Train and press Play."


@dataclass(frozen=True, eq=False)
class Result:
    source: Source
    name: str  # of the samples' file
    n_samples: int
    labels: pd.DataFrame | None  # None if the model has no gallery
    mapped: pd.DataFrame
    notes: tuple[str, ...]  # on what may make the labels wrong


def describe(source: Source) -> str:
    if isinstance(source, Path):
        return f"the saved model {source.name}"
    return source.describe()


def is_untrained(source: Source) -> bool:
    return isinstance(source, Frame) and source.is_untrained


def model_of(source: Source) -> BaseEstimator:
    """A classifier, as the Export view's file would give; the bare model if it has no gallery."""
    if isinstance(source, Path):
        try:
            return load_classifier(source)
        except NoGalleryError:
            return load(source)
        except ValueError as error:
            # The visitor knows the file by its name, not by the server's folder.
            raise ValueError(str(error).replace(str(source), source.name)) from error
    model = assemble(source.model, source.split.dataset)
    return classifier_of(model, make_gallery(model, source.split.dataset, source.held_out_rows()))


def apply(source: Source, model: BaseEstimator, samples: Dataset, voters: int | None) -> Result:
    mapped = map_samples(model, samples)
    labels, notes = None, mapped.notes
    if isinstance(model, MetricKNN):
        labels, notes = label_samples(model, samples, n_neighbors=voters)
    if is_untrained(source):
        notes = (UNTRAINED, *notes)
    return Result(source, samples.name, samples.X.shape[0], labels, mapped.table, notes)
