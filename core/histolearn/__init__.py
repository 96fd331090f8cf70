"""Distance metric learning for histograms."""

from histolearn.evaluation.knn import MetricKNN
from histolearn.learners import CDML, Chi2LMNN, CollapseWarning

__all__ = ["CDML", "Chi2LMNN", "CollapseWarning", "MetricKNN"]
