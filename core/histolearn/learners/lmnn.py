"""Large-margin nearest neighbour (Weinberger and Saul, 2009)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from histolearn.distances.neighbors import nearest
from histolearn.kernels.euclidean import add_gap_gradient, count_impostors, squared_gaps
from histolearn.learners.common.base import Seed, Step, read_only
from histolearn.learners.common.checks import check_integer, check_number
from histolearn.learners.common.formula import SHAPE, SQUARED, Formula, Part, margin_of, pull_toward
from histolearn.learners.common.lbfgs import Value
from histolearn.learners.common.settings import BALANCE, NEIGHBORS, RANK
from histolearn.learners.linear.learner import LinearLearner
from histolearn.learners.linear.mahalanobis import minimize, reduction, rescale

_BLOCK_ROWS = 256
_DENSE_SHARE = 0.1  # with more active pairs than this, matrix products beat a list
_LEAST_SPREAD = 0.01  # the mean squared distance to the centre, in margins
_START_GAP = 4.0  # the mean squared distance to a target at the start, in margins


def has_collapsed(Z: np.ndarray) -> bool:
    """Whether the mapped rows all lie well within one margin of their centre."""
    return bool(Z.var(axis=0).sum() < _LEAST_SPREAD)


class _MarginLoss:
    """LMNN's objective as a function of the mapped rows, with targets fixed from `rows`."""

    def __init__(
        self, rows: np.ndarray, codes: np.ndarray, k: int, mu: float, n_jobs: int | None = None
    ) -> None:
        self.codes, self.mu = codes, mu
        most_classmates = max(1, int(np.bincount(codes).max()) - 1)
        # targets[t, i] is row i's t-th target, or -1 if its class is too small to have one.
        targets = np.full((min(k, most_classmates), len(rows)), -1)
        for code in np.flatnonzero(np.bincount(codes) > 1):
            members = np.flatnonzero(codes == code)
            found, _ = nearest(None, rows[members], k, "euclidean", n_jobs)
            targets[: found.shape[1], members] = members[found.T]
        self.exists = targets >= 0
        self.pairs = np.column_stack([np.nonzero(self.exists)[1], targets[self.exists]])

    def __call__(self, Z: np.ndarray) -> Value:
        """(1 − μ) Σ d²(to target) + μ Σ max(0, 1 + d²(to target) − d²(to miss)), with gradient."""
        to_targets = squared_gaps(Z, self.pairs)
        # A row of another class is an impostor if it lies within a target's reach.
        reach = np.full(self.exists.shape, -1e30, Z.dtype)
        reach[self.exists] = to_targets + 1
        norms = np.einsum("nr,nr->n", Z, Z)
        impostors = np.zeros_like(reach)
        G = np.zeros_like(Z)
        hinge = 0.0
        for start in range(0, len(Z), _BLOCK_ROWS):
            rows, later = slice(start, start + _BLOCK_ROWS), slice(start, None)
            counts = Z[rows] @ Z[later].T
            hinge += count_impostors(counts, start, norms, self.codes, reach, impostors)
            # The kernel overwrote the products with each pair's number of active hinges,
            # and added each target's number to `impostors`.
            active = counts > 0
            if np.count_nonzero(active) > _DENSE_SHARE * counts.size:
                G[rows] += 2 * (counts.sum(axis=1)[:, None] * Z[rows] - counts @ Z[later])
                G[later] += 2 * (counts.sum(axis=0)[:, None] * Z[later] - counts.T @ Z[rows])
            else:
                cells = np.flatnonzero(active)
                pairs = start + np.column_stack(np.divmod(cells, counts.shape[1]))
                add_gap_gradient(G, Z, pairs, counts.ravel()[cells])
        G *= -self.mu
        target_weights = 1 - self.mu + self.mu * impostors[self.exists]
        add_gap_gradient(G, Z, self.pairs, target_weights)
        return Value({"pull": (1 - self.mu) * float(to_targets.sum()), "push": self.mu * hinge}, G)

    def of_map(self, rows: np.ndarray, L: np.ndarray) -> Value:
        """The objective, with its gradient with respect to L."""
        terms, G = self(rows @ L.T)
        return Value(terms, G.T @ rows)


class _Problem(NamedTuple):
    """LMNN on one training set."""

    loss: _MarginLoss
    rows: np.ndarray  # centred, and divided by the features' units
    units: np.ndarray
    start: np.ndarray  # the first L, for the rows as given

    def descend(self, max_iter: int, tol: float) -> Iterator[Step]:
        first = (self.start * self.units).astype(np.float32)
        path = minimize(lambda L: self.loss.of_map(self.rows, L), first, max_iter, tol)
        for iteration, (L, value) in enumerate(path):
            components = L / self.units if iteration else self.start
            collapsed = has_collapsed(self.rows @ L.T)
            yield Step(iteration, value.total, read_only(components), value.terms, None, collapsed)


class _LargeMarginLearner(LinearLearner):
    """What `LMNN` and `GBLMNN` share: the objective, and the linear map that they start from."""

    mu: float
    n_neighbors: int
    scaling: str
    n_jobs: int | None
    _copies_of_map = 8

    def formula(self) -> Formula:
        latex = r"\mu\sum_i\sum_{j=1}^k\sum_l\max(0,1-\rho_{ijl})"
        push = Part("push", latex, ("mu", "n_neighbors"), "neighbors")
        return Formula((pull_toward("target"), push), (margin_of("target"), SQUARED, SHAPE))

    def _make_problem(self, X: np.ndarray, codes: np.ndarray) -> _Problem:
        mu = check_number("mu", self.mu, 0, 1)
        k = check_integer("n_neighbors", self.n_neighbors, 1)
        r, d = self._rank(X.shape[1]), X.shape[1]
        rows, units = rescale(X, codes, self.scaling, self.n_jobs)
        loss = _MarginLoss(rows, codes, k, mu, self.n_jobs)
        if self._resumes():
            start = self._former_components(r, d)
        else:
            axes = reduction(rows, r)
            gaps = squared_gaps(rows if r == d else rows @ axes.T, loss.pairs)
            typical = gaps.mean() if len(gaps) and gaps.mean() > 1e-9 else _START_GAP
            start = axes * np.sqrt(_START_GAP / typical) / units
        return _Problem(loss, rows.astype(np.float32), units, start)


class LMNN(_LargeMarginLearner):
    """Learn a linear map that pulls target neighbours in and pushes impostors a margin beyond.

    Parameters
    ----------
    n_components : int, optional
        r; by default as many as there are features. With fewer, L starts from PCA.
    mu : float
        μ in [0, 1]: the weight of the hinge, against 1 − μ for the pull.
    n_neighbors : int
        Targets for each sample. A small class uses those that it has.
    scaling : {"auto", "standard", "none"}
        Whether to start from standardised features. "auto" does so if that clearly lowers the
        leave-one-out 1-NN error of the training rows. `components_` applies to the rows as given.
    max_iter : int
        The most iterations of L-BFGS.
    tol : float
        Stop once five iterations lower the objective by less than this share.
    warm_start, n_jobs, verbose
        As in `CDML`. Matrix products use the BLAS library's own threads.
    random_state : int, RandomState or None
        Unused: the fit draws nothing.

    Attributes
    ----------
    components_, n_iter_, objective_, classes_
        As in `CDML`.

    See Also
    --------
    GBLMNN : Adds regression trees to LMNN's map.
    Chi2LMNN : Learns a χ² distance with LMNN's objective.

    References
    ----------
    .. [1] K. Q. Weinberger and L. K. Saul, "Distance Metric Learning for Large Margin Nearest
       Neighbor Classification", Journal of Machine Learning Research 10, 207-244, 2009.

    Examples
    --------
    >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]], ["a", "a", "b", "b"]
    >>> LMNN(n_components=2).fit(X, y).components_.shape
    (2, 3)
    """

    label = "LMNN"
    settings = (BALANCE, NEIGHBORS, RANK)
    resumes = True

    def __init__(
        self,
        n_components: int | None = None,
        mu: float = 0.5,
        n_neighbors: int = 3,
        scaling: str = "auto",
        max_iter: int = 30,
        tol: float = 1e-4,
        warm_start: bool = False,
        *,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.mu = mu
        self.n_neighbors = n_neighbors
        self.scaling = scaling
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _train(self, X: np.ndarray, codes: np.ndarray) -> tuple[Iterator[Step], dict[str, Any]]:
        max_iter = check_integer("max_iter", self.max_iter, 0)
        tol = check_number("tol", self.tol, 0)
        return self._make_problem(X, codes).descend(max_iter, tol), {}
