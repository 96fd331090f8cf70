"""Fixed distances between rows."""

from histolearn.distances.table import DISTANCES, pairwise

__all__ = ["DISTANCES", "pairwise"]
