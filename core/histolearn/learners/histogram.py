"""What the χ² learners share: a column-stochastic L, its start, and its collapse."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from histolearn.distances.histograms import _as_sparse_histograms
from histolearn.kernels.products import SparseRows
from histolearn.kernels.runtime import thread_count
from histolearn.learners.base import Step, _Learner, _read_only
from histolearn.learners.checks import check_choice, check_integer, check_number
from histolearn.learners.collapse import CollapseWatch
from histolearn.learners.objective import Cost, Objective
from histolearn.learners.solvers import SOLVERS, descend


class _HistogramLearner(_Learner):
    """Learns χ²(Lx, Ly), where each column of L is non-negative and sums to 1."""

    distance = "chi2"
    solvers: ClassVar = {"Projected": "projected", "Soft-max": "softmax"}
    solver: str
    max_iter: int
    tol: float
    n_jobs: int | None

    def _check_rows(self, X: Any) -> tuple[Any, np.dtype]:
        return _as_sparse_histograms(X)

    def _map(self, X: Any, dtype: np.dtype) -> np.ndarray:
        return SparseRows(X, dtype).times(self.components_.T, self.n_jobs)

    def _minimize(
        self, X: Any, cost: Callable[[np.ndarray], Cost], lam: float = 0.0, penalty: str = "l21"
    ) -> Iterator[Step]:
        """Check the shared parameters now, and return the steps that minimise `cost`."""
        solver = SOLVERS[check_choice("solver", self.solver, SOLVERS)]
        max_iter = check_integer("max_iter", self.max_iter, 0)
        tol = check_number("tol", self.tol, 0)
        n_jobs = thread_count(self.n_jobs)
        d, r = X.shape[1], self._rank(X.shape[1])
        W = start = solver.start(d, r)
        if self._resumes():
            if self.components_.shape != (r, d):
                raise ValueError(
                    f"warm_start cannot continue from an L of shape {self.components_.shape} when "
                    f"n_components and X ask for {(r, d)}. Set warm_start=False to start again."
                )
            W = np.array(self.components_.T, np.float32, order="C")
        objective = Objective(X, cost, lam, penalty, n_jobs)
        points = descend(objective, solver, W, max_iter, tol, n_jobs)
        watch = CollapseWatch(X, objective.rows.times(start, n_jobs))
        return (
            Step(
                iteration,
                point.value,
                _read_only(point.W.T),
                {"pull": point.cost.pull, "push": point.cost.push, "penalty": point.penalty},
                _read_only(point.cost.margins),
                watch.has_collapsed(point, converged),
            )
            for iteration, (point, converged) in enumerate(points)
        )
