"""Plain NumPy versions of the kernels, and small data to compare them on."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import gmean

from histolearn.equations.cdml import eq1_chi2


def histograms(n, d, seed=0, dtype=np.float64):
    """Random histograms in which about a third of the bins are empty."""
    rng = np.random.default_rng(seed)
    X = rng.random((n, d)) * (rng.random((n, d)) < 0.7)
    X[np.arange(n), rng.integers(d, size=n)] += 0.1
    return (X / X.sum(axis=1, keepdims=True)).astype(dtype)


def labelled_counts(n=60, d=16, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    return rng.poisson(rng.uniform(10, 40, (classes, d))[y] * rng.gamma(4, 0.25, (n, d))), y


def centred_logs(X):
    filled = np.float64(X).copy()
    for row in filled:
        zeros = row == 0
        stand_in = min(0.65 * min(row[~zeros].min(), 0.001), 0.5 / max(zeros.sum(), 1))
        row *= 1 - zeros.sum() * stand_in
        row[zeros] = stand_in
    return np.log(filled / gmean(filled, axis=1, keepdims=True))


def distances(X, Y, metric="chi2"):
    x, y = np.asarray(X, float)[:, None], np.asarray(Y, float)[None]
    if metric == "chi2":
        return eq1_chi2(x, y)
    if metric == "hellinger":
        return np.linalg.norm(np.sqrt(x) - np.sqrt(y), axis=2) / np.sqrt(2)
    if metric in ("jensenshannon", "braycurtis", "cosine"):
        return cdist(X, Y, metric) * (np.abs(x - y).sum(axis=2) > 0)
    if metric == "aitchison":
        return cdist(centred_logs(X), centred_logs(Y))
    return np.linalg.norm(x - y, {"euclidean": 2, "l1": 1, "chebyshev": np.inf}[metric], axis=2)


def onto_simplex(rows):
    """The nearest histogram to each row, by the sorting method."""
    thresholds = (np.cumsum(-np.sort(-rows), axis=1) - 1) / np.arange(1, rows.shape[1] + 1)
    return np.maximum(rows - thresholds.max(axis=1, keepdims=True), 0)


def finite_differences(function, at, step=1e-7):
    gradient = np.zeros_like(at)
    for place in np.ndindex(at.shape):
        nudge = np.zeros_like(at)
        nudge[place] = step
        gradient[place] = (function(at + nudge) - function(at - nudge)) / (2 * step)
    return gradient
