"""The only classes that a model file can hold, under names that never change."""

import numpy as np
from sklearn import preprocessing
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from histolearn.distances.histograms import Rows
from histolearn.evaluation.calibrated import CalibratedKNN
from histolearn.evaluation.classifiers import CLASSIFIERS
from histolearn.evaluation.knn import MetricKNN
from histolearn.features import FEATURES
from histolearn.features.text import BagOfWords
from histolearn.io.assemble import RowScaler
from histolearn.learners import LEARNERS
from histolearn.learners.common.bins import by_name


class Normalizer(preprocessing.Normalizer):
    """scikit-learn's, as it is loaded: it matches named columns to the model's bins first."""

    def transform(self, X: Rows, copy: bool | None = None) -> np.ndarray:
        return super().transform(by_name(self, X, counts=False), copy)


_OTHERS: dict[str, type] = {
    **{f"image-{name}": cls for name, cls in FEATURES.items()},
    "bag-of-words": BagOfWords,
    "knn": MetricKNN,
    "calibrated-knn": CalibratedKNN,
    **{f"classifier-{name}": cls for name, cls in CLASSIFIERS.items()},
    "row-scaler": RowScaler,
    "pipeline": Pipeline,
    "normalizer": Normalizer,
    "frozen": FrozenEstimator,
    "square-root": FunctionTransformer,
}

# Of scikit-learn's classes a file holds these parameters only. The others vary with its
# version, and a Pipeline's `memory` names a folder to unpickle from.
BORROWED_PARAMETERS: dict[type, tuple[str, ...]] = {
    Pipeline: ("steps",),
    Normalizer: ("norm",),
    FrozenEstimator: ("estimator",),
    FunctionTransformer: ("func",),  # which can be np.sqrt alone
}


def known_classes() -> dict[str, type]:
    """The classes by name, with every learner that has been registered by now."""
    return LEARNERS | _OTHERS
