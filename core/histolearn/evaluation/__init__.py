"""Measure a metric: kNN classification, retrieval and split protocols."""

from histolearn.evaluation.comparison import compare

__all__ = ["compare"]
