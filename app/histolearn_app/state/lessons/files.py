"""Finds lesson files, reads them and says what is wrong with one."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from histolearn.io.encoding import read_text
from histolearn_app.state.lessons.prose import to_html
from histolearn_app.state.lessons.stage import Stage, why_idle
from histolearn_app.state.linked import control_names, learner_keys

FOLDER_VARIABLE = "HISTOLEARN_LESSONS"
_MOST_BYTES = 2**20
_MOST_DOTS = 1000  # in a line: the parser's time grows with the square of a dotted key's length
_TOO_DEEP = "It is nested too deeply. A lesson needs only a few levels of brackets or dots."
_STAGE = {"settings": dict, "panels": str, "controls": list}
_QUESTION = {"question": str, "choices": list, "answer": int, "task": str, "try": dict, "why": str}
_QUESTION |= {"then": str, "then_live": str}
_KEYS: dict[str, dict[str, Any]] = {
    "lesson": {"title": str, "summary": str, "learned": str, "page": list, **_STAGE},
    "page": {"title": str, "text": str, **_STAGE, **_QUESTION},
}
_KINDS = {str: "text in quotes", int: "a whole number", list: "a list", dict: "a table"}
_READERS_OWN = ("lesson", "page", "prediction", "projector", "theme", "hide", "view")


@dataclass(frozen=True)
class Question:
    """A prediction, and the change of settings that puts it to the test. Texts are HTML."""

    text: str
    choices: tuple[str, ...]
    answer: int  # counted from 0
    task: str
    changes: Mapping[str, Any]
    why: str
    after: Stage
    fault: str  # why the change does nothing; empty if it does something
    then: str = ""  # what to do after the result
    then_live: str = ""  # the same, where a published site cannot do it


@dataclass(frozen=True)
class Page:
    title: str
    text: str  # HTML
    before: Stage
    controls: tuple[str, ...] | None  # None is all
    question: Question | None


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    pages: tuple[Page, ...]
    learned: str = ""  # HTML

    @property
    def needs_server(self) -> bool:
        """A student's answers in Collection cannot be recorded beforehand."""
        return any(page.before.settings["practice"] for page in self.pages)


def find_lessons() -> tuple[dict[str, Lesson], list[str]]:
    """The built-in lessons and then the teacher's, by name; and what is wrong with any file."""
    lessons: dict[str, Lesson] = {}
    faults, folders = [], [Path(__file__).parent]
    if own := os.environ.get(FOLDER_VARIABLE):
        folders.append(Path(own).expanduser())
        if not folders[-1].is_dir():
            faults.append(f"{FOLDER_VARIABLE} must name a folder of lesson files.")
    for folder in folders:
        paths = (path for path in folder.glob("[!.]*") if path.suffix.lower() == ".toml")
        for path in sorted(paths, key=_order):
            try:
                lesson = _read_once(path, path.stat().st_mtime_ns)
                name = re.sub(r"^\d+-(?=.)", "", path.stem)
                if name in lessons:
                    faults.append(
                        f"{path.name} replaces the lesson “{lessons[name].title}”, which is also "
                        f"named {name}. Rename the file to keep both."
                    )
                lessons[name] = lesson
                for number, page in enumerate(lesson.pages, 1):
                    if page.question and page.question.fault:
                        faults.append(f"{path.name}, page {number}: {page.question.fault}")
            except (ValueError, OSError) as error:
                faults.append(f"{path.name} was left out. {getattr(error, 'strerror', error)}")
    return lessons, faults


def _order(path: Path) -> tuple[int, str]:
    number = re.match(r"\d+", path.name)
    return int(number.group()) if number else 0, path.name


@lru_cache(maxsize=256)
def _read_once(path: Path, modified: int) -> Lesson:
    try:
        return read_lesson(path)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def read_lesson(path: Path) -> Lesson:
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError("A lesson holds at most 1 MiB. Split it.")
    text = read_text(path)
    if any(line.count(".") > _MOST_DOTS for line in text.split("\n")):
        raise ValueError(_TOO_DEEP)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " Put text with formulas between single quotes." if "\\" in str(error) else ""
        raise ValueError(f"It is not valid TOML: {error}.{hint}") from None
    _check_keys(table, "lesson", ("title", "page"))
    pages, preset = [], not _gives_learner_settings(table)
    for number, page in enumerate(table["page"], 1):
        try:
            pages.append(_page(page, table, preset))
        except ValueError as error:
            raise ValueError(f"Page {number}: {error}") from None
    learned = to_html(table.get("learned", ""))
    return Lesson(table["title"], table.get("summary", ""), tuple(pages), learned)


def _check_keys(table: Any, kind: str, needed: tuple[str, ...]) -> None:
    if not isinstance(table, dict):
        raise ValueError("Begin each page with the line [[page]].")
    for key, value in table.items():
        if key not in _KEYS[kind]:
            raise ValueError(f"A {kind} has no {key!r}. It has: {', '.join(_KEYS[kind])}.")
        if type(value) is not _KEYS[kind][key]:
            raise ValueError(f"{key} must be {_KINDS[_KEYS[kind][key]]}.")
    for key in needed:
        if table.get(key) in (None, "", []):
            raise ValueError(f"The {kind} needs {'a [[page]]' if key == 'page' else repr(key)}.")


def _gives_learner_settings(lesson: dict[str, Any]) -> bool:
    """One anywhere counts for all pages, since they compare their runs with each other."""
    levels = [level for level in (lesson, *lesson["page"]) if isinstance(level, dict)]
    tables = [level.get(key) for level in levels for key in ("settings", "try")]
    return any(
        key in table for table in tables if isinstance(table, dict) for key in learner_keys()
    )


def _page(page: Any, lesson: dict[str, Any], preset: bool) -> Page:
    _check_keys(page, "page", ("text",))
    settings: dict[str, Any] = {}
    controls, known = None, control_names()
    for level in lesson, page:
        settings |= level.get("settings", {})
        if "panels" in level:
            settings["panels"] = level["panels"]
        if "controls" in level:
            if unknown := [name for name in level["controls"] if name not in known]:
                raise ValueError(f"There is no control {unknown[0]!r}: {', '.join(known)}.")
            controls = tuple(level["controls"])
    for values in settings, page.get("try", {}):
        if barred := [name for name in _READERS_OWN if name in values]:
            raise ValueError(f"A lesson cannot set {barred[0]}. Leave it to the link.")
    if settings.get("practice"):
        settings["view"] = "collection"
    before = Stage.of(settings, {}, preset)
    has_question = not page.keys().isdisjoint(_QUESTION)
    question = _question(page, settings, before, preset) if has_question else None
    return Page(page.get("title", ""), to_html(page["text"]), before, controls, question)


def _question(
    page: dict[str, Any], settings: dict[str, Any], before: Stage, preset: bool
) -> Question:
    _check_keys(page, "page", ("question", "choices", "answer", "why"))
    choices = tuple(to_html(str(choice), inline=True) for choice in page["choices"])
    if not 1 <= page["answer"] <= len(choices):
        raise ValueError(f"answer must be the number of the right choice, 1 to {len(choices)}.")
    page = _with_follow_up(page)
    keys = "question", "task", "then", "then_live"
    text, task, then, live = (to_html(page.get(key, ""), inline=True) for key in keys)
    changes = page.get("try", {})
    after, why = Stage.of(settings, changes, preset), to_html(page["why"])
    fault = why_idle(changes, before, after)
    return Question(text, choices, page["answer"] - 1, task, changes, why, after, fault, then, live)


def _with_follow_up(page: dict[str, Any]) -> dict[str, Any]:
    """A task may end in "Then …", which applies only once the result is on screen."""
    task, *rest = re.split(r"(?:^|(?<=\.)\s+)Then ", page.get("task", ""), maxsplit=1)
    if not rest or "then_live" in page:
        return page
    return page | {"task": task, "then_live": rest[0][:1].upper() + rest[0][1:]}
