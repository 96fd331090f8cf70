"""Search a data set for its own samples or for new ones, with or without a saved model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from histolearn.collection.space import learned_model
from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix, Rows, as_compact
from histolearn.distances.neighbors import nearest
from histolearn.evaluation.holdout import holds_counts
from histolearn.evaluation.knn import MetricKNN
from histolearn.evaluation.methods import distance_of
from histolearn.features.base import ProgressCallback
from histolearn.models.samples import (
    Intake,
    bins_for,
    expected_by,
    ids_of,
    intake_of,
    read_expected,
)


def intake_like(dataset: Dataset) -> Intake:
    """What new samples must be, to be compared with those of a data set."""
    names, n_bins = dataset.feature_names, dataset.X.shape[1]
    counting = dataset.guesses.get("zero_based")
    zero_based = None if counting is None else bool(counting.value)
    counts = holds_counts(dataset)
    return Intake(dataset.feature_step, [], names, n_bins, counts, None, None, zero_based)


class Searcher:
    def __init__(self, dataset: Dataset, model: BaseEstimator | None = None) -> None:
        self._dataset, self._model = dataset, model
        self._intake = intake_like(dataset) if model is None else intake_of(model)
        self.notes: list[str] = []

    def read(self, path: Path) -> Dataset:
        return read_expected(path, expected_by(self._intake))

    def bins(self, samples: Dataset) -> Rows:
        if samples is self._dataset and self._model is None:
            return samples.X
        rows, notes = bins_for(self._intake, samples)
        self.notes += notes
        return rows

    def nearest(
        self, queries: Sequence[int | Dataset], n: int, progress: ProgressCallback
    ) -> pd.DataFrame:
        """A line for each result. A query is a row number, which never finds itself, or samples."""
        if self._model is None:
            model, distance = learned_model(self._dataset, 0, progress)
            steps = [model]
        else:
            metric = self._model.metric_ if isinstance(self._model, MetricKNN) else self._model
            steps, distance = self._intake.steps, distance_of(metric)

        def mapped(samples: Dataset) -> Matrix:
            rows = as_compact(self.bins(samples))
            for step in steps:
                rows = step.transform(rows)
            return rows

        gallery, ids, lines = mapped(self._dataset), np.array(ids_of(self._dataset)), []
        for query in queries:
            if isinstance(query, Dataset):
                names, rows, own = list(ids_of(query)), mapped(query), -1
            else:
                names, rows, own = [ids[query]], gallery[[query]], query
            for name, *results in zip(names, *nearest(rows, gallery, n + 1, distance), strict=True):
                others = [pair for pair in zip(*results, strict=True) if pair[0] != own][:n]
                lines += [
                    (name, rank, ids[row], float(f"{apart:.4g}"))
                    for rank, (row, apart) in enumerate(others, 1)
                ]
        return pd.DataFrame(lines, columns=["query", "rank", "id", "distance"])
