"""Samples whose label the methods contradict while they are held out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from histolearn.distances.neighbors import nearest
from histolearn.evaluation.holdout import comparable_rows, plain_distance
from histolearn.evaluation.scores import Predictions
from histolearn.evaluation.trials import Trials
from histolearn.models.samples import ids_of

_NEIGHBORS = 5


def suspects_of(trials: Trials, results: Sequence[Predictions]) -> pd.DataFrame:
    """By the methods' mean probabilities, most firmly contradicted first. The index is the row."""
    chances = np.mean([result.probabilities for result in results], axis=0)
    rows, codes = results[0].rows, results[0].codes
    of_label = chances[np.arange(len(rows)), codes]
    doubt = chances.max(axis=1) - of_label
    order = np.argsort(-doubt, kind="stable")[: np.count_nonzero(doubt > 0)]
    ids, X, units = np.array(ids_of(trials.dataset)), comparable_rows(trials.dataset), trials.units
    neighbors = []
    if len(order):
        n_found = min(X.shape[0], _NEIGHBORS + int(np.bincount(units).max()))
        found = nearest(X[rows[order]], X, n_found, plain_distance(trials.dataset))[0]
        neighbors = [
            near[units[near] != units[row]][:_NEIGHBORS]
            for row, near in zip(rows[order], found, strict=True)
        ]
    labels = trials.classes[trials.codes]
    return pd.DataFrame(
        {
            "id": ids[rows[order]],
            "label": labels[rows[order]],
            "predicted": trials.classes[chances[order].argmax(axis=1)],
            "p_label": of_label[order].round(3),
            "p_predicted": chances[order].max(axis=1).round(3),
            "neighbours": [
                "; ".join(f"{ids[i]} ({labels[i]})" for i in near) for near in neighbors
            ],
        },
        index=rows[order],
    )
