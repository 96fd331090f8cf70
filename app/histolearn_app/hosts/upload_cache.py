"""Keeps what an address cannot hold, so that a reload finds it: uploads and earlier runs."""

import pickle
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from cachetools import TTLCache

from histolearn.datasets import Dataset
from histolearn.learners.common.base import Learner
from histolearn_app.state.bookmark import Bookmark
from histolearn_app.state.store import KEPT_GIGABYTES, KEPT_MINUTES, OWN_DATA, Store
from histolearn_app.training.origins import file_names
from histolearn_app.training.pin import Pin
from histolearn_app.training.unsorted import Unsorted
from histolearn_app.widgets.dropper import Drop

_WHY_LOST = (
    f"The server keeps it for its own browser alone, for up to {KEPT_MINUTES} minutes, "
    "and not over a restart."
)
_DROP_IT = "Drop the file under Study to use it."
_STUDY_LOST = f"This address is for a study that is not here. {_WHY_LOST}"
_UNSORTED_LOST = (
    "This address is for dropped samples that are no longer here. Drop the same files under Study "
    "again, and this browser's answers come back."
)
_TUNE_AGAIN = "Press Auto-tune to make it again."
# Dropped from a link whose data or model is lost, since they would describe another run.
_OF_THE_RUN = ("iteration", "before", "query", "neighbor")


class _Kept(NamedTuple):
    thing: object
    size: int


class _ByteCounter:
    def __init__(self) -> None:
        self.total = 0

    def write(self, data: bytes) -> None:
        self.total += memoryview(data).nbytes


class _Sizer(pickle.Pickler):
    """Counts a thing's bytes, with the dropped files that it holds, and without `besides`."""

    def __init__(self, besides: object) -> None:
        self._counter, self._besides = _ByteCounter(), besides
        self._drops: set[Drop] = set()
        super().__init__(self._counter, protocol=5)  # this one hands over arrays without a copy

    def persistent_id(self, part: object) -> str | None:
        if isinstance(part, Drop):
            self._drops.add(part)
            return "files"
        return "counted" if part is self._besides and part is not None else None

    def size_of(self, thing: object) -> int:
        self.dump(thing)
        return self._counter.total + sum(drop.n_bytes for drop in self._drops)


class Shelf:
    """Things by browser and key. When it is full, those that have gone unused longest make room."""

    def __init__(
        self, most_bytes: int, seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._lock = threading.Lock()
        self._kept: TTLCache[tuple[str, str], _Kept] = TTLCache(
            most_bytes, seconds, clock, getsizeof=lambda kept: kept.size
        )

    def put(self, browser: str, thing: object, key: str = "", besides: object = None) -> str:
        """With a `key`, replace that thing. `besides` is a part that is counted elsewhere."""
        key, kept = key or secrets.token_hex(4), _Kept(thing, _Sizer(besides).size_of(thing))
        with self._lock:
            self._kept.pop((browser, key), None)
            if browser and kept.size <= self._kept.maxsize:
                self._kept[browser, key] = kept
        return key

    def renew(self, browser: str, key: str) -> object:
        """Return the thing, or None, and start its time anew."""
        with self._lock, suppress(KeyError):
            kept = self._kept[browser, key]
            self._kept[browser, key] = kept  # a TTLCache restarts its timer on a write only
            return kept.thing
        return None

    def sweep(self) -> None:
        with self._lock:
            self._kept.expire()


shelf = Shelf(KEPT_GIGABYTES * 2**30, KEPT_MINUTES * 60)


class UploadCache:
    """One tab's things on the shelf. `browser` is the secret in its cookie."""

    def __init__(
        self, browser: str, served: Dataset | Unsorted | None, link: Mapping[str, str]
    ) -> None:
        self._served_unsorted = served if isinstance(served, Unsorted) else None
        if isinstance(served, Unsorted):
            served = None
            if link.keys().isdisjoint(("view", "lesson", "dataset")):
                link = {"view": "collection", "playing": "false", **link}
        self.browser, self._served = browser, served
        self._held: dict[str, tuple[object, str]] = {}
        self._lost = ""
        self.link = dict(link)
        data_key = self.link.pop("own_data", "")
        model_key = self.link.pop("own_model", "")
        tuned_key = self.link.pop("tuned_model", "")
        upload = self._fetch("own_data", data_key)
        model = self._fetch("own_model", model_key) or self._fetch("tuned_model", tuned_key)
        self._tuning = self._fetch("tuning", self.link.pop("tuning", ""))
        unsorted_key = self.link.pop("unsorted", "")
        self._unsorted = self._fetch("unsorted", unsorted_key)
        self._has_lost_unsorted = bool(unsorted_key) and self._unsorted is None
        study_key = self.link.pop("study", "")
        self._study = self._fetch("study", study_key)
        self._has_lost_study = bool(study_key) and self._study is None
        self._study_key = ""  # not the link's, which a duplicated tab has too
        self.dataset = upload if isinstance(upload, Dataset) else served
        self._model = model if isinstance(model, Learner) else None
        if data_key and self.dataset is served and link.get("dataset", OWN_DATA) == OWN_DATA:
            self.link.pop("dataset", None)
            self._model = None
            lost = "an uploaded data set and model" if model_key else "an uploaded data set"
            self._lose(f"{lost}, which is not here, so this is a run on other data", _DROP_IT)
        elif model_key and self._model is None:
            self._lose("an uploaded model, which is not here, so this run starts afresh", _DROP_IT)
        elif tuned_key and self._model is None:
            self._lose("a tuned model, which is not here, so this run starts afresh", _TUNE_AGAIN)

    @property
    def has_lost_run(self) -> bool:
        return bool(self._lost)

    def _fetch(self, role: str, key: str) -> object:
        thing = shelf.renew(self.browser, key)
        if thing is not None:
            self._held[role] = thing, key
        return thing

    def _lose(self, what: str, remedy: str) -> None:
        self._lost = f"This address is for {what}. {_WHY_LOST} {remedy}"
        self.link = {name: text for name, text in self.link.items() if name not in _OF_THE_RUN}

    def restore(self, store: Store) -> None:
        """Finish a store that was opened with `dataset` and `link`."""
        store.tuning = self._tuning
        store.unsorted, self._unsorted = self._unsorted or self._served_unsorted, None
        store.study, self._study = self._study or {}, None
        if self._model is not None:
            before, iteration = store.before, store.iteration
            store.opened = self._model
            store.param.update(before=before, iteration=iteration)
        lost = self._lost or (_STUDY_LOST if self._has_lost_study else "")
        if self._has_lost_unsorted:
            lost = f"{self._lost} {_UNSORTED_LOST}".strip()
        if not lost:
            return

        def put_notice_first() -> None:
            store.withdraw(lost)
            store.notices = [lost, *store.notices]

        put_notice_first()
        # Again later, since checking the link against the data may replace the notices.
        store.when_data_arrives(put_notice_first)

    def restore_pin(self, store: Store, key: str) -> None:
        if isinstance(pin := self._fetch("pin", key), Pin):
            store.pinned = pin
        else:
            why = "" if self._lost else f" {_WHY_LOST}"
            store.notify(f"The pinned run is lost.{why}")

    def restore_left_run(self, store: Store, key: str) -> None:
        if isinstance(left := self._fetch("left_run", key), Bookmark) and store.lesson:
            store.left_run = left
        elif store.lesson:
            store.notify("The run from before this lesson is lost.")

    def keep(self, store: Store) -> dict[str, str]:
        """Shelve what is new in the store, and return the key of each thing."""
        upload = None if store.own_data is self._served else store.own_data
        is_from_file = store.opened is not None and store.opened in file_names
        things: dict[str, object] = {
            "own_data": upload,
            "own_model": store.opened if is_from_file else None,
            "tuned_model": None if is_from_file else store.opened,
            "pin": store.pinned,
            "left_run": store.left_run,
            "tuning": store.tuning,
            "study": store.study or None,
            "unsorted": None if store.unsorted is self._served_unsorted else store.unsorted,
        }
        for role, thing in things.items():
            if thing is None:
                self._held.pop(role, None)
            elif role not in self._held or self._held[role][0] is not thing:
                if role == "study":  # it changes often, so each state replaces the last
                    key = shelf.put(self.browser, thing, self._study_key, besides=upload)
                    self._study_key = key
                else:
                    key = shelf.put(self.browser, thing)
                self._held[role] = thing, key
        return {role: key for role, (_, key) in self._held.items()}

    def renew(self) -> None:
        for _, key in self._held.values():
            shelf.renew(self.browser, key)
