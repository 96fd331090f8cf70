"""The table of the dashboard's settings that a link, a lesson or `explore` may give.

To add one, add a line to `LinkedSettings`. Its kind says how it is read and checked.
"""

import math
import re
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import param

from histolearn.datasets import DATASETS, DEFAULT_DATASET
from histolearn.learners import LEARNERS
from histolearn.learners.common.settings import Setting
from histolearn_app.state.layouts import BARS, PANELS

AUTOMATIC = "auto"
COMMON_CONTROLS = ("dataset", "method", "seed", "tune")
SPEEDS = {"1 / s": 1, "3 / s": 3, "10 / s": 10, "20 / s": 20, "Fastest": math.inf}
# The views that share the Study tab, by their names in a link.
STUDY_STEPS = {"data": "Files", "compare": "Verdict", "report": "Report", "predict": "New samples"}
TABS = ("train", "lessons", "tune", "collection", "study", "export", "papers")
_SUM_TOLERANCE = 0.02  # shares are typed with few digits


def number_or_text(text: str) -> int | float | str:
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


class _Flag(param.Boolean):
    expected = "true or false"

    def from_text(self, text: str) -> Any:
        return {"true": True, "false": False}.get(text.lower(), text)

    def checked(self, value: Any) -> bool:
        if not isinstance(value, bool):
            raise ValueError
        return value


class _Menu(param.Selector):
    @property
    def expected(self) -> str:
        return "one of " + ", ".join(str(choice) for choice in self.objects if choice != "")

    def from_text(self, text: str) -> Any:
        return number_or_text(text) if isinstance(self.default, Real) else text

    def checked(self, value: Any) -> Any:
        choices = list(self.objects)
        return choices[choices.index(value)]  # the menu's own value: 20 for 20.0


class _ViewMenu(_Menu):
    def checked(self, value: Any) -> Any:
        return super().checked("data" if value == "study" else value)


class _Count(param.Integer):
    bounds: Any  # (low, high), where high may be None

    @property
    def expected(self) -> str:
        low, high = self.bounds
        return f"a whole number from {low}" + ("" if high is None else f" to {high}")

    def from_text(self, text: str) -> Any:
        return number_or_text(text)

    def checked(self, value: Any) -> int | None:
        if self.allow_None and (value is None or value == AUTOMATIC):
            return None
        low, high = self.bounds
        if not _is_number(value, Integral):
            raise ValueError
        if not low <= float(value) <= (math.inf if high is None else high):
            raise ValueError
        return int(value)


class _Shares(param.NumericTuple):
    """A matrix of three rows, given row by row, whose columns each sum to 1."""

    __slots__ = ("expected",)

    def __init__(self, default: tuple[float, ...], expected: str, doc: str) -> None:
        super().__init__(default, doc=doc)
        self.expected = expected

    def from_text(self, text: str) -> Any:
        return [number_or_text(part) for part in text.split(",")]

    def checked(self, value: Any) -> tuple[float, ...]:
        shares = list(value)
        are_shares = all(_is_number(share, Real) and 0 <= share <= 1 for share in shares)
        if not are_shares or len(shares) != self.length:
            raise ValueError
        shares = [float(share) for share in shares]
        columns = self.length // 3
        sums = [sum(shares[column::columns]) for column in range(columns)]
        if any(abs(total - 1) >= _SUM_TOLERANCE for total in sums):
            raise ValueError
        return tuple(share / sums[place % columns] for place, share in enumerate(shares))


class _Text(param.String):
    """Text that matches a regular expression."""

    __slots__ = ("expected", "pattern")

    def __init__(self, pattern: str, expected: str, doc: str) -> None:
        super().__init__(doc=doc)
        self.pattern, self.expected = pattern, expected

    def from_text(self, text: str) -> str:
        return text

    def checked(self, value: Any) -> str:
        if not re.fullmatch(self.pattern, value, re.DOTALL):
            raise ValueError
        return value


class _Names(param.List):
    """Some of the names that `known` returns. With `sort`, they are put in its order."""

    __slots__ = ("known", "sort")

    def __init__(self, known: Callable[[], Sequence[str]], doc: str, sort: bool = False) -> None:
        super().__init__(doc=doc)
        self.known, self.sort = known, sort

    @property
    def expected(self) -> str:
        return "some of " + ", ".join(self.known())

    def from_text(self, text: str) -> str:
        return text

    def checked(self, value: Any) -> list[str]:
        given = value.split(",") if isinstance(value, str) else value
        names = [name for name in dict.fromkeys(given) if name != ""]
        known = self.known()
        if not set(names) <= set(known):
            raise ValueError
        return sorted(names, key=known.index) if self.sort else names


def _cards() -> list[str]:
    return [name for name in PANELS if name not in BARS]


def _hideable() -> list[str]:
    return ["header", "tabs", "controls", *control_names()]


def _two_classes(doc: str) -> _Text:
    return _Text(r"([0-9]{1,9},[0-9]{1,9})?", "two class numbers, as in 3,8", doc)


def _one_card(doc: str) -> _Text:
    return _Text(f"({'|'.join(_cards())})?", "one of " + ", ".join(_cards()), doc)


class RunSettings(param.Parameterized):
    """What chooses the run. Each decides what those below it may be, so they are set in order."""

    lesson: Any = _Menu(objects=[""], check_on_set=True)
    page = _Count(1, bounds=(1, 1), doc="The lesson's page.")
    dataset = _Menu(
        objects={entry.label: name for name, entry in DATASETS.items()},
        default=DEFAULT_DATASET,
        label="Data set",
    )
    method: Any = _Menu(objects=["cdml"])
    seed = _Count(0, bounds=(0, 2**31 - 1), doc="Chooses which rows are held out.")


class LinkedSettings(RunSettings):
    """How the run is shown. Their order here decides only where they stand in a link."""

    query = _Count(None, bounds=(0, None), doc="The query's row in the data set.")
    neighbor = _Count(
        None,
        bounds=(0, None),
        label="Neighbour",
        doc="The row whose distance to the query is shown.",
    )
    point = _Shares(
        (0.34, 0.33, 0.33), "three shares that sum to 1", doc="A histogram on the 3-bin triangle."
    )
    mix = _Shares(
        (1, 0, 0, 0, 1, 0, 0, 0, 1),
        "nine shares, row by row, whose columns sum to 1",
        doc="A 3 × 3 L, row by row.",
    )
    reveal = _Menu(
        objects=["", "label", "euclidean", "chi2"],
        doc="What is told of the new sample that is labelled by hand.",
    )
    show_change = _Flag(False, label="Change since start")
    group_columns = _Flag(True, label="Group merged bins")
    as_pictures = _Flag(True, label="As pictures")
    slow = _Flag(False, doc="Whether one iteration is shown in slow motion.")
    phase = _Count(1, bounds=(1, 4), doc="The part of that iteration.")
    speed = _Menu(objects=SPEEDS, default=20, doc="Iterations a second.")
    playing = _Flag(True)
    panels = _Text(".*", "text", doc="The layout, as in layouts.py; empty for the usual one.")
    hide = _Names(_hideable, sort=True, doc="The controls and bars that are not shown.")
    view = _ViewMenu(objects=[*(name for name in TABS if name != "study"), *STUDY_STEPS])
    practice = _Menu(
        objects=["", *DATASETS], doc="A known set that Collection shows with its labels hidden."
    )
    projector = _Flag(False, doc="Large type.")
    theme = _Menu(objects={"Light": "light", "Dark": "dark"})
    prediction = _Count(0, bounds=(0, 0), doc="The choice that was tried, from 1; 0 for none.")
    row = _Count(None, bounds=(0, None), doc="The chosen row of L.")
    pair = _two_classes(doc='Two class numbers, as "3,8"; empty for all classes.')
    cell = _two_classes(doc='A true and a predicted class number, as "3,8"; empty for none.')
    mark_changes = _Flag(False, label="Mark fixed and broken")
    extra = _Names(_cards, doc="The panels that were opened on demand, beside the layout.")
    closed = _Names(_cards, doc="The panels of the layout that were put away.")
    enlarged = _one_card(doc="The panel that fills the window; empty for none.")


# Param gives every class a parameter called `name`.
STORE_SETTINGS = tuple(name for name in LinkedSettings.param if name != "name")
RUN_SETTINGS = tuple(name for name in STORE_SETTINGS if name in RunSettings.param)
VIEW_SETTINGS = tuple(name for name in STORE_SETTINGS if name not in RUN_SETTINGS)


def key_of(setting: Setting) -> str:
    """The name of a learner's setting in a link: prefixed if the dashboard uses that name."""
    is_taken = setting.name in (*STORE_SETTINGS, "before", "iteration")
    return f"learner_{setting.name}" if is_taken else setting.name


def learner_keys() -> list[str]:
    """The settings of all learners."""
    declared = (setting for learner in LEARNERS.values() for setting in learner.settings)
    return list(dict.fromkeys(map(key_of, declared)))


def control_names() -> list[str]:
    return [*COMMON_CONTROLS, *learner_keys()]
