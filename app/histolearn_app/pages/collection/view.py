"""Joins the browser's sorter to a collection."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from histolearn.collection.answers import Answer
from histolearn.collection.export import read_answers
from histolearn.datasets import DEFAULT_DATASET, Dataset
from histolearn_app.figures.words import counted, span
from histolearn_app.pages.collection import looks, wording
from histolearn_app.pages.collection.journal import Journal
from histolearn_app.pages.collection.opening import Opened, opening
from histolearn_app.pages.collection.outputs import Outputs
from histolearn_app.pages.collection.search import Search, search_for_file
from histolearn_app.pages.collection.work import Work
from histolearn_app.panels.base import View, sheet
from histolearn_app.state.store import Store
from histolearn_app.training.unsorted import Unsorted
from histolearn_app.training.uploads import read_safely
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.dropper import Dropper
from histolearn_app.widgets.plain import button, row
from histolearn_app.widgets.sorter import Sorter
from histolearn_app.widgets.text import Text

_ARRANGING = "This map is a first sketch. A better one is on its way, and you can begin."
_MOST_LOOKS = 100  # in one message, so that an answer need not wait long behind it
_QUESTION_PIXELS = 256


class CollectionView(View):
    """It opens once the browser has said who it is, since the answers are that browser's."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._browser = ""
        self._source: Unsorted | str | None = None
        self._work: Work | None = None
        self._search: Search | None = None
        self._names: list[str] = []
        self._turn = 0
        self._job: Background[Any] | None = None
        self._reading: Background[Any] | None = None
        self.sorter = Sorter(self._handle, styles={"flex": "1 0 auto"})
        self._title = Text(css_classes=["collection-title"], styles={"flex": "1 1 16rem"})
        self._status = Text(role="status", css_classes=["collection-status"], visible=False)
        self._outputs = Outputs(store, self._complain)
        small: dict[str, Any] = {"compact": True, "sizing_mode": None}
        self._droppers = [
            Dropper(self._take_query, self._complain, prompt="Search with a new sample", **small),
            Dropper(self._resume, self._complain, prompt="Add labels from a table", **small),
        ]
        self._back = button("", partial(setattr, store, "practice", ""), "link", visible=False)
        self._own = button("Open your own files", partial(setattr, store, "view", "data"), "link")
        store.param.watch(self._open, ["unsorted", "practice"])
        self.param.watch(self._open, "active")

    def __panel__(self) -> pn.Column:
        top = row(self._title, self._back, self._own, *self._droppers, gap="4px 10px", wrap=True)
        bottom = row(*self._outputs.parts, gap="6px 10px", wrap=True)
        for part in top, self._status, bottom:
            part.styles = {**part.styles, "flex": "none"}
        view = sheet(top, self._status, self.sorter, bottom)
        view.styles |= {"min-width": "0"}  # beside a lesson's text
        return view

    def close(self) -> None:
        self._cancel()
        for dropper in self._droppers:
            dropper.close()

    def _cancel(self) -> None:
        for job in self._job, self._reading:
            if job is not None:
                job.cancel()

    def _open(self, *_: Any) -> None:
        store = self.store
        source = store.practice or store.unsorted or DEFAULT_DATASET
        is_own = isinstance(source, Unsorted)
        self._own.label = "Open other files" if is_own else "Open your own files"
        self._back.visible = bool(store.practice and store.unsorted)
        if store.unsorted is not None:
            self._back.label = f"Back to {store.unsorted.dataset.name}"
        if not (self._browser and self.active) or source == self._source:
            return
        self._cancel()
        self._source, self._work, self._search = source, None, None
        is_practice = isinstance(source, str)
        name = source if isinstance(source, str) else source.dataset.name
        about = "a practice set, with its labels hidden" if is_practice else ""
        self._title.spans = [span(name, "title"), span(about, "aside")]
        self._status.visible = False
        self._outputs.show(None, None)
        self.sorter.param.update(
            samples="", places="", answers="", search="", colouring="", busy=f"Opening {name}…"
        )
        self._job = Background(opening(source), self._receive, self._end)

    def _receive(self, items: list[str | Opened | np.ndarray]) -> None:
        for item in items:
            if isinstance(item, str):
                self.sorter.busy = item
            elif isinstance(item, Opened):
                self._begin(item)
            else:
                self.sorter.places = looks.packed_places(item)

    def _begin(self, opened: Opened) -> None:
        dataset = opened.collection.dataset
        journal = Journal(self._browser, opened.fingerprints)
        if n_kept := journal.carry_over():
            self.store.notify(
                f"Kept {counted(n_kept, 'label')} that you gave before the set of samples changed. "
                "Undo takes them away."
            )
        self._work = Work(opened.collection, journal)
        self._names = looks.names_of(dataset)
        samples = {
            "names": self._names,
            "columns": looks.column_names(dataset),
            "has_pictures": dataset.pictures is not None,
        }
        self.sorter.param.update(
            samples=json.dumps(samples), places=looks.packed_places(opened.places), busy=_ARRANGING
        )
        self._show_answers(self._work)

    def _end(self, error: Exception | None) -> None:
        self._job, self.sorter.busy = None, ""
        if error is not None:
            what = (
                "The samples could not be opened" if self._work is None else "The map stays rough"
            )
            self._complain(f"{what}. {error}")

    def _handle(self, message: dict[str, Any]) -> None:
        if message["do"] == "greet":
            self._browser = self._browser or str(message["browser"])
            pn.state.onload(self._open)  # Panel loses changes to a page that is still loading
        elif (work := self._work) is not None:
            try:
                self._act(work, message)
            except ValueError as error:
                self._complain(str(error))
                self._show_answers(work)

    def _act(self, work: Work, message: dict[str, Any]) -> None:
        dataset = work.collection.dataset
        match message:
            case {"do": "looks", "rows": rows}:
                known = [row for row in rows[:_MOST_LOOKS] if 0 <= row < len(self._names)]
                self.sorter.send_looks({row: looks.look_of(dataset, row) for row in known})
            case {"do": "colour", "column": column}:
                shown = json.dumps(looks.colouring(dataset, column)) if column >= 0 else ""
                self.sorter.colouring = shown
            case {"do": "search", "row": None}:
                self._show_search(None)
            case {"do": "search", "row": row}:
                self._show_search(Search(row, self._names[row], looks.look_of(dataset, row)))
            case {"do": "mark", "row": row, "right": is_right} if self._search is not None:
                self._search.marks.pop(row, None)
                if is_right is not None:
                    self._search.marks[row] = is_right
                self._show_search(self._search)
            case {"do": "catch_up"}:
                if work.catch_up():
                    self._show_answers(work)
            case {"do": "answer", "row": row, "label": label}:
                work.answer(row, label)
                self._after_answer(work)
            case {"do": "label", "rows": rows, "label": label, "overwrite": overwrite}:
                work.label(rows, label, overwrite)
                self._after_answer(work)
            case {"do": "undo", "key": key}:
                work.undo(key)
                self._after_answer(work)

    def _after_answer(self, work: Work) -> None:
        self._status.visible = False
        self._show_answers(work)

    def _show_answers(self, work: Work) -> None:
        collection, classes, n_rows = work.collection, work.classes(), len(self._names)
        labels, answers, latest = collection.labels(), collection.answers(), work.journal.latest()
        last = work.journal.answers().get(latest or "")
        self._turn += 1  # the browser waits for a change, even if the answer made none
        shown = {
            "turn": self._turn,
            "legend": looks.legend_of(classes),
            "codes": looks.packed(pd.Index(classes, dtype=object).get_indexer(labels["label"])),
            "given": list(answers.labels),
            "question": self._question(work, classes),
            "tally": wording.tally(answers, n_rows),
            "trust": wording.trust(answers, n_rows),
            "undo": latest,
            "last": wording.last_answer(last, self._names) if last else "",
            "fault": work.journal.fault,
        }
        self.sorter.answers = json.dumps(shown)
        self._outputs.show(work, self._source.path if isinstance(self._source, Unsorted) else None)

    @staticmethod
    def _question(work: Work, classes: list[str]) -> dict[str, Any] | None:
        if work.question is None:
            return None
        (row, is_check), dataset = work.question, work.collection.dataset
        # A guess on show would sway the answer that is to test it.
        chances = [] if is_check else work.collection.best_guesses(row)[classes].tolist()
        return {
            "row": row,
            "is_check": is_check,
            "chances": chances,
            "look": looks.look_of(dataset, row, _QUESTION_PIXELS),
            "facts": looks.facts_of(dataset, row),
        }

    def _show_search(self, search: Search | None) -> None:
        self._search = search
        if search is None or self._work is None:
            self.sorter.search = ""
        else:
            self.sorter.search = json.dumps(search.shown(self._work.collection))

    def _take_query(self, path: Path) -> None:
        self._read(path, search_for_file, lambda _, search: self._show_search(search))

    def _resume(self, path: Path) -> None:
        def read(dataset: Dataset, path: Path) -> Answer:
            return read_safely([path], read_answers, path, dataset.ids, dataset.X.shape[0])

        def merge(work: Work, answer: Answer) -> None:
            changed = counted(work.merge(answer), "label")
            self._say(f"{path.name} added or changed {changed}.", "note")
            self._show_answers(work)

        self._read(path, read, merge)

    def _read(
        self, path: Path, read: Callable[[Dataset, Path], Any], use: Callable[[Work, Any], None]
    ) -> None:
        """Read a dropped file behind the page."""
        if (work := self._work) is None:
            self._complain("The samples are not open yet. Drop the file again when they are.")
            return

        def reading() -> Iterator[Any]:
            yield read(work.collection.dataset, path)

        def deliver(results: list[Any]) -> None:
            self._status.visible = False
            use(work, results[-1])

        def finish(error: Exception | None) -> None:
            if error is not None:
                self._complain(f"{error} Your answers are as they were.")

        if self._reading is not None:
            self._reading.cancel()
        self._say(f"Reading {path.name}…", "note")
        self._reading = Background(reading(), deliver, finish)

    def _say(self, text: str, kind: str) -> None:
        self._status.param.update(spans=[span(text, kind)], visible=True)

    def _complain(self, text: str) -> None:
        self._say(text, "warning")
