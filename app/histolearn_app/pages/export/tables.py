"""The run on screen, as tables."""

import numpy as np
import pandas as pd

from histolearn.distances.histograms import as_compact
from histolearn.evaluation.monitor import learner_inputs
from histolearn.models.labelling import mapped_table
from histolearn_app.figures.samples import bin_names
from histolearn_app.training.frame import Frame, RunState


def components_table(frame: Frame) -> pd.DataFrame:
    """L, after a column for the power if it has one: L alone would then be another metric."""
    table = pd.DataFrame(frame.step.components, columns=bin_names(frame.split))
    if (power := frame.model.input_power()) != 1:
        table.insert(0, "power of the counts", power, allow_duplicates=True)
    return table


def how_to_apply(frame: Frame) -> str:
    """What a row must go through before L, and what L lacks."""
    model, words = frame.model, "A column for each input bin."
    if (power := model.input_power()) != 1:
        words += f" Raise a row to the first column's power, {power:g}, then scale it to sum to 1."
    elif "chi2" in (model.distance, frame.split.plain):
        words += " Scale a row to sum to 1 first."
    if lacking := model.beyond_components():
        words += f" It lacks {' and '.join(lacking)}, which only the model holds."
    return words


def transformed_table(frame: Frame) -> pd.DataFrame:
    """Every row of the data set, also those that a subsample left out."""
    split, dataset = frame.split, frame.split.dataset
    rows = as_compact(frame.model.transform(learner_inputs(dataset, frame.model)))
    part = np.full(rows.shape[0], "unused", dtype=object)
    part[split.rows[: split.n_train]], part[split.rows[split.n_train :]] = "training", "held-out"
    about = {"id": dataset.ids or range(1, len(part) + 1), "class": dataset.y}
    if dataset.groups is not None:
        about["group"] = dataset.groups
    return mapped_table(pd.DataFrame(about).assign(part=part), rows, first=0)


def history_table(progress: RunState) -> pd.DataFrame:
    """A row for each iteration, with the settings in force from then on."""
    return pd.DataFrame(
        {
            "iteration": point.iteration,
            "objective": point.objective,
            **{f"{name} term": value for name, value in point.terms.items()},
            "training error %": point.train_error,
            "held-out error %": point.test_error,
            **progress.params_at(point.iteration),
        }
        for point in progress.history
    )
