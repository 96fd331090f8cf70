"""Explore, search and sort samples that have few labels or none."""

import copy
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from histolearn.collection import export
from histolearn.collection.answers import Accuracy, Answer, Answers
from histolearn.collection.guesses import Guesser, Guesses
from histolearn.collection.space import Space
from histolearn.datasets import Dataset
from histolearn.distances.histograms import Rows, as_compact
from histolearn.features.base import ProgressCallback
from histolearn.io.export import table_csv
from histolearn.io.layout.related import with_found_groups
from histolearn.io.layout.samples import describe
from histolearn.learners.common.checks import check_integer
from histolearn.models.archive import replacing

_FIRST_CHECK, _CHECK_EVERY = 20, 4


class Question(NamedTuple):
    row: int
    is_check: bool  # drawn at random, to measure the guesses


class Collection:
    """Samples that you label an answer at a time, while the rest are guessed.

    Parameters
    ----------
    X : array-like, sparse matrix or Dataset
        Any labels of a `Dataset` count as given; None, NaN or "" is no label.
    random_state : int
    progress : callable, optional
        Called as ``progress(done, total, what)`` while the distance is learned.

    Attributes
    ----------
    dataset : Dataset
    history : list of Answer
        All that was told and skipped, in order.

    Examples
    --------
    >>> collection = Collection([[9, 1, 0], [8, 2, 0], [0, 1, 9], [0, 2, 8]])
    >>> collection.tell([0, 2], ["dark", "light"])
    >>> collection.labels()["label"].tolist()
    ['dark', 'dark', 'light', 'light']
    >>> collection.search(0, n=1).tolist()
    [1]
    """

    def __init__(
        self, X: Rows | Dataset, random_state: int = 0, *, progress: ProgressCallback | None = None
    ) -> None:
        no_labels: Any = None
        self.dataset = X if isinstance(X, Dataset) else Dataset(X=as_compact(X), y=no_labels)
        self._n_rows = self.dataset.X.shape[0]
        if self._n_rows < 2:
            raise ValueError("A collection needs at least two samples.")
        seed = check_integer("random_state", random_state, 0)
        self._space = Space(self.dataset, seed, progress or (lambda *_: None))
        self._guesser = Guesser(self._space)
        self._from_file: list[Answer] = []
        if self.dataset.y is not None:
            about = pd.DataFrame(self.dataset.about).reset_index(drop=True)
            table = about.reindex(range(self._n_rows)).assign(label=self.dataset.y)
            self._from_file = [export.answer_in(table)]
        self.history: list[Answer] = []
        self._guessed: tuple[dict[int, Any], Guesses] | None = None

    def copy(self) -> "Collection":
        """One with a history of its own. It shares the learned distance, and so takes no time."""
        other = copy.copy(self)
        other.history = list(self.history)
        return other

    def answers(self) -> Answers:
        """The labels that are given, by row; the rows that were skipped; and the spot checks."""
        return Answers.of([*self._from_file, *self.history], self._n_rows)

    def ask(self, n: int = 1) -> np.ndarray:
        """The row numbers whose labels would help most. Fewer come back if fewer are left."""
        labels, skipped, _ = self.answers()
        told, closed = np.fromiter(labels, int), np.fromiter([*labels, *skipped], int)
        rows = self._guesser.questions(self._guesses(), told, closed, check_integer("n", n, 1))
        return np.array(rows, int)

    def question(self) -> Question | None:
        """The next row to ask about. After 20 answers, every fourth is a random spot check."""
        labels, skipped, _ = self.answers()
        if len(labels) + len(skipped) == self._n_rows:
            return None
        if len(labels) >= _FIRST_CHECK and len(self.history) % _CHECK_EVERY == 0:
            return Question(self.spot_check(), True)
        return Question(int(self.ask()[0]), False)

    def spot_check(self) -> int:
        """A random row with no label. Pass ``check=True`` when you tell or skip it."""
        labels, skipped, _ = self.answers()
        shuffled = self._space.shuffled
        open_rows = shuffled[~np.isin(shuffled, [*labels, *skipped])]
        if not len(open_rows):
            raise ValueError("Every sample has been labelled or skipped.")
        return int(open_rows[0])

    def tell(self, rows: ArrayLike, labels: Any, *, check: bool = False) -> None:
        """Give a label to each row, or one label to all. A later label replaces an earlier one."""
        numbers = self._numbers("rows", rows).tolist()
        given = np.array(labels, dtype=object).ravel().tolist()
        if np.ndim(labels) == 0:  # one label for all rows
            given *= len(numbers)
        if len(given) != len(numbers):
            raise ValueError(f"There are {len(numbers)} rows but {len(given)} labels.")
        if any(pd.isna(label) or not str(label).strip() for label in given):
            raise ValueError("A label is empty. Name a class, or skip the sample.")
        checks: list[bool | None] = [None] * len(numbers)
        if check:
            guessed = self.labels()["label"].iloc[numbers]
            checks = [bool(a == b) for a, b in zip(guessed, given, strict=True)]
        if numbers:
            self.history.append(Answer(numbers, given, checks))

    def skip(self, row: int, *, check: bool = False) -> None:
        """Leave a row unlabelled, and ask no more about it. A skipped check counts as wrong."""
        self.history.append(
            Answer(self._numbers("row", [row]).tolist(), [None], [False if check else None])
        )

    def undo(self) -> None:
        """Take back the last `tell`, `skip` or `resume`, if there was one."""
        del self.history[-1:]

    def labels(self) -> pd.DataFrame:
        """Each row's `label`, its `probability`, and whether it was `given` or is a guess."""
        given, guesses = self.answers().labels, self._guesses()
        labels, chances = np.full(self._n_rows, None, object), np.full(self._n_rows, np.nan)
        if given:
            labels = np.array(guesses.classes, object)[guesses.scores.argmax(axis=1)]
            chances = guesses.probabilities.max(axis=1).astype(float)
            labels[list(given)], chances[list(given)] = list(given.values()), 1
        is_given = np.isin(np.arange(self._n_rows), list(given))
        columns = {"label": pd.Series(labels, dtype=object), "probability": chances}
        return pd.DataFrame(columns | {"given": is_given})

    def labelled(self) -> Dataset:
        """The samples with a given label, to train or compare on. No guess is among them."""
        data, given = self.dataset, self.answers().labels
        rows = sorted(given)

        def taken(items: Any) -> Any:
            return None if items is None else tuple(items[row] for row in rows)

        X, y = data.X[rows], np.array([given[row] for row in rows])
        part = replace(
            data,
            X=X,
            y=y,
            ids=taken(data.ids),
            pictures=taken(data.pictures),
            raw=taken(data.raw),
            groups=None if data.groups is None else data.groups[rows],
            about=None if data.about is None else data.about.iloc[rows].reset_index(drop=True),
            description=describe(X.shape, y),
        )
        is_read = data.options is not None and "groups" not in data.options
        return with_found_groups(part) if is_read and rows else part

    def best_guesses(self, row: int) -> pd.Series:
        """The probability of each class for one row, the highest first."""
        guesses = self._guesses()
        chances = pd.Series(guesses.probabilities[row], pd.Index(guesses.classes, dtype=object))
        return chances.sort_values(ascending=False, kind="stable")

    def accuracy(self) -> Accuracy:
        """How good the guesses are, by the spot checks alone."""
        return self.answers().accuracy()

    def search(
        self, row: int | Rows, n: int = 8, right: ArrayLike = (), wrong: ArrayLike = ()
    ) -> np.ndarray:
        """The row numbers most like a row, or like a new sample's counts, best first.

        Results that you mark `right` or `wrong` steer the rest, and are left out, as is the row.
        """
        hits, misses = self._numbers("right", right), self._numbers("wrong", wrong)
        if len(both := np.intersect1d(hits, misses)):
            raise ValueError(f"Row {both[0]} is marked both right and wrong. Keep one mark.")
        hidden = np.concatenate([hits, misses])
        if np.isscalar(row):
            own = self._numbers("row", row)
            distances, hidden = self._guesser.distances(own), np.concatenate([hidden, own])
        else:
            query = self._space.mapped(np.atleast_2d(row) if np.ndim(row) == 1 else row)
            if query.shape[0] != 1:
                raise ValueError(f"Search for one sample at a time, not {query.shape[0]}.")
            distances = self._space.between(query, self._space.rows)
        is_marked = len(hits) + len(misses) > 0
        costs = -self._guesser.relevance(distances, hits, misses) if is_marked else distances[0]
        order = np.argsort(costs, kind="stable")
        return order[~np.isin(order, hidden)][: check_integer("n", n, 1)]

    def layout(self, *, rough: bool = False) -> np.ndarray:
        """A place in the plane for each row: by t-SNE or, at once, on two principal axes."""
        return self._space.rough_layout if rough else self._space.layout

    def table(self) -> pd.DataFrame:
        """What `save` writes: given labels under `label`, and guessed ones under `guess`."""
        return export.table_of(self.labels(), self.answers(), self.dataset.ids)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a CSV file that serves `resume`, and `read_dataset` as its `metadata`."""
        with replacing(Path(path).expanduser()) as file:
            file.write(table_csv(self.table()).encode("utf-8-sig"))

    def resume(self, path: str | os.PathLike[str]) -> None:
        """Add the answers in a saved table to those so far. They come back as text."""
        self.merge(export.read_answers(Path(path).expanduser(), self.dataset.ids, self._n_rows))

    def merge(self, answer: Answer) -> None:
        """As `resume`, for a table that has been read already."""
        given, skipped, _ = self.answers()
        known = {str(label): label for label in given.values()}

        # A skip in the file must not take away a label that was given since. Nor is what stands
        # told again, as an answer of many rows ends the spot checks so far.
        def is_news(row: int, label: Any) -> bool:
            if label is None:
                return row not in given and row not in skipped
            return label != given.get(row)

        labels = [known.get(label, label) for label in answer.labels]
        kept = [
            (row, label, check)
            for row, label, check in zip(answer.rows, labels, answer.checks, strict=True)
            if is_news(row, label)
        ]
        if kept:
            self.history.append(Answer(*map(list, zip(*kept, strict=True))))

    def _guesses(self) -> Guesses:
        labels = self.answers().labels
        if self._guessed is None or self._guessed[0] != labels:
            self._guessed = labels, self._guesser.guess(labels)
        return self._guessed[1]

    def _numbers(self, name: str, rows: Any) -> np.ndarray:
        numbers = np.ravel(sorted(rows) if isinstance(rows, set) else rows)
        if not len(numbers):
            return np.empty(0, int)
        if numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= self._n_rows:
            raise ValueError(f"{name} takes row numbers from 0 to {self._n_rows - 1}.")
        return numbers.astype(int)
