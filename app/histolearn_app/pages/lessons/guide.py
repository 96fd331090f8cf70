"""Leads through a page: read, predict, try, and hear why."""

from typing import Any

from histolearn_app.panels.base import View
from histolearn_app.state.lessons.course import Course
from histolearn_app.state.lessons.files import Lesson, Question
from histolearn_app.state.lessons.prediction_check import PredictionCheck, Standing
from histolearn_app.state.linked import STORE_SETTINGS
from histolearn_app.state.store import Store
from histolearn_app.widgets.lesson_card import LessonCard

_WHILE_WAITING: dict[Standing, str] = {
    "first run": "First the page's own run goes to its end, to compare with.",
    "second run": "The explanation comes when training has finished.",
    "paused": "Training is paused. Press Play to reach the result.",
}


def card_content(
    name: str, lesson: Lesson, number: int, is_last_lesson: bool, *, is_live: bool = True
) -> dict[str, Any]:
    """What the card says on a page, which is counted from 1."""
    page, is_last_page = lesson.pages[number - 1], number == len(lesson.pages)
    at_end = "Finish" if is_last_lesson else "Next lesson"
    return {
        "name": name,
        "lesson": lesson.title,
        "title": page.title,
        "text": page.text,
        "number": number,
        "count": len(lesson.pages),
        "onward": at_end if is_last_page else "Next page",
        "quiz": page.question and _quiz(page.question, is_live),
        "learned": lesson.learned if is_last_page else "",
    }


def _quiz(question: Question, is_live: bool) -> dict[str, Any]:
    told = {name: getattr(question, name) for name in ("text", "choices", "answer", "task", "why")}
    # A published site invites nothing that it cannot do.
    then = f"{question.then} {question.then_live}".strip() if is_live else question.then
    return told | {"then": then}


class Guide(View):
    def __init__(self, store: Store, course: Course) -> None:
        super().__init__(store)
        self._course, self._check = course, PredictionCheck(store, course)
        self._card = LessonCard(
            self._act, margin=(8, 12, 2, 12), styles={"flex": "none", "width": "auto"}
        )
        self._choice = 0  # from 1, like the store's prediction, which it becomes at Try it
        self._was_shown = False
        self._visits = 0
        store.param.watch(self._show_page, ["lesson", "page"])
        store.param.watch(self._show_stage, [*STORE_SETTINGS, "params", "progress"], precedence=1)
        self._show_page()

    def __panel__(self) -> LessonCard:
        return self._card

    def _following(self) -> str:
        names = [*self._course.lessons, ""]
        return names[names.index(self.store.lesson) + 1]

    def _earlier_answer(self) -> int:
        return self._course.answers.get(self.store.lesson, {}).get(self.store.page, 0)

    def _show_page(self, *_: Any) -> None:
        store, page = self.store, self._course.page
        self._choice, self._was_shown = self._earlier_answer(), False
        self._visits += 1
        self._card.visible = page is not None
        if page is None:
            return
        content = card_content(
            store.lesson, self._course.lessons[store.lesson], store.page, not self._following()
        )
        # The visit is counted so that the same page, started anew, takes the focus.
        self._card.content = content | {"visit": self._visits}
        self._show_stage()

    def _show_stage(self, *_: Any) -> None:
        if not self.store.lesson:
            return
        stage, note = self._stage()
        if stage == "told":
            self._was_shown = True
            answers = self._course.answers.setdefault(self.store.lesson, {})
            answers[self.store.page] = self.store.prediction
        chosen = (self.store.prediction or self._choice) - 1
        self._card.param.update(stage=stage, note=note, chosen=chosen)

    def _stage(self) -> tuple[str, str]:
        standing = self._check.standing()
        if standing == "untried" and self._earlier_answer():
            return "past", "You have answered this page."
        if standing == "untried":
            return "chosen" if self._choice else "asking", ""
        if standing == "failed":
            return "stopped", f"The test could not be run. {self.store.progress.message}"
        if standing == "shown" and (fault := self._check.fault()):
            return "void", f"This page's test did not take effect, as its {fault}"
        if standing == "shown":
            return "told", ""
        if self._was_shown:
            return "past", "The screen has moved on from this result."
        if standing == "strayed":
            return "stopped", "The settings are no longer those of the test. This puts them back."
        return "running", _WHILE_WAITING[standing]

    def _act(self, action: Any) -> None:
        store, card = self.store, self._card
        if not store.lesson:
            return
        if action == "leave":
            store.lesson = ""
        elif action == "back":
            store.page = max(1, store.page - 1)
        elif action == "next" and store.page < store.param.page.bounds[1]:
            store.page += 1
        elif action == "next":
            store.lesson = self._following()
        elif action == "try" and card.stage in ("chosen", "stopped", "past"):
            self._was_shown = False
            self._check.begin(store.prediction or self._choice)
        elif isinstance(action, int) and 0 <= action < store.param.prediction.bounds[1]:
            self._choice = action + 1
        self._show_stage()
