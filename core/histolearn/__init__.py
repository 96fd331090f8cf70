"""Distance metric learning for histograms."""

from typing import TYPE_CHECKING

from histolearn.lazy import lazy_names

if TYPE_CHECKING:
    from histolearn.collection import Collection
    from histolearn.evaluation.knn import MetricKNN
    from histolearn.learners import (
        CDML,
        CDMLCV,
        CMM,
        DMKD,
        GBLMNN,
        ITML,
        LMNN,
        MMC,
        AutoMetric,
        Chi2LMNN,
        CollapseWarning,
        WeakCDML,
    )
    from histolearn.models.files import load, load_classifier, save
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "Collection": ".collection",
            "MetricKNN": ".evaluation.knn",
            "CDML": ".learners",
            "CDMLCV": ".learners",
            "CMM": ".learners",
            "DMKD": ".learners",
            "GBLMNN": ".learners",
            "ITML": ".learners",
            "LMNN": ".learners",
            "MMC": ".learners",
            "AutoMetric": ".learners",
            "Chi2LMNN": ".learners",
            "CollapseWarning": ".learners",
            "WeakCDML": ".learners",
            "load": ".models.files",
            "load_classifier": ".models.files",
            "save": ".models.files",
        },
    )

__version__ = "0.2.0"

__all__ = [
    "CDML",
    "CDMLCV",
    "CMM",
    "DMKD",
    "GBLMNN",
    "ITML",
    "LMNN",
    "MMC",
    "AutoMetric",
    "Chi2LMNN",
    "CollapseWarning",
    "Collection",
    "MetricKNN",
    "WeakCDML",
    "__version__",
    "load",
    "load_classifier",
    "save",
]
