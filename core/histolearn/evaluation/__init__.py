"""Measure a metric: kNN classification, retrieval and split protocols."""
