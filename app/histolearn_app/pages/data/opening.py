"""Putting a saved model on screen."""

from dataclasses import fields, replace
from pathlib import Path

from sklearn.base import BaseEstimator
from sklearn.preprocessing import Normalizer

from histolearn import load
from histolearn.datasets import Dataset
from histolearn.features.text import BagOfWords
from histolearn.io.assemble import RowScaler, parts
from histolearn.models.archive import starts_as_model
from histolearn.models.samples import intake_of
from histolearn_app.state.store import Store
from histolearn_app.training.origins import Recoded, as_read, file_names

_ADVICE = (
    "Load the data that it is for, and drop the model again. To label new samples with it, drop "
    "it under New samples."
)


def is_model_file(path: Path) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as file:
        head = file.read(256)
    return (len(head) > 30 and starts_as_model(head)) or path.suffix == ".histolearn"


def open_model(path: Path) -> BaseEstimator:
    """Load a model, and keep its file's name for the script."""
    model = load(path)
    file_names[parts(model)[1]] = path.name
    return model


def data_for(model: BaseEstimator, dataset: Dataset) -> Dataset:
    """The data set as the model sees it, or an error that says what data the model needs."""
    dataset = as_read(dataset)
    step, learner, names = parts(model)
    if not all(isinstance(s, RowScaler | Normalizer) for s in intake_of(model).steps[:-1]):
        raise ValueError(
            "This model changes the rows before its learner sees them, which the Train view "
            "cannot show. To label new samples with it, drop it under New samples."
        )
    if step is not None and dataset.raw is not None:
        takes = "texts" if isinstance(step, BagOfWords) else "images"
        holds = "texts" if isinstance(dataset.raw[0], str) else "images"
        if takes != holds:
            raise ValueError(f"This model takes {takes}, and {dataset.name} has {holds}. {_ADVICE}")
        if learner in file_names:
            file_names[step] = file_names[learner]
        kept = {field.name: getattr(dataset, field.name) for field in fields(Dataset)}
        return replace(
            Recoded(**kept, original=dataset),
            X=step.transform(dataset.raw),
            feature_step=step,
            feature_names=names,
            raw=None,
            bin_pictures=None,
        )
    needs, has = learner.n_features_in_, dataset.X.shape[1]
    if needs != has:
        raise ValueError(
            f"This model takes {needs:,} bins, and {dataset.name} has {has:,}. {_ADVICE}"
        )
    if names is not None and dataset.feature_names not in (None, tuple(names)):
        same = set(names) == set(dataset.feature_names or ())
        fault = "are in another order" if same else "have other names"
        raise ValueError(f"This model's bins {fault} than {dataset.name}'s. {_ADVICE}")
    return dataset


def show_model(store: Store, model: BaseEstimator, dataset: Dataset) -> None:
    learner = parts(model)[1]
    store.method_of(learner)  # a model that cannot be shown must leave the data as it is
    if dataset is not store.split.dataset:
        store.use(dataset)
    store.show(learner)
    store.notify(
        "This is the saved model. If it was trained on these rows, the held-out error flatters it.",
        replace=True,
    )
