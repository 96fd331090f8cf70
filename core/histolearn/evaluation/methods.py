"""Make a method, and describe it.

A method is a name in `DISTANCES`, `LEARNERS` or `CLASSIFIERS`, a transformer or a classifier.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from histolearn.distances.histograms import Matrix
from histolearn.distances.memory import TooLargeError
from histolearn.distances.table import DISTANCES
from histolearn.evaluation.classifiers import CLASSIFIERS, GUESS
from histolearn.learners import LEARNERS
from histolearn.learners.common.base import Learner, Step

Method: TypeAlias = str | BaseEstimator
Methods: TypeAlias = Method | Iterable[Method] | Mapping[str, Method]
Kind: TypeAlias = Literal["plain", "learned", "classifier", "guess"]

SELF_TUNING = "auto"  # the learner for counts that needs no settings


def usual_methods(counts: bool) -> list[str]:
    """The methods that tell whether learning helps, on counts or on other numbers."""
    metrics = ["chi2", SELF_TUNING] if counts else ["euclidean", "dmkd", "lda"]
    return [*metrics, *CLASSIFIERS]


def make_learner(
    name: str, params: Mapping[str, Any], seed: int, *, n_jobs: int | None = None
) -> Learner:
    """Return an unfitted learner, at its own defaults but for `params`.

    `seed` and `n_jobs` go to a learner that takes them, unless `params` sets them itself.

    Examples
    --------
    >>> make_learner("cdml", {"mu": 0.9}, seed=3)
    CDML(mu=0.9, random_state=3)
    """
    if name not in LEARNERS:
        raise ValueError(f"Unknown learner {name!r}; choose from {', '.join(LEARNERS)}.")
    learner: Learner = LEARNERS[name]()
    known = learner.get_params()
    for given in params:
        if given not in known:
            raise ValueError(f"{name} has no parameter {given!r}; choose from {', '.join(known)}.")
    if "random_state" in known:
        learner.set_params(random_state=seed)
    if "n_jobs" in known and n_jobs is not None:
        learner.set_params(n_jobs=n_jobs)
    learner.set_params(**params)
    return learner


def steps_within_memory(
    learner: Learner, X: Matrix, y: ArrayLike, groups: ArrayLike | None, *, may_lower_rank: bool
) -> tuple[Iterator[Step], str]:
    """Return a learner's steps, and a note if its `n_components` had to be set for them to fit."""
    try:
        return learner.steps(X, y, groups=groups), ""
    except TooLargeError as error:
        if not may_lower_rank or error.affordable_rank is None:
            raise
        learner.set_params(n_components=error.affordable_rank)
    note = (
        f"Trained with n_components={learner.n_components}, as memory cannot hold an L with a "
        f"row for each of the {X.shape[1]:,} bins."
    )
    return learner.steps(X, y, groups=groups), note


def group_arguments(model: BaseEstimator, groups: ArrayLike | None) -> dict[str, ArrayLike]:
    """The arguments of `fit` that take the groups to every part of a model that can use them."""
    # A pipeline's step may be "passthrough".
    if groups is None or not hasattr(model, "fit") or isinstance(model, FrozenEstimator):
        return {}
    if get_config()["enable_metadata_routing"]:
        is_wanted = get_routing_for_object(model).consumes("fit", ["groups"])
        return {"groups": groups} if is_wanted else {}
    if isinstance(model, Pipeline):
        return {
            f"{name}__{argument}": groups
            for name, step in model.steps
            for argument in group_arguments(step, groups)
        }
    is_search = hasattr(model, "cv") and hasattr(model, "refit") and hasattr(model, "estimator")
    return {"groups": groups} if is_search or has_fit_parameter(model, "groups") else {}


def own_labels(model: Method | None, mapped: Matrix) -> np.ndarray | None:
    """The labels that a fitted model gives to rows that it has mapped, if it needs no vote."""
    learner = _last_learner(model)
    return None if learner is None else learner.own_labels(mapped)


def own_probabilities(model: Method | None, mapped: Matrix) -> np.ndarray | None:
    learner = _last_learner(model)
    return None if learner is None else learner.class_shares(mapped)


def _last_learner(model: Method | None) -> Learner | None:
    while isinstance(model, Pipeline | FrozenEstimator):
        model = model[-1] if isinstance(model, Pipeline) else model.estimator
    model = getattr(model, "best_estimator_", model)
    return model if isinstance(model, Learner) else None


def label_of(method: Method) -> str:
    """The name to show. What is not a method raises a ValueError."""
    if not isinstance(method, str):
        if isinstance(method, type) or not callable(getattr(method, "fit", None)):
            raise ValueError(f"{method!r} is not a method; give a name or an estimator instance.")
        return str(getattr(method, "label", type(method).__name__))
    if method in DISTANCES:
        return DISTANCES[method].label
    if method in LEARNERS:
        return str(LEARNERS[method].label)
    if method in CLASSIFIERS:
        return CLASSIFIERS[method].label
    raise _unknown(method, [*DISTANCES, *LEARNERS, *CLASSIFIERS])


def _unknown(name: str, known: Iterable[str]) -> ValueError:
    return ValueError(f"Unknown method {name!r}; choose from {', '.join(known)}.")


def kind_of(method: Method) -> Kind:
    """What a method stands for. An estimator that can both transform and predict is a metric."""
    if not isinstance(method, str):
        only_predicts = hasattr(method, "predict") and not hasattr(method, "transform")
        return "classifier" if only_predicts else "learned"
    if method in DISTANCES:
        return "plain"
    if method in LEARNERS:
        return "learned"
    return "guess" if method == GUESS else "classifier"


def distance_of(method: Method) -> str:
    """The name of the distance that a method searches by; Euclidean, if it names none."""
    if isinstance(method, str):
        if method not in DISTANCES and method not in LEARNERS:
            raise _unknown(method, [*DISTANCES, *LEARNERS])
        return method if method in DISTANCES else str(LEARNERS[method]().distance)
    if isinstance(method, FrozenEstimator):
        return distance_of(method.estimator)
    if isinstance(method, Pipeline):
        return distance_of(method[-1])
    chosen = getattr(method, "best_estimator_", method)  # of a search over parameters
    return str(getattr(chosen, "distance", "euclidean"))


def by_label(methods: Methods) -> dict[str, Method]:
    """One method or several, each under a label of its own.

    Examples
    --------
    >>> by_label(["l1", "l1"])
    {'L1': 'l1', 'L1 (2)': 'l1'}
    """
    if isinstance(methods, str | BaseEstimator) or not isinstance(methods, Iterable):
        methods = [methods]
    given = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    labelled: dict[str, Method] = {}
    for name, method in given:
        usual = label_of(method)
        label = stem = usual if name is None else str(name)
        copies = 1
        while label in labelled:
            copies += 1
            label = f"{stem} ({copies})"
        labelled[label] = method
    if not labelled:
        raise ValueError("methods is empty; name at least one.")
    return labelled
