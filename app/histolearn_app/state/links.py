"""The store as a URL's query, and back."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

from histolearn.learners.common.settings import Number
from histolearn_app.state.lessons.course import Course
from histolearn_app.state.linked import (
    AUTOMATIC,
    STORE_SETTINGS,
    key_of,
    learner_keys,
    number_or_text,
)
from histolearn_app.state.settings import apply_leniently, checked_param, open_with, settings_of
from histolearn_app.state.store import OWN_DATA, Store, starting_params
from histolearn_app.training.confusion_cell import ConfusionCell
from histolearn_app.training.recipe import Segment

_FOREIGN = ("bokeh-", "utm_")  # added by the server, or by mail and chat programs
_MOST_SEGMENTS = 100  # servers refuse longer addresses
_MOST_FAULTS = 3


def _parse(name: str, text: str) -> Any:
    if name in STORE_SETTINGS:
        return Store.param[name].from_text(text)
    return number_or_text(text) if name in learner_keys() else text


def _text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ",".join(part if isinstance(part, str) else f"{part:.4g}" for part in value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return AUTOMATIC if value is None else str(value)


def open_link(store: Store, query: Mapping[str, str]) -> None:
    """Follow a link. A bad value keeps its default, and gets a notice."""
    given = {k: _parse(k, text) for k, text in query.items() if not k.startswith(_FOREIGN)}
    before = given.pop("before", "")
    iteration = number_or_text(given.pop("iteration", "0"))
    faults = open_with(store, given, has_run=bool(before))
    if isinstance(iteration, int) and iteration >= 0:
        store.iteration = iteration
    else:
        faults.append("iteration must be a whole number from 0.")
    try:
        store.before = _parse_before(store, before)
    except ValueError:
        faults.append("before must list earlier settings, as in 40:mu=0.2/60:mu=0.3,lam=1.")
    _complain(store, faults)

    def check_against_data() -> None:
        rows, bins = store.split.dataset.X.shape
        starting = starting_params(store.learner)
        for name, setting in store.declared.items():
            if isinstance(setting, Number) and setting.high is None and key_of(setting) in given:
                value = store.params[name]
                if value != starting[name] and value > bins:
                    faults.append(f"{name} must be at most {bins} on this data, not {value}.")
                    store.set_params({name: starting[name]})
        for name in "query", "neighbor":
            if name in given and (getattr(store, name) or 0) >= rows:
                faults.append(f"{name} must be at most {rows - 1} on this data, not {given[name]}.")
                setattr(store, name, None)
        faults.extend(_drop_missing_choices(store, given))
        _complain(store, faults)
        end = store.frame.iteration
        if store.progress.phase == "finished" and isinstance(iteration, int) and iteration > end:
            store.notify(f"This run ends at iteration {end}, before the link's {iteration}.")

    store.when_data_arrives(check_against_data)


def _drop_missing_choices(store: Store, given: Mapping[str, Any]) -> Iterator[str]:
    """Take back a row or a cell that the run on screen lacks, and say so."""
    if "row" in given and store.row is not None:
        n_rows = len(store.frame.model.components_)
        if store.row >= n_rows:
            yield f"row must be at most {n_rows - 1} in this run, not {store.row}."
            store.row = None
    if "cell" in given and store.cell and ConfusionCell.read(store.cell, store.frame) is None:
        last = len(store.split.classes) - 1
        yield f"cell must be two class numbers from 0 to {last} on this data, not {store.cell}."
        store.cell = ""


def go_to_view(store: Store, query: Mapping[str, str]) -> None:
    """Follow Back or Forward: the view and the lesson's page change, and the run goes on."""
    usual = {"lesson": "", "page": "1", "view": "train"}
    wanted = {name: _parse(name, query.get(name, text)) for name, text in usual.items()}
    _complain(store, list(apply_leniently(store, wanted)))


def _complain(store: Store, faults: list[str]) -> None:
    if faults:
        shown = " ".join(faults[:_MOST_FAULTS])
        if len(faults) > _MOST_FAULTS:
            shown += " …"
        store.notify(f"Part of the link was left at its default. {shown}", replace=True)


def _parse_before(store: Store, text: str) -> tuple[Segment, ...]:
    """Read "40:mu=0.2/60:lam=1": the iteration at which each segment ends, and how it differs."""
    if not text:
        return ()
    changeable = {key_of(s): s for s in store.learner.settings if not s.restarts}
    segments = []
    start = 0
    for part in text.split("/"):
        end_text, _, pairs = part.partition(":")
        end = int(end_text)
        changes = dict(pair.split("=") for pair in pairs.split(",") if pair)
        if end <= start or any(key not in changeable for key in changes):
            raise ValueError(part)
        params = dict(store.params)
        for key, value in changes.items():
            setting = changeable[key]
            params[setting.name] = checked_param(store, setting, number_or_text(value))
        segments.append(Segment(start, params, end))
        start = end
    return tuple(segments[:_MOST_SEGMENTS])


def _before_text(store: Store) -> str:
    segments, _ = store.course()
    parts = []
    for segment in segments[-_MOST_SEGMENTS:]:
        params = segment.params
        changes = [
            f"{key_of(setting)}={_text(params[name])}"
            for name, setting in store.declared.items()
            if not setting.restarts and name in params and params[name] != store.params[name]
        ]
        parts.append(f"{segment.end}:{','.join(changes)}")
    return "/".join(parts)


class LinkWriter:
    """Writes only what differs from the values that the lesson, set and method imply."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._implied_by: tuple[Any, ...] = ()
        self._implied: dict[str, str] = {}

    def query(self, uploads: Mapping[str, str] | None = None) -> str:
        """`uploads` are the keys under which the server keeps the visitor's files."""
        store, implied = self._store, self._defaults()
        texts = {name: _text(value) for name, value in settings_of(store).items()}
        kept = {name: text for name, text in texts.items() if text != implied[name]}
        for name in store.params_for_size():  # the usual value is not implied on such data
            key = key_of(store.declared[name])
            kept[key] = texts[key]
        before = _before_text(store)
        if store.preset and not store.lesson and not before:
            keys = {key_of(store.declared[name]) for name in store.preset}
            if store.params == starting_params(store.learner) | store.preset:
                kept = {key: text for key, text in kept.items() if key not in keys}
            elif store.params == starting_params(store.learner):
                # Spell out the usual values, or the reader would get the preset.
                kept |= {key: texts[key] for key in sorted(keys)}
        _, iteration = store.course()
        if iteration and not store.playing:  # a run in play is followed from its start
            kept["iteration"] = str(iteration)
        if store.dataset == OWN_DATA and not store.lesson:  # a lesson would choose its own
            kept.pop("dataset", None)
        elif store.own_data is not None:  # the server may open on the user's data
            kept["dataset"] = store.dataset
        if store.unsorted is not None or store.practice:  # it may open on Collection
            kept["view"] = store.view
        if before:
            kept["before"] = before
        return urlencode(kept | dict(uploads or {}), safe=",/:=")

    def _defaults(self) -> dict[str, str]:
        store = self._store
        if (key := (store.lesson, store.page, store.method)) != self._implied_by:
            fresh = Store()
            Course(fresh)
            list(apply_leniently(fresh, {"lesson": store.lesson, "page": store.page}))
            implied_method = fresh.method
            fresh.method = store.method
            self._implied_by = key
            self._implied = {name: _text(value) for name, value in settings_of(fresh).items()}
            self._implied |= {"lesson": "", "page": "1", "method": implied_method}
        return self._implied
