"""The bins that feed a row of L, and the classes that fill it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from histolearn.distances.histograms import Rows
from histolearn.explain.inputs import Inputs, bin_index, fitted_learner, learner_rows
from histolearn.learners.common.base import Learner
from histolearn.learners.common.checks import check_integer, encode_labels


class Feed(NamedTuple):
    """What goes into one row of L."""

    bins: np.ndarray  # all that feed it, the largest share first
    weights: np.ndarray  # their entries of L
    shares: np.ndarray  # with the weights' signs; their magnitudes sum to 1
    # Each class's mean output. A direction has no natural 0, so there it is less that of all rows.
    levels: np.ndarray


def feed(model: Learner, inputs: Inputs, row: int) -> Feed:
    """A bin counts by the mass that it sends or, in a direction, by how far it moves the rows."""
    weights, moves_mass = model.components_[row].astype(float), model.distance == "chi2"
    parts = weights * (inputs.means if moves_mass else inputs.spreads)
    bins = np.flatnonzero(parts)
    bins = bins[np.argsort(-np.abs(parts[bins]), kind="stable")]
    levels = inputs.class_means @ weights - (0 if moves_mass else inputs.means @ weights)
    return Feed(bins, weights[bins], parts[bins] / np.abs(parts).sum(), levels)


def most_telling_row(model: Learner, inputs: Inputs) -> int:
    """The row of L that adds most to the distance between the classes' means."""
    levels = inputs.class_means @ model.components_.T
    scale = levels.mean(axis=0) if model.distance == "chi2" else 1
    return int(np.argmax(levels.var(axis=0) / np.where(scale, scale, 1)))


def merged_bins(
    model: BaseEstimator, X: Rows | None = None, y: ArrayLike | None = None, *, top: int | None = 10
) -> pd.DataFrame:
    """List the bins that feed each row of a fitted learner's matrix, `components_`.

    Parameters
    ----------
    model : estimator
        As in `bin_scores`. GB-LMNN's trees and AutoMetric's class scores are no part of the matrix.
    X : array-like or sparse matrix of shape (n_samples, n_features), optional
        Rows such as `transform` takes. Without them, all bins count as equally full.
    y : array-like of shape (n_samples,), optional
        Their classes.
    top : int or None, default=10
        The most bins to list for a row; None lists all.

    Returns
    -------
    DataFrame
        A line for each `row` and `bin`, the largest share first. `weight` is the entry of L.
        `share` is the bin's part of the mass that reaches the row. For a Euclidean learner it is
        the weight times the bin's standard deviation, scaled so that a row's magnitudes sum to 1.
        Given y, `class` is the class with the highest mean in that row. A row that nothing feeds
        has no line.

    See Also
    --------
    bin_scores : Which bins matter.

    Examples
    --------
    >>> from histolearn import CDML
    >>> X = pd.DataFrame([[8, 1, 1], [7, 2, 1], [1, 1, 8], [1, 2, 7]], columns=["a", "b", "c"])
    >>> y = ["oak", "oak", "ash", "ash"]
    >>> merged_bins(CDML(n_components=2).fit(X, y), X, y, top=1)[["bin", "class"]].values.tolist()
    [['a', 'oak'], ['c', 'ash']]
    """
    learner = fitted_learner(model)
    if top is not None:
        check_integer("top", top, 1, "None or ")
    if X is None and y is not None:
        raise ValueError("y was given without X. Pass the rows that it labels too.")
    if X is None:  # two rows, by which every bin has the same mean and the same spread
        rows, names = np.outer([1.0, 2.0], np.ones(learner.n_features_in_)), bin_index(model)
    else:
        rows, names = learner_rows(model, X)
    classes, codes = encode_labels(np.zeros(rows.shape[0]) if y is None else y, rows.shape[0])
    inputs, tables = Inputs.of(learner, rows, codes), []
    for row in range(len(learner.components_)):
        fed = feed(learner, inputs, row)
        columns = {"row": row, "bin": names[fed.bins[:top]], "weight": fed.weights[:top]}
        columns |= {"share": fed.shares[:top], "class": classes.tolist()[fed.levels.argmax()]}
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables, ignore_index=True)
    return table.drop(columns="class") if y is None else table
