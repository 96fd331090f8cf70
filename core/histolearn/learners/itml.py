"""Information-theoretic metric learning (Davis, Kulis, Jain, Sra and Dhillon, 2007)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from histolearn.kernels.euclidean import bregman_steps, squared_gaps
from histolearn.learners.common.base import Seed, Step, read_only
from histolearn.learners.common.checks import check_integer, check_number
from histolearn.learners.common.formula import Formula, Part
from histolearn.learners.common.settings import RANK, Number
from histolearn.learners.linear.learner import LinearLearner
from histolearn.learners.linear.mahalanobis import draw_pairs, reduction, rescale

_BLOCK = 64
_MOST_PAIRS = 2000
_BOUND_PAIRS = 5000
_TINY_GAP = 1e-12  # rescaled features have a variance of about 1


def _sweeps(
    rows: np.ndarray, pairs: np.ndarray, signs: np.ndarray, bounds: np.ndarray, gamma: float
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield L and the duals' relative change, at the start and after each pass over the pairs.

    A sign of 1 asks for a squared distance under the pair's bound, and −1 for one over it.
    """
    A = np.eye(rows.shape[1])
    duals = np.zeros(len(pairs))
    slacks = bounds.copy()
    yield A.copy(), np.inf
    while True:
        before = duals.copy()
        for start in range(0, len(pairs), _BLOCK):
            block = slice(start, start + _BLOCK)
            V = rows[pairs[block, 0]] - rows[pairs[block, 1]]
            U = V @ A
            T, betas = bregman_steps(U @ V.T, signs[block], duals[block], slacks[block], gamma)
            W = T[betas != 0] @ U
            A += (W.T * betas[betas != 0]) @ W
        yield _root(A), float(np.abs(duals - before).sum() / (duals.sum() or 1))


def _root(A: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.cholesky(A).T
    except np.linalg.LinAlgError:  # rounding took an eigenvalue below 0
        values, vectors = np.linalg.eigh(A)
        return (vectors * np.sqrt(np.maximum(values, 1e-16 * values[-1]))).T


def _terms(
    L: np.ndarray, gaps: np.ndarray, signs: np.ndarray, bounds: np.ndarray, gamma: float
) -> dict[str, float]:
    """The objective with each slack at its best feasible value; 0 only if nothing is violated."""
    ratios = np.maximum(gaps / bounds, 1e-300)
    costs = gamma * np.where(signs * (ratios - 1) > 0, ratios - np.log(ratios) - 1, 0)
    return {
        "pull": float(costs[signs > 0].sum()),
        "push": float(costs[signs < 0].sum()),
        "penalty": float(np.sum(L**2) - 2 * np.linalg.slogdet(L)[1] - len(L)),
    }


def _leading(L: np.ndarray, Z: np.ndarray, r: int, former: np.ndarray | None) -> np.ndarray:
    """Keep the r directions in which Z varies most, turned so that the map does not jump."""
    if r == len(L):
        return L
    kept = reduction(Z, r) @ L
    if former is None:
        return kept
    left, _, right = np.linalg.svd(former @ kept.T)
    return left @ right @ kept


class ITML(LinearLearner):
    """Learn the metric nearest to the Euclidean one that keeps like pairs near, unlike pairs far.

    Parameters
    ----------
    n_components : int, optional
        r. The full metric is learned, and the r directions of most variance under it are kept.
    gamma : float
        γ > 0: the price of a violated pair, against staying near the Euclidean metric.
    n_pairs : int, optional
        Random pairs of each kind; by default 20 × classes², and at most 2,000.
    scaling : {"auto", "standard", "none"}
        As in `LMNN`.
    max_iter : int
        The most passes over the pairs.
    tol : float
        Stop once a pass changes the dual variables by less than this share.
    n_jobs, verbose
        As in `LMNN`.
    random_state : int, RandomState or None
        Draws the pairs.

    Attributes
    ----------
    components_, n_iter_, classes_
        As in `CDML`.
    objective_ : float
        That of the full metric. The solver works on the dual, so it may rise between passes.

    See Also
    --------
    MMC : Learns from like and unlike pairs, by their ratio.

    References
    ----------
    .. [1] J. V. Davis, B. Kulis, P. Jain, S. Sra and I. S. Dhillon, "Information-Theoretic Metric
       Learning", Proceedings of the 24th International Conference on Machine Learning, 209-216,
       2007.

    Examples
    --------
    >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]], ["a", "a", "b", "b"]
    >>> ITML(n_components=2, random_state=0).fit(X, y).components_.shape
    (2, 3)
    """

    label = "ITML"
    _copies_of_square = 4
    settings = (
        RANK,
        Number(
            "gamma",
            "γ",
            "Strictness",
            "High enforces each pair's constraint more.",
            low=0.01,
            high=100,
            scale="log",
        ),
    )

    def __init__(
        self,
        n_components: int | None = None,
        gamma: float = 1.0,
        n_pairs: int | None = None,
        scaling: str = "auto",
        max_iter: int = 10,
        tol: float = 1e-3,
        *,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.n_pairs = n_pairs
        self.scaling = scaling
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def formula(self) -> Formula:
        near = r"\gamma\sum_{\text{like},\,D>a}g(D/a)"
        far = r"\gamma\sum_{\text{unlike},\,D<b}g(D/b)"
        terms = (
            Part("pull", near, ("gamma",), "map"),
            Part("push", far, ("gamma",), "map"),
            Part("penalty", r"\text{tr}\,A-\ln\,\text{det}\,A-d", (), "matrix"),
        )
        distance = r"D=(x-y)^{\text{T}}A(x-y)\text{ for a drawn pair of rescaled rows}"
        where = (
            Part("the cost of a broken bound", r"g(t)=t-\ln\,t-1"),
            Part("the squared distance", distance, (), "map"),
            Part("the bounds", r"a,b\text{ are the 5th and 95th percentile of }D\text{ at }A=I"),
            Part("the map", r"L\text{ keeps }r\text{ directions of }A", (RANK.name,), "matrix"),
        )
        return Formula(terms, where)

    def _constraints(self, rows: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the pairs, their signs, and their bounds on the squared distance."""
        count = min(20 * (int(codes.max()) + 1) ** 2, _MOST_PAIRS)
        if self.n_pairs is not None:
            count = check_integer("n_pairs", self.n_pairs, 1, "None or ")
        random = check_random_state(self.random_state)
        pairs = np.vstack([draw_pairs(codes, count, alike, random) for alike in (True, False)])
        # No metric can move equal rows apart.
        pairs = random.permutation(pairs[squared_gaps(rows, pairs) > _TINY_GAP])
        gaps = squared_gaps(rows, random.randint(len(rows), size=(_BOUND_PAIRS, 2)))
        gaps = gaps[gaps > _TINY_GAP]
        near, far = np.percentile(gaps, (5, 95)) if len(gaps) else (1.0, 1.0)
        alike = codes[pairs[:, 0]] == codes[pairs[:, 1]]
        return pairs, np.where(alike, 1.0, -1.0), np.where(alike, near, far)

    def _train(self, X: np.ndarray, codes: np.ndarray) -> tuple[Iterator[Step], dict[str, Any]]:
        r = self._rank(X.shape[1])
        gamma = check_number("gamma", self.gamma, 0, above=True)
        max_iter = check_integer("max_iter", self.max_iter, 0)
        tol = check_number("tol", self.tol, 0)
        rows, units = rescale(X, codes, self.scaling, self.n_jobs)
        pairs, signs, bounds = self._constraints(rows, codes)

        def steps() -> Iterator[Step]:
            kept = None
            for iteration, (L, change) in enumerate(_sweeps(rows, pairs, signs, bounds, gamma)):
                Z = rows @ L.T
                terms = _terms(L, squared_gaps(Z, pairs), signs, bounds, gamma)
                kept = _leading(L, Z, r, kept)
                yield Step(iteration, sum(terms.values()), read_only(kept / units), terms)
                if iteration == max_iter or change <= tol:
                    return

        return steps(), {}
