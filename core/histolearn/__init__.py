"""Distance metric learning for histograms."""

from histolearn.evaluation.knn import MetricKNN
from histolearn.io.model import load, save
from histolearn.learners import (
    CDML,
    CDMLCV,
    CMM,
    DMKD,
    GBLMNN,
    ITML,
    LMNN,
    MMC,
    Chi2LMNN,
    CollapseWarning,
)

__all__ = [
    "CDML",
    "CDMLCV",
    "CMM",
    "DMKD",
    "GBLMNN",
    "ITML",
    "LMNN",
    "MMC",
    "Chi2LMNN",
    "CollapseWarning",
    "MetricKNN",
    "load",
    "save",
]
