"""A comparison as the steps of a study share it, and the method that it recommends."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Self

import pandas as pd

from histolearn import save
from histolearn.datasets import DATASETS, Dataset
from histolearn.evaluation.classifiers import GUESS
from histolearn.evaluation.comparison import summarise
from histolearn.evaluation.methods import Method, label_of
from histolearn.evaluation.permutation import permutation_test
from histolearn.evaluation.processes import run_in_process
from histolearn.evaluation.spreading import spread
from histolearn.evaluation.trials import Trial, Trials
from histolearn.models.methods import fit_method
from histolearn_app.state.store import Store


@dataclass(eq=False)
class Recommended:
    method: Method
    label: str
    dataset: Dataset
    seed: int
    beats_guessing: bool
    file: bytes | None = None  # the saved model, once it is fitted

    def fit(self) -> bytes:
        """Fit on all samples, the first time. This takes long, so call it in the background."""
        if self.file is None:
            (self.file,) = run_in_process(_model_file, self.method, self.dataset, self.seed)
        assert self.file is not None
        return self.file


@dataclass(frozen=True, eq=False)
class Comparison:
    source: str | Dataset  # as in the store's recipe
    dataset: Dataset
    trials: Trials
    own_settings: Mapping[str, str] = field(default_factory=dict)  # in words, by method's label
    done: tuple[Trial, ...] = ()
    permutation: str = ""  # the test's result, in words
    outcome: str = ""  # empty until it has ended
    has_answer: bool = False
    recommended: Recommended | None = None

    def is_for(self, store: Store) -> bool:
        return (self.source, self.trials.seed) == (store.recipe().source, store.seed)

    def waiting(self) -> list[tuple[int, str]]:
        """The split and the method of each trial that is still to come."""
        failed = {trial.method for trial in self.done if trial.failed}
        ended = {(trial.split, trial.method) for trial in self.done}
        return [
            (split, method)
            for split in range(self.trials.n_splits)
            for method in self.trials.methods
            if method not in failed and (split, method) not in ended
        ]

    def work(self) -> Iterator[Trial | str | None]:
        """The trials that are still to come, and then the permutation test."""
        return run_in_process(_remaining, self.trials, self.waiting())

    def table(self) -> pd.DataFrame:
        table = summarise(self.trials, self.done)
        for label, settings in self.own_settings.items():
            table.loc[label, "note"] = f"{table.loc[label, 'note']} {settings}".strip()
        return table

    def ended(self, outcome: str) -> Self:
        table, recommended = self.table(), None
        if (method := table.attrs["recommended"]) is not None:
            labels = (label for label, own in self.trials.methods.items() if own == method)
            label = "Guessing" if method == GUESS else next(labels, label_of(method))
            is_useful = table.attrs["beats_guessing"]
            recommended = Recommended(method, label, self.dataset, self.trials.seed, is_useful)
        splits = table.loc[table["verdict"] != "failed", "splits"]
        has_answer = bool(len(splits) and splits.all())
        return replace(self, outcome=outcome, has_answer=has_answer, recommended=recommended)


def current_comparison(store: Store) -> Comparison | None:
    """The last comparison, if it is of the data as it is now read, and of this seed."""
    comparison: Comparison | None = store.study.get("comparison")
    return comparison if comparison is not None and comparison.is_for(store) else None


def current_dataset(store: Store) -> Dataset | None:
    """None while a built-in set is loading. The store's split may still be the former data's."""
    source, progress = store.recipe().source, store.progress
    if isinstance(source, Dataset):
        return source
    is_loaded = progress and progress.frame and progress.recipe.source == source
    return progress.frame.split.dataset if is_loaded else None


def name_of_data(store: Store) -> str:
    source = store.recipe().source
    return source.name if isinstance(source, Dataset) else f"the set “{DATASETS[source].label}”"


def _remaining(trials: Trials, waiting: Sequence[tuple[int, str]]) -> Iterator[Trial | str | None]:
    yield from spread(trials, waiting)
    yield permutation_test(trials.dataset, trials.codes, trials.units).description


def _model_file(method: Method, dataset: Dataset, seed: int) -> Iterator[bytes]:
    model, gallery = fit_method(method, dataset, seed)
    file = BytesIO()
    save(model, file, gallery=gallery)
    yield file.getvalue()
