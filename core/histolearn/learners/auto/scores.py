"""A histogram over the classes for each row, from kernel machines and a vote of neighbours."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import betaincinv, log_softmax, softmax

from histolearn.distances import pairwise
from histolearn.distances.histograms import Matrix
from histolearn.kernels.runtime import one_blas_thread
from histolearn.learners.auto.ridge import Machine, similarities, view_distances

_VOTE_WIDTH = 0.01  # of a row's mean distance: a neighbour this much farther counts 1/e as much
_LEAST_SHARE = 1e-4  # so that the vote can rule no class out
_WEIGHT_PENALTY = 0.01  # keeps the weights finite where validation makes no error
_MOST_WEIGHED_CELLS = 500_000
_SURE = 0.9
_SAME_ROW = 1e-10


class Scorer(TypedDict):
    """What the class scores need. It is a plain dict, so that a model file can hold it."""

    anchors: Matrix  # training rows, as histograms; sparse if they are wide
    targets: np.ndarray  # their classes, one-hot
    machines: list[Machine]
    weights: np.ndarray  # of the machines' mean, and of the vote
    # Each anchor's scores from what saw neither it nor its group. Format 1 has none, and there
    # an anchor comes out at its own class.
    left_out: NotRequired[np.ndarray]


def fits_together(scorer: Scorer, n_bins: int, n_classes: int) -> bool:
    """Whether a scorer from a file has arrays of the right sizes, and only finite values."""
    anchors = scorer["anchors"]
    by_class = [scorer["targets"], *(machine["coefficients"] for machine in scorer["machines"])]
    by_class.append(scorer.get("left_out", scorer["targets"]))
    values = anchors.data if sparse.issparse(anchors) else anchors
    return (
        anchors.shape[1:] == (n_bins,)
        and all(array.shape == (anchors.shape[0], n_classes) for array in by_class)
        and all(np.isfinite(array).all() for array in (values, scorer["weights"], *by_class))
    )


def soft_vote(distances: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The logarithms of the classes' shares of a vote in which the nearest rows count most."""
    widths = _VOTE_WIDTH * distances.mean(axis=1, keepdims=True) + 1e-20
    return np.log(softmax(-distances / widths, axis=1) @ targets + _LEAST_SHARE)


def combined(weights: np.ndarray, opinions: Sequence[np.ndarray]) -> np.ndarray:
    return softmax(sum(w * own for w, own in zip(weights.tolist(), opinions, strict=True)), axis=1)


def surprise(
    weights: np.ndarray, opinions: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """The penalised log-loss of `combined`, and its gradient in the weights."""
    logs = log_softmax(np.tensordot(weights, opinions, 1), axis=1)
    loss = _WEIGHT_PENALTY * weights @ weights - np.sum(logs * targets)
    return loss, 2 * _WEIGHT_PENALTY * weights + np.tensordot(opinions, np.exp(logs) - targets, 2)


def fit_weights(opinions: Sequence[np.ndarray], targets: np.ndarray) -> np.ndarray:
    """How far to trust each opinion, given what each said of rows that it had not seen."""
    # With hundreds of classes, a sample of the rows is enough for so few weights.
    every = 1 + targets.size // _MOST_WEIGHED_CELLS
    opinions, targets = [opinion[::every] for opinion in opinions], targets[::every]
    start, bounds = np.ones(len(opinions)), [(0, None)] * len(opinions)
    with one_blas_thread():
        return minimize(
            surprise, start, (np.array(opinions, float), targets), jac=True, bounds=bounds
        ).x


def class_scores(
    scorer: Scorer,
    rows: Matrix,
    mapped: Matrix,
    mapped_anchors: Matrix,
    n_jobs: int | None,
) -> np.ndarray:
    """Score histograms, given also what the learned maps make of them and of the anchors."""
    anchors, targets, machines = scorer["anchors"], scorer["targets"], scorer["machines"]
    views = dict.fromkeys((machine["power"], machine["evening"]) for machine in machines)
    distances = {view: view_distances(rows, anchors, *view, n_jobs) for view in views}
    regressed = [
        similarities(distances[m["power"], m["evening"]].astype(float), m["rate"])
        @ m["coefficients"]
        for m in machines
    ]
    vote = soft_vote(pairwise(mapped, mapped_anchors, n_jobs=n_jobs), targets)
    scores = combined(scorer["weights"], [np.mean(regressed, axis=0), vote])
    # The machines have seen an anchor's label, and would write it into the anchor's output.
    copies = next(iter(distances.values())) < _SAME_ROW
    known, left_out = copies.any(axis=1), scorer.get("left_out", targets)
    scores[known] = copies[known] @ left_out / copies[known].sum(axis=1, keepdims=True)
    return scores


def needed_doubt(left_out: np.ndarray, codes: np.ndarray) -> float:
    """How much of the even distribution to mix in, so that no label is given 0.9 without proof.

    The proof is that left-out rows with such a score are right that often, by a lower bound.
    """
    is_sure = left_out.max(axis=1) >= _SURE
    n_right = np.sum(left_out[is_sure].argmax(axis=1) == codes[is_sure])
    n_wrong = is_sure.sum() - n_right
    if betaincinv(n_right + 1, n_wrong + 1, 0.2) >= _SURE:
        return float(1 / (is_sure.sum() + 2))  # even a clean record proves no certainty
    return (1.01 - _SURE) / (1 - 1 / left_out.shape[1])
