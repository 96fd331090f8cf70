"""Search, then vote: the one way in which a metric labels held-out rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from histolearn.distances.histograms import Matrix
from histolearn.distances.neighbors import VOTERS, nearest, vote
from histolearn.evaluation.methods import Method, own_labels


class Labelled(NamedTuple):
    found: np.ndarray  # each query's nearest rows of the gallery, nearest first
    called: np.ndarray  # the class that it is given, as a code


def search_and_vote(
    queries: Matrix,
    gallery: Matrix,
    codes: np.ndarray,
    distance: str,
    *,
    found: np.ndarray | None = None,
    n_found: int = 0,
    voters: int = VOTERS,
    model: Method | None = None,
    classes: ArrayLike | None = None,
    **search: Any,
) -> Labelled:
    """Label mapped queries by the classes, `codes`, of their nearest rows in a mapped gallery.

    A caller that has searched already gives what it `found`. A `model` that needs no vote gives
    its own labels, which are among `classes` or else are codes themselves.
    """
    if found is None:
        found = nearest(queries, gallery, max(n_found, voters), distance, **search)[0]
    labels = own_labels(model, queries)
    if labels is not None and classes is not None:
        labels = pd.Index(np.asarray(classes).astype(str)).get_indexer(labels.astype(str))
    if labels is None or (labels < 0).any():  # an opened model may know other classes
        labels = vote(codes[found[:, :voters]])
    return Labelled(found, labels)
