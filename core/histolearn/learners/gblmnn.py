"""Gradient-boosted LMNN (Kedem, Tyree, Weinberger, Sha and Lanckriet, 2012)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from histolearn.learners.common.base import Seed, Step
from histolearn.learners.common.checks import check_integer, check_number
from histolearn.learners.common.formula import SHAPE, Formula, Part, margin_of
from histolearn.learners.common.settings import BALANCE, NEIGHBORS, RANK, Number
from histolearn.learners.lmnn import _LargeMarginLearner, has_collapsed

_DEEPEST = 10  # a tree is stored complete, so its size doubles with each level
_SKETCH_COLUMNS = 8
_SPLIT_FEATURES = 32
_HALVINGS = 6

_Tree = tuple[np.ndarray, np.ndarray, np.ndarray]  # features, thresholds, leaves


def _leaf_of(X: np.ndarray, features: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Route rows down a complete tree, in which node i has the children 2i + 1 and 2i + 2."""
    node, everyone = np.zeros(len(X), np.intp), np.arange(len(X))
    for _ in range(len(features).bit_length()):
        node = 2 * node + 1 + (X[everyone, features[node]] > thresholds[node])
    return node - len(features)


def _complete(regressor: Any, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a scikit-learn tree's splits by level. Below an early leaf, every row goes left."""
    tree = regressor.tree_
    features, thresholds, nodes = [], [], np.zeros(1, np.intp)
    for _ in range(depth):
        splits = tree.children_left[nodes] >= 0
        features.append(np.where(splits, tree.feature[nodes], 0))
        thresholds.append(np.where(splits, tree.threshold[nodes], np.inf))
        children = np.column_stack([tree.children_left[nodes], tree.children_right[nodes]])
        nodes = np.where(splits[:, None], children, nodes[:, None]).ravel()
    return np.concatenate(features), np.concatenate(thresholds)


def _grow(
    rows: np.ndarray, G: np.ndarray, depth: int, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Return the splits of a regression tree for G, chosen on a random sketch of its columns."""
    from sklearn.tree import DecisionTreeRegressor  # slow to import

    if G.shape[1] > _SKETCH_COLUMNS:
        G = G @ random.standard_normal((G.shape[1], _SKETCH_COLUMNS)).astype(G.dtype)
    tree = DecisionTreeRegressor(
        max_depth=depth, max_features=min(rows.shape[1], _SPLIT_FEATURES), random_state=random
    )
    return _complete(tree.fit(rows, G), depth)


def _leaf_means(G: np.ndarray, leaf: np.ndarray, n_leaves: int) -> np.ndarray:
    shares = 1 / np.bincount(leaf)[leaf]
    averaging = sparse.csr_array((shares, (leaf, np.arange(len(G)))), (n_leaves, len(G)))
    return (averaging @ G).astype(G.dtype)


class GBLMNN(_LargeMarginLearner):
    """Learn LMNN's linear map, then add regression trees that lower the same objective.

    Parameters
    ----------
    n_components, mu, n_neighbors, scaling
        As in `LMNN`.
    learning_rate : float
        The longest step along a tree. It is halved while the objective does not fall.
    max_depth : int
        Each tree's depth, from 1 to 10.
    max_iter : int
        Iterations in all: at most half train the linear map, and each of the rest adds a tree.
    tol : float
        As in `LMNN`, for the linear map.
    warm_start : bool
        Go on from the fitted map. Once there are trees, L is kept and every iteration adds one.
    n_jobs, verbose
        As in `LMNN`.
    random_state : int, RandomState or None
        Draws the features and the sketch of the gradient from which splits are chosen.

    Attributes
    ----------
    components_ : ndarray of shape (r, d)
        The linear part alone.
    tree_features_, tree_thresholds_, tree_leaves_ : tuple of ndarray
        For each tree, its splits level by level, and what each leaf adds to the mapped row.
    n_iter_, objective_, classes_
        As in `CDML`.

    See Also
    --------
    LMNN : Learns a linear map from target neighbours and impostors.

    References
    ----------
    .. [1] D. Kedem, S. Tyree, K. Q. Weinberger, F. Sha and G. Lanckriet, "Non-linear Metric
       Learning", Advances in Neural Information Processing Systems 25, 2012.

    Examples
    --------
    >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]], ["a", "a", "b", "b"]
    >>> GBLMNN(n_components=2, max_iter=4).fit_transform(X, y).shape
    (4, 2)
    """

    tree_features_: tuple[np.ndarray, ...]
    tree_thresholds_: tuple[np.ndarray, ...]
    tree_leaves_: tuple[np.ndarray, ...]

    label = "GB-LMNN"
    beyond_matrix = "the trees"
    settings = (
        BALANCE,
        NEIGHBORS,
        RANK,
        Number(
            "learning_rate",
            "η",
            "Learning rate",
            "The share of each tree that is added.",
            low=0.001,
            high=1,
            scale="log",
        ),
        Number("max_depth", "h", "Tree depth", "Deep trees bend the space more.", 1, 8, "whole"),
    )
    resumes = True

    def __init__(
        self,
        n_components: int | None = None,
        mu: float = 0.5,
        n_neighbors: int = 3,
        learning_rate: float = 0.01,
        max_depth: int = 4,
        scaling: str = "auto",
        max_iter: int = 40,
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
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.scaling = scaling
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def formula(self) -> Formula:
        distance = Part("the squared distance", r"D(x,y)=\|\phi(x)-\phi(y)\|^2", (), "map")
        latex = r"\phi(x)=Lx+\text{trees of depth }h\text{, each weighted by at most }\eta"
        trees = Part("the trees", latex, ("learning_rate", "max_depth"), "map")
        return Formula(super().formula().terms, (margin_of("target"), distance, trees, SHAPE))

    def _trees(self) -> list[_Tree]:
        return list(zip(self.tree_features_, self.tree_thresholds_, self.tree_leaves_, strict=True))

    def _keep(self, trees: list[_Tree]) -> None:
        self.tree_features_, self.tree_thresholds_, self.tree_leaves_ = (
            tuple(tree[part] for tree in trees) for part in range(3)
        )

    def _map(self, X: np.ndarray, dtype: np.dtype) -> np.ndarray:
        Z = X @ self.components_.T
        for features, thresholds, leaves in self._trees():
            Z += leaves[_leaf_of(X, features, thresholds)]
        return Z.astype(dtype, copy=False)

    def _train(self, X: np.ndarray, codes: np.ndarray) -> tuple[Iterator[Step], dict[str, Any]]:
        max_iter = check_integer("max_iter", self.max_iter, 0)
        tol = check_number("tol", self.tol, 0)
        longest = check_number("learning_rate", self.learning_rate, 0, above=True)
        depth = check_integer("max_depth", self.max_depth, 1)
        check_number("max_depth", depth, 1, _DEEPEST)
        random = check_random_state(self.random_state)
        problem = self._make_problem(X, codes)
        loss, rows, units, _ = problem
        trees, centre = self._trees() if self._resumes() else [], X.mean(axis=0)

        def steps() -> Iterator[Step]:
            for step in problem.descend(0 if trees else max_iter // 2, tol):
                if not trees:
                    self._keep(trees)
                    yield step
            L = step.components
            Z = rows @ (L * units).astype(np.float32).T
            for features, thresholds, leaves in trees:
                Z += leaves[_leaf_of(X, features, thresholds)]
            value, rate = loss(Z), longest
            if trees:
                yield Step(0, value.total, L, value.terms, collapsed=has_collapsed(Z))
            for iteration in range(step.iteration + 1, max_iter + 1):
                features, thresholds = _grow(rows, value.gradient, depth, random)
                thresholds = thresholds * units[features] + centre[features]
                leaf = _leaf_of(X, features, thresholds)
                means = _leaf_means(value.gradient, leaf, 2**depth)
                for _ in range(_HALVINGS):
                    leaves = -rate * means
                    moved = Z + leaves[leaf]
                    trial = loss(moved)
                    if trial.total < value.total:
                        trees.append((features, thresholds, leaves))
                        Z, value, rate = moved, trial, min(longest, 1.25 * rate)
                        break
                    rate /= 2
                self._keep(trees)
                yield Step(iteration, value.total, L, value.terms, collapsed=has_collapsed(Z))

        return steps(), {}
