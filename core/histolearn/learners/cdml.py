"""Chi-squared distance metric learning (Yang, Xu, Chen, Zheng and Liu, 2015)."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from histolearn.learners.base import Step
from histolearn.learners.cdml_cost import _cost
from histolearn.learners.checks import check_choice, check_integer, check_number
from histolearn.learners.histogram import _HistogramLearner
from histolearn.learners.losses import _hinge_and_slope, _logistic_and_slope
from histolearn.learners.objective import PENALTIES


def _usual_neighbors(codes: np.ndarray) -> int:
    """Return the paper's k: a tenth of the mean class size, from 3 to 9."""
    return max(3, min(9, len(codes) // (10 * (int(codes.max()) + 1))))


class CDML(_HistogramLearner):
    """Learn a χ² distance between histograms from each sample's nearest hits and misses.

    The distance is χ²(Lx, Ly). Each column of L is non-negative and sums to 1, so L moves
    mass between bins and `transform` turns counts into histograms.

    Parameters
    ----------
    n_components : int, optional
        r, the number of bins after the map; by default as many as before. 1 is degenerate.
    mu : float
        μ in [0, 1]: the weight of pushing misses away, against 1 − μ for pulling hits in.
    beta : float
        β > 0: the sharpness of the logistic loss.
    lam : float
        λ ≥ 0: the weight of the penalty.
    n_neighbors : int or "auto"
        k, the number of hits and of misses. "auto" is a tenth of the mean class size, from 3 to 9.
    loss : {"logistic", "hinge"}
    margin : float
        The margin of the hinge loss.
    penalty : {"l21", "frobenius"}
    solver : {"projected", "softmax"}
    max_iter : int
    tol : float
        Stop when ten iterations lower the objective by less than this fraction.
    warm_start : bool
        Continue from the current L, if there is one.
    n_jobs : int, optional
        Threads; every core by default. The result does not depend on it.
    random_state : int, optional
        Has no effect: the exact method draws no random numbers.
    verbose : bool
        Print the objective at each iteration.

    Attributes
    ----------
    components_ : ndarray of shape (r, d)
        L, in float32.
    n_iter_ : int
    objective_ : float
    n_neighbors_ : int
        The k that was used.
    classes_ : ndarray

    Examples
    --------
    >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]], ["a", "a", "b", "b"]
    >>> CDML(n_components=2).fit(X, y).transform(X).shape
    (4, 2)
    """

    label = "CDML"

    def __init__(
        self,
        n_components: int | None = None,
        mu: float = 0.5,
        beta: float = 50.0,
        lam: float = 0.0,
        n_neighbors: int | str = "auto",
        loss: str = "logistic",
        margin: float = 0.05,
        penalty: str = "l21",
        solver: str = "projected",
        max_iter: int = 100,
        tol: float = 1e-5,
        warm_start: bool = False,
        *,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.mu = mu
        self.beta = beta
        self.lam = lam
        self.n_neighbors = n_neighbors
        self.loss = loss
        self.margin = margin
        self.penalty = penalty
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _train(self, X: Any, codes: np.ndarray) -> tuple[Iterator[Step], dict[str, Any]]:
        mu = check_number("mu", self.mu, 0, 1)
        lam = check_number("lam", self.lam, 0)
        penalty = check_choice("penalty", self.penalty, PENALTIES)
        losses = {
            "logistic": partial(
                _logistic_and_slope, beta=check_number("beta", self.beta, 0, above=True)
            ),
            "hinge": partial(_hinge_and_slope, margin=check_number("margin", self.margin, 0)),
        }
        loss = losses[check_choice("loss", self.loss, losses)]
        if self.n_neighbors == "auto":
            k = _usual_neighbors(codes)
        else:
            k = check_integer("n_neighbors", self.n_neighbors, 1, '"auto" or ')
        k = min(k, len(codes) - 1)
        cost = partial(_cost, codes=codes, k=k, mu=mu, loss=loss, n_jobs=self.n_jobs)
        return self._minimize(X, cost, lam, penalty), {"n_neighbors_": k}
