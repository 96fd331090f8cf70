"""Protocol P: 3-NN error over fixed, stratified 80/20 splits."""

from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

from histolearn.evaluation.knn import MetricKNN

#: How many splits each of the CDML paper's sets gets.
PROTOCOL_P_SPLITS = {"dslr": 20, "webcam": 20, "amazon": 5, "caltech": 5}


def protocol_p_splits(n_splits: int = 5) -> StratifiedShuffleSplit:
    """Return the splitter of protocol P.

    Examples
    --------
    >>> protocol_p_splits(20).get_n_splits()
    20
    """
    return StratifiedShuffleSplit(n_splits, test_size=0.2, random_state=0)


def protocol_p(
    metric: Any, X: Any, y: Any, n_splits: int = 5, n_jobs: int | None = None
) -> np.ndarray:
    """Return the 3-NN test error of each split, in per cent.

    Parameters
    ----------
    metric : str or learner
        As for `MetricKNN`. A learner is trained afresh on the training rows of each split.
    X, y : array-like
    n_splits : int
    n_jobs : int, optional
        Threads for the search. A learner has its own `n_jobs`.

    Examples
    --------
    >>> protocol_p("chi2", [[9, 1], [1, 9]] * 10, [0, 1] * 10, n_splits=2).tolist()
    [0.0, 0.0]
    """
    knn = MetricKNN(metric, n_neighbors=3, n_jobs=n_jobs)
    accuracy = cross_val_score(knn, X, y, cv=protocol_p_splits(n_splits), error_score="raise")
    return 100 * (1 - accuracy)
