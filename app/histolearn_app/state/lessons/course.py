"""Sets the stage for a lesson's page, and gives the reader's own run back afterwards."""

from typing import Any

from histolearn_app.state.bookmark import Bookmark
from histolearn_app.state.lessons.files import Lesson, Page, find_lessons
from histolearn_app.state.settings import apply_settings
from histolearn_app.state.store import Store


class Course:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.lessons: dict[str, Lesson] = {}
        self.faults: list[str] = []
        # By lesson and page, the choice whose result the reader has seen, counted from 1.
        self.answers: dict[str, dict[int, int]] = {}
        self.reload()
        store.param.watch(self._open, "lesson")
        store.param.watch(self._turn, "page")

    def reload(self) -> None:
        """Read the files again, so that a teacher sees an edit with no restart."""
        found, self.faults = find_lessons()
        self.lessons = found | {k: v for k, v in self.lessons.items() if k == self._store.lesson}
        self._store.param.lesson.objects = ["", *self.lessons]

    @property
    def page(self) -> Page | None:
        lesson = self.lessons.get(self._store.lesson)
        return lesson.pages[self._store.page - 1] if lesson else None

    def start(self, name: str) -> None:
        """Open a lesson at its beginning, even if it is the one that is open."""
        store = self._store
        self.answers.pop(name, None)
        if store.lesson != name:
            store.lesson = name
        elif store.page != 1:
            store.page = 1
        else:
            store.param.trigger("page")

    def stage(self, page: Page, **but: Any) -> None:
        """Start the page's run afresh."""
        store, wanted = self._store, {**page.before.settings, **but}
        store.param.update(pinned=None, opened=None, before=(), iteration=0)
        apply_settings(store, wanted)
        store.restart(playing=wanted["playing"])

    def _open(self, event: Any) -> None:
        store = self._store
        if not event.old:
            store.left_run = Bookmark.of(store)
        pages = len(self.lessons[store.lesson].pages) if store.lesson else 1
        store.param.page.bounds = (1, pages)
        if store.page == 1:
            self._turn()
        store.page = 1

    def _turn(self, *_: Any) -> None:
        store, page = self._store, self.page
        choices = page.question.choices if page and page.question else ()
        store.prediction = 0
        store.param.prediction.bounds = (0, len(choices))
        store.controls = None if page is None else page.controls
        if page is None:
            store.view = "train"
            left, store.left_run = store.left_run, None
            if left is not None:
                left.restore(store)
        else:
            self.stage(page)
