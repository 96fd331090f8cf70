"""Save a fitted model to one versioned file, and load it without running anything in it."""

import io
import json
import os
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.utils.validation import check_is_fitted

from histolearn.datasets import Dataset
from histolearn.evaluation.calibrated import CalibratedKNN
from histolearn.evaluation.knn import MetricKNN, steps_of
from histolearn.io.assemble import dataset_profile, parts, share_bins
from histolearn.learners import LEARNERS
from histolearn.models import archive as model_archive
from histolearn.models.codec import (
    DamageError,
    Encoder,
    UnknownClassError,
    UnknownNameError,
    decode,
)
from histolearn.models.gallery import NoGalleryError, classifier_of, make_gallery
from histolearn.models.samples import bins_for, intake_of

FORMAT_VERSION = 2

_File = str | os.PathLike[str] | IO[bytes]


class _RefusalError(Exception):
    """What is wrong with a file, in words that follow its name."""


class _Contents(NamedTuple):
    model: BaseEstimator
    classifier: MetricKNN | None


def save(
    model: Any,
    path: _File,
    bin_names: Iterable[Any] | None = None,
    *,
    gallery: Dataset | None = None,
    held_out: ArrayLike | None = None,
) -> None:
    """Write a fitted model to one file, which holds no pickle.

    Parameters
    ----------
    model : estimator
        A fitted learner or `MetricKNN`, or a Pipeline that ends in one, after histolearn's
        feature transformers and scikit-learn's ``Normalizer`` or ``FunctionTransformer(np.sqrt)``.
    path : path or binary file object
        Used as given: no suffix is added. A file there is replaced only by a complete one.
    bin_names : iterable of str, optional
        A name for each of the learner's input columns. By default, those that it has.
    gallery : Dataset, optional
        Labelled samples for `load_classifier` to search. The file then holds their mapped rows,
        labels and ids, and their counts can be recovered from it. Without a gallery it holds no
        sample, and a warning says what that takes away. A `MetricKNN` is its own gallery.
    held_out : array-like of int, optional
        The gallery's rows that the model was not trained on. Its probabilities are calibrated on
        them. By default, up to three copies of the learner are trained on parts of the gallery
        for that, unless it is an `AutoMetric`.

    Raises
    ------
    ValueError
        If the model is not fitted or holds something else, or the path cannot be written.

    Examples
    --------
    >>> from histolearn import CDML
    >>> model = CDML().fit([[8, 1], [7, 2], [1, 8], [2, 7]], ["oak", "oak", "ash", "ash"])
    >>> file = io.BytesIO()
    >>> save(model, file, bin_names=["lobed", "pinnate"])
    >>> load(file).bin_names_
    ('lobed', 'pinnate')
    """
    _check_file(path, "write")
    _, learner, names = parts(model)
    _check_fitted(learner)
    for step in steps_of(model):
        if not np.isfinite(getattr(step, "components_", 0)).all():
            raise ValueError("This model's matrix holds NaN or infinity. Fit it again.")
    if bin_names is not None:
        listed = isinstance(bin_names, Iterable) and not isinstance(bin_names, str)
        names = tuple(bin_names) if listed else ()
        if len(names) != (n_bins := intake_of(learner).n_bins):
            raise ValueError(f"bin_names must list {n_bins} names, one a bin.")
    encoder = Encoder(keeps_samples=gallery is not None or isinstance(learner, MetricKNN))
    encoded = encoder.encode(model, "this step")
    document = {
        "version": FORMAT_VERSION,
        "bin_names": None
        if names is None
        else [encoder.renamed.get(n, n) for n in map(str, names)],
        "model": encoded,
    }
    if gallery is not None:
        document["gallery"] = encoder.encode(make_gallery(model, gallery, held_out), "the gallery")
        if (intake := intake_of(model)).profile is None:
            rows: Any = bins_for(intake, gallery)[0]
            profile = dataset_profile(replace(gallery, X=rows))
            document["bin_profile"] = encoder.encode(profile, "the gallery")
    if encoder.left_out:
        lost = "; ".join(encoder.left_out)
        warnings.warn(f"Without a gallery a model holds no sample. Left out: {lost}.", stacklevel=2)
    if isinstance(path, str | os.PathLike):
        with model_archive.replacing(Path(path)) as file:
            model_archive.write(file, document, encoder.arrays)
    else:
        model_archive.write(path, document, encoder.arrays)


def load(path: _File) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one.

    Nothing that the file names is imported or run.

    Parameters
    ----------
    path : path or binary file object

    Returns
    -------
    estimator
        The fitted model. Its learner has `bin_names_`, if names were saved.

    Raises
    ------
    ValueError
        If the file is missing, cut off, damaged, too large, not a model, or from a newer
        version. The message says which.

    Examples
    --------
    >>> from histolearn import CDML
    >>> file = io.BytesIO()
    >>> save(CDML().fit([[8, 1], [7, 2], [1, 8], [2, 7]], ["oak", "oak", "ash", "ash"]), file)
    >>> load(file).transform([[5, 3]]).shape
    (1, 2)
    """
    return _open(path).model


def load_classifier(path: _File) -> MetricKNN:
    """Read a model with its gallery, ready to label new samples. Nothing is trained.

    Parameters
    ----------
    path : path or binary file object
        A model that was saved with a gallery, or a saved `MetricKNN`.

    Returns
    -------
    MetricKNN
        It is fitted, and takes what the model takes: rows, images or texts. `ids_` names the
        rows that `kneighbors` finds.

    Raises
    ------
    ValueError
        As for `load`, and if the file has no gallery.

    Examples
    --------
    >>> from histolearn import CDML
    >>> known = Dataset(X=np.array([[8, 1], [7, 2], [1, 8], [2, 7]]), y=np.array([*"aabb"]))
    >>> file = io.BytesIO()
    >>> save(CDML().fit(known.X, known.y), file, gallery=known)
    >>> load_classifier(file).predict([[1, 9]]).tolist()
    ['b']
    """
    classifier = _open(path).classifier
    if classifier is None:
        raise NoGalleryError(
            f"{_name_of(path)} has no gallery: it can map samples, but has no known ones to take "
            "labels from. Save it again with save(model, path, gallery=dataset)."
        )
    return classifier


def _name_of(path: _File) -> str:
    return os.fspath(path) if isinstance(path, str | os.PathLike) else "The file"


def _open(path: _File) -> _Contents:
    _check_file(path, "read")
    name = _name_of(path)
    try:
        if not isinstance(path, str | os.PathLike):
            return _read(model_archive.seekable(path))
        with open(path, "rb") as file:
            return _read(model_archive.seekable(file))
    except OSError as error:
        cause = str(error.strerror or error).lower()
        raise ValueError(f"{name} cannot be read: {cause}. Check the path.") from error
    except _RefusalError as refusal:
        raise ValueError(f"{name} {refusal}") from refusal.__cause__


def _check_file(path: Any, verb: str) -> None:
    binary = hasattr(path, verb) and not isinstance(path, io.TextIOBase)
    if not (binary or isinstance(path, str | os.PathLike)):
        raise ValueError(
            f"path must be a path or a file opened in binary mode, not a {type(path).__name__}."
        )


def _check_fitted(learner: Any) -> None:
    kind = type(learner).__name__
    if type(learner) not in (MetricKNN, CalibratedKNN, *LEARNERS.values()):
        if isinstance(learner, GridSearchCV | RandomizedSearchCV):
            way_out = "Save its best_estimator_."
        else:
            way_out = "A learner of your own must first be added to histolearn.learners.LEARNERS."
        raise ValueError(
            f"A model is a learner, a MetricKNN or a Pipeline that ends in one, not a {kind}. "
            + way_out
        )
    try:
        check_is_fitted(learner, "metric_" if isinstance(learner, MetricKNN) else "components_")
    except NotFittedError:
        raise ValueError(f"This {kind} is not fitted. Call fit before saving it.") from None


def _read(file: IO[bytes]) -> _Contents:
    _check_size(0, file.seek(0, os.SEEK_END))
    file.seek(0)
    head = file.read(64)
    if not head:
        raise _RefusalError("is empty, so it was cut off or never written. Save the model again.")
    foreign = _RefusalError(
        "is not a histolearn model. Give a file from histolearn fit, the dashboard or "
        "histolearn.save."
    )
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        if model_archive.starts_as_model(head):
            raise _RefusalError("is cut off. Copy or save it again.") from error
        raise foreign from error
    with archive:
        has_document = model_archive.DOCUMENT in archive.namelist()
        if not (has_document or model_archive.starts_as_model(head)):
            raise foreign
        try:
            return _unpack(archive)
        except _RefusalError:
            raise
        except UnknownClassError as error:
            raise _RefusalError(
                f"holds the class {error}, which is not registered. If it is a learner from "
                f"outside, set LEARNERS[{error}] to its class before loading. If it is from a "
                "newer version, upgrade histolearn."
            ) from error
        except UnknownNameError as error:
            raise _RefusalError(
                f"holds {error}, which this release does not know. If it is from a newer "
                "version, upgrade histolearn."
            ) from error
        except DamageError as error:
            raise _RefusalError(f"is damaged: {error}. Copy or save it again.") from error
        except Exception as error:  # a wrong byte can surface as nearly any exception
            raise _RefusalError("is damaged. Copy or save it again.") from error


def _check_size(document_bytes: int, all_bytes: int) -> None:
    if excess := model_archive.oversize(document_bytes, all_bytes):
        raise _RefusalError(f"is too large to be a model: {excess}.")


def _unpack(archive: zipfile.ZipFile) -> _Contents:
    entry = archive.getinfo(model_archive.DOCUMENT)
    _check_size(entry.file_size, sum(member.file_size for member in archive.infolist()))
    with archive.open(entry) as stream:
        document = json.loads(stream.read(entry.file_size))
    if document["version"] > FORMAT_VERSION:
        raise _RefusalError(
            f"is from a newer version of histolearn (format {document['version']}; this release "
            f"reads up to {FORMAT_VERSION}). Upgrade histolearn."
        )
    array_at = cache(partial(model_archive.read_array, archive))
    model = decode(document["model"], array_at)
    learner = parts(model)[1]
    _check_fitted(learner)
    if document["bin_names"] is not None:
        learner.bin_names_ = tuple(map(str, document["bin_names"]))
        if (n_names := len(learner.bin_names_)) != (n_bins := intake_of(learner).n_bins):
            raise DamageError(f"it names {n_names:,} bins, but has {n_bins:,}")
    if "bin_profile" in document:
        learner.bin_profile_ = decode(document["bin_profile"], array_at)
    share_bins(model)
    return _Contents(model, classifier_of(model, decode(document.get("gallery"), array_at)))
