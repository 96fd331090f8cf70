"""CDML that chooses its own parameters."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from histolearn.distances.neighbors import VOTERS
from histolearn.kernels.runtime import thread_count
from histolearn.learners.cdmlcv.members import stack
from histolearn.learners.cdmlcv.search import USUAL_RANK, Search
from histolearn.learners.cdmlcv.stacked import StackedMaps
from histolearn.learners.cdmlcv.vocabulary import is_wide
from histolearn.learners.common.base import Seed, Step, read_only
from histolearn.learners.common.checks import check_integer
from histolearn.learners.common.formula import Formula, Part
from histolearn.learners.common.memory import check_memory
from histolearn.learners.common.settings import RANK


class CDMLCV(StackedMaps):
    """Learn a χ² distance with no tuning: a blend of several CDML maps and plain χ².

    Cross-validation within the training rows chooses r, μ, β, λ, the iterations, a power of the
    counts and the blend. Plain χ² is a candidate too. Several maps are then trained with that
    choice and stacked into one L, so `transform` gives histograms, to be compared by χ².
    Given ``fit(X, y, groups=groups)``, no fold parts a group.

    Beyond 8,192 bins, `transform` gives a CSR array for sparse rows: plain χ²'s part of its output
    is as wide and as empty as they are.

    Parameters
    ----------
    n_components : int, optional
        r, the rows of each map in the stack; chosen by default. The output is wider.
    max_iter : int
        The most iterations for one map. 0 gives plain χ².
    n_jobs : int, optional
        Threads; every core by default. The result does not depend on it.
    random_state : int, RandomState or None
        Seeds the folds and the maps' starts.
    verbose : bool
        Print the validation error at each step.

    Attributes
    ----------
    components_ : ndarray of shape (n_features_out, d)
        L, in float32. It applies to rows that were raised to the power and scaled to sum to 1.
        Beyond 8,192 bins it holds only the maps' rows, or one row of zeros if there is no map.
    best_params_ : dict
        n_components, mu, beta, lam, n_neighbors, power, blend and iterations. `blend` is plain
        χ²'s share of the mean distance: 1 means that no learned map is used.
    search_ : tuple of dict
        Each evaluation: its round, its parameters, its 3-NN validation `error` in %, and the
        `loss` that ranks it: the same error, with narrow wins and losses counted in part.
    objective_ : float
        The validation error of the choice, in %.
    n_iter_ : int
        The steps of the search.
    classes_ : ndarray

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
    >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]] * 3, ["a", "a", "b", "b"] * 3
    >>> model = CDMLCV().fit(X, y)
    >>> model.transform(X[:2]).sum(axis=1).round(4).tolist()
    [1.0, 1.0]
    """

    label = "CDML, tuned"
    validates = True
    settings = (
        replace(
            RANK,
            label="Size of each map",
            help="L stacks several maps of r rows. A change restarts the search.",
            against_error=None,
        ),
    )

    def __init__(
        self,
        n_components: int | None = None,
        max_iter: int = 60,
        *,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def formula(self) -> Formula:
        latex = (
            rf"100\,\frac{{\text{{validation rows that {VOTERS}-NN gets wrong}}}}"
            r"{\text{validation rows}}"
        )
        folds = Part("the folds", r"\text{training rows validate, a fold at a time}")
        maps = Part("the maps", r"\text{each map has }r\text{ rows}", (RANK.name,), "matrix")
        return Formula((Part("validation error", latex),), (folds, maps))

    def describe_matrix(self) -> str:
        rows, bins = self.components_.shape
        blend = self.best_params_["blend"]
        if blend == 1:
            what = "plain χ²" if self._plain is None else "empty: the model is plain χ²"
            return f"{what}, as no learned map has beaten it"
        plain = bins if blend > 0 and self._plain is None else 0
        maps = f"{(rows - plain) // self.rank()} maps of r = {self.rank()} rows"
        if blend > 0 and not plain:
            return f"{maps}, without those of plain χ²"
        return f"{maps}, over the {plain} of plain χ²" if plain else maps

    def _train(
        self, X: sparse.csr_array, codes: np.ndarray
    ) -> tuple[Iterator[Step], dict[str, Any]]:
        return self._train_in_groups(X, codes, None)

    def _train_in_groups(
        self, X: sparse.csr_array, codes: np.ndarray, groups: np.ndarray | None
    ) -> tuple[Iterator[Step], dict[str, Any]]:
        rank = None if self.n_components is None else self._rank(X.shape[1])
        n, d = X.shape
        if is_wide(d):
            check_memory(n, d, rank or USUAL_RANK, "" if rank else "CDML")
        else:
            check_memory(n, d, d, "CDML")  # plain χ² is a d × d block of L
        max_iter = check_integer("max_iter", self.max_iter, 0)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        # Number the classes as they first appear, so that their names cannot change the folds.
        places = np.unique(codes, return_index=True)[1].argsort().argsort().astype(np.int32)
        search = Search(X, places[codes], rank, max_iter, rng, thread_count(self.n_jobs), groups)
        return self._report(search, X, codes, groups), {}

    def _report(
        self, search: Search, X: sparse.csr_array, codes: np.ndarray, groups: np.ndarray | None
    ) -> Iterator[Step]:
        shown, d = None, X.shape[1]
        for iteration, choice in enumerate(search):
            if choice is not shown:
                shown, (L, plain) = choice, stack(choice.members, d, choice.plain_mass)
                components = read_only(L)
            self._plain = plain
            self.search_ = tuple(dict(entry) for entry in search.log)
            self.best_params_ = choice.params
            error = choice.score.error
            yield Step(iteration, error, components, {"validation error": error})
