"""Chi-squared distance metric learning (Yang, Xu, Chen, Zheng and Liu, 2015)."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from histolearn.distances.histograms import Rows
from histolearn.kernels.runtime import thread_count
from histolearn.learners.cdml import minibatch
from histolearn.learners.cdml.cached import CachedCost
from histolearn.learners.cdml.cost import MarginCost
from histolearn.learners.cdml.minibatch import Batching
from histolearn.learners.cdml.product import ProductCost
from histolearn.learners.cdml.stream import Stream, merge_classes
from histolearn.learners.common.base import MarginLoss, Seed, Step, read_only
from histolearn.learners.common.checks import (
    check_choice,
    check_integer,
    check_number,
    encode_labels,
)
from histolearn.learners.common.formula import CHI2, SHAPE, Formula, Part, margin_of, pull_toward
from histolearn.learners.common.settings import (
    BALANCE,
    MARGIN,
    NEIGHBORS,
    RANK,
    SHARPNESS,
    Choice,
    Number,
)
from histolearn.learners.simplex.collapse import CollapseWatch
from histolearn.learners.simplex.learner import SOLVER, HistogramLearner, as_steps
from histolearn.learners.simplex.losses import Loss, hinge_and_slope, logistic_and_slope
from histolearn.learners.simplex.objective import PENALTIES, Objective
from histolearn.learners.simplex.rows import HistogramRows
from histolearn.learners.simplex.solvers import random_start

_LOSS = Choice("loss", "Loss", {"Logistic": "logistic", "Hinge": "hinge"})
_SEARCHES = {"Quickest": "auto", "Exact": "exact", "Cached": "cached", "Product": "product"}
_RANK_FOR_PRODUCT, _CELLS_FOR_CACHE = 256, 40_000


def usual_neighbors(codes: np.ndarray) -> int:
    """Return the paper's k: a tenth of the mean class size, from 3 to 9."""
    return max(3, min(9, len(codes) // (10 * (int(codes.max()) + 1))))


class CDML(HistogramLearner):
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
    solver : {"projected", "softmax", "adam"}
        "adam" is the quick one at a low rank: try 30 iterations. It ignores `tol`.
        In mini-batches (see `batch_size`) every solver takes Adam's steps: "projected" is then
        the same as "adam", and "softmax" takes them on the logarithm of L.
    max_iter : int
    tol : float
        Stop when ten iterations lower the objective by less than this fraction.
    warm_start : bool
        Continue from the current L, if there is one.
    batch_size : "auto", int or None
        None is the exact method, as is a batch that holds every row. Otherwise an iteration
        draws a gallery of eight batches (at least 2,000 rows) and takes three Adam steps, each
        for one batch and its neighbours in the gallery. The objective is then an estimate that
        may rise, and `tol` has no effect. "auto" is exact up to 10,000 rows, and 1,000 beyond.
    init : {"identity", "random"}
        The paper's start keeps the first r bins and spreads the others evenly, so at a low rank
        those first bins stand out in L whatever they hold. "random" favours no bin.
    search : {"auto", "exact", "cached", "product"}
        How hits and misses are found. "cached" keeps candidates for each row, and renews them
        from a part of all pairs in each iteration. "product" takes the nearest under the Hellinger
        distance, from one matrix product in every third iteration. With either, the objective is an
        estimate that may rise. "auto" takes "product" from r = 256 on, else "cached" if the rows
        times r reach 40,000, else "exact"; `search_` says which. Mini-batches search a new gallery
        in each iteration, so in them this has no effect.
    n_jobs : int, optional
        Threads; every core by default. The result does not depend on it.
    random_state : int, optional
        Draws the random start and the batches.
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
    solver_ : str
        The solver that was used.
    classes_ : ndarray

    See Also
    --------
    CDMLCV : CDML that chooses its own parameters.
    Chi2LMNN : Learns a χ² distance with LMNN's objective.

    References
    ----------
    .. [1] W. Yang, L. Xu, X. Chen, F. Zheng and Y. Liu, "Chi-Squared Distance Metric Learning for
       Histogram Data", Mathematical Problems in Engineering, 2015, article 352849.
       https://doi.org/10.1155/2015/352849

    Examples
    --------
    >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]], ["a", "a", "b", "b"]
    >>> CDML(n_components=2).fit(X, y).transform(X).shape
    (4, 2)
    """

    classes_: np.ndarray
    n_neighbors_: int

    label = "CDML"
    settings = (
        BALANCE,
        replace(SHARPNESS, needs=(_LOSS, "logistic")),
        Number(
            "lam",
            "λ",
            "Penalty weight",
            "High keeps L simple, at a cost in fit.",
            low=0,
            high=20,
            scale="log",
            against_collapse="lower",
            against_error="lower",
        ),
        NEIGHBORS,
        RANK,
        replace(MARGIN, needs=(_LOSS, "hinge")),
        _LOSS,
        Choice("penalty", "Penalty", {"ℓ2,1": "l21", "Frobenius": "frobenius"}),
        SOLVER,
        Choice("init", "Start", {"Identity": "identity", "Random": "random"}, restarts=True),
        Choice("search", "Search", _SEARCHES, start="exact", for_many_rows="cached"),
    )
    shows = ("losses",)
    _stream: dict[str, Any] | None = None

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
        batch_size: int | str | None = "auto",
        *,
        init: str = "identity",
        search: str = "auto",
        n_jobs: int | None = None,
        random_state: Seed = None,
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
        self.batch_size = batch_size
        self.init = init
        self.search = search
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def margin_loss(self) -> MarginLoss:
        return MarginLoss("hinge" if self.loss == "hinge" else "logistic", self.margin, self.beta)

    def formula(self) -> Formula:
        if self.loss == "hinge":
            shape, latex = "margin", r"u(\rho)=\max(0,m-\rho)"
        else:
            shape, latex = "beta", r"u(\rho)=\ln(1+e^{-\beta\rho})/\beta"
        loss = Part("the loss", latex, (shape,), "losses")
        push = r"\mu\sum_i\sum_{j,l=1}^k u(\rho_{ijl})"
        norm = r"\text{F}" if self.penalty == "frobenius" else "2,1"
        terms = (
            pull_toward("hit"),
            Part("push", push, ("mu", "n_neighbors", shape), "losses"),
            Part("penalty", rf"\lambda\|L\|_{{{norm}}}", ("lam",), "matrix"),
        )
        return Formula(terms, (loss, margin_of("hit"), CHI2, SHAPE))

    def estimates_objective(self, n_rows: int) -> bool:
        return self._trains_in_batches(n_rows) or getattr(self, "search_", self.search) in (
            "cached",
            "product",
        )

    def _trains_in_batches(self, n_rows: int) -> bool:
        most_exact = minibatch.MOST_EXACT_ROWS if self.batch_size == "auto" else self._batch_rows()
        return self.batch_size is not None and n_rows > most_exact

    def _loss(self) -> Loss:
        beta = check_number("beta", self.beta, 0, above=True)
        margin = check_number("margin", self.margin, 0)
        if check_choice("loss", self.loss, ("logistic", "hinge")) == "hinge":
            return partial(hinge_and_slope, margin=margin)
        return partial(logistic_and_slope, beta=beta)

    def _cost(self, k: int) -> MarginCost:
        mu = check_number("mu", self.mu, 0, 1)
        return MarginCost(k, mu, self._loss(), thread_count(self.n_jobs))

    def _penalty(self) -> tuple[float, str]:
        return check_number("lam", self.lam, 0), check_choice("penalty", self.penalty, PENALTIES)

    def _neighbors(self, codes: np.ndarray) -> int:
        if self.n_neighbors == "auto":
            k = usual_neighbors(codes)
        else:
            k = check_integer("n_neighbors", self.n_neighbors, 1, '"auto" or ')
        return max(1, min(k, len(codes) - 1))

    def _batch_rows(self) -> int:
        if self.batch_size is None or self.batch_size == "auto":
            return minibatch.USUAL_BATCH
        return check_integer("batch_size", self.batch_size, 1, '"auto", None or ')

    def _search_for(self, n_rows: int, r: int) -> str:
        if check_choice("search", self.search, list(_SEARCHES.values())) != "auto":
            return self.search
        if r >= _RANK_FOR_PRODUCT:
            return "product"
        return "cached" if n_rows * r >= _CELLS_FOR_CACHE else "exact"

    def _batching(self, k: int, n_rows: int) -> Batching:
        self._search_for(n_rows, 1)  # of no effect here, but a mistyped value is still refused
        softmax = self.solver == "softmax"
        return Batching(self._batch_rows(), n_rows, self._cost(k), *self._penalty(), softmax)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _first_map(self, d: int, r: int) -> np.ndarray:
        if check_choice("init", self.init, ("identity", "random")) == "random":
            return random_start(d, r, np.random.default_rng(self._seed()))
        return super()._first_map(d, r)

    def _solver_in_batches(self) -> str:
        return "softmax" if self.solver == "softmax" else "adam"

    def _train(self, X: HistogramRows, codes: np.ndarray) -> tuple[Iterator[Step], dict[str, Any]]:
        k = self._neighbors(codes)
        fitted: dict[str, Any] = {"n_neighbors_": k, "solver_": self.solver}
        if not self._trains_in_batches(len(codes)):
            fitted["search_"] = self._search_for(len(codes), self._affordable_rank(*X.shape))
            steps = self._minimize_at_once(X, codes, self._cost(k), fitted["search_"])
        else:
            steps = self._minimize_in_batches(X, codes, self._batching(k, len(codes)))
            fitted["solver_"] = self._solver_in_batches()
        if self._stream:  # a fit ends the stream
            fitted["_stream"] = None
        return steps, fitted

    def _minimize_at_once(
        self, X: HistogramRows, codes: np.ndarray, cost: MarginCost, search: str
    ) -> Iterator[Step]:
        if search == "exact":
            return self._minimize(X.whole(), partial(cost, codes=codes), *self._penalty())
        estimate = CachedCost(cost, codes) if search == "cached" else ProductCost(cost, codes)
        steps = self._minimize(X.whole(), estimate, *self._penalty())
        # The next iteration depends on the search, so a rate would not tell what it does.
        return (replace(step, next_rate=None, estimated=True) for step in steps)

    def _minimize_in_batches(
        self, X: HistogramRows, codes: np.ndarray, batching: Batching
    ) -> Iterator[Step]:
        max_iter = check_integer("max_iter", self.max_iter, 0)
        check_number("tol", self.tol, 0)
        held = min(len(codes), minibatch.gallery_size(batching.batch_size))
        start, W = self._starts(held, X.shape[1], self._resumes())
        rng = np.random.default_rng(self._seed())
        probe = minibatch.draw(X, codes, batching, rng)
        watch = CollapseWatch(probe.X, probe.objective.rows.times(start, batching.cost.n_jobs))
        points = minibatch.descend_in_batches(X, codes, batching, probe, W, max_iter, rng)
        return as_steps(((point, False) for point in points), watch)

    def without_samples(self) -> tuple[Self, str]:
        if not self._stream:
            return self, ""
        bare, W = copy.copy(self), self.components_.T
        emptied = Stream.begin(W, self._stream["seed"]).pack()
        bare._stream = self._stream | {"X": emptied["X"], "codes": emptied["codes"]}
        return bare, "the rows that partial_fit remembers, so the next chunk trains on its own"

    def partial_fit(self, X: Rows, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from one more chunk of a stream, continuing from the current L if there is one.

        Each half batch of new rows gives one step, which `n_iter_` counts; `max_iter` has no
        effect, and ``batch_size=None`` counts as "auto". Neighbours come from a uniform sample of
        the stream so far, of at most one gallery. The model keeps those rows, also when it is
        saved, until the next `fit`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            It may lack classes, or bring new ones.
        classes : array-like, optional
            All classes. If they are given, any other label in y is refused.

        Examples
        --------
        >>> model = CDML(n_components=2).partial_fit([[8, 1, 1], [7, 2, 1]], ["b", "b"])
        >>> model.partial_fit([[1, 1, 8], [1, 2, 7]], ["a", "a"]).classes_.tolist()
        ['a', 'b']
        """
        rows, _ = self._check_rows(X)
        resumes = hasattr(self, "components_")
        if resumes:
            validate_data(self, X, skip_check_array=True, reset=False)
            if len(self.components_) != self._rank(rows.shape[1]):
                raise ValueError(
                    f"partial_fit cannot change n_components from {len(self.components_)}. Set it "
                    "back, or start again with fit."
                )
        labels, codes = encode_labels(y, rows.shape[0])
        known = self.classes_ if resumes else labels[:0]
        merged, known_codes, label_codes = merge_classes(known, labels, classes)
        start, W = self._starts(minibatch.gallery_size(self._batch_rows()), rows.shape[1], resumes)
        stream = Stream.unpack(self._stream, W) if self._stream else Stream.begin(W, self._seed())
        stream.codes, codes = known_codes[stream.codes], label_codes[codes]
        # Counted afresh, so that k follows neither the classes' names nor those yet to come.
        k = self._neighbors(np.unique(np.append(stream.codes, codes), return_inverse=True)[1])
        before = stream.moments.steps
        gallery, point = stream.learn(rows, codes, self._batching(k, stream.seen + len(codes)), W)

        if not resumes:
            validate_data(self, X, skip_check_array=True)
        self.n_iter_ = (self.n_iter_ if resumes else 0) + stream.moments.steps - before
        self.components_, self.objective_ = read_only(point.W.T), point.value
        self.classes_, self.n_neighbors_, self._stream = merged, k, stream.pack()
        self.solver_ = self._solver_in_batches()
        if self.verbose:
            print(f"CDML {self.n_iter_:4d}  objective {self.objective_:.6g}")
        if stream.has_settled():
            watch = CollapseWatch(gallery.X, gallery.objective.rows.times(start, self.n_jobs))
            if watch.has_collapsed(point, finished=True):
                self._warn_of_collapse()
        return self


def exact_objective(model: CDML, X: Rows, codes: np.ndarray) -> Objective:
    """Return what the exact method minimises on the rows X, with a fitted model's parameters."""
    cost = partial(model._cost(model.n_neighbors_), codes=codes.astype(np.int32))
    return Objective(HistogramRows(X).whole(), cost, *model._penalty(), model.n_jobs)


def loss_and_slope(model: CDML) -> Loss:
    """Return a model's loss of the margins, as a function that gives u and −du/dρ."""
    return model._loss()
