"""Whatever is passed to `explore`, as a data set; and a model that takes it in the same form."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from histolearn.datasets import Dataset
from histolearn.distances.histograms import as_finite
from histolearn.io.cells import as_names
from histolearn.io.decisions import Decisions
from histolearn.io.errors import NoLabelsError
from histolearn.io.layout import lay_out
from histolearn.io.options import Options
from histolearn.io.table import table_of_cells
from histolearn.learners.common.groups import encode_groups
from histolearn_app.pages.export.snippet import ARRAYS
from histolearn_app.training.unsorted import Unsorted, labelled_or_all, lacks_labels, read_any

_TABLE_OPTIONS = (
    *("label", "groups", "ids", "label_pattern", "cut", "columns", "side", "exclude"),
    *("text", "stop_words", "max_words", "decimal", "repeats"),
)
_Picked = list[Hashable] | Hashable


@dataclass(frozen=True)
class GivenData:
    dataset: Dataset
    header: tuple[Hashable, ...] | None = None  # of a DataFrame that holds nothing but bins
    picked: _Picked = None  # of any other DataFrame: the bins' columns, or the one of text
    path: Path | None = None

    @property
    def unsorted(self) -> Unsorted | None:
        if not lacks_labels(self.dataset):
            return None
        name = "Your samples" if self.dataset.name == ARRAYS else self.dataset.name
        return Unsorted(replace(self.dataset, name=name), self.path)

    def adapt(self, model: Any) -> Any:
        """Make a model of the data set's rows take the DataFrame that they came from."""
        steps = model.steps if isinstance(model, Pipeline) else [("learner", model)]
        if self.picked is not None:
            picker = FunctionTransformer(_pick, kw_args={"columns": self.picked})
            return Pipeline([("columns", picker), *steps])
        if self.header is not None and all(isinstance(name, str) for name in self.header):
            first = steps[0][1]
            first.feature_names_in_ = np.array(self.header, dtype=object)
            first.n_features_in_ = len(self.header)
        return model


def _pick(X: Any, columns: _Picked) -> Any:
    """Take the bins or the text from a DataFrame. Users' pickles name this function."""
    if not isinstance(X, pd.DataFrame):
        return X
    needed = columns if isinstance(columns, list) else [columns]
    if missing := [name for name in needed if name not in X]:
        raise ValueError(f"X lacks the column {missing[0]!r}, on which the model was trained.")
    if isinstance(columns, list):
        return X[columns].to_numpy()
    return X[columns].fillna("").astype(str).tolist()


def take_data(X: Any, y: Any, choices: dict[str, Any]) -> GivenData | None:
    """None stands for the built-in data."""
    groups: Any = choices.get("groups")
    if isinstance(X, pd.DataFrame) and _is_column(groups, X) and _holds_labels(X, y):
        return _take_samples(X, y, choices | {"groups": groups.name})
    if np.ndim(groups) == 0:
        return _take_samples(X, y, choices)
    if isinstance(X, pd.DataFrame) and _is_column(groups, X):
        raise ValueError(f"The column {groups.name!r} holds the groups. Drop it from X.")
    given = _take_samples(X, y, {name: choices[name] for name in choices if name != "groups"})
    if given is None:
        raise ValueError("groups names the group of each row of X. Give X and y as well.")
    encode_groups(groups, given.dataset.X.shape[0])  # checks them
    return replace(given, dataset=replace(given.dataset, groups=np.array(groups)))


def _holds_labels(table: pd.DataFrame, y: Any) -> bool:
    return np.ndim(y) == 0 or _is_column(y, table)


def _take_samples(X: Any, y: Any, choices: dict[str, Any]) -> GivenData | None:
    is_path, is_frame = isinstance(X, str | os.PathLike), isinstance(X, pd.DataFrame)
    if is_frame and _is_column(y, X):
        y = y.name  # left among the bins, it would give the answer away
    if is_path and np.ndim(y) > 0:
        raise ValueError("With a file, y is the name of the column that holds the classes.")
    if is_path or (is_frame and np.ndim(y) == 0):
        if y is not None and choices.setdefault("label", y) != y:
            raise ValueError("y and label name different columns. Give one of them.")
        if is_path:
            return GivenData(read_any(X, **choices), path=Path(X).expanduser().resolve())
        return _from_table(X, choices)
    if choices.get("groups") is not None:
        raise ValueError("Here groups is a list with the group of each row, not a column's name.")
    if choices := {name: value for name, value in choices.items() if value is not None}:
        raise ValueError(
            f"{next(iter(choices))} applies to a file, or to a DataFrame that holds its labels."
        )
    if isinstance(X, Dataset):
        if y is not None:
            raise ValueError("A Dataset has its own labels. Leave y out.")
        rows, labels = _checked(X.X, X.y)
        # Samples that the reader left out are not here to be sorted.
        return GivenData(replace(X, name=X.name or ARRAYS, y=labels, X=rows, n_unlabelled=0))
    if X is None and y is None:
        return None
    if X is None or (y is not None and np.ndim(y) == 0):
        raise ValueError("Give both X and y, as in explore(X, y), with a label in y for each row.")
    rows, labels = _checked(X, y)
    header = tuple(X.columns) if hasattr(X, "columns") else None
    names = None if header is None else tuple(map(str, header))
    ids = None if header is None else _row_names(X)
    dataset = Dataset(X=rows.copy(), y=labels, ids=ids, name=ARRAYS, feature_names=names)
    return GivenData(dataset, header)


def _row_names(table: Any) -> tuple[str, ...] | None:
    """A DataFrame's index, unless it only numbers the rows."""
    is_named = isinstance(table, pd.DataFrame) and not table.index.equals(pd.RangeIndex(len(table)))
    return tuple(map(str, table.index)) if is_named else None


def _is_column(y: Any, table: pd.DataFrame) -> bool:
    return isinstance(y, pd.Series) and y.name in table and y.equals(table[y.name])


def _checked(X: Any, y: Any) -> tuple[Any, Any]:
    if y is None:
        return as_finite(X), None
    rows, labels = as_finite(X), np.array(y).ravel()
    if rows.shape[0] != len(labels):
        raise ValueError(f"X has {rows.shape[0]} rows, but y has {len(labels)} labels.")
    missing = pd.isna(labels)
    if missing.mean() > 0.5:
        return rows, np.array(as_names(labels))
    if missing.any():
        raise ValueError(f"Row {missing.argmax()} has no label in y. Add one or remove the row.")
    return rows, labels


def _from_table(table: pd.DataFrame, choices: dict[str, Any]) -> GivenData:
    if unknown := [name for name in choices if name not in _TABLE_OPTIONS]:
        raise ValueError(
            f"{unknown[0]} does not apply to a DataFrame, which takes {', '.join(_TABLE_OPTIONS)}."
        )
    columns = {str(name): name for name in table.columns}
    if len(columns) < table.shape[1]:
        raise ValueError("Two columns of the DataFrame have the same name. Rename one.")
    if choices.get("label") in table:
        choices["label"] = str(choices["label"])  # a name comes before a position
    named = table.set_axis(list(columns), axis=1).reset_index(drop=True)

    def read(**further: Any) -> Dataset:
        log, options = Decisions("The DataFrame"), Options(transpose=False, **choices, **further)
        with log.asking():
            cells = table_of_cells(named, lambda row: f"row {table.index[row]}", options.decimal)
            return lay_out(cells, options, None, log)

    def read_all() -> Dataset:
        try:
            return read(keeps_unlabelled=True)
        except NoLabelsError:
            return read(labelled=False)

    dataset = labelled_or_all(read, read_all)
    if lacks_labels(dataset) and dataset.ids is None and dataset.X.shape[0] == len(table):
        dataset = replace(dataset, ids=_row_names(table))
    if dataset.feature_step is None and not columns.keys() >= {*(dataset.feature_names or ())}:
        return GivenData(replace(dataset, name=ARRAYS))  # a long table
    if dataset.feature_step is None:
        picked: _Picked = [columns[name] for name in dataset.feature_names or ()]
    else:
        picked = columns[dataset.guesses["text"].value]
    return GivenData(replace(dataset, name=ARRAYS), picked=picked)
