"""Run methods on shared splits, a little work at a time."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix, as_compact, densified
from histolearn.distances.neighbors import VOTERS
from histolearn.distances.table import DISTANCES, distance_blocks, prepare_rows
from histolearn.evaluation.classifiers import CLASSIFIERS
from histolearn.evaluation.folds import Splitter, folds_of
from histolearn.evaluation.holdout import (
    HoldOut,
    comparable_rows,
    divide,
    hold_out,
    holdout_rows,
    holds_counts,
)
from histolearn.evaluation.methods import (
    Method,
    Methods,
    by_label,
    distance_of,
    group_arguments,
    kind_of,
    make_learner,
    steps_within_memory,
)
from histolearn.evaluation.retrieval import average_precisions, correct_so_far
from histolearn.evaluation.scores import Score
from histolearn.evaluation.voting import search_and_vote
from histolearn.features import refit
from histolearn.learners.common.base import Learner
from histolearn.learners.common.checks import check_integer, check_number, encode_labels
from histolearn.learners.common.groups import encode_groups

_WARM_UP_CLASSES, _WARM_UP_ROWS, _WARM_UP_STEPS = 3, 10, 3
_SMALL_CELLS = 1 << 22
_UNSCORED = Score(np.empty(0), np.empty(0))


@dataclass(frozen=True, eq=False)
class Trial:
    """One method on one split. Times are in seconds."""

    method: str
    split: int
    n_train: int
    guess: Score  # of always answering the largest class among the training rows
    score: Score = _UNSCORED
    mean_average_precision: float = np.nan
    fit_time: float = np.nan
    search_time: float = np.nan
    retrieval: np.ndarray = field(default_factory=lambda: np.empty(0))
    note: str = ""
    failed: bool = False


def mean_sizes(trials: Sequence[Trial]) -> tuple[float, float]:
    """The mean numbers of training and test rows, which vary where groups are kept whole."""
    n_train, n_test = np.mean([(t.n_train, t.guess.tested.sum()) for t in trials], axis=0)
    return float(n_train), float(n_test)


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
        self._seed = check_integer("random_state", random_state, 0)
        self._test_size, self._ground, self._n_jobs = test_size, ground_distance, n_jobs
        X = as_compact(dataset.X)
        self.classes, codes = encode_labels(dataset.y, X.shape[0])
        self.class_sizes = np.bincount(codes)
        groups = encode_groups(dataset.groups, X.shape[0])
        self.n_groups = None if groups is None else len(np.unique(groups))
        self.groups_name = dataset.guesses["groups"].value if "groups" in dataset.guesses else None
        self._dataset = replace(dataset, X=X, y=codes, groups=groups)
        self._folds = None if cv is None else folds_of(cv, self._dataset, self._seed)
        if self._folds is None:
            divide(self._dataset, test_size=test_size)  # refuse now what cannot be divided
        else:
            self.n_splits = len(self._folds)

    def splits(self) -> Iterator[HoldOut]:
        if self._folds is None:
            for seed in np.random.SeedSequence(self._seed).generate_state(self.n_splits):
                yield hold_out(self._dataset, int(seed), test_size=self._test_size)
            return
        classes, codes = np.arange(len(self.classes)), self._dataset.y
        for train, test in self._folds:
            yield HoldOut(refit(self._dataset, train), train, test, classes, codes)

    def __iter__(self) -> Iterator[Trial | None]:
        working = dict(self.methods)
        for split, held in enumerate(self.splits()):
            X = comparable_rows(held.dataset)
            largest = np.bincount(held.codes[held.train]).argmax()
            guess = _score(held.codes[held.test] != largest, held)
            yield None
            for label, method in list(working.items()):
                trial = Trial(label, split, len(held.train), guess)
                try:
                    if split == 0:
                        yield from self._warm_up(method, X, held)
                    rows = X if _keeps_sparse(method, X) else densified(X)
                    if kind_of(method) in ("plain", "learned"):
                        trial = yield from self._search(trial, method, rows, held)
                    else:
                        trial = self._classify(trial, method, rows, held)
                except Exception as error:
                    del working[label]
                    trial = replace(trial, note=reason(error), failed=True)
                yield trial
            if not working:
                return

    def _model(self, method: Method) -> BaseEstimator | None:
        """A fresh estimator, or None for a fixed distance."""
        if not isinstance(method, str):
            return clone(method)
        if method in DISTANCES:
            return None
        if method in CLASSIFIERS:
            return CLASSIFIERS[method].make(holds_counts(self._dataset), self._seed, self._n_jobs)
        return make_learner(method, {}, self._seed, n_jobs=self._n_jobs)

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
            next(distance_blocks(*prepare_rows(rows[:1], rows, distance_of(method)), self._n_jobs))

    def _classify(self, trial: Trial, method: Method, X: Matrix, held: HoldOut) -> Trial:
        """Fit a classifier and let it label the test rows. Returns `trial`, filled in."""
        train, groups, note = held.train, held.training_groups, ""
        if isinstance(method, str):
            labels, entry = held.codes, CLASSIFIERS[method]
            model = entry.make(holds_counts(held.dataset), self._seed, self._n_jobs)
            if entry.most_rows is not None and len(train) > entry.most_rows:
                sample = holdout_rows(labels[train], self._seed, at_most=entry.most_rows)
                train, groups = train[np.sort(np.concatenate(sample))], None
                note = f"Trained on a sample of {len(train):,} rows, to bound its memory."
        else:  # the user's own may know the classes by name, as in `class_weight`
            labels, model = self.classes[held.codes], clone(method)
        start = perf_counter()
        model.fit(X[train], labels[train], **group_arguments(model, groups))
        fitted = perf_counter()
        predicted = np.ravel(model.predict(X[held.test]))
        if not set(predicted.tolist()) <= set(labels.tolist()):
            raise ValueError("It predicts values that are not classes of y. Give a classifier.")
        return replace(
            trial,
            score=_score(predicted != labels[held.test], held),
            fit_time=fitted - start,
            search_time=perf_counter() - fitted,
            note=note,
        )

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
        voters, precisions, curves = [], [], []
        for rows, block in distance_blocks(*prepared, self._n_jobs, ground_distance=self._ground):
            found = np.argsort(block, kind="stable")
            correct = known[found] == asked[rows, None]
            voters.append(found[:, : self._voters].copy())  # a view would keep the whole block
            precisions.append(average_precisions(correct))
            curves.append(correct_so_far(correct))
            yield None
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
            score=_score(called != asked, held),
            mean_average_precision=np.concatenate(precisions).mean(),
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


def _score(wrong: np.ndarray, held: HoldOut) -> Score:
    return Score.of(wrong, held.codes[held.test], len(held.classes))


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
        note = "Collapsed: all samples look alike." if step.collapsed else ""
        yield None
    return f"{on_rank} {note}".strip()
