"""What all learners share: the scikit-learn contract, and training a step at a time."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from histolearn.distances.histograms import Matrix, Rows, as_compact, densified
from histolearn.distances.learned import LearnedDistance, paired
from histolearn.learners.common.advice import collapse_warning
from histolearn.learners.common.bins import by_name, forget_bins
from histolearn.learners.common.checks import check_integer, encode_labels
from histolearn.learners.common.formula import Formula
from histolearn.learners.common.groups import encode_groups, join_copies
from histolearn.learners.common.profile import profile_of
from histolearn.learners.common.settings import Setting
from histolearn.models.migrations import migrated

# What a learner can show beyond its matrix and its objective. "losses" needs `margin_loss` and the
# steps' margins, and "divergences" the fitted attribute `divergences_`.
Extra = Literal["losses", "divergences"]
Seed = int | np.random.RandomState | None


class MarginLoss(NamedTuple):
    """The loss of the margin that a learner uses, and the shapes of both that it could."""

    used: Literal["logistic", "hinge"] | None
    margin: float
    beta: float = 50.0


class CollapseWarning(UserWarning):
    """Training mapped all samples to nearly one point."""


@dataclass(frozen=True, eq=False)
class Step:
    """The state of training after an iteration.

    Attributes
    ----------
    iteration : int
        0 is the start.
    objective : float
        The value being minimised.
    components : ndarray of shape (r, d)
        L. It is read-only and never changes.
    terms : mapping of str to float
        "pull", "push" and "penalty", weighted so that they sum to the objective.
    margins : ndarray or None
        The margins ρ under this L, flat.
    collapsed : bool
        Whether this L maps all samples to nearly one point.
    """

    iteration: int
    objective: float
    components: np.ndarray
    terms: Mapping[str, float]
    margins: np.ndarray | None = None
    collapsed: bool = False
    # Each training row's k nearest hits, then misses (−1 for none), if the learner found them.
    neighbors: np.ndarray | None = field(default=None, repr=False, kw_only=True)
    # The rate that the next iteration tries first (0: it chooses anew), if the solver searches.
    next_rate: float | None = field(default=None, repr=False, kw_only=True)
    # Whether those neighbours, and so the objective and the margins, come from a cached search.
    estimated: bool = field(default=False, repr=False, kw_only=True)


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


class Learner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """A supervised transformer. Subclasses give `_check_rows`, `_train` and `_map`.

    The last two get the rows in whatever form the first returns them.
    """

    distance: ClassVar[str]
    label: ClassVar[str]  # the name to show
    settings: ClassVar[tuple[Setting, ...]] = ()  # in the order of their controls
    iterates: ClassVar[bool] = True  # False if it is solved in one step
    resumes: ClassVar[bool] = False  # whether it takes `warm_start`, and goes on from its L
    shows: ClassVar[tuple[Extra, ...]] = ()
    matrix_name: ClassVar[str] = "L"  # what its paper calls `components_`
    beyond_matrix: ClassVar[str] = ""  # any part of the map that `components_` does not hold
    validates: ClassVar[bool] = False  # whether it holds out some of its rows, to tune itself
    # Under scikit-learn's metadata routing, `groups` comes here with no `set_fit_request`.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    stacks_maps: ClassVar[bool] = False  # whether L has more rows than `n_components`
    most_rows: ClassVar[int | None] = None  # of more, it trains on a random sample
    n_components: int | None
    verbose: bool
    components_: np.ndarray
    classes_: np.ndarray
    n_features_in_: int

    @abstractmethod
    def _check_rows(self, X: Rows) -> tuple[Any, np.dtype]:
        """Return validated rows, and the float type that results should have."""

    @abstractmethod
    def _train(self, X: Any, codes: np.ndarray) -> tuple[Iterator[Step], dict[str, Any]]:
        """Check the parameters; return the steps, and further fitted attributes by name."""

    def _train_in_groups(
        self, X: Any, codes: np.ndarray, groups: np.ndarray | None
    ) -> tuple[Iterator[Step], dict[str, Any]]:
        """For a learner that splits its rows to override."""
        return self._train(X, codes)

    @abstractmethod
    def _map(self, X: Any, dtype: np.dtype) -> np.ndarray:
        """Apply the fitted map to validated rows."""

    def _rank(self, d: int) -> int:
        if self.n_components is None:
            return d
        r = check_integer("n_components", self.n_components, 1, "None or ")
        if r > d:
            raise ValueError(f"n_components must be in [1, {d}], as X has {d} feature(s), not {r}.")
        return r

    def _resumes(self) -> bool:
        return getattr(self, "warm_start", False) and hasattr(self, "components_")

    def _former_components(self, r: int, d: int) -> np.ndarray:
        """Return a copy of the fitted L to go on from, which must be r × d."""
        if self.components_.shape != (r, d):
            raise ValueError(
                f"warm_start cannot continue from an L of shape {self.components_.shape} when "
                f"n_components and X ask for {(r, d)}. Set warm_start=False to start again."
            )
        return np.array(self.components_)

    def value_of(self, name: str) -> Any:
        """A parameter's value or, where the last fit settled it, the value that was used."""
        return getattr(self, f"{name}_", getattr(self, name))

    def rank(self) -> int:
        """The value of `n_components` that the fit has."""
        return len(self.components_)

    def class_shares(self, mapped: np.ndarray) -> np.ndarray | None:
        """The probability of each class, if the rows from `transform` hold one."""
        return None

    def own_labels(self, mapped: Matrix) -> np.ndarray | None:
        """The class of each row from `transform`, if the learner needs no vote to tell it."""
        return None

    def familiar_within(self) -> float | None:
        """How far a held-out row's nearest rows lie at most, as a share of the mean distance.

        A learner with `own_labels` measures it while it validates them.
        """
        return None

    def without_samples(self) -> tuple[Self, str]:
        """The learner with no training row left in it, and what that takes away, if anything."""
        return self, ""

    def arrays_agree(self) -> bool:
        """Whether the fitted arrays from a file have sizes that the kernels can trust."""
        L = self.components_
        return L.dtype.kind == "f" and L.shape[1:] == (self.n_features_in_,) and len(L) > 0

    def input_power(self) -> float:
        """The power to which counts are raised before they are scaled, and L is applied."""
        return 1.0

    def matrix_columns(self, bins: np.ndarray) -> Matrix:
        """Some columns of L, with any of its rows that `components_` lacks."""
        return self.components_[:, bins]

    def beyond_components(self) -> list[str]:
        """The parts of this fit's map that `components_` does not hold."""
        return [self.beyond_matrix] if self.beyond_matrix else []

    def describe_matrix(self) -> str:
        """How to read `components_`, in a few words."""
        if self.distance == "chi2":
            return "where each bin sends its mass"
        return "each row is a direction"

    def formula(self) -> Formula:
        """The objective under the present parameters. It has no terms if it is not declared."""
        return Formula()

    def estimates_objective(self, n_rows: int) -> bool:
        """Whether the steps' values are only estimates, when training on so many rows."""
        return self.most_rows is not None and n_rows > self.most_rows

    def margin_loss(self) -> MarginLoss:
        raise NotImplementedError(f"{self.label} has no loss of the margin.")

    def steps(self, X: Rows, y: ArrayLike, *, groups: ArrayLike | None = None) -> Iterator[Step]:
        """Train an iteration at a time.

        After each step the estimator is fitted at that step, and ``copy.copy`` of it is a
        snapshot. Parameters are read once, by this call.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), optional
            Related rows share a name here. A learner that tunes itself on held-out rows keeps
            each group on one side; the others have no use for it.

        Returns
        -------
        iterator of Step
            Iteration 0, the start, and then one for each iteration.

        Examples
        --------
        >>> from histolearn import CDML
        >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]], [0, 0, 1, 1]
        >>> [step.iteration for step in CDML(max_iter=2).steps(X, y)]
        [0, 1, 2]
        """
        if self._resumes():
            X = by_name(self, X, counts=self.distance == "chi2")
        rows, _ = self._check_rows(X)
        classes, codes = encode_labels(y, rows.shape[0])
        if len(classes) < 2:
            raise ValueError("y has only one class; a metric needs at least two to tell apart.")
        related, counts = encode_groups(groups, len(codes)), self.distance == "chi2"
        if self.validates:
            related = join_copies(as_compact(X), codes, related, counts=counts)
        steps, fitted = self._train_in_groups(rows, codes, related)
        if isinstance(X, pd.DataFrame):  # later ones are matched to its columns by name
            fitted = fitted | {"bin_profile_": profile_of(as_compact(X), codes, counts=counts)}
        return self._follow(steps, X, fitted | {"classes_": classes})

    def _follow(self, steps: Iterator[Step], X: Rows, fitted: dict[str, Any]) -> Iterator[Step]:
        objectives = []
        for step in steps:
            if step.iteration == 0:  # not earlier: refused input leaves the former fit whole
                validate_data(self, X, skip_check_array=True)
                forget_bins(self)
            for name, value in fitted.items():
                setattr(self, name, value)
            self.components_ = step.components
            self.n_iter_ = step.iteration
            self.objective_ = step.objective
            objectives.append(step.objective)
            self.history_ = np.array(objectives)  # a new array, so that a snapshot keeps its own
            if self.verbose:
                print(f"{type(self).__name__} {step.iteration:4d}  objective {step.objective:.6g}")
            yield step

    def fit(self, X: Rows, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Learn the metric from rows X and their classes y, by running `steps` to its end."""
        collapsed = False
        for step in self.steps(X, y, groups=groups):
            collapsed = step.collapsed
        if collapsed:
            self._warn_of_collapse()
        return self

    def _warn_of_collapse(self) -> None:
        warnings.warn(collapse_warning(self), CollapseWarning, stacklevel=3)

    def transform(self, X: Rows) -> np.ndarray:
        """Map rows to the space in which the distance named by `distance` applies.

        A DataFrame's columns are matched to the bins by name, if the learner knows their names.
        The result is an array, but `CDMLCV` and `AutoMetric` keep wide, sparse rows sparse.
        """
        check_is_fitted(self)
        X = by_name(self, X, counts=self.distance == "chi2")
        rows, dtype = self._check_rows(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        mapped = self._map(rows, dtype)
        return mapped if sparse.issparse(X) else densified(mapped)

    def pair_distance(self, pairs: ArrayLike) -> np.ndarray:
        """The learned distance within each pair of rows, given as (n_pairs, 2, n_features)."""
        pairs = np.asarray(pairs)
        if pairs.ndim != 3 or pairs.shape[1] != 2:
            raise ValueError(
                f"pairs must have the shape (n_pairs, 2, n_features), not {pairs.shape}. "
                "For pairs of row numbers, give X[pairs]."
            )
        return paired(self.transform(pairs[:, 0]), self.transform(pairs[:, 1]), self.distance)

    def get_metric(self) -> LearnedDistance:
        """The learned distance as a function of two rows. A later `fit` does not change it."""
        check_is_fitted(self)
        return LearnedDistance(copy.deepcopy(self))

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrated(type(self), state))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self.distance == "chi2"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
