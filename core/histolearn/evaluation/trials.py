"""Run methods on shared splits, a little work at a time."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix, as_compact, densified
from histolearn.distances.neighbors import VOTERS
from histolearn.distances.table import DISTANCES, distance_blocks, prepare_rows
from histolearn.evaluation.calibration import WITNESSES
from histolearn.evaluation.classifiers import CLASSIFIERS, Classifier
from histolearn.evaluation.folds import Splitter, folds_of, repeated_folds
from histolearn.evaluation.holdout import (
    HoldOut,
    comparable_rows,
    divide,
    hold_out,
    holdout_rows,
    holds_counts,
    related_samples,
)
from histolearn.evaluation.methods import (
    Method,
    Methods,
    by_label,
    distance_of,
    group_arguments,
    kind_of,
    make_learner,
    own_probabilities,
    steps_within_memory,
)
from histolearn.evaluation.retrieval import average_precisions, correct_so_far
from histolearn.evaluation.voting import search_and_vote
from histolearn.features import refit
from histolearn.learners.common.base import Learner
from histolearn.learners.common.checks import check_integer, check_number, encode_labels
from histolearn.learners.common.groups import encode_groups

_WARM_UP_CLASSES, _WARM_UP_ROWS, _WARM_UP_STEPS = 3, 10, 3
_SMALL_CELLS = 1 << 22
_COLLAPSED = "Collapsed: all samples look alike."
_NONE = np.empty(0, int)
_UNSEEN_SCORE = -1e3  # of a class that the training rows lack

Task = tuple[int, str]  # a split, and a method's label


@dataclass(frozen=True, eq=False)
class Trial:
    """One method on one split. Classes are given as codes, and times in seconds.

    How sure the method is shows in one of `probabilities`, `scores` and `neighbors`.
    """

    method: str
    split: int
    n_train: int
    test: np.ndarray  # the rows
    largest: int  # the class that guessing gives
    called: np.ndarray = field(default_factory=lambda: _NONE)
    probabilities: np.ndarray | None = None
    scores: np.ndarray | None = None
    neighbors: tuple[np.ndarray, np.ndarray] | None = None  # their classes and distances
    precisions: np.ndarray | None = None  # each query's average precision
    fit_time: float = np.nan
    search_time: float = np.nan
    retrieval: np.ndarray = field(default_factory=lambda: np.empty(0))
    note: str = ""
    failed: bool = False
    collapsed: bool = False


def reason(error: Exception) -> str:
    """What to tell the user of a failure. Only a ValueError is written for them to read."""
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


class Trials:
    """Iterate for each `Trial`, a split at a time. The parameters are those of `compare`.

    None comes between training iterations and between blocks of queries, so that the caller
    can stop there.
    """

    def __init__(
        self,
        dataset: Dataset,
        methods: Methods,
        n_splits: int = 5,
        *,
        cv: Splitter | None = None,
        test_size: float = 0.2,
        n_neighbors: int = VOTERS,
        ground_distance: ArrayLike | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.methods = by_label(methods)
        self.n_splits = check_integer("n_splits", n_splits, 1)
        if not 0 < check_number("test_size", test_size, 0, 1) < 1:
            raise ValueError(f"test_size must be above 0 and below 1, not {test_size!r}.")
        self._voters = check_integer("n_neighbors", n_neighbors, 1)
        self.seed = check_integer("random_state", random_state, 0)
        self._test_size, self._ground, self.n_jobs = test_size, ground_distance, n_jobs
        X = as_compact(dataset.X)
        self.classes, codes = encode_labels(dataset.y, X.shape[0])
        self.class_sizes = np.bincount(codes)
        groups = encode_groups(dataset.groups, X.shape[0])
        self.n_groups = None if groups is None else len(np.unique(groups))
        self.groups_name = dataset.guesses["groups"].value if "groups" in dataset.guesses else None
        self.codes = codes
        self.dataset = replace(dataset, X=X, y=codes, groups=groups)
        self._folds = None
        if cv is not None:
            self._folds = folds_of(cv, self.dataset, self.seed)
            self.n_splits = len(self._folds)
        else:
            divide(self.dataset, test_size=test_size)  # refuse now what cannot be divided
            if np.isclose(n_folds := round(1 / test_size), 1 / test_size):
                folds = repeated_folds(self.dataset, n_folds, self.n_splits, self.seed)
                self._folds = folds if len(folds) == self.n_splits else None
        related = related_samples(self.dataset)
        # What is resampled and permuted as a whole: a group, a row with its copies, or a row.
        self.units = np.arange(len(codes)) if related is None else related

    def held_out(self, split: int) -> HoldOut:
        if self._folds is None:
            seed = np.random.SeedSequence(self.seed).generate_state(self.n_splits)[split]
            return hold_out(self.dataset, int(seed), test_size=self._test_size)
        train, test = self._folds[split]
        classes = np.arange(len(self.classes))
        return HoldOut(refit(self.dataset, train), train, test, classes, self.codes)

    def splits(self) -> Iterator[HoldOut]:
        return map(self.held_out, range(self.n_splits))

    def tasks(self) -> list[Task]:
        return [(split, label) for split in range(self.n_splits) for label in self.methods]

    def __iter__(self) -> Iterator[Trial | None]:
        return self.run(self.tasks())

    def run(self, tasks: Sequence[Task]) -> Iterator[Trial | None]:
        """Run trials, in this order. A method that has failed is not tried again."""
        failed: set[str] = set()
        held_out = lru_cache(maxsize=1)(self.held_out)
        for split, label in tasks:
            if label not in failed:
                held = held_out(split)
                yield None
                trial = yield from self.trial(split, label, held)
                if trial.failed:
                    failed.add(label)
                yield trial

    def trial(self, split: int, label: str, held: HoldOut) -> Generator[None, None, Trial]:
        X, largest = comparable_rows(held.dataset), np.bincount(held.codes[held.train]).argmax()
        trial = Trial(label, split, len(held.train), held.test, int(largest))
        method = self.methods[label]
        try:
            if split == 0:
                yield from self._warm_up(method, X, held)
            rows = X if _keeps_sparse(method, X) else densified(X)
            if kind_of(method) in ("plain", "learned"):
                return (yield from self._search(trial, method, rows, held))
            return self._classify(trial, method, rows, held)
        except Exception as error:
            return replace(trial, note=reason(error), failed=True)

    def _model(self, method: Method) -> BaseEstimator | None:
        """A fresh estimator, or None for a fixed distance."""
        if not isinstance(method, str):
            return clone(method)
        if method in DISTANCES:
            return None
        if method in CLASSIFIERS:
            return CLASSIFIERS[method](holds_counts(self.dataset), self.seed, self.n_jobs)
        return make_learner(method, {}, self.seed, n_jobs=self.n_jobs)

    def _warm_up(self, method: Method, X: Matrix, held: HoldOut) -> Iterator[None]:
        """Compile the kernels on a few rows, off the clock."""
        codes = held.codes[held.train]
        largest = np.argsort(-np.bincount(codes))[:_WARM_UP_CLASSES]
        few = np.concatenate([held.train[codes == code][:_WARM_UP_ROWS] for code in largest])
        with suppress(Exception):  # a real fault comes again on the real rows
            rows, model = X[few], self._model(method)
            if model is not None and method in CLASSIFIERS:
                model.fit(rows, held.codes[few]).predict(rows)
                return
            if isinstance(model, Learner):
                for _ in islice(model.steps(rows, held.codes[few]), _WARM_UP_STEPS):
                    yield None
                rows = model.transform(rows)
            next(distance_blocks(*prepare_rows(rows[:1], rows, distance_of(method)), self.n_jobs))

    def _classify(self, trial: Trial, method: Method, X: Matrix, held: HoldOut) -> Trial:
        """Fit a classifier and let it label the test rows. Returns `trial`, filled in."""
        train, groups, note = held.train, held.training_groups, ""
        model: Any = self._model(method)
        # The user's own may know the classes by name, as in `class_weight`.
        classes = held.classes if isinstance(model, Classifier) else self.classes
        if isinstance(model, Classifier) and len(train) > (model.most_rows or len(train)):
            sample = holdout_rows(held.codes[train], self.seed, at_most=model.most_rows)
            train, groups = train[np.sort(np.concatenate(sample))], None
            note = f"Trained on a sample of {len(train):,} rows, to bound its memory."
        start = perf_counter()
        model.fit(X[train], classes[held.codes[train]], **group_arguments(model, groups))
        fitted, queries, places = perf_counter(), X[held.test], pd.Index(classes).get_indexer
        if isinstance(model, Classifier):
            scores = self._widened(model.scores(queries), model.classes_, _UNSEEN_SCORE)
            trial = replace(trial, called=scores.argmax(axis=1), scores=scores)
        else:
            called = places(np.ravel(model.predict(queries)))
            if (called < 0).any():
                raise ValueError("It predicts values that are not classes of y. Give a classifier.")
            trial = replace(trial, called=called, scores=np.eye(len(classes))[called])
            if hasattr(model, "predict_proba"):
                shares = self._widened(model.predict_proba(queries), places(model.classes_), 0)
                trial = replace(trial, probabilities=shares, scores=None)
            elif hasattr(model, "decision_function"):
                scores = model.decision_function(queries)
                scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
                trial = replace(
                    trial, scores=self._widened(scores, places(model.classes_), _UNSEEN_SCORE)
                )
        return replace(
            trial, fit_time=fitted - start, search_time=perf_counter() - fitted, note=note
        )

    def _widened(self, columns: np.ndarray, codes: np.ndarray, fill: float) -> np.ndarray:
        """A column for every class, also for those that the training rows lack."""
        every = np.full((len(columns), len(self.classes)), fill, np.float32)
        every[:, codes] = columns
        return every

    def _search(
        self, trial: Trial, method: Method, X: Matrix, held: HoldOut
    ) -> Generator[None, None, Trial]:
        """Fit a method and rank all training rows for each test row. Returns `trial`, filled in."""
        gallery, queries = X[held.train], X[held.test]
        known, asked = held.codes[held.train], held.codes[held.test]
        model, note, fit_time = self._model(method), "", 0.0
        if model is not None:
            start = perf_counter()
            note = yield from _fit(
                model, gallery, known, held.training_groups, isinstance(method, str)
            )
            fit_time = perf_counter() - start
        start = perf_counter()
        if model is not None:
            gallery, queries = model.transform(gallery), model.transform(queries)
        metric = distance_of(method if model is None else model)
        prepared = prepare_rows(queries, gallery, metric, ("The test set", "The training set"))
        voters, distances, precisions, curves = [], [], [], []
        n_kept = max(self._voters, WITNESSES)
        for rows, block in distance_blocks(*prepared, self.n_jobs, ground_distance=self._ground):
            found = np.argsort(block, kind="stable")
            correct = known[found] == asked[rows, None]
            voters.append(found[:, :n_kept].copy())  # a view would keep the whole block
            distances.append(np.take_along_axis(block, found[:, :WITNESSES], axis=1))
            precisions.append(average_precisions(correct))
            curves.append(correct_so_far(correct))
            yield None
        own = own_probabilities(model, queries)
        _, called = search_and_vote(
            queries,
            gallery,
            known,
            metric,
            found=np.vstack(voters),
            voters=self._voters,
            model=model,
        )
        return replace(
            trial,
            called=called,
            probabilities=None if own is None else self._widened(own, np.unique(known), 0),
            neighbors=(known[np.vstack(voters)[:, :WITNESSES]], np.vstack(distances)),
            precisions=np.concatenate(precisions),
            collapsed=_COLLAPSED in note,
            fit_time=fit_time,
            search_time=perf_counter() - start,
            retrieval=np.vstack(curves).mean(axis=0),
            note=note,
        )


def _keeps_sparse(method: Method, X: Matrix) -> bool:
    """A user's own estimator gets sparse rows only if they are large, and it claims to take them.

    That claim is not always true, as of a FunctionTransformer.
    """
    if isinstance(method, str | Learner):
        return True
    is_large = X.shape[0] * X.shape[1] > _SMALL_CELLS
    return is_large and isinstance(method, BaseEstimator) and get_tags(method).input_tags.sparse


def _fit(
    model: BaseEstimator, X: Matrix, y: np.ndarray, groups: np.ndarray | None, is_named: bool
) -> Generator[None, None, str]:
    """Yield after each iteration, and return a note for the table."""
    if not isinstance(model, Learner):
        model.fit(X, y, **group_arguments(model, groups))
        if isinstance(model, BaseEstimator) and is_classifier(model):
            return "Measured as a metric, by its transform."
        return ""
    steps, on_rank = steps_within_memory(model, X, y, groups, may_lower_rank=is_named)
    note = ""
    for step in steps:
        note = _COLLAPSED if step.collapsed else ""
        yield None
    return f"{on_rank} {note}".strip()


def usual_splits(dataset: Dataset) -> int:
    """A small set is dealt twice, since the luck of one deal shows in its figures."""
    return 10 if dataset.X.shape[0] < 1000 else 5
