"""Turn the evidence of a sample's nearest neighbours into the chance that its label is right."""

from typing import TypedDict

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from histolearn.distances import pairwise
from histolearn.distances.histograms import Matrix
from histolearn.learners.auto.scores import needed_doubt

_ROWS_FOR_THE_MEAN = 300
WITNESSES = 10  # the neighbours whose classes and distances are the evidence
_RANK_WEIGHTS = 0.8 ** np.arange(WITNESSES)
# Where nothing was measured, even neighbours that all agree give no more than 0.8.
CAUTIOUS_WEIGHTS = np.array([-1.2, 2.6, 0.0])
# Two made-up samples with split evidence, so that a few that are all right do not vouch for those.
_DOUBTFUL = np.array([[0.5, 0.0], [0.5, 0.0]])
_SCALE = 3  # brings the evidence to about unit variance, which the default penalty expects


class Calibration(TypedDict):
    """What held-out samples showed. It is a plain dict, so that a model file can hold it."""

    weights: np.ndarray  # of a logistic curve: its intercept, and the two kinds of evidence
    familiar_within: float  # the mean distance to the three nearest that few ordinary ones exceed


def evidence(codes: np.ndarray, distances: np.ndarray, called: np.ndarray) -> np.ndarray:
    """Two columns: the called class's share of the neighbours, and its lead in distance.

    `codes` and `distances` are those of each sample's nearest neighbours, nearest first.
    """
    agrees, weights = codes == called[:, None], _RANK_WEIGHTS[: codes.shape[1]]
    farthest = distances[:, -1:]
    to_own = np.where(agrees, distances, farthest).min(axis=1)
    to_other = np.where(agrees, farthest, distances).min(axis=1)
    lead = (to_other - to_own) / (to_other + to_own + 1e-30)
    return np.column_stack([agrees @ weights / weights.sum(), lead])


def fit_weights(evidence: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Platt's scaling, whose softened targets keep a few lucky samples from giving certainty."""
    n_right, n_wrong = is_right.sum(), (~is_right).sum()
    targets = np.where(is_right, (n_right + 1) / (n_right + 2), 1 / (n_wrong + 2))
    rows, targets = np.vstack([evidence, _DOUBTFUL]), np.append(targets, [0.5, 0.5])
    curve = LogisticRegression().fit(
        _SCALE * np.vstack([rows, rows]),
        np.repeat([1, 0], len(rows)),
        sample_weight=np.concatenate([targets, 1 - targets]),
    )
    return np.concatenate([curve.intercept_, _SCALE * curve.coef_[0]])


def class_chances(
    weights: np.ndarray,
    codes: np.ndarray,
    distances: np.ndarray,
    called: np.ndarray,
    n_classes: int,
) -> np.ndarray:
    """A row of probabilities for each sample. The others share what the called class leaves."""
    rows = np.arange(len(codes))
    others = np.full((len(codes), n_classes), 0.2 / n_classes)
    np.add.at(others, (rows[:, None], codes), _RANK_WEIGHTS[: codes.shape[1]])
    others[rows, called] = 0
    others /= np.maximum(others.sum(axis=1, keepdims=True), 1e-30)
    chance = expit(weights[0] + evidence(codes, distances, called) @ weights[1:])
    rival = others.max(axis=1)
    chance = np.maximum(chance, rival / (1 + rival) + 1e-4)  # the called class stays the likeliest
    chances = others * (1 - chance[:, None])
    chances[rows, called] = chance
    return chances / chances.sum(axis=1, keepdims=True)


def mean_distance(rows: Matrix, distance: str) -> float:
    """The scale of a fitted metric, from a sample of the rows that it has mapped."""
    some = np.random.default_rng(0).permutation(rows.shape[0])[:_ROWS_FOR_THE_MEAN]
    return float(pairwise(rows[some], metric=distance).mean()) + 1e-30


class Tempering(TypedDict):
    """How a classifier's scores become probabilities. It is a plain dict, for a model file."""

    sharpness: float
    doubt: float  # the part that is shared evenly by the classes


def fit_tempering(scores: np.ndarray, codes: np.ndarray) -> Tempering:
    """Choose the temperature under which held-out rows' classes are least surprising."""
    rows, smoothing = np.arange(len(codes)), 1 / (len(codes) + 2)

    def surprise(log_sharpness: float) -> float:
        logs = log_softmax(np.exp(log_sharpness) * scores, axis=1).clip(-30)
        return -float(np.mean((1 - smoothing) * logs[rows, codes] + smoothing * logs.mean(axis=1)))

    sharpness = float(np.exp(minimize_scalar(surprise, bounds=(-6, 4), options={"xatol": 0.02}).x))
    return Tempering(
        sharpness=sharpness, doubt=needed_doubt(softmax(sharpness * scores, axis=1), codes)
    )


def tempered(scores: np.ndarray, tempering: Tempering) -> np.ndarray:
    shares, doubt = softmax(tempering["sharpness"] * scores, axis=1), tempering["doubt"]
    return (1 - doubt) * shares + doubt / scores.shape[1]
