"""The settings that a link, a lesson or `explore` may give, and how they are checked."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import param

from histolearn.learners import LEARNERS
from histolearn.learners.common.settings import Choice, Setting
from histolearn_app.state.layouts import BARS, PANELS, parse_layout
from histolearn_app.state.store import COMMON_CONTROLS, Store, starting_params

# In the order in which they are set, with the learner's between: each may reset those after it.
_RUN_SETTINGS = ("lesson", "page", "dataset", "method", "seed")
# A learner's setting of the same name keeps it, so that its links hold: these give way.
_PANEL_SETTINGS = ("row", "pair", "cell", "mark_changes", "extra", "closed", "enlarged")
_VIEW_SETTINGS = (
    *("query", "neighbor", "point", "mix", "show_change", "group_columns", "as_pictures"),
    *("slow", "phase", "speed", "playing", "panels", "hide", "view", "projector", "theme"),
    "prediction",
)
STORE_SETTINGS = (*_RUN_SETTINGS, *_VIEW_SETTINGS, *_PANEL_SETTINGS)
AUTOMATIC = "auto"
_SUM_TOLERANCE = 0.02  # shares are typed with few digits
_LONGEST_QUOTE = 60


def key_of(setting: Setting) -> str:
    """The name that a learner's setting goes by outside: its own, unless the dashboard's has it."""
    taken = setting.name in (*_RUN_SETTINGS, *_VIEW_SETTINGS, "before", "iteration")
    return f"learner_{setting.name}" if taken else setting.name


def _panel_key(store: Store, name: str) -> str:
    return f"panel_{name}" if name in store.declared else name


def learner_keys() -> list[str]:
    """The settings of all learners."""
    declared = (setting for learner in LEARNERS.values() for setting in learner.settings)
    return list(dict.fromkeys(map(key_of, declared)))


def control_names() -> list[str]:
    return [*COMMON_CONTROLS, *learner_keys()]


def _hideable() -> list[str]:
    return ["header", "tabs", "controls", *control_names()]


def _cards() -> list[str]:
    return [name for name in PANELS if name not in BARS]


def settings_of(store: Store) -> dict[str, Any]:
    """The present value of each setting, as `apply_settings` takes it."""
    return {
        **{name: getattr(store, name) for name in _RUN_SETTINGS},
        **{key_of(setting): store.params[name] for name, setting in store.declared.items()},
        **{name: getattr(store, name) for name in _VIEW_SETTINGS},
        **{_panel_key(store, name): getattr(store, name) for name in _PANEL_SETTINGS},
    }


def apply_settings(store: Store, settings: Mapping[str, Any]) -> None:
    """Set each value, or raise a ValueError that names the first bad one."""
    for fault in apply_leniently(store, settings):
        raise ValueError(fault)


def open_with(store: Store, settings: Mapping[str, Any], *, has_run: bool = False) -> list[str]:
    """Set up a new store, and list the faults. `has_run` says that earlier settings are given.

    A set's own settings apply unless any of the learner's is given. So whatever gives one keeps
    its run when a set's own settings change.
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
    known = [*STORE_SETTINGS, *learner_keys(), *(f"panel_{name}" for name in _PANEL_SETTINGS)]
    for name in settings:
        if name not in known:
            near = get_close_matches(name, known, 1)
            yield f"There is no setting {name!r}." + "".join(f" Is it {n}?" for n in near)
    yield from _apply_to_store(store, settings, _RUN_SETTINGS)
    for name, setting in store.declared.items():
        if key_of(setting) in settings:
            try:
                store.set_params({name: checked_param(store, setting, settings[key_of(setting)])})
            except ValueError as error:
                yield str(error)
    yield from _apply_to_store(store, settings, _VIEW_SETTINGS)
    keys = {name: _panel_key(store, name) for name in _PANEL_SETTINGS}
    of_panels = {name: settings[key] for name, key in keys.items() if key in settings}
    yield from _apply_to_store(store, of_panels, _PANEL_SETTINGS)


def _apply_to_store(
    store: Store, settings: Mapping[str, Any], names: tuple[str, ...]
) -> Iterator[str]:
    for name in names:
        if name in settings:
            try:
                setattr(store, name, _checked(store, name, settings[name]))
            except ValueError as error:
                yield str(error)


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
        parse_layout(value)
    try:
        return _convert(store, name, value)
    except (TypeError, ValueError, OverflowError):
        raise _refusal(name, _expected(store, name), value) from None


def _refusal(name: str, expected: str, value: Any) -> ValueError:
    shown = repr(value)
    if len(shown) >= _LONGEST_QUOTE:
        shown = shown[: _LONGEST_QUOTE - 3] + "…"
    return ValueError(f"{name} must be {expected}, not {shown}.")


def _convert(store: Store, name: str, value: Any) -> Any:
    setting = store.param[name]
    if isinstance(setting, param.Selector):
        choices = list(setting.objects)
        return choices[choices.index(value)]
    if isinstance(setting, param.Number):
        if setting.allow_None and (value is None or value == AUTOMATIC):
            return None
        return _number(value, isinstance(setting, param.Integer), *_bounds(store, name))
    if isinstance(setting, param.NumericTuple):
        shares = [_number(share, False, 0, 1) for share in value]
        columns = len(setting.default) // 3
        sums = [sum(shares[column::columns]) for column in range(columns)]
        if len(shares) == len(setting.default) and all(abs(s - 1) < _SUM_TOLERANCE for s in sums):
            return tuple(share / sums[i % columns] for i, share in enumerate(shares))
    elif name == "hide":
        names = value.split(",") if isinstance(value, str) else list(value)
        if set(names) <= {*_hideable(), ""}:
            return [known for known in _hideable() if known in names]
    elif name in ("extra", "closed"):
        names = value.split(",") if isinstance(value, str) else list(value)
        if set(names) <= {*_cards(), ""}:
            return [panel for panel in dict.fromkeys(names) if panel]
    elif name == "enlarged":
        if value in ("", *_cards()):
            return value
    elif name in ("pair", "cell"):
        if re.fullmatch(r"([0-9]{1,9},[0-9]{1,9})?", value):
            return value
    elif isinstance(value, type(setting.default)):
        return value
    raise ValueError


def _number(value: Any, whole: bool, low: float, high: float) -> float:
    if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
        number = int(value) if isinstance(value, Integral) else float(value)
        if low <= number <= high and math.isfinite(number):
            return number
    raise ValueError


def _bounds(store: Store, name: str) -> tuple[float, float]:
    low, high = store.param[name].bounds
    return low, math.inf if high is None else high


def _expected(store: Store, name: str) -> str:
    setting = store.param[name]
    if isinstance(setting, param.Selector):
        return "one of " + ", ".join(str(choice) for choice in setting.objects if choice != "")
    if isinstance(setting, param.Number):
        low, high = _bounds(store, name)
        kind = "a whole number" if isinstance(setting, param.Integer) else "a number"
        return f"{kind} from {low} to {high}" if high < math.inf else f"{kind} from {low}"
    return {
        "point": "three shares that sum to 1",
        "mix": "nine shares, row by row, whose columns sum to 1",
        "hide": "some of " + ", ".join(_hideable()),
        "panels": "text",
        **dict.fromkeys(("extra", "closed"), "some of " + ", ".join(_cards())),
        "enlarged": "one of " + ", ".join(_cards()),
        **dict.fromkeys(("pair", "cell"), "two class numbers, as in 3,8"),
    }.get(name, "true or false")
