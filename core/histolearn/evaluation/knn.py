"""Nearest-neighbour classification under a fixed or learned metric."""

import copy
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from histolearn.distances.ground import Ground, ground_for, is_intersection
from histolearn.distances.histograms import Matrix, as_compact
from histolearn.distances.neighbors import VOTERS, nearest, usual_reach, vote
from histolearn.distances.table import DISTANCES, RowFunction, check_takes_ground, prepare_rows
from histolearn.evaluation.calibration import (
    CAUTIOUS_WEIGHTS,
    WITNESSES,
    Calibration,
    class_chances,
    evidence,
    fit_weights,
    mean_distance,
)
from histolearn.evaluation.methods import Method, distance_of, group_arguments, own_labels
from histolearn.features.base import ImageFeatures
from histolearn.features.text import BagOfWords
from histolearn.learners.common.base import Learner
from histolearn.learners.common.bins import by_name, forget_bins, known_bins
from histolearn.learners.common.checks import check_integer, encode_labels
from histolearn.learners.common.profile import profile_of
from histolearn.models.migrations import migrated


class MetricKNN(ClassifierMixin, BaseEstimator):
    """Classify by a vote of the nearest training rows. A tied vote goes to the nearest.

    Under `AutoMetric`, the label is the class with the highest class score instead.

    Parameters
    ----------
    metric : str, callable or learner
        A name in `DISTANCES`, a function of two rows, or a learner or a Pipeline that ends in
        one, a clone of which `fit` trains. To use one that is already trained, such as a model from
        `load`, wrap it in ``sklearn.frozen.FrozenEstimator``.
    n_neighbors : int
    n_jobs : int, optional
        Threads for the search; every core by default.
    ground_distance : array-like of shape (n_bins, n_bins) or str, optional
        As for `pairwise`; by default it comes from the training rows.
    weights : {"uniform", "distance"}
        With "distance", each vote counts as 1 / distance, and exact matches take the whole vote.

    Attributes
    ----------
    metric_ : str or learner
        The name, or the trained learner.
    classes_ : ndarray
    ids_ : tuple of str or None
        The names of the stored rows, in a classifier from `load_classifier`.

    Examples
    --------
    >>> knn = MetricKNN(n_neighbors=1).fit([[9, 1], [1, 9]], ["dark", "light"])
    >>> knn.predict([[70, 30]]).tolist()
    ['dark']
    """

    # Under scikit-learn's metadata routing, `groups` comes here with no `set_fit_request`.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    ids_: tuple[str, ...] | None = None
    _calibration: Calibration | None = None  # of a model file's gallery
    _before: Pipeline | None = None  # the steps that came before it in a loaded pipeline

    def __init__(
        self,
        metric: Method | RowFunction = "chi2",
        n_neighbors: int = 3,
        n_jobs: int | None = None,
        ground_distance: ArrayLike | None = None,
        *,
        weights: str = "uniform",
    ) -> None:
        self.metric = metric
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.ground_distance = ground_distance
        self.weights = weights

    def fit(self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Train the metric, if it is a learner that is not frozen, and store the rows.

        `groups`, a name for each row, goes to the learner.
        """
        check_integer("n_neighbors", self.n_neighbors, 1)
        _check_weights(self.weights)
        samples = X if self._before is None else self._before.transform(X)
        if isinstance(self.metric, BaseEstimator):
            metric = clone(self.metric)
            metric.fit(samples, y, **group_arguments(metric, groups))
            gallery = as_compact(metric.transform(samples))
        else:
            metric = self.metric
            gallery = prepare_rows(samples, None, metric)[1].copy()
        name = _searched_by(metric)
        check_takes_ground(name, self.ground_distance)
        ground = _ground_to_keep(gallery, name, self.ground_distance)
        self.classes_, self._codes = encode_labels(y, gallery.shape[0])
        if not _takes_raw(metric):
            validate_data(self, samples, skip_check_array=True)
        forget_bins(self)
        for name in "ids_", "_calibration":
            self.__dict__.pop(name, None)
        if isinstance(samples, pd.DataFrame) and not _takes_raw(metric):
            counts = get_tags(self).input_tags.positive_only
            self.bin_profile_ = profile_of(as_compact(samples), self._codes, counts=counts)
        self.metric_, self._gallery, self._ground = metric, gallery, ground
        return self

    def kneighbors(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None
    ) -> tuple[np.ndarray, ...]:
        """Return distances and training rows, nearest first; leave-one-out if X is None."""
        return self._search(self._mapped(X), n_neighbors)[::-1]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class of each row, as it was given to `fit`."""
        winners = votes_on_mapped(self, self._mapped(X)).winners
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each class's share of the vote, in the order of `classes_`.

        The largest is always the class that `predict` gives: in a tie, it leads by a rounding
        error. Under `AutoMetric`, and for a gallery from `load_classifier`, the shares are
        probabilities that were calibrated on held-out rows.
        """
        return votes_on_mapped(self, self._mapped(X)).shares

    def own_probabilities(self, queries: Matrix) -> np.ndarray | None:
        """The learner's probabilities of mapped rows, if it has any for the stored classes."""
        for learner in steps_of(self.metric_)[-1:]:
            if isinstance(learner, Learner) and np.array_equal(learner.classes_, self.classes_):
                return learner.class_shares(queries)
        return None

    def _mapped(self, X: ArrayLike | None) -> Matrix | None:
        check_is_fitted(self)
        if X is None:
            return None
        if self._before is not None:
            X = self._before.transform(X)
        is_learned = isinstance(self.metric_, BaseEstimator)
        if is_learned and (
            _takes_raw(self.metric_) or any(map(known_bins, steps_of(self.metric_)))
        ):
            return as_compact(self.metric_.transform(X))  # which checks the names itself
        X = by_name(self, X, counts=get_tags(self).input_tags.positive_only)
        queries = as_compact(self.metric_.transform(X) if is_learned else X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return queries

    def _search(self, queries: Matrix | None, n: int | None) -> tuple[np.ndarray, np.ndarray]:
        n = self.n_neighbors if n is None else n
        name = _searched_by(self.metric_)
        return nearest(queries, self._gallery, n, name, self.n_jobs, self._ground)

    def arrays_agree(self) -> bool:
        """Whether the fitted arrays from a file have sizes that the kernels can trust."""
        (n_rows, n_bins), codes = self._gallery.shape, self._codes
        ground: Any = self._ground
        mappers = steps_of(self.metric_)
        width = len(mappers[-1].get_feature_names_out()) if mappers else self.n_features_in_
        return bool(
            (n_bins, codes.shape) == (width, (n_rows,))
            and (self.ids_ is None or len(self.ids_) == n_rows)
            and (ground is None or isinstance(ground, str) or ground.shape == (n_bins, n_bins))
            and 0 <= codes.min() <= codes.max() < len(self.classes_)
            and (sparse.issparse(self._gallery) or np.isfinite(self._gallery).all())
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrated(type(self), state))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        if isinstance(self.metric, BaseEstimator):
            tags.input_tags.positive_only = get_tags(self.metric).input_tags.positive_only
        elif isinstance(self.metric, str) and self.metric in DISTANCES:
            tags.input_tags.positive_only = DISTANCES[self.metric].needs_histograms
        # Scaling rows to sum to 1 discards one of the two features of scikit-learn's test data.
        tags.classifier_tags.poor_score = tags.input_tags.positive_only
        return tags


class Votes(NamedTuple):
    """For each query: the training rows that vote, each class's share, and the winner's place."""

    found: np.ndarray
    shares: np.ndarray
    winners: np.ndarray


def votes_on_mapped(
    knn: MetricKNN, queries: Matrix | None, n_neighbors: int | None = None
) -> Votes:
    """Vote on rows that have been through `steps_of(knn)`."""
    _check_weights(knn.weights)
    found, distances = knn._search(queries, n_neighbors)
    codes, rows = knn._codes[found], np.arange(len(found))
    weights = np.ones(found.shape)
    if knn.weights == "distance":
        # Relative to the nearest, so that nothing overflows and an exact match takes all.
        np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
    shares = np.zeros((len(found), len(knn.classes_)))
    np.add.at(shares, (rows[:, None], codes), weights)
    shares /= shares.sum(axis=1, keepdims=True)
    winners = codes[rows, np.take_along_axis(shares, codes, 1).argmax(axis=1)]
    scores = None if queries is None else knn.own_probabilities(queries)
    if scores is None and knn._calibration is not None:
        near, apart = knn._search(queries, WITNESSES)
        curve = knn._calibration["weights"]
        shares = class_chances(curve, knn._codes[near], apart, winners, len(knn.classes_))
    elif scores is not None and (
        isinstance(knn.metric_, str) or own_labels(knn.metric_, queries) is not None
    ):
        shares, winners = scores, scores.argmax(axis=1)
    elif scores is not None:  # in a model of format 1, the vote's class takes the highest score
        shares, leaders = scores, scores.argmax(axis=1)
        shares[rows, winners], shares[rows, leaders] = scores[rows, leaders], scores[rows, winners]
    tied = np.flatnonzero((shares == shares.max(axis=1, keepdims=True)).sum(axis=1) > 1)
    shares[tied, winners[tied]] = np.nextafter(shares[tied, winners[tied]], 1)
    return Votes(found, shares, winners)


def with_calibration(knn: MetricKNN) -> tuple[MetricKNN, float | None]:
    """The classifier with probabilities that are chances, and how far a familiar sample lies.

    One that has no calibration gets it from its own rows. A learned metric has seen those, so it
    gets a cautious one, and no distance unless its learner measured one.
    """
    if knn._calibration is not None:
        return knn, knn._calibration["familiar_within"]
    knn, reach, weights = copy.copy(knn), None, CAUTIOUS_WEIGHTS
    if not steps_of(knn.metric_) and len(knn._codes) > WITNESSES:
        found, distances = knn._search(None, WITNESSES)
        codes = knn._codes[found]
        called = vote(codes[:, :VOTERS])
        weights = fit_weights(evidence(codes, distances, called), called == knn._codes)
        reach = usual_reach(distances[:, :VOTERS].mean(axis=1))
    for learner in steps_of(knn.metric_)[-1:]:
        if isinstance(learner, Learner) and (share := learner.familiar_within()):
            reach = share * mean_distance(knn._gallery, learner.distance)
    knn._calibration = Calibration(weights=weights, familiar_within=reach or np.inf)
    return knn, reach


def mean_distances(knn: MetricKNN, queries: Matrix) -> np.ndarray:
    """How far each mapped row lies from its three nearest stored rows."""
    return knn._search(queries, VOTERS)[1].mean(axis=1, dtype=np.float64)


def steps_of(model: Method | None) -> list[BaseEstimator]:
    """The fitted transformers that a sample passes through in a model, in order."""
    if model is None or isinstance(model, str) or callable(model):
        return []
    if isinstance(model, FrozenEstimator):
        return steps_of(model.estimator)
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in steps_of(step)]
    if isinstance(model, MetricKNN):
        return steps_of(model._before) + steps_of(model.metric_)
    return [model]


def over_mapped(
    metric: BaseEstimator,
    rows: Matrix,
    y: np.ndarray,
    ids: Sequence[str],
    calibration: Calibration | None,
) -> MetricKNN:
    """Return a fitted `MetricKNN` over rows that a fitted metric has mapped."""
    knn = MetricKNN(FrozenEstimator(metric))
    knn.classes_, knn._codes = encode_labels(y, rows.shape[0])
    knn.metric_, knn._gallery, knn._ground, knn.ids_ = knn.metric, rows, None, tuple(ids)
    knn._calibration = calibration
    if not _takes_raw(metric):
        knn.n_features_in_ = steps_of(metric)[-1].n_features_in_
    return knn


def behind_steps(pipeline: Pipeline) -> MetricKNN:
    """Return the `MetricKNN` that ends a fitted pipeline, taking what the pipeline takes."""
    last = pipeline[-1]
    knn: MetricKNN = behind_steps(last) if isinstance(last, Pipeline) else copy.copy(last)
    if before := steps_of(pipeline[:-1]) + steps_of(knn._before):
        knn._before = Pipeline([(str(place), step) for place, step in enumerate(before)])
    return knn


def _searched_by(metric: Method | RowFunction) -> Any:
    return metric if callable(metric) else distance_of(metric)


def _ground_to_keep(gallery: np.ndarray, name: Any, given: Ground | None) -> Ground | None:
    if callable(name) or not DISTANCES[name].takes_ground:
        return None
    given = DISTANCES[name].usual_ground if given is None else given
    # A matrix would be scaled by its largest value, and an intersection must not be.
    return given if is_intersection(given) else ground_for(gallery, given)


def _takes_raw(metric: Method) -> bool:
    """Whether a metric takes images or texts, which have no columns to count."""
    return any(isinstance(step, ImageFeatures | BagOfWords) for step in steps_of(metric))


def _check_weights(weights: str) -> None:
    if not isinstance(weights, str) or weights not in ("uniform", "distance"):
        raise ValueError(f'weights must be "uniform" or "distance", not {weights!r}.')
