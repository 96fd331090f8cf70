"""metric-learn 0.7, made to run on a scikit-learn that has dropped names that it uses."""

import importlib

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import check_array, check_X_y, extmath

__all__ = ["knn_error", "metric_learn"]


def _renaming(check):
    def renamed(*args, force_all_finite=True, **options):
        return check(*args, ensure_all_finite=force_all_finite, **options)

    return renamed


vars(extmath).setdefault("stable_cumsum", np.cumsum)
metric_learn = importlib.import_module("metric_learn")
metric_learn._util.check_array = _renaming(check_array)
metric_learn._util.check_X_y = _renaming(check_X_y)


def knn_error(model, X, X_test, y, y_test):
    """The 3-NN test error in percent under a fitted model, or Euclidean distance for None."""
    if model is not None:
        X, X_test = model.transform(X), model.transform(X_test)
    return 100 * (1 - KNeighborsClassifier(3).fit(X, y).score(X_test, y_test))
