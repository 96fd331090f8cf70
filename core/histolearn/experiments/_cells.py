"""The unit of work: one method on one split of one data set."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from time import thread_time
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits

from histolearn.distances.neighbors import VOTERS
from histolearn.distances.table import DISTANCES
from histolearn.evaluation.methods import label_of, make_learner
from histolearn.evaluation.protocols import PaperSplit
from histolearn.evaluation.retrieval import CURVE_LENGTH
from histolearn.evaluation.voting import search_and_vote
from histolearn.experiments._cache import Arrays
from histolearn.learners.common.base import Learner


@dataclass(frozen=True, eq=False)
class Data:
    """Rows, class codes, and the distances between bins where the bins have a geometry."""

    X: np.ndarray
    y: np.ndarray
    ground: np.ndarray | None = None
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "digest", joblib.hash((self.X, self.y, self.ground)))


@dataclass(frozen=True)
class Entrant:
    """A name in `DISTANCES` or `LEARNERS`, its parameters, and how many principal axes it sees."""

    name: str
    parameters: tuple[tuple[str, Any], ...] = ()
    axes: int | None = None

    def learner(self) -> Learner | None:
        if self.name in DISTANCES:
            return None
        return make_learner(self.name, dict(self.parameters), seed=0, n_jobs=1)


def entrant(name: str, axes: int | None = None, **parameters: Any) -> Entrant:
    if name == "cdml":
        parameters = {"search": "exact"} | parameters  # as in the paper
    return Entrant(name, tuple(sorted(parameters.items())), axes)


@dataclass(frozen=True)
class Cell:
    data: str
    split: PaperSplit
    method: Entrant
    voters: int = VOTERS

    def __str__(self) -> str:
        return f"{label_of(self.method.name)} on {self.data}, run {self.split.number + 1}"

    def key(self, data: Data) -> object:
        """All that the outcome depends on, the learner's defaults included."""
        learner = self.method.learner()
        return self, data.digest, learner and sorted(learner.get_params().items())


class _OneThread:
    """Holds BLAS to one thread while any cell runs: the limit is shared by a whole process."""

    def __init__(self) -> None:
        self._lock, self._users, self._limits = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limits.enter_context(threadpool_limits(1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limits.close()


one_thread = _OneThread()
_last_reduction: dict[object, tuple[np.ndarray, np.ndarray]] = {}


def attempt(cell: Cell, data: Data) -> tuple[Cell, Arrays | str]:
    """The cell, with its outcome or the reason that it has none."""
    try:
        with one_thread():
            return cell, _measure(cell, data)
    except Exception as error:
        return cell, f"{cell} failed: {type(error).__name__}: {error}"


def _measure(cell: Cell, data: Data) -> Arrays:
    train, test = cell.split.rows(data.y)
    gallery, queries = _reduced(cell, data, train, test)
    known, asked = data.y[train], data.y[test]
    metric, seconds, retrieves = cell.method.name, 0.0, cell.split.rule == "queries"
    if (learner := cell.method.learner()) is not None:
        if retrieves:  # these fits are timed, so their kernels are loaded first
            _train(clone(learner).set_params(max_iter=1), gallery, known)
        start = thread_time()
        _train(learner, gallery, known)
        seconds, metric = thread_time() - start, learner.distance
        gallery, queries = learner.transform(gallery), learner.transform(queries)
    ground = dict(cell.method.parameters).get("ground_distance")
    if ground is None and DISTANCES[metric].takes_ground:
        ground = data.ground
    count = CURVE_LENGTH if retrieves else cell.voters
    found, called = search_and_vote(
        queries,
        gallery,
        known,
        metric,
        n_found=count,
        voters=cell.voters,
        n_jobs=1,
        ground_distance=ground,
    )
    outcome = {
        "wrong": called != asked,
        "n_train": np.array(len(train)),
        "seconds": np.array(seconds),
    }
    if retrieves:
        outcome["correct"] = known[found] == asked[:, None]
    return outcome


def _train(learner: Learner, X: np.ndarray, y: np.ndarray) -> None:
    for _ in learner.steps(X, y):  # `fit` would warn of a collapse, which here is just a result
        pass


def _reduced(
    cell: Cell, data: Data, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both sets of rows, on the training rows' principal axes if the method asks for that."""
    if cell.method.axes is None:
        return data.X[train], data.X[test]
    key = data.digest, cell.split, cell.method.axes
    if (rows := _last_reduction.get(key)) is None:
        axes = min(cell.method.axes, len(train) - 1, data.X.shape[1])
        pca = PCA(axes, svd_solver="randomized", iterated_power=2, random_state=0)
        pca.fit(data.X[train])
        rows = pca.transform(data.X[train]), pca.transform(data.X[test])
        _last_reduction.clear()
        _last_reduction[key] = rows
    return rows
