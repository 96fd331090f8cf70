"""The Study tab: four steps, from the files to the labels of new samples."""

from functools import partial
from typing import Any

import panel as pn

from histolearn_app.figures.words import span
from histolearn_app.pages.compare.comparison import name_of_data
from histolearn_app.pages.compare.report import Report
from histolearn_app.pages.compare.view import Compare
from histolearn_app.pages.data.view import OwnData
from histolearn_app.pages.predict.view import Predict
from histolearn_app.panels.base import View
from histolearn_app.state.linked import STUDY_STEPS
from histolearn_app.state.store import Store
from histolearn_app.widgets.plain import button, row
from histolearn_app.widgets.text import Text


class Study(View):
    """Each step is a value of `store.view`, and keeps its work in `store.study`."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.report = Report(store, self._get_verdict)
        self.new_samples = Predict(store, self._get_verdict)
        self.files = OwnData(store, self._get_verdict, self.new_samples.take, self._follow_files)
        self.verdict = Compare(store, self.new_samples.use_recommended)
        steps: list[Any] = [self.files, self.verdict, self.report, self.new_samples]
        self._steps = dict(zip(STUDY_STEPS, steps, strict=True))
        # Not a radio group, whose mark goes astray if a click crosses a change from the server.
        self._buttons = {
            name: button(f"{number}. {title}", partial(setattr, store, "view", name))
            for number, (name, title) in enumerate(STUDY_STEPS.items(), 1)
        }
        menu = row(*self._buttons.values(), gap="6px", wrap=True)
        menu.margin = (10, 12, 0, 12)
        menu.styles |= {"flex": "none"}
        self._unread = Text(role="status", css_classes=["unread"], margin=(10, 12, 0, 12))
        self._shown: dict[str, pn.Column] = {}
        self._layout = pn.Column(
            menu,
            self._unread,
            sizing_mode="stretch_both",
            margin=0,
            styles={"min-height": "0"},
        )
        self._is_restored = False
        store.param.watch(self._switch, "view")
        store.param.watch(self._warn_of_unread, ["dataset", "own_data"])
        store.param.watch(lambda _: self._get_verdict(), "verdict")
        store.param.watch(self._restore, "progress")
        self._restore()
        self._switch()

    def __panel__(self) -> pn.Column:
        return self._layout

    def close(self) -> None:
        for step in self._steps.values():
            step.close()

    def _restore(self, *_: Any) -> None:
        """Not before the first progress: Panel loses changes to a page that is still loading."""
        if not self._is_restored and self.store.progress is not None:
            self._is_restored = True
            for step in self.verdict, self.report, self.new_samples, self.files:
                step.restore()

    def _switch(self, *events: Any) -> None:
        view = self.store.view
        if view != "data" and (view in STUDY_STEPS or events[0].old == "data"):
            self.files.hand_on()
        for name, step in self._steps.items():
            step.active = name == view
            self._buttons[name].css_classes = ["filled" if step.active else "outlined"]
        if view not in STUDY_STEPS:
            return
        if view not in self._shown:
            self._shown[view] = self._steps[view].__panel__()
            self._layout.append(self._shown[view])
        for name, panel in self._shown.items():
            panel.visible = name == view
        self._warn_of_unread()

    def _get_verdict(self) -> None:
        self.store.view = "compare"
        self.verdict.run_if_needed()

    def _follow_files(self) -> None:
        if self.store.view != "data" and self.store.view in STUDY_STEPS:
            self.files.hand_on()
        self._warn_of_unread()

    def _warn_of_unread(self, *_: Any) -> None:
        unread = self.files.unread()
        words = f"{unread} The data in use is still {name_of_data(self.store)}, as last read."
        self._unread.param.update(
            spans=[span(words, "warning")] if unread else [],
            visible=bool(unread) and self.store.view != "data",
        )
