"""Records the lessons and the playground, and makes the page that plays them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from histolearn_app.figures import style
from histolearn_app.pages.lessons.guide import card_content
from histolearn_app.site.folder import MARK, prepare_folder, recording_name, write_site
from histolearn_app.site.pages import record_page, record_playground
from histolearn_app.site.recorder import Runs
from histolearn_app.site.snapshots import Snapshots
from histolearn_app.state.lessons.files import Lesson
from histolearn_app.widgets.base import asset
from histolearn_app.widgets.lesson_card import LessonCard
from histolearn_app.widgets.slider import Slider
from histolearn_app.widgets.standalone import standalone_page


def publish(
    folder: Path,
    lessons: Mapping[str, Lesson],
    progress: Callable[[int, int, str], None],
    *,
    playground: bool = True,
) -> int:
    """Write the site, and return its size in bytes."""
    prepare_folder(folder)
    lessons = {name: lesson for name, lesson in lessons.items() if not lesson.needs_server}
    runs = Runs()
    recordings: dict[str, bytes] = {}
    kinds: dict[str, Any] = {kind.__name__: kind for kind in (LessonCard, Slider)}
    done, total = 0, sum(len(lesson.pages) for lesson in lessons.values())

    def keep(snapshots: Snapshots, pages: list[dict[str, Any]]) -> str:
        script = snapshots.script(pages)
        name = recording_name(script)
        recordings[name] = script
        kinds.update(snapshots.kinds)
        return name

    listed = []
    for place, (name, lesson) in enumerate(lessons.items(), 1):
        snapshots, pages = Snapshots(), []
        for number, page in enumerate(lesson.pages, 1):
            progress(done, total, "Lessons' pages")
            try:
                recorded = record_page(page, runs, snapshots)
            except (ValueError, OSError) as error:
                raise ValueError(
                    f"Page {number} of “{lesson.title}” cannot run. {error}"
                ) from error
            card = card_content(name, lesson, number, place == len(lessons), is_live=False)
            pages.append(recorded | {"card": card})
            done += 1
        file = keep(snapshots, pages)
        listed.append(
            {
                "name": name,
                "title": lesson.title,
                "summary": lesson.summary,
                "file": file,
                "count": len(pages),
            }
        )
    course: dict[str, Any] = {"lessons": listed, "playground": None}
    if playground:
        snapshots = Snapshots()
        recorded = record_playground(runs, snapshots, lambda n, of: progress(n, of, "Playground"))
        course["playground"] = {"file": keep(snapshots, [recorded])}
    index = _index(course, kinds)
    write_site(folder, index, recordings)
    return len(index) + sum(map(len, recordings.values()))


def _own(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _index(course: dict[str, Any], kinds: Mapping[str, Any]) -> bytes:
    return standalone_page(
        Path(__file__).with_name("index.html"),
        kinds.values(),
        css=_own("site.css"),
        script=asset("lesson_progress.js") + _own("parts.js") + _own("site.js"),
        mark=MARK,
        course=course,
        style=style,
        sheets={name: kind._stylesheets for name, kind in kinds.items()},
    )
