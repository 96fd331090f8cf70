"""χ² large-margin nearest neighbour (Kedem, Tyree, Weinberger, Sha and Lanckriet, 2012)."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_random_state

from histolearn.distances.neighbors import VOTERS, knn_error, nearest
from histolearn.kernels import tiles
from histolearn.kernels.pairs import add_pair_gradient, pair_distances
from histolearn.kernels.ranking import impostor_hinge, smallest
from histolearn.learners.common.base import MarginLoss, Seed, Step
from histolearn.learners.common.checks import check_choice, check_integer, check_number
from histolearn.learners.common.formula import CHI2, SHAPE, Formula, Part, margin_of, pull_toward
from histolearn.learners.common.groups import hold_whole_groups
from histolearn.learners.common.settings import BALANCE, MARGIN, NEIGHBORS, RANK, Choice
from histolearn.learners.simplex.learner import SOLVER, HistogramLearner
from histolearn.learners.simplex.objective import Cost
from histolearn.learners.simplex.rows import HistogramRows
from histolearn.learners.simplex.sparse_neighbors import sparse_hits

_MARGINS = (0.01, 0.02, 0.03, 0.04, 0.05, 0.1, 0.15, 0.2)
_FALLBACK_MARGIN = 0.05
_BLOCK_CELLS = 1 << 20
_MOST_DENSE_CELLS = 1 << 22
_FAR = 1e30  # stands for no miss and no target; χ² is at most 1


def _targets(Z: np.ndarray, codes: np.ndarray, k: int, n_jobs: int | None) -> np.ndarray:
    return tiles.search(Z, k, n_jobs, codes)[0][0]


def _fixed_targets(
    X: sparse.csr_array, codes: np.ndarray, k: int, n_jobs: int | None
) -> np.ndarray:
    if X.shape[0] * X.shape[1] > max(_MOST_DENSE_CELLS, 10 * X.nnz):
        return sparse_hits(X, codes, k)
    return _targets(X.astype(np.float32).toarray(), codes, k, n_jobs)


def _cost(
    Z: np.ndarray,
    codes: np.ndarray,
    k: int,
    targets: np.ndarray | None,
    mu: float,
    margin: float,
    n_jobs: int | None,
) -> Cost:
    """(1 − μ) Σ χ²(to target j) + μ Σ max(0, margin − ρ_jl), over every miss l.

    There can be N² active pairs, so they are not kept: each block of rows adds its gradient.
    """
    if targets is None:
        targets = _targets(Z, codes, k, n_jobs)
    to_targets = pair_distances(Z, Z, targets, n_jobs)
    # A miss within a target's reach is an impostor.
    reach = np.where(targets >= 0, to_targets + margin, -_FAR)
    n, kind = len(Z), tiles.search_kind(Z)
    panels, G = tiles.pack(Z, kind), np.zeros_like(Z)
    per_target, to_closest = np.empty_like(reach), np.empty_like(reach)
    size, hinge = min(n, max(16, _BLOCK_CELLS // n)), 0.0
    everyone = np.tile(np.arange(n, dtype=np.int32), (size, 1))
    for start in range(0, n, size):
        rows, count = slice(start, start + size), min(size, n - start)
        left = panels if size == n else tiles.pack(Z[rows], kind)
        to_misses = tiles.cross(left, panels, (count, n), kind, n_jobs)
        to_misses[codes[rows, None] == codes] = _FAR
        per_miss = np.zeros_like(to_misses)
        # Each active hinge draws its target in, and drives its impostor out.
        hinge += impostor_hinge(to_misses, reach[rows], per_target[rows], per_miss)
        add_pair_gradient(G, Z, everyone[:count], -mu * per_miss, n_jobs, start)
        closest = np.empty((count, k), np.intp)
        smallest(to_misses, closest)
        to_closest[rows] = np.take_along_axis(to_misses, closest, 1)
    add_pair_gradient(G, Z, targets, 1 - mu + mu * per_target, n_jobs)
    # The margins are for display only: those of the k closest misses.
    rho = to_closest[:, None] - to_targets[..., None]
    exists = (targets >= 0)[..., None] & (to_closest < _FAR)[:, None]
    return Cost((1 - mu) * float(to_targets.sum(dtype=float)), mu * hinge, rho[exists], lambda: G)


class Chi2LMNN(HistogramLearner):
    """Learn a χ² distance that pulls target neighbours in and pushes every impostor out.

    L is as in `CDML`. The three variants in the CDML paper are ``solver="softmax"`` with fixed
    targets (the original, and the default), and ``solver="projected"`` with fixed or dynamic ones.

    Parameters
    ----------
    n_components : int, optional
        r, the number of bins after the map; by default as many as before.
    mu : float
        μ in [0, 1]: the weight of the hinge, against 1 − μ for the pull.
    margin : float or "auto"
        "auto" trains once for each of eight margins from 0.01 to 0.2, and takes the one with the
        least 3-NN error on a held-out fifth of the rows. A warm start keeps the current margin.
    n_neighbors : int
        Targets for each sample.
    solver : {"softmax", "projected", "adam"}
        As in `CDML`.
    targets : {"fixed", "dynamic"}
        Find the targets once under plain χ², or again under L at every iteration.
    max_iter, tol, warm_start, n_jobs, verbose
        As in `CDML`.
    random_state : int, RandomState or None
        Draws the held-out rows for ``margin="auto"``.

    Attributes
    ----------
    components_, n_iter_, objective_, n_neighbors_, classes_
        As in `CDML`.
    margin_ : float
        The margin that was used.

    See Also
    --------
    CDML : Learns a χ² distance from nearest hits and misses.
    LMNN : Learns a linear map from target neighbours and impostors.

    References
    ----------
    .. [1] D. Kedem, S. Tyree, K. Q. Weinberger, F. Sha and G. Lanckriet, "Non-linear Metric
       Learning", Advances in Neural Information Processing Systems 25, 2012.
    .. [2] W. Yang, L. Xu, X. Chen, F. Zheng and Y. Liu, "Chi-Squared Distance Metric Learning for
       Histogram Data", Mathematical Problems in Engineering, 2015, article 352849.
       https://doi.org/10.1155/2015/352849

    Examples
    --------
    >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]], ["a", "a", "b", "b"]
    >>> Chi2LMNN(n_components=2, margin=0.1).fit(X, y).components_.shape
    (2, 3)
    """

    margin_: float

    label = "χ²-LMNN"
    validates = True
    settings = (
        BALANCE,
        NEIGHBORS,
        RANK,
        MARGIN,
        SOLVER,
        Choice("targets", "Targets", {"Fixed": "fixed", "Found anew": "dynamic"}),
    )
    shows = ("losses",)

    def __init__(
        self,
        n_components: int | None = None,
        mu: float = 0.5,
        margin: float | str = "auto",
        n_neighbors: int = 3,
        solver: str = "softmax",
        targets: str = "fixed",
        max_iter: int = 100,
        tol: float = 1e-5,
        warm_start: bool = False,
        *,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.mu = mu
        self.margin = margin
        self.n_neighbors = n_neighbors
        self.solver = solver
        self.targets = targets
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def margin_loss(self) -> MarginLoss:
        return MarginLoss("hinge", self.margin_)

    def formula(self) -> Formula:
        latex = r"\mu\sum_i\sum_{j=1}^k\sum_l\max(0,m-\rho_{ijl})"
        push = Part("push", latex, ("mu", "n_neighbors", "margin"), "losses")
        return Formula((pull_toward("target"), push), (margin_of("target"), CHI2, SHAPE))

    def _train(self, X: HistogramRows, codes: np.ndarray) -> tuple[Iterator[Step], dict[str, Any]]:
        return self._train_in_groups(X, codes, None)

    def _train_in_groups(
        self, X: HistogramRows, codes: np.ndarray, groups: np.ndarray | None
    ) -> tuple[Iterator[Step], dict[str, Any]]:
        mu = check_number("mu", self.mu, 0, 1)
        k = min(check_integer("n_neighbors", self.n_neighbors, 1), len(codes) - 1)
        self._affordable_rank(*X.shape)
        histograms, targets = X.whole(), None
        if check_choice("targets", self.targets, ("fixed", "dynamic")) == "fixed":
            targets = _fixed_targets(histograms, codes, k, self.n_jobs)
        if self.margin != "auto":
            margin = check_number('margin (unless "auto")', self.margin, 0)
        elif self._resumes() and hasattr(self, "margin_"):
            margin = self.margin_
        else:
            margin = self._choose_margin(X, codes, groups)
        cost = partial(
            _cost, codes=codes, k=k, targets=targets, mu=mu, margin=margin, n_jobs=self.n_jobs
        )
        return self._minimize(histograms, cost), {"margin_": margin, "n_neighbors_": k}

    def _hold_out(self, codes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """Mark a fifth of the rows."""
        random = check_random_state(self.random_state)
        if groups is not None:
            return hold_whole_groups(
                codes, groups, 0.2, np.random.default_rng(random.randint(2**31))
            )
        # Every fifth member of each class, so that a small class stays whole in training.
        order = random.permutation(len(codes))
        order = order[np.argsort(codes[order], kind="stable")]
        place = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
        return np.isin(np.arange(len(codes)), order[place % 5 == 4])

    def _choose_margin(
        self, X: HistogramRows, codes: np.ndarray, groups: np.ndarray | None
    ) -> float:
        marked = self._hold_out(codes, groups)
        held, kept = np.flatnonzero(marked), np.flatnonzero(~marked)
        if not len(held):
            return _FALLBACK_MARGIN

        def error(margin: float) -> float:
            model = clone(self).set_params(margin=margin, verbose=False)
            for _ in model.steps(X.take(kept), codes[kept]):
                pass
            Z = model._map(X, np.dtype(np.float32))
            found, _ = nearest(Z[held], Z[kept], VOTERS, n_jobs=self.n_jobs)
            return knn_error(codes[kept][found], codes[held])

        return min(_MARGINS, key=error)
