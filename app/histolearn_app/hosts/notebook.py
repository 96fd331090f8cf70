"""The dashboard in a notebook."""

import copy
import pkgutil
import warnings
from dataclasses import replace
from importlib import import_module
from typing import Any

import panel as pn

from histolearn import CollapseWarning
from histolearn.datasets import DATASETS, Dataset, load_dataset
from histolearn.io.assemble import assemble
from histolearn.io.options import KEYWORDS
from histolearn.learners.common.advice import collapse_warning
from histolearn_app import widgets
from histolearn_app.given_data import GivenData, take_data
from histolearn_app.hosts.dashboard import Dashboard
from histolearn_app.hosts.kernel import call_before_rerun, in_notebook
from histolearn_app.hosts.notebook_watchdog import NotebookWatchdog
from histolearn_app.pages.train.board import build_panel
from histolearn_app.pages.train.controls import Controls
from histolearn_app.state.layouts import PANELS
from histolearn_app.state.settings import open_with
from histolearn_app.state.store import FOR_ANY_NUMBERS
from histolearn_app.training.frame import RunState
from histolearn_app.training.outcome import learner_at, run_to_end
from histolearn_app.training.run import NeedsCountsError
from histolearn_app.training.split import check_trainable
from histolearn_app.widgets.panel_internals import inline_stylesheets_from_now_on

_BODY_HEIGHT, _PANEL_HEIGHT = 840, 320
_SIDEBAR = {"flex": "0 0 13rem", "overflow-y": "auto", "max-height": "calc(100% - 20px)"}
# Below this width, the sidebar's included, the usual board has five rows of panels and not three.
_TALL_IF_NARROW = "@container (max-width: 57.7rem) { :host { height: 1190px !important; } }"
# None is as tall as the contents.
_OTHER_HEIGHTS = {
    **dict.fromkeys(("controls", "transport", "headline")),
    **dict.fromkeys(("triangle", "mixer", "slow"), 480),
    "retrieval": 240,
}
_IN_COLUMNS = {
    "grid-template-columns": "repeat(auto-fill, minmax(13rem, 1fr))",
    "gap": "12px 24px",
}


class Explorer(Dashboard):
    """What `explore` returns: the dashboard, its panels one by one, and its model."""

    def __init__(self, given: GivenData | None, settings: dict[str, Any]) -> None:
        super().__init__(None if given is None else given.unsorted or given.dataset)
        self._given = given
        self._watchdog = NotebookWatchdog(self._session)
        self._alone: dict[str, pn.Column] = {}
        self._ending: tuple[Any, RunState] | None = None
        self._controls.styles = self._controls.styles | _SIDEBAR
        self._controls.margin = (10, 4, 10, 6)
        self._body = pn.Row(
            self._controls, self._main, height=_BODY_HEIGHT, sizing_mode="stretch_width"
        )
        self._store.param.watch(self._fit, ["hide", "controls", "panels", "slow", "view"])
        self._fit()
        if faults := open_with(self._store, settings):
            raise ValueError(faults[0])

    def _fit(self, *_: Any) -> None:
        store = self._store
        self._controls.visible = store.offers_any()
        # The grid's own style would override `visible`.
        self._controls.styles |= {"display": "grid" if store.offers_any() else "none"}
        is_low = store.panels or store.slow or store.view == "collection"
        self._body.stylesheets = [] if is_low else [_TALL_IF_NARROW]

    def __panel__(self) -> pn.Column:
        return self._output(self._tabs, self._body, styles={"container-type": "inline-size"})

    def _output(self, *parts: Any, alone: tuple[Any, ...] = (), **options: Any) -> pn.Column:
        if in_notebook() and pn.state.curdoc is None:
            parts = (self._watchdog.lifeline(*alone), *parts)
        # With the pacer in each output, any one starts the run and the last to go stops it.
        return pn.Column(self._session.pacer, *parts, sizing_mode="stretch_width", **options)

    def panel(self, name: str) -> pn.Column:
        """One live panel, such as "heatmap" or "controls". All outputs show the same run."""
        names = ["controls", *PANELS]
        if name not in names:
            raise ValueError(f"There is no panel {name!r}. Choose from: {', '.join(names)}.")
        if name not in self._alone:
            store = self._store
            view: Any = Controls(store) if name == "controls" else build_panel(name, store)
            content = view.__panel__()
            if name == "controls":
                content.styles = content.styles | _IN_COLUMNS
            height = _OTHER_HEIGHTS.get(name, _PANEL_HEIGHT)
            self._alone[name] = self._output(content, alone=(name, view), height=height, margin=4)
        return self._alone[name]

    @property
    def model(self) -> Any:
        """A fitted copy of the learner, which takes samples in the form that they were given.

        If the run is paused or finished, it is the iteration on screen. If the run is under way
        or has not been shown, it is trained to its end first.
        """
        if self._store.unsorted is not None and self._store.own_data is None:
            raise ValueError(
                'There is no model of these samples until you press "Train on my labels".'
            )
        progress = self._outcome()
        frame = progress.frame
        assert frame is not None
        if frame.step.collapsed:
            warnings.warn(collapse_warning(frame.model), CollapseWarning, stacklevel=2)
        dataset = frame.split.dataset
        dataset = replace(dataset, feature_step=copy.deepcopy(dataset.feature_step))
        model = assemble(learner_at(frame, progress), dataset)
        if self._given is not None and progress.recipe.source is self._given.dataset:
            return self._given.adapt(model)
        return model

    def _outcome(self) -> RunState:
        store = self._store
        shown, recipe = store.progress, store.recipe()
        if shown is None or shown.frame is None or shown.recipe != recipe:
            shown = None
        elif not store.running and not self._watchdog.paused_unseen:
            return shown
        course = recipe, shown.earlier_segments() if shown else ()
        if self._ending is None or self._ending[0] != course:
            try:
                self._ending = course, run_to_end(recipe, shown)
            except NeedsCountsError:
                store.method = FOR_ANY_NUMBERS  # as the session does on screen
                return self._outcome()
        return self._ending[1]


def open_explorer(X: Any, y: Any, options: dict[str, Any]) -> Explorer:
    """Check everything now: an error belongs under the cell, not in a thread."""
    choices = {name: value for name, value in options.items() if name in KEYWORDS}
    settings = {name: value for name, value in options.items() if name not in KEYWORDS}
    if X is not None and "dataset" in settings:
        raise ValueError("dataset chooses a built-in set. Give either it or X.")
    if _is_built_in(X) and y is None:
        X, settings["dataset"] = None, X.name
    given = take_data(X, y, choices)
    negative = given is not None and given.dataset.X.min() < 0 and "lesson" not in settings
    if given is not None and given.unsorted is None:
        check_trainable(given.dataset)
    if negative:
        settings.setdefault("method", FOR_ANY_NUMBERS)
    if pn.state.curdoc is None:
        pn.extension(inline=True)  # inline, so that a notebook needs no network
        if in_notebook():
            inline_stylesheets_from_now_on()
    _define_components()
    explorer = Explorer(given, settings)
    if negative and (learner := explorer._store.learner).distance == "chi2":
        raise ValueError(
            f"{learner.label} needs counts, and X has negative values. "
            f'Try method="{FOR_ANY_NUMBERS}".'
        )
    if given is not None and given.dataset.notes:
        print(*given.dataset.notes, sep="\n")
    # Jupyter does not always tell Panel that an output is gone.
    call_before_rerun(explorer._watchdog.retire)
    return explorer


def _is_built_in(X: Any) -> bool:
    entry = DATASETS.get(X.name) if isinstance(X, Dataset) else None
    return entry is not None and entry.built_in and X is load_dataset(X.name)


def _define_components() -> None:
    """An output knows only the components that exist when it is shown, and views load later."""
    for module in pkgutil.iter_modules(widgets.__path__):
        import_module(f"{widgets.__name__}.{module.name}")
