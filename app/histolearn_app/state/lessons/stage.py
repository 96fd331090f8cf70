"""The settings that a page asks for, before and after its change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from histolearn_app.state.linked import key_of, learner_keys
from histolearn_app.state.settings import apply_settings, settings_of
from histolearn_app.state.store import FOR_ANY_NUMBERS, Store, starting_params
from histolearn_app.training.recipe import Recipe

_UNSTAGED = ("lesson", "page", "prediction", "projector", "theme", "hide")
_PACE = ("playing", "speed")  # they change when the result comes, and not what it is
_SHOWN_BY = {
    "pair": ("bins",),
    "row": ("merged",),
    "point": ("triangle", "mixer"),
    "mix": ("mixer",),
    "phase": ("slow",),
    "reveal": ("nearest",),
}
_LINK_PRECISION = 1e-3  # a link rounds shares


def run_keys() -> list[str]:
    """The settings whose change calls for another run."""
    return ["dataset", "method", "seed", *learner_keys()]


@dataclass(frozen=True)
class Stage:
    settings: Mapping[str, Any]  # all of them, with the defaults filled in
    recipe: Recipe
    watched: tuple[str, ...]  # the view's settings that the page names

    @classmethod
    def of(cls, settings: Mapping[str, Any], changes: Mapping[str, Any], preset: bool) -> "Stage":
        """With `preset`, the set's own settings apply. Raise a ValueError if a value is bad."""
        store = Store()
        apply_settings(store, {k: v for k, v in settings.items() if k == "method"})
        store.set_params(starting_params(store.learner))
        apply_settings(store, settings)
        apply_settings(store, changes)
        if preset:
            store.set_params(store.preset)
        if not changes.keys().isdisjoint(run_keys()):
            store.playing = changes.get("playing", True)
        staged = {k: v for k, v in settings_of(store).items() if k not in _UNSTAGED}
        others = {*run_keys(), *_PACE}
        watched = tuple(name for name in {**settings, **changes} if name not in others)
        return cls(staged, store.recipe(), watched)

    def views(self) -> dict[str, Any]:
        """The settings that change what is shown of a run, and not the run."""
        others = {*run_keys(), *_PACE}
        return {name: value for name, value in self.settings.items() if name not in others}

    def is_set_in(self, store: Store) -> bool:
        """Whether the controls stand as the page wants them."""
        views = (_alike(getattr(store, name), self.settings[name]) for name in self.watched)
        return self.is_trained_in(store) and all(views)

    def is_trained_in(self, store: Store) -> bool:
        return store.recipe() == self.recipe or self._is_stood_in_for(store)

    def _is_stood_in_for(self, store: Store) -> bool:
        """On data without counts, the dashboard puts another learner in a χ² learner's place."""
        wanted, state = self.recipe, store.current
        if store.method != FOR_ANY_NUMBERS or wanted.kind.distance != "chi2":
            return False
        suits = state and state.frame and state.frame.split.suits(wanted.kind)
        return (store.dataset, store.seed) == (wanted.source, wanted.seed) and not suits


def _alike(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, tuple):
        return bool(np.allclose(value, wanted, rtol=0, atol=_LINK_PRECISION))
    return bool(value == wanted)


def why_unapplied(changes: Mapping[str, Any], trained: Recipe) -> str:
    """What keeps a change from taking effect in this recipe; empty if nothing does."""
    label = trained.kind.label
    if changes.get("method", trained.method) != trained.method:
        return f"try sets method = {changes['method']}, which needs counts. This data has none."
    declared = {key_of(setting): setting.name for setting in trained.kind.settings}
    for key, value in changes.items():
        if key in learner_keys() and key not in declared:
            return f"try sets {key}, which {label} does not have. Set the page's method."
        setting = next((s for s in trained.kind.settings if key_of(s) == key), None)
        if setting is not None and (reason := setting.why_idle(trained.params)):
            return f"try sets {key}, which has no effect here. {reason}"
        used = trained.params.get(declared.get(key, ""))
        if isinstance(used, int) and isinstance(value, int) and used < value:
            return f"try sets {key} = {value}, but this data allows at most {used}."
    return ""


def why_unseen(changes: Mapping[str, Any], store: Store) -> str:
    """What keeps a change of the view from showing in the store's frame; empty if nothing does."""
    frame = store.frame
    classes = set(range(len(frame.split.classes)))
    for key, value in changes.items():
        if key in _SHOWN_BY and not any(map(store.shows, _SHOWN_BY[key])):
            return f"try sets {key}, which needs the panel {' or '.join(_SHOWN_BY[key])}."
        is_lacking = False
        if key in ("query", "neighbor") and isinstance(value, int):
            is_lacking = value not in frame.split.rows
        elif key == "row" and isinstance(value, int):
            is_lacking = value >= len(frame.step.components)
        elif key in ("pair", "cell") and value:
            codes = {int(code) for code in value.split(",")}
            is_lacking = not codes <= classes or (key == "pair" and len(codes) == 1)
        if is_lacking:
            return f"try sets {key} = {value}, but this run has no such {key}."
    return ""


def why_idle(changes: Mapping[str, Any], before: Stage, after: Stage) -> str:
    """What can be told of a change that does nothing, without training."""
    named = [name for name in changes if name not in _PACE]
    if fault := why_unapplied(changes, after.recipe):
        return fault
    if named and before.settings == after.settings:
        return f"try changes nothing: the page starts with that {' and '.join(named)}."
    return ""
