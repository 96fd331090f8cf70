"""CDML for whatever is known of the rows: nothing, some labels, pairs or triplets."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags, check_random_state

from histolearn.distances.histograms import Rows
from histolearn.distances.learned import paired
from histolearn.kernels.runtime import thread_count
from histolearn.learners.cdmlcv.members import (
    JitteredObjective,
    Member,
    mass_for_blend,
    raised,
    stack,
)
from histolearn.learners.cdmlcv.stacked import StackedMaps
from histolearn.learners.cdmlcv.vocabulary import Vocabulary
from histolearn.learners.common.base import MarginLoss, Seed, Step, read_only
from histolearn.learners.common.checks import check_integer, check_number
from histolearn.learners.common.formula import CHI2, Formula, Part, margin_of
from histolearn.learners.common.memory import check_memory
from histolearn.learners.common.settings import NEIGHBORS, RANK, SHARPNESS, Number
from histolearn.learners.simplex.objective import Cost
from histolearn.learners.simplex.solvers import adam, random_start
from histolearn.learners.weak.cost import triplet_cost
from histolearn.learners.weak.knowledge import Knowledge, likely_hits, partial_labels

_USUAL_RANK, _MAPS, _RATE, _POWER = 32, 4, 0.025, 0.9
_MEASURED_PAIRS = 2000
_BETA_BY_SHARE_TOLD = (0, 0.3), (25, 100)
_BLEND = Number(
    "blend", "b", "Plain share", "High stays close to plain χ².", low=0, high=1, restarts=True
)


class WeakCDML(StackedMaps):
    """Learn a χ² distance with no labels, a few, pairs or triplets.

    With nothing known, a row's hits are its nearest neighbours and theirs, and its misses are
    random rows. Whatever is known adds triplets to those. Several small maps are trained on CDML's
    logistic loss, and blended with plain χ². `transform` gives histograms, to be compared by χ²,
    and keeps sparse rows sparse.

    Parameters
    ----------
    n_components : int, optional
        r, the rows of each map; 32 by default. The output is wider.
    n_neighbors : int
        k, how many neighbours a row's hits are drawn from. Keep it under the size of a class.
    beta : float or "auto"
        The sharpness of the logistic loss. "auto" is 25 with nothing known, since neighbours are
        often wrong, and rises to 100 as more is told.
    blend : float
        Plain χ²'s share of the mean distance, from 0 to 1.
    max_iter : int
    n_jobs : int, optional
        Threads; every core by default. The result does not depend on it.
    random_state : int, RandomState or None
        Seeds the maps' starts and the triplets.
    verbose : bool
        Print the objective at each step.

    Attributes
    ----------
    components_ : ndarray of shape (n_features_out - d, d)
        The maps' rows of L. They apply to rows that were raised to a power and scaled to sum to 1.
    beta_ : float
        The sharpness that was used.
    best_params_ : dict
        The n_components and the power that were used.
    classes_ : ndarray
        Those among the labels that were given.

    See Also
    --------
    CDML : Learns a χ² distance from nearest hits and misses.

    References
    ----------
    .. [1] W. Yang, L. Xu, X. Chen, F. Zheng and Y. Liu, "Chi-Squared Distance Metric Learning for
       Histogram Data", Mathematical Problems in Engineering, 2015, article 352849.
       https://doi.org/10.1155/2015/352849

    Examples
    --------
    >>> X = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]]
    >>> model = WeakCDML().fit(X, similar=[[0, 1]], dissimilar=[[1, 3]])
    >>> near, far = model.pair_distance([[X[0], X[1]], [X[0], X[2]]])
    >>> bool(near < far)
    True
    """

    label = "WeakCDML"
    shows = ("losses",)
    settings = (
        replace(SHARPNESS, restarts=True),
        replace(NEIGHBORS, help="How many neighbours count as likely hits.", restarts=True),
        _BLEND,
        replace(
            RANK,
            label="Size of each map",
            help="L stacks several maps of r rows. A change restarts training.",
            start=_USUAL_RANK,
        ),
    )

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_neighbors: int = 8,
        beta: float | str = "auto",
        blend: float = 0.5,
        max_iter: int = 60,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.beta = beta
        self.blend = blend
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def formula(self) -> Formula:
        push = Part("push", r"\sum_{\text{triplets }ijl}u(\rho_{ijl})", ("beta",), "losses")
        loss = Part("the loss", r"u(\rho)=\ln(1+e^{-\beta\rho})/\beta", ("beta",), "losses")
        hits = r"\text{hit: reached through the }k\text{ nearest, or a classmate; miss: random}"
        maps = r"\text{maps of }r\text{ rows, and a share }b\text{ of plain }\chi^2"
        return Formula(
            (push,),
            (
                loss,
                margin_of("hit"),
                Part("the triplets", hits, ("n_neighbors",), "neighbors"),
                CHI2,
                Part("the maps", maps, ("n_components", "blend"), "matrix"),
            ),
        )

    def margin_loss(self) -> MarginLoss:
        beta = getattr(self, "beta_", 100.0) if isinstance(self.beta, str) else self.beta
        return MarginLoss("logistic", 1 / beta, beta)

    def estimates_objective(self, n_rows: int) -> bool:
        return True

    def describe_matrix(self) -> str:
        return f"{len(self.components_) // self.rank()} maps of r = {self.rank()} rows"

    def fit(
        self,
        X: Rows,
        y: ArrayLike | None = None,
        *,
        similar: ArrayLike | None = None,
        dissimilar: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the metric from the rows, and from whatever else is given.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,), optional
            None, NaN or -1 stands for no label.
        similar, dissimilar : array-like of shape (m, 2), optional
            Row numbers of pairs that should be near, and far.
        triplets : array-like of shape (m, 3), optional
            Row numbers: the first should be nearer to the second than to the third.
        groups : array-like, optional
            Not used.
        """
        for _ in self.steps(X, y, similar=similar, dissimilar=dissimilar, triplets=triplets):
            pass
        return self

    def steps(
        self,
        X: Rows,
        y: ArrayLike | None = None,
        *,
        similar: ArrayLike | None = None,
        dissimilar: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Iterator[Step]:
        """Train an iteration at a time, on what `fit` takes."""
        rows, _ = self._check_rows(X)
        if rows.shape[0] < 2:
            raise ValueError("X has only 1 sample; a metric needs at least two.")
        classes, codes = partial_labels(y, rows.shape[0])
        steps, fitted = self._train(rows, codes, similar, dissimilar, triplets)
        return self._follow(steps, X, fitted | {"classes_": classes})

    def _train(
        self, X: sparse.csr_array, codes: np.ndarray, *constraints: ArrayLike | None
    ) -> tuple[Iterator[Step], dict[str, Any]]:
        n, d = X.shape
        knowledge = Knowledge(codes, *constraints)
        r = min(d, _USUAL_RANK) if self.n_components is None else self._rank(d)
        check_memory(n, d, r)
        k = min(check_integer("n_neighbors", self.n_neighbors, 1), max(1, n // 4))
        usual = round(float(np.interp(knowledge.share_told, *_BETA_BY_SHARE_TOLD)))
        beta = check_number("beta", usual if self.beta == "auto" else self.beta, 0, above=True)
        blend = check_number("blend", self.blend, 0, 1)
        max_iter = check_integer("max_iter", self.max_iter, 0)
        n_jobs = thread_count(self.n_jobs)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

        def steps() -> Iterator[Step]:
            rows = raised(X, _POWER)
            neighbors = likely_hits(rows, k, n_jobs)
            vocabulary = Vocabulary(rows)
            pooled = vocabulary.pooled(rows)
            # Mean distances are measured on these random pairs of rows.
            left, right = rng.integers(n, size=(2, _MEASURED_PAIRS))
            plain = paired(rows[left], rows[right]).mean()

            def cost(Z: np.ndarray) -> Cost:
                return triplet_cost(Z, knowledge.draw(neighbors, rng), beta, n_jobs)

            objective = JitteredObjective(pooled, cost, 0.0, rng, n_jobs)
            starts = [random_start(vocabulary.size, r, rng) for _ in range(_MAPS)]
            runs = [adam(copy.copy(objective), W, max_iter, n_jobs, _RATE) for W in starts]
            for iteration, points in enumerate(zip(*runs, strict=True)):
                learned = np.mean([paired(p.Z[left], p.Z[right]).mean() for p in points])
                mass = mass_for_blend(blend, learned, plain)
                members = [Member(point.W, vocabulary) for point in points]
                L, self._plain = stack(members, d, mass, apart=True)
                # A third of the way through, the maps find better neighbours than plain χ² did.
                if iteration > 0 and iteration == max_iter // 3:
                    assert self._plain is not None
                    parts = [sparse.csr_array(rows @ L.T), rows @ self._plain.T]
                    neighbors[:] = likely_hits(sparse.hstack(parts, format="csr"), k, n_jobs)
                value = float(np.mean([point.value for point in points]))
                margins = read_only(points[0].cost.margins)
                yield Step(iteration, value, read_only(L), {"push": value}, margins)

        return steps(), {"beta_": beta, "best_params_": {"n_components": r, "power": _POWER}}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
