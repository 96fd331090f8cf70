"""The list of lessons."""

from functools import partial
from typing import Any

import panel as pn

from histolearn_app.figures.words import span
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.lessons.course import Course
from histolearn_app.state.store import Store
from histolearn_app.widgets.plain import button, grid, row
from histolearn_app.widgets.progress_note import ProgressNote
from histolearn_app.widgets.text import Text


class Contents(View):
    def __init__(self, store: Store, course: Course) -> None:
        super().__init__(store)
        self._course, self._sheet = course, sheet()
        self._sheet.max_width = 1000
        self._listed: object = None
        self.param.watch(self._draw, "active")
        self._draw()

    def __panel__(self) -> pn.Column:
        return self._sheet

    def close(self) -> None:
        """Nothing runs in the background."""

    def _draw(self, *_: Any) -> None:
        if not self.active:
            return
        self._course.reload()
        # A click on a button that is being replaced is lost, so the list is kept while it holds.
        listed = list(self._course.lessons.items()), self._course.faults
        if listed == self._listed:
            return
        self._listed = listed
        cards = []
        for number, (name, lesson) in enumerate(self._course.lessons.items(), 1):
            start = button(f"Start {number}", partial(self._course.start, name), "filled")
            about = Text(span(lesson.title, "title"), span(lesson.summary, "line"))
            progress = ProgressNote(lesson=name, count=len(lesson.pages))
            cards.append(framed(row(start, grid(about, progress, gap="2px"), gap="16px")))
        faults = [Text(span(fault, "warning line")) for fault in self._course.faults]
        title = heading("Lessons", "read a few lines, predict what will happen, then try it")
        self._sheet.objects = [title, *faults, *cards]
