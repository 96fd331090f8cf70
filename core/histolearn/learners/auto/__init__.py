"""The learner that needs no tuning: class scores beside the maps of `CDMLCV`."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from histolearn.distances.histograms import Matrix, densified
from histolearn.kernels.runtime import in_threads
from histolearn.learners.auto.ridge import (
    Kernel,
    fit_machine,
    related_rows,
    try_kernels,
    view_distances,
)
from histolearn.learners.auto.scores import (
    Scorer,
    class_scores,
    combined,
    fit_weights,
    fits_together,
    needed_doubt,
    soft_vote,
)
from histolearn.learners.auto.share import MAPS_SHARE, blend
from histolearn.learners.cdmlcv import CDMLCV
from histolearn.learners.cdmlcv.search import Search
from histolearn.learners.cdmlcv.vocabulary import is_wide
from histolearn.learners.common.base import Step
from histolearn.learners.common.groups import can_validate, hold_whole_groups

_MOST_ANCHORS = 4000
_BLOCK_ROWS = 1024


class AutoMetric(CDMLCV):
    """Learn a χ² distance with no tuning, from class scores and the maps of `CDMLCV`.

    `transform` gives histograms, to be compared by χ². Their last bins are one for each class,
    filled by χ²-kernel ridge regression and by a vote of neighbours under the maps. Every choice
    is validated within the training rows; given ``groups``, no fold parts a group.

    The class scores take a tenth of the distance, which so serves new classes too, and
    `MetricKNN` takes its labels from them. A training row gets scores that saw neither it nor its
    group. They rest on up to about 4,000 training rows, the anchors, so a model that is saved
    without a gallery holds the maps alone.

    Beyond 8,192 bins the anchors are sparse, and `transform` gives a CSR array for sparse rows.

    Parameters
    ----------
    n_components : int, optional
        r, the rows of each map; chosen by default. The output is wider.
    max_iter : int
        The most iterations for one map. 0 puts plain χ² in the maps' place.
    n_jobs : int, optional
        Threads; every core by default. The result does not depend on it.
    random_state : int, RandomState or None
        Seeds the folds, the maps' starts, and the sample of a large set.
    verbose : bool
        Print the validation error at each step.

    Attributes
    ----------
    components_ : ndarray of shape (n_features_out - n_classes, d)
        The maps, as in `CDMLCV`. The class scores are no part of this matrix.
    best_params_ : dict
        As in `CDMLCV`, and `maps_share`, the maps' share of the mean distance.
    search_ : tuple of dict
        The search for the maps, as in `CDMLCV`.
    objective_ : float
        The class scores' error on left-out training rows, in %.
    classes_ : ndarray

    See Also
    --------
    CDMLCV : The maps alone.

    References
    ----------
    .. [1] R. Rifkin, G. Yeo and T. Poggio, "Regularized Least-Squares Classification", Advances
       in Learning Theory: Methods, Models and Applications, 131-154, 2003.
    .. [2] D. Wolpert, "Stacked Generalization", Neural Networks 5(2), 241-259, 1992.

    Examples
    --------
    >>> from histolearn import MetricKNN
    >>> X, y = [[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]] * 3, ["a", "a", "b", "b"] * 3
    >>> MetricKNN(AutoMetric()).fit(X, y).predict([[9, 2, 0]]).tolist()
    ['a']
    """

    label = "AutoMetric"
    beyond_matrix = "the class scores"
    _scorer: Scorer | None = None  # until the last step, the model is the maps alone
    _maps_mass = 1.0
    _familiar_within: float | None = None
    _doubt = 0.0  # the part of each probability that is shared evenly by the classes

    def class_shares(self, mapped: Matrix) -> np.ndarray | None:
        if self._scorer is None:
            return None
        scores = densified(mapped[:, -len(self.classes_) :]).astype(np.float64)
        shares = scores / scores.sum(axis=1, keepdims=True)
        return (1 - self._doubt) * shares + self._doubt / len(self.classes_)

    def own_labels(self, mapped: Matrix) -> np.ndarray | None:
        shares = self.class_shares(mapped)
        # A model of format 1 has no left-out scores, and lets the neighbours vote.
        if shares is None or self._scorer is None or "left_out" not in self._scorer:
            return None
        return self.classes_[shares.argmax(axis=1)]

    def arrays_agree(self) -> bool:
        sizes = self.n_features_in_, len(self.classes_)
        return super().arrays_agree() and (
            self._scorer is None or fits_together(self._scorer, *sizes)
        )

    def familiar_within(self) -> float | None:
        return self._familiar_within

    def without_samples(self) -> tuple[Self, str]:
        if self._scorer is None:
            return self, ""
        bare = copy.copy(self)
        bare._scorer = None
        return (
            bare,
            "AutoMetric's class scores, which need the training rows, so only its maps remain",
        )

    def describe_matrix(self) -> str:
        maps = super().describe_matrix()
        return maps if self._scorer is None else f"{maps}; the class scores are not shown"

    @property
    def _n_features_out(self) -> int:
        return super()._n_features_out + (0 if self._scorer is None else len(self.classes_))

    def _map(self, X: sparse.csr_array, dtype: np.dtype) -> Any:
        apply_maps = super()._map
        if self._scorer is None:
            return apply_maps(X, dtype)
        mapped_anchors = apply_maps(sparse.csr_array(self._scorer["anchors"]), np.dtype(np.float32))
        scorer = self._scorer

        def parts(block: slice) -> list[Any]:
            rows, mapped = X[block].astype(np.float32), apply_maps(X[block], dtype)
            rows = rows.toarray() if self._plain is None else rows
            scores = class_scores(
                scorer, rows, mapped.astype(np.float32), mapped_anchors, self.n_jobs
            )
            return [self._maps_mass * mapped, (1 - self._maps_mass) * scores]

        blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, X.shape[0], _BLOCK_ROWS)]
        if self._plain is not None:
            grid = [list(map(sparse.csr_array, parts(block))) for block in blocks]
            return sparse.block_array(grid, format="csr", dtype=dtype)
        Z = np.empty((X.shape[0], self._n_features_out), dtype)
        for block in blocks:
            Z[block] = np.hstack(parts(block))
        return Z

    def _train_in_groups(
        self, X: sparse.csr_array, codes: np.ndarray, groups: np.ndarray | None
    ) -> tuple[Iterator[Step], dict[str, Any]]:
        if groups is not None and not can_validate(codes, groups):
            raise ValueError(
                "Each class lies within one group, so none can be validated. A class needs "
                "samples from at least two groups: choose other groups, or none."
            )
        return super()._train_in_groups(X, codes, groups)

    def _report(
        self, search: Search, X: sparse.csr_array, codes: np.ndarray, groups: np.ndarray | None
    ) -> Iterator[Step]:
        folds, one_hot = search.folds, np.eye(codes.max() + 1, dtype=np.float32)
        held = np.concatenate([fold.held for fold in folds])
        # No method can label a row whose class was held out whole, so such rows must not judge.
        fair = np.concatenate([np.isin(fold.held_codes, fold.codes) for fold in folds])
        if not fair.any():
            fair[:] = True
        maps = super()._report(search, X, codes, groups)
        step = next(maps)
        self._scorer = None
        yield step

        # The kernels come first, so that the search for the maps knows what it is up against.
        related, kernels = None if groups is None else groups[held], {}
        for best in try_kernels(
            _compared(X[held]), one_hot[codes[held]], related, fair, self.n_jobs
        ):
            kernels = best
            yield (step := self._next(step, step.objective))
        regressed = np.mean(list(kernels.values()), axis=0)
        search.rival_error = 100 * float(np.mean(regressed.argmax(axis=1) != codes[held]))
        for found in maps:
            yield (step := replace(found, iteration=step.iteration + 1))
        for error in self._add_class_scores(search, X, codes, groups, kernels, fair):
            yield (step := self._next(step, error))

    @staticmethod
    def _next(step: Step, error: float) -> Step:
        return Step(step.iteration + 1, error, step.components, {"validation error": error})

    def _add_class_scores(
        self,
        search: Search,
        X: sparse.csr_array,
        codes: np.ndarray,
        groups: np.ndarray | None,
        kernels: dict[Kernel, np.ndarray],
        fair: np.ndarray,
    ) -> Iterator[float]:
        """Yield the validation error between pieces of work. Only the last changes the model."""
        folds, of_maps = search.folds, search.choice.score
        error, learned = of_maps.error, of_maps.distances
        one_hot = np.eye(codes.max() + 1, dtype=np.float32)
        held = np.concatenate([fold.held for fold in folds])
        targets, regressed = one_hot[codes[held]], np.mean(list(kernels.values()), axis=0)
        pairs = zip(folds, learned, strict=True)
        votes = np.vstack([soft_vote(to, one_hot[codes[fold.train]]) for fold, to in pairs])
        weights = fit_weights([regressed[fair], votes[fair]], targets[fair])

        scores = np.zeros((len(codes), len(one_hot)), np.float32)
        scores[held] = combined(weights, [regressed, votes])
        mixture = blend(folds, learned, scores)

        chosen = _choose_anchors(search, codes, groups)
        anchors, known = _compared(X[chosen]), one_hot[codes[chosen]]
        related_anchors = related_rows(None if groups is None else groups[chosen])
        is_unjudged = ~np.isin(chosen, held)  # the folds hold only a sample of a large set
        to_judge, fitted = related_anchors if is_unjudged.any() else None, []
        for view in dict.fromkeys(kernel[:2] for kernel in kernels):
            distances = view_distances(anchors, anchors, *view, self.n_jobs)
            fit = partial(fit_machine, distances=distances, targets=known, related=to_judge)
            fitted += in_threads(fit, [k for k in kernels if k[:2] == view], self.n_jobs)
            yield error
        machines, left_out_regressed = map(list, zip(*fitted, strict=True))
        if is_unjudged.any():
            # Every map has seen these rows, so they get no vote.
            alone = np.mean(left_out_regressed, axis=0)
            scores[chosen[is_unjudged]] = combined(
                fit_weights([alone], known), [alone[is_unjudged]]
            )

        self._scorer = Scorer(
            anchors=anchors,
            targets=known.astype(np.uint8),
            machines=machines,
            weights=weights,
            left_out=scores[chosen],
        )
        self._maps_mass, self._familiar_within = mixture
        self._doubt = needed_doubt(scores[held[fair]], codes[held[fair]])
        self.best_params_ = self.best_params_ | {"maps_share": MAPS_SHARE}
        yield 100 * float(np.mean(scores[held].argmax(axis=1) != codes[held]))


def _choose_anchors(search: Search, codes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """All rows, or a sample. It takes groups whole, so that no other row has a relative in it."""
    if groups is not None and len(codes) > _MOST_ANCHORS:
        surplus = 1 - _MOST_ANCHORS / len(codes)
        kept = np.flatnonzero(~hold_whole_groups(codes, groups, surplus, search.rng))
        if len(kept) <= 1.25 * _MOST_ANCHORS:
            return kept
    return np.sort(search.sample(_MOST_ANCHORS))


def _compared(X: sparse.csr_array) -> Matrix:
    """Rows in the form in which they are compared with anchors, and kept as such."""
    return X.astype(np.float32) if is_wide(X.shape[1]) else X.astype(np.float32).toarray()
