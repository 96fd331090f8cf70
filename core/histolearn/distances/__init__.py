"""Fixed distances between rows."""

from histolearn.distances.histograms import as_histograms
from histolearn.distances.table import DISTANCES, pairwise

__all__ = ["DISTANCES", "as_histograms", "pairwise"]
