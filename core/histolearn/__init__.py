"""Distance metric learning for histograms."""

from histolearn.evaluation.knn import MetricKNN
from histolearn.learners import CDML, GBLMNN, ITML, LMNN, MMC, Chi2LMNN, CollapseWarning

__all__ = ["CDML", "GBLMNN", "ITML", "LMNN", "MMC", "Chi2LMNN", "CollapseWarning", "MetricKNN"]
