"""Folds: those that test every row equally often, and those that a splitter gives."""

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
from histolearn.learners.common.groups import deal_whole_groups

Fold: TypeAlias = tuple[np.ndarray, np.ndarray]  # the training rows, and the test rows
Splitter: TypeAlias = int | BaseCrossValidator | BaseShuffleSplit | Iterable[Fold]


def dealt_folds(
    codes: np.ndarray, groups: np.ndarray | None, n_folds: int, rng: np.random.Generator
) -> list[Fold]:
    """Hold each row out once, with its group. A class that lies within one group always trains.

    There are fewer folds if there are too few groups to fill them.
    """
    rows = np.arange(len(codes))
    groups = rows if groups is None else groups
    turns = deal_whole_groups(codes, groups, n_folds, rng)
    n_turns = np.bincount(np.unique(np.column_stack([codes, turns]), axis=0)[:, 0])
    turns[np.isin(groups, groups[n_turns[codes] == 1])] = -1
    return [(rows[turns != turn], rows[turns == turn]) for turn in np.unique(turns[turns >= 0])]


def repeated_folds(dataset: Dataset, n_folds: int, n_splits: int, seed: int) -> list[Fold]:
    """Deal the rows into folds, and deal again, until there are that many splits."""
    codes, related = np.unique(dataset.y, return_inverse=True)[1], related_samples(dataset)
    rng = np.random.default_rng(seed)
    folds: list[Fold] = []
    while len(folds) < n_splits and (dealt := dealt_folds(codes, related, n_folds, rng)):
        folds += dealt
    return folds[:n_splits]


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
