"""The work behind ``histolearn fit``."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix
from histolearn.evaluation.holdout import comparable_rows, hold_out, holds_counts, plain_distance
from histolearn.evaluation.methods import SELF_TUNING, make_learner, steps_within_memory
from histolearn.io.assemble import assemble
from histolearn.learners import LEARNERS
from histolearn.learners.common.base import Learner
from histolearn.learners.common.groups import encode_groups
from histolearn_app.cli import remarks
from histolearn_app.cli.terminal import progress_bar


def learner_for(method: str, parameters: Mapping[str, Any], seed: int) -> Learner:
    """Make the learner. A parameter that it lacks is answered with the methods that have it."""
    if method in LEARNERS and (lacking := parameters.keys() - LEARNERS[method]().get_params()):
        able = [
            name
            for name, kind in LEARNERS.items()
            if parameters.keys() <= kind().get_params().keys()
        ]
        if able:
            others = f" ({', '.join(able[1:])} also can)" if able[1:] else ""
            remedy = f"To set it, pass --method {able[0]}{others}."
            raise ValueError(f"{method} has no parameter {min(lacking)!r}. {remedy}")
    return make_learner(method, parameters, seed)


def measure(
    dataset: Dataset, method: str | None, parameters: Mapping[str, Any], seed: int
) -> tuple[dict[str, Any], Callable[[], tuple[BaseEstimator, Dataset]]]:
    """Return how a learner does on held-out rows, and a function that fits it on all rows.

    That returns the model, and the data set in the model's bins.
    """
    method = method or (SELF_TUNING if holds_counts(dataset) else "dmkd")
    learner = learner_for(method, parameters, seed)
    if learner.distance == "chi2" and dataset.X.min() < 0:
        raise ValueError(f"{method} needs counts, and some values are negative. Try --method dmkd.")
    held = hold_out(dataset, seed)
    dataset = held.dataset
    X, y, plain = comparable_rows(dataset), dataset.y, plain_distance(dataset)
    has_codebook = hasattr(dataset.feature_step, "training_rows_")
    groups, train = dataset.groups, held.train
    train_on = partial(_train, may_lower_rank="n_components" not in parameters)
    trial = train_on(clone(learner), X[train], y[train], held.training_groups, "the training rows")
    learner = clone(trial)  # at the rank that was measured
    mapped = trial.transform(X)
    called = trial.own_labels(mapped[held.test])
    wrong = held.wrong(mapped, trial.distance) if called is None else called != y[held.test]
    plain_wrong, guess_wrong = held.wrong(X, plain), held.wrong_by_guessing()
    report = {
        "method": method,
        "parameters": learner.get_params(deep=False),
        "seed": seed,
        "n_rows": len(y),
        "n_bins": trial.n_features_in_,
        "n_classes": len(held.classes),
        "n_components": len(trial.components_),
        "n_train": len(held.train),
        "n_held_out": len(held.test),
        "n_fitted": len(y),
        "n_codebook_rows": len(held.train) if has_codebook else None,
        "error": _per_cent(wrong),
        "plain_distance": plain,
        "plain_error": _per_cent(plain_wrong),
        "majority_error": _per_cent(guess_wrong),
        "n_groups": None if groups is None else _count_groups(groups),
        "n_held_out_groups": None if groups is None else _count_groups(groups, held.test),
        "remarks": [
            *remarks.against_plain(trial, wrong, plain_wrong, plain),
            *remarks.against_guessing(wrong, guess_wrong),
        ],
    }
    return report, lambda: (assemble(train_on(learner, X, y, groups, "all rows"), dataset), dataset)


def _per_cent(wrong: np.ndarray) -> float:
    return 100 * int(wrong.sum()) / len(wrong)


def _count_groups(groups: np.ndarray, rows: np.ndarray | slice = slice(None)) -> int:
    return len(np.unique(np.asarray(encode_groups(groups, len(groups)))[rows]))


def _train(
    learner: Learner,
    X: Matrix,
    y: np.ndarray,
    groups: np.ndarray | None,
    which: str,
    may_lower_rank: bool,
) -> Learner:
    what, total = f"{learner.label} on {which}", learner.get_params().get("max_iter")
    steps, on_rank = steps_within_memory(learner, X, y, groups, may_lower_rank=may_lower_rank)
    if on_rank:
        warnings.warn(f"{on_rank} --set n_components=N chooses another.", stacklevel=2)
    with progress_bar() as progress:
        for step in steps:
            progress(step.iteration, total, what)
    for remark in remarks.on_solver(learner):
        warnings.warn(remark, stacklevel=2)
    if step.collapsed:
        raise ValueError(f"no model was saved. {what}: {remarks.on_collapse(learner)}")
    return learner
