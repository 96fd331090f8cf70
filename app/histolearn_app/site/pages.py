"""What is recorded for a lesson's page, and for the playground."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from histolearn.learners.common.settings import Number
from histolearn_app.site.album import Album
from histolearn_app.site.studio import Runs, Studio
from histolearn_app.state.lessons.files import Page
from histolearn_app.state.lessons.stage import Stage, run_keys, why_unapplied
from histolearn_app.state.linked import key_of
from histolearn_app.state.stops import stops_of
from histolearn_app.state.store import Store
from histolearn_app.training.pin import Pin

# Round values, between which the result changes. Other sliders get evenly spread stops.
_STOPS: dict[str, tuple[float, ...]] = {
    "mu": (0, 0.1, 0.25, 0.5, 0.75, 1),
    "beta": (1, 10, 50, 200, 500),
    "lam": (0, 0.2, 1, 5, 20),
    "n_neighbors": (1, 2, 3, 5, 10),
    "n_components": (2, 3, 5, 10, 20, 40),
}
_OTHER_STOPS = 5
_PLAYGROUND_SHOTS = 14
_LESSON_SLIDER_SHOTS = 4


def record_page(page: Page, runs: Runs, album: Album) -> dict[str, Any]:
    """The page's own run, the run of its Try it, and those that its sliders then lead to."""
    studio, settings, pin = Studio(runs, page.before.settings), page.before.settings, None
    recorded: dict[str, Any] = {"fault": ""}
    if question := page.question:
        is_new_run = not question.changes.keys().isdisjoint(run_keys())
        pin = studio.pin() if is_new_run else None
        recorded["before"] = _take(studio, album)
        settings = question.after.settings
        studio = Studio(runs, settings, pin)
        recorded["trains"] = is_new_run or not page.before.settings["playing"]
        recorded["fault"] = question.fault or why_unapplied(question.changes, studio.store.recipe())
    recorded["main"] = _take(studio, album)
    # A page that names no controls offers them all, which would take dozens of runs.
    recorded["sliders"] = _sliders(
        studio.store, settings, page.controls or (), pin, runs, album, _LESSON_SLIDER_SHOTS
    )
    return recorded


def record_playground(
    runs: Runs, album: Album, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """The usual Train view, and a run for each stop of each slider."""
    settings = Stage.of({}, {}, preset=True).settings
    studio = Studio(runs, settings)
    pin = studio.pin()
    main = _take(studio, album)
    sliders = _sliders(
        studio.store, settings, _STOPS, pin, runs, album, _PLAYGROUND_SHOTS, progress
    )
    return {"main": main, "sliders": sliders, "about": studio.store.split.dataset.description}


def _take(studio: Studio, album: Album) -> dict[str, Any]:
    take = studio.record(album)
    return take | {"gestures": studio.record_gestures(album), "clicks": studio.record_clicks(album)}


def _sliders(
    store: Store,
    settings: Mapping[str, Any],
    offered: Collection[str],
    pin: Pin | None,
    runs: Runs,
    album: Album,
    shots: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[dict[str, Any]]:
    """One slider moves at a time. The stop at which it starts has no take of its own."""
    sliders: list[dict[str, Any]] = []
    for setting in store.learner.settings:
        key = key_of(setting)
        if not isinstance(setting, Number) or key not in offered or setting.why_idle(store.params):
            continue
        progress(len(sliders), len(offered))
        start = store.params[setting.name]
        start = start if setting.admits(start) else None
        stops = _stops(setting, start, store.split.most_components)
        takes: list[Any] = []
        for stop in stops:
            changed = {**settings, key: stop}
            takes.append(None if stop == start else Studio(runs, changed, pin).record(album, shots))
        told = {name: getattr(setting, name) for name in ("symbol", "label", "help")}
        sliders.append(
            told | {"setting": setting.name, "value": start, "stops": stops, "takes": takes}
        )
    return sliders


def _stops(setting: Number, start: float | None, bins: int) -> list[float | None]:
    """None is automatic."""
    every = stops_of(setting, bins)
    spread = [every[i * (len(every) - 1) // (_OTHER_STOPS - 1)] for i in range(_OTHER_STOPS)]
    stops = {s for s in _STOPS.get(setting.name, spread) if setting.admits(s) and s <= every[-1]}
    return [None, *sorted(stops)] if start is None else [*sorted(stops | {start})]
