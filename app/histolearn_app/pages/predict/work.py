"""The model that labels, and what it makes of a file. All of this runs in the background."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pandas as pd
from sklearn.base import BaseEstimator

from histolearn import MetricKNN, load, load_classifier
from histolearn.datasets import Dataset
from histolearn.io.assemble import assemble
from histolearn.models.gallery import NoGalleryError, classifier_of, make_gallery
from histolearn.models.labelling import label_samples, map_samples
from histolearn.models.samples import ids_of
from histolearn_app.figures.pictures import picture_url
from histolearn_app.pages.compare.comparison import Recommended
from histolearn_app.training.frame import Frame

# The verdict's method, a trained frame of the Train view, or a model file.
Source = Recommended | Frame | Path
MOST_ROWS = 200  # that are shown
NO_BETTER_THAN_GUESSING = (
    "No method clearly beat guessing on the known samples, so do not rely on this model's labels."
)
_THUMBNAIL, _MOST_NEIGHBOURS = 64, 5


@dataclass(frozen=True, eq=False)
class Result:
    by: str  # the model, in words
    name: str  # of the samples' file
    n_samples: int
    labels: pd.DataFrame | None  # None if the model has no gallery
    mapped: pd.DataFrame
    notes: tuple[str, ...]  # on what may make the labels wrong
    # For each row that is shown, as data URLs: its own picture, and those of its neighbours.
    thumbnails: tuple[tuple[list[str], list[str]], ...] = ()


def describe(source: Source) -> str:
    if isinstance(source, Path):
        return f"the saved model {source.name}"
    if isinstance(source, Recommended):
        return f"{source.label}, fitted on all of {source.dataset.name}"
    return source.describe()


def model_of(source: Source) -> BaseEstimator:
    """A classifier, as the Export view's file would give; the bare model if it has no gallery."""
    if isinstance(source, Recommended):
        return load_classifier(BytesIO(source.fit()))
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
    thumbnails = () if labels is None else _thumbnails(source, samples, labels)
    n_samples = samples.X.shape[0]
    return Result(
        describe(source), samples.name, n_samples, labels, mapped.table, notes, thumbnails
    )


def _thumbnails(
    source: Source, samples: Dataset, labels: pd.DataFrame
) -> tuple[tuple[list[str], list[str]], ...]:
    """A model file has the names of its known samples, but not their pictures."""
    if samples.pictures is None:
        return ()
    known = None
    if not isinstance(source, Path):
        known = source.dataset if isinstance(source, Recommended) else source.split.dataset
    pictures = () if known is None or known.pictures is None else known.pictures
    rows = {} if known is None else dict(zip(ids_of(known), range(len(pictures)), strict=False))
    thumbnails = []
    for row, names in enumerate(labels["neighbours"].head(MOST_ROWS).fillna("")):
        near = [rows[name] for name in names.split("; ")[:_MOST_NEIGHBOURS] if name in rows]
        own = picture_url(samples.pictures[row], _THUMBNAIL)
        thumbnails.append(([own], [picture_url(pictures[at], _THUMBNAIL) for at in near]))
    return tuple(thumbnails)
