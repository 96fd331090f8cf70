"""The splits that a scikit-learn splitter gives."""

from collections.abc import Iterable
from numbers import Integral
from typing import TypeAlias

import numpy as np
from sklearn.model_selection import (
    BaseCrossValidator,
    BaseShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from histolearn.datasets import Dataset
from histolearn.evaluation.holdout import related_samples

Fold: TypeAlias = tuple[np.ndarray, np.ndarray]  # the training rows, and the test rows
Splitter: TypeAlias = int | BaseCrossValidator | BaseShuffleSplit | Iterable[Fold]


def folds_of(cv: Splitter, dataset: Dataset, seed: int) -> list[Fold]:
    """A number gives that many shuffled, stratified folds. No fold parts a group or copies."""
    groups, rows = dataset.groups, np.arange(len(dataset.y))
    related = related_samples(dataset)
    if isinstance(cv, Integral):
        groups = related
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        cv = kind(cv, shuffle=True, random_state=seed)
    pairs = check_cv(cv).split(dataset.X, dataset.y, groups)
    folds = [(rows[train], rows[test]) for train, test in pairs]
    if groups is not None and any(np.isin(groups[a], groups[b]).any() for a, b in folds):
        raise ValueError(
            "cv puts rows of one group on both sides of a split. Use a splitter that knows "
            "groups, such as StratifiedGroupKFold, or leave cv out."
        )
    if related is not None:  # a splitter cannot know of copies, so those of test rows do not train
        folds = [(train[~np.isin(related[train], related[test])], test) for train, test in folds]
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise ValueError(
            "cv must give at least one split, each with training rows and test rows. "
            "With few groups, ask for fewer folds."
        )
    return folds
