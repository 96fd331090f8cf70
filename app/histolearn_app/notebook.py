"""The dashboard in a notebook."""

import sys
from typing import Any
from weakref import WeakMethod

import numpy as np
import panel as pn

from histolearn.datasets import Dataset
from histolearn.distances.histograms import _as_finite
from histolearn_app.dashboard import Dashboard
from histolearn_app.export.snippet import ARRAYS
from histolearn_app.session import Session
from histolearn_app.training.split import check_trainable


def open_dashboard(X: Any, y: Any) -> Dashboard:
    dataset = None if X is None and y is None else _as_dataset(X, y)
    if pn.state.curdoc is None:
        pn.extension(inline=True)  # inline, so that a notebook needs no network
    dashboard = Dashboard(dataset)
    _stop_with_cell(dashboard._session)
    return dashboard


def _stop_with_cell(session: Session) -> None:
    """Stop training when the running cell is run again: Jupyter does not always say so to Panel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "get_parent") or shell is None:
        return
    cell, stop = shell.get_parent().get("metadata", {}).get("cellId"), WeakMethod(session.stop)

    def before_cell(info: Any) -> None:
        if info.cell_id == cell:
            shell.events.unregister("pre_run_cell", before_cell)
            if (method := stop()) is not None:
                method()

    if cell is not None:
        shell.events.register("pre_run_cell", before_cell)


def _as_dataset(X: Any, y: Any) -> Dataset:
    """Check now: an error belongs under the cell, not in a thread."""
    if X is None or y is None:
        raise ValueError("Give both X and y, as in explore(X, y), or neither.")
    rows, labels = _as_finite(X).copy(), np.asarray(y).ravel()
    if rows.shape[0] != len(labels):
        raise ValueError(f"X has {rows.shape[0]} rows, but y has {len(labels)} labels.")
    names = tuple(map(str, X.columns)) if hasattr(X, "columns") else None
    dataset = Dataset(X=rows, y=labels.copy(), name=ARRAYS, feature_names=names)
    check_trainable(dataset)
    return dataset
