"""What the static plots share: the learner inside a model, and the look."""

import warnings
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from histolearn import MetricKNN
from histolearn_app.kernel import in_notebook, running_cell

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "IProgress not found")  # from a bar that is not used
    import holoviews as hv
    import holoviews.plotting.bokeh  # registers the options

_LOOK = {
    "backend": "bokeh",
    "responsive": True,
    "height": 300,
    "shared_axes": False,
    "default_tools": ["box_zoom", "save", "reset"],
    "active_tools": [],
    "fontsize": {"title": "11pt", "legend": "9pt"},
}
_cells_with_scripts: set[str | None] = set()


def styled(plot: Any, **options: Any) -> Any:
    _load_scripts()
    plot.traverse(lambda part: part.opts(axiswise=True, backend="bokeh"))
    return plot.opts(**(_LOOK | options))


def _load_scripts() -> None:
    """Put Bokeh's megabytes into one cell's output: inline, so that no network is needed."""
    cell = running_cell()
    # Running that cell again has cleared them.
    if in_notebook() and (not _cells_with_scripts or cell in _cells_with_scripts - {None}):
        _cells_with_scripts.add(cell)
        hv.extension("bokeh", inline=True, logo=False)


def take_apart(model: Any) -> tuple[list[Any], Any]:
    """The steps that come before a model's learner, and the learner."""
    before, learner = _unwrap(model)
    if not (hasattr(learner, "distance") and hasattr(learner, "components_")):
        if hasattr(learner, "distance") or isinstance(learner, MetricKNN):
            raise ValueError(f"This {type(learner).__name__} is not fitted. Call fit first.")
        what = (
            f"the fixed distance {learner!r}"
            if isinstance(learner, str)
            else type(learner).__name__
        )
        raise ValueError(
            "A plot needs a fitted learner, or a Pipeline or MetricKNN that ends in one, "
            f"not {what}." + " Pass its .model." * hasattr(type(learner), "model")
        )
    return before, learner


def _unwrap(model: Any) -> tuple[list[Any], Any]:
    if isinstance(model, Pipeline):
        *before, last = (step for _, step in model.steps if step not in (None, "passthrough"))
        inner, learner = _unwrap(last)
        return before + inner, learner
    if isinstance(model, FrozenEstimator):
        return _unwrap(model.estimator)
    for name in ("metric_", "best_estimator_"):
        if hasattr(model, name):
            return _unwrap(getattr(model, name))
    return [], model


def learner_rows(before: list[Any], X: Any) -> Any:
    for step in before:
        X = step.transform(X)
    return X
