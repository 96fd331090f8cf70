"""The views of one tab or notebook cell, put together."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import panel as pn

from histolearn.datasets import Dataset
from histolearn_app.hosts.session import Session
from histolearn_app.pages.lessons.guide import Guide
from histolearn_app.pages.notice import Notice
from histolearn_app.pages.train.board import Board
from histolearn_app.pages.train.controls import Controls
from histolearn_app.state.lessons.course import Course
from histolearn_app.state.linked import STUDY_STEPS, TABS
from histolearn_app.state.links import open_link
from histolearn_app.state.store import Store
from histolearn_app.training.unsorted import Unsorted, lacks_labels
from histolearn_app.widgets.plain import styled

# Imported and built on the first visit, which keeps the first page quick.
_OTHER_VIEWS = {
    "collection": ("histolearn_app.pages.collection.view", "CollectionView"),
    "export": ("histolearn_app.pages.export.view", "Export"),
    "lessons": ("histolearn_app.pages.lessons.contents", "Contents"),
    "papers": ("histolearn_app.pages.papers.view", "Papers"),
    "study": ("histolearn_app.pages.study", "Study"),
    "tune": ("histolearn_app.pages.tune.view", "Tune"),
}
_ON_STAGE = ("train", "collection")  # the views that a lesson can be about

# A lesson's text stands above the panels or, on a wide and low screen, beside them.
# widgets/lesson_card.css asks the same of the stage.
_STAGE_CSS = """
@container stage (min-width: 56rem) and (max-height: 46rem) { :host { flex-direction: row; } }
.scroll-button { display: none; } /* Panel's: unseen, but it takes room in a row */
.off-stage { display: none !important; }
"""


def _stage(guide: pn.viewable.Viewable, board: pn.viewable.Viewable) -> tuple[pn.Column, pn.Column]:
    """The stage, and the column in it that holds the lesson's text and what it is about."""
    both = pn.Column(
        guide,
        board,
        sizing_mode="stretch_both",
        styles={"min-height": "0", "overflow-y": "auto"},
        stylesheets=[_STAGE_CSS],
    )
    styles = {"min-height": "0", "container": "stage / size"}
    return pn.Column(both, sizing_mode="stretch_both", styles=styles), both


def _set_off_stage(part: Any, is_off: bool) -> None:
    """Not by `visible`: the board's style overrides that, and the guide sets its own."""
    others = [name for name in part.css_classes if name != "off-stage"]
    part.css_classes = [*others, "off-stage"] if is_off else others


class Dashboard(pn.viewable.Viewer):
    def __init__(
        self, dataset: Dataset | Unsorted | None = None, link: Mapping[str, str] | None = None
    ) -> None:
        super().__init__()
        self._store = store = Store()
        if isinstance(dataset, Dataset) and lacks_labels(dataset):
            dataset = Unsorted(dataset)
        if isinstance(dataset, Unsorted):
            store.sort(dataset)
        elif dataset is not None:
            store.use(dataset)
        self._course = Course(store)
        if link is not None:
            open_link(store, link)
        self._session = Session(store)
        self._tabs = pn.widgets.RadioButtonGroup(
            options={name.title(): name for name in TABS}, **styled(css_classes=["tabs"])
        )
        self._step = "data"  # where the Study tab was left
        self._tabs.param.watch(self._choose_tab, "value")
        self._controls = Controls(store).__panel__()
        self._controls.margin = (10, 14)
        self._guide, board = Guide(store, self._course).__panel__(), Board(store).__panel__()
        self._stage, self._beside_guide = _stage(self._guide, board)
        self._shown: dict[str, Any] = {"train": board}
        self._main = pn.Column(
            Notice(store).__panel__(), self._stage, sizing_mode="stretch_both", margin=0
        )
        self._views: dict[str, Any] = {}
        store.param.watch(self._switch, "view")
        store.param.watch(self._place_guide, ["lesson", "practice"])
        store.param.watch(self._show_tabs, "hide")
        self._switch()
        self._show_tabs()

    def _show_tabs(self, *_: Any) -> None:
        self._tabs.visible = "tabs" not in self._store.hide

    def _place_guide(self, *_: Any) -> None:
        """A lesson's text shows only with the view that it is about."""
        store = self._store
        is_apart = bool(store.lesson) and (store.view == "collection") != bool(store.practice)
        _set_off_stage(self._guide, is_apart)

    def _choose_tab(self, event: Any) -> None:
        self._store.view = self._step if event.new == "study" else event.new

    def _switch(self, *_: Any) -> None:
        name = self._store.view
        if name in STUDY_STEPS:
            name, self._step = "study", name
        self._tabs.value = name
        if name not in self._shown:
            module, kind = _OTHER_VIEWS[name]
            needs = [self._course] if name == "lessons" else []
            view = getattr(import_module(module), kind)(self._store, *needs)
            self._session.on_stop(view.close)
            self._shown[name] = view.__panel__()
            self._views[name] = view
            (self._beside_guide if name in _ON_STAGE else self._main).append(self._shown[name])
        self._stage.visible = name in _ON_STAGE
        _set_off_stage(self._shown["train"], name == "collection")
        self._place_guide()
        for other, panel in self._shown.items():
            panel.visible = other == name
        for other, view in self._views.items():
            view.active = other == name

    def __panel__(self) -> pn.Column:
        self._controls.styles = {**self._controls.styles, "flex": "0 0 14rem"}
        body = pn.Row(self._controls, self._main, height=820, sizing_mode="stretch_width")
        return pn.Column(self._session.pacer, self._tabs, body, sizing_mode="stretch_width")
