"""What is recorded for a lesson's page, and for the playground."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from histolearn.learners.common.settings import Number
from histolearn_app.site.recorder import Recorder, Runs
from histolearn_app.site.snapshots import Snapshots
from histolearn_app.state.lessons.files import Page
from histolearn_app.state.lessons.stage import Stage, run_keys, why_unapplied, why_unseen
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


def record_page(page: Page, runs: Runs, snapshots: Snapshots) -> dict[str, Any]:
    """The page's own run, the run of its Try it, and those that its sliders then lead to."""
    settings = page.before.settings
    recorder = Recorder(runs, settings)
    pin = None
    recorded: dict[str, Any] = {"fault": ""}
    if question := page.question:
        is_new_run = not question.changes.keys().isdisjoint(run_keys())
        pin = recorder.pin() if is_new_run else None
        recorded["before"] = _take(recorder, snapshots)
        settings = question.after.settings
        recorder = Recorder(runs, settings, pin)
        recorded["trains"] = is_new_run or not page.before.settings["playing"]
        recorded["fault"] = (
            question.fault
            or why_unapplied(question.changes, recorder.store.recipe())
            or why_unseen(question.changes, recorder.store)
        )
    recorded["main"] = _take(recorder, snapshots, question.after.watched if question else ())
    # A page that names no controls offers them all, which would take dozens of runs.
    recorded["sliders"] = _sliders(
        recorder.store, settings, page.controls or (), pin, runs, snapshots, _LESSON_SLIDER_SHOTS
    )
    return recorded


def record_playground(
    runs: Runs, snapshots: Snapshots, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """The usual Train view, and a run for each stop of each slider."""
    settings = Stage.of({}, {}, preset=True).settings
    recorder = Recorder(runs, settings)
    pin = recorder.pin()
    main = _take(recorder, snapshots)
    sliders = _sliders(
        recorder.store, settings, _STOPS, pin, runs, snapshots, _PLAYGROUND_SHOTS, progress
    )
    return {"main": main, "sliders": sliders, "about": recorder.store.split.dataset.description}


def _take(
    recorder: Recorder, snapshots: Snapshots, watched: Collection[str] = ()
) -> dict[str, Any]:
    """A gesture keeps the page's result on screen unless it changes a `watched` setting."""
    take = recorder.record(snapshots)
    return take | {
        "gestures": recorder.record_gestures(snapshots, watched),
        "clicks": recorder.record_clicks(snapshots, watched),
    }


def _sliders(
    store: Store,
    settings: Mapping[str, Any],
    offered: Collection[str],
    pin: Pin | None,
    runs: Runs,
    snapshots: Snapshots,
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
            takes.append(
                None if stop == start else Recorder(runs, changed, pin).record(snapshots, shots)
            )
        told = {name: getattr(setting, name) for name in ("symbol", "label", "help")}
        sliders.append(
            told | {"setting": setting.name, "value": start, "stops": stops, "takes": takes}
        )
    return sliders


def _stops(setting: Number, start: float | None, bins: int) -> list[float | None]:
    """The values to record, `start` among them. None stands for the automatic value."""
    every = stops_of(setting, bins)
    last = len(every) - 1
    evenly_spread = [every[i * last // (_OTHER_STOPS - 1)] for i in range(_OTHER_STOPS)]
    wanted = _STOPS.get(setting.name, evenly_spread)
    stops = {stop for stop in wanted if setting.admits(stop) and stop <= every[last]}
    if start is None:
        return [None, *sorted(stops)]
    return [*sorted(stops | {start})]
