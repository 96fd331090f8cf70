"""Reads the settings of a store, and sets those that a link, a lesson or `explore` gives."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from numbers import Integral
from typing import Any

from histolearn.learners.common.settings import Choice, Setting
from histolearn_app.state.layouts import parse_layout
from histolearn_app.state.linked import (
    AUTOMATIC,
    RUN_SETTINGS,
    STORE_SETTINGS,
    VIEW_SETTINGS,
    key_of,
    learner_keys,
)
from histolearn_app.state.store import Store, starting_params

_LONGEST_QUOTE = 60


def settings_of(store: Store) -> dict[str, Any]:
    """The present value of each setting, as `apply_settings` takes it."""
    return {
        **{name: getattr(store, name) for name in RUN_SETTINGS},
        **{key_of(setting): store.params[name] for name, setting in store.declared.items()},
        **{name: getattr(store, name) for name in VIEW_SETTINGS},
    }


def apply_settings(store: Store, settings: Mapping[str, Any]) -> None:
    """Set each value, or raise a ValueError that names the first bad one."""
    for fault in apply_leniently(store, settings):
        raise ValueError(fault)


def open_with(store: Store, settings: Mapping[str, Any], *, has_run: bool = False) -> list[str]:
    """Set up a new store, and list the faults. `has_run` says that earlier settings are given.

    The data set's preset applies only if none of the learner's settings is given. So a link that
    gives one still opens the same run after a release has changed the preset.
    """
    lesson = settings.get("lesson")
    if lesson and lesson in store.param.lesson.objects:
        store.set_params(store.preset)  # for the run that comes back after the lesson
    faults = list(apply_leniently(store, settings))
    if not (store.lesson or has_run or _gives_params(store, settings)):
        store.set_params(store.preset)
    return faults


def _gives_params(store: Store, settings: Mapping[str, Any]) -> bool:
    for setting in store.learner.settings:
        with suppress(KeyError, ValueError):
            checked_param(store, setting, settings[key_of(setting)])
            return True
    return False


def apply_leniently(store: Store, settings: Mapping[str, Any]) -> Iterator[str]:
    """Set the good values, and yield what is wrong with each of the others.

    A setting that only other learners have is passed over.
    """
    known = [*STORE_SETTINGS, *learner_keys()]
    for name in settings:
        if name not in known:
            near = get_close_matches(name, known, 1)
            suggestion = f" Is it {near[0]}?" if near else ""
            yield f"There is no setting {name!r}.{suggestion}"
    for name in RUN_SETTINGS:
        if name in settings:
            try:
                setattr(store, name, _checked(store, name, settings[name]))
            except ValueError as error:
                yield str(error)
    for name, setting in store.declared.items():
        if key_of(setting) in settings:
            try:
                store.set_params({name: checked_param(store, setting, settings[key_of(setting)])})
            except ValueError as error:
                yield str(error)
    of_view = {}
    for name in VIEW_SETTINGS:
        if name in settings:
            try:
                of_view[name] = _checked(store, name, settings[name])
            except ValueError as error:
                yield str(error)
    _set_until_all_hold(store, of_view)


def _set_until_all_hold(store: Store, values: Mapping[str, Any]) -> None:
    """Set the values, and again those that another one reset, as a new query does the neighbour.

    A chain of resets is no longer than the number of values, so that many rounds are enough.
    """
    for _ in range(len(values)):
        for name, value in values.items():
            setattr(store, name, value)
        if all(getattr(store, name) == value for name, value in values.items()):
            return


def checked_param(store: Store, setting: Setting, value: Any) -> Any:
    """The value of one of the learner's settings. "auto" or None is where its control starts."""
    if isinstance(setting, Choice):
        for option in setting.options.values():
            if str(option).lower() == str(value).lower():  # a link holds every value as text
                return option
    elif setting.admits(value):
        return int(value) if isinstance(value, Integral) else float(value)
    elif setting.start is None:
        starting = starting_params(store.learner)[setting.name]
        if value is None or (isinstance(value, str) and value in (AUTOMATIC, starting)):
            return starting
    raise _refusal(key_of(setting), setting.expected(), value)


def _checked(store: Store, name: str, value: Any) -> Any:
    """The value as the store takes it."""
    if name == "panels" and isinstance(value, str) and value:
        parse_layout(value)  # its own error says what is wrong with a layout
    try:
        return store.param[name].checked(value)
    except (TypeError, ValueError, OverflowError):
        raise _refusal(name, store.param[name].expected, value) from None


def _refusal(name: str, expected: str, value: Any) -> ValueError:
    shown = repr(value)
    if len(shown) >= _LONGEST_QUOTE:
        shown = shown[: _LONGEST_QUOTE - 3] + "…"
    return ValueError(f"{name} must be {expected}, not {shown}.")
