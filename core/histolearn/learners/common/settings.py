"""How a learner declares the parameters that a person may set, with their ranges and help."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

Direction = Literal["raise", "lower"]


@dataclass(frozen=True, eq=False)
class Number:
    """A parameter that gets a slider.

    If the learner's default is no number, such as "auto", the slider offers that too, and shows
    the fitted attribute of the same name with a trailing underscore.
    """

    name: str
    symbol: str
    label: str
    help: str
    low: float
    #: None is as many as the data has bins.
    high: float | None
    scale: Literal["linear", "log", "whole"] = "linear"
    #: Where the slider starts, if not at the learner's default.
    start: float | None = None
    #: Whether a change alters the shape or the meaning of what is optimised.
    restarts: bool = False
    #: The `Choice`, and its value, without which this has no effect.
    needs: "tuple[Choice, str] | None" = None
    #: Which way to move it when all samples are mapped to one point, and which way back to its
    #: start when the error is high.
    against_collapse: Direction | None = None
    against_error: Direction | None = None

    def admits(self, value: Any) -> bool:
        kind = Integral if self.scale == "whole" else Real
        if isinstance(value, bool) or not isinstance(value, kind):
            return False
        high = math.inf if self.high is None else self.high
        return bool(self.low <= value <= high and value < math.inf)  # type: ignore[operator]

    def expected(self) -> str:
        kind = "a whole number" if self.scale == "whole" else "a number"
        if self.high is None:
            return f"{kind} from {self.low}"
        return f"{kind} from {self.low} to {self.high}"

    def phrase(self, value: Any) -> str:
        return f"{self.symbol} = {value:g}" if isinstance(value, Real) else f"{self.symbol} = auto"

    def why_idle(self, params: Mapping[str, Any]) -> str:
        """Why this has no effect beside the other parameters, or "" if it has."""
        if self.needs is None:
            return ""
        choice, needed = self.needs
        if params[choice.name] == needed:
            return ""
        return f"Applies to the {choice.option(needed).lower()} {choice.label.lower()} only."


@dataclass(frozen=True, eq=False)
class Choice:
    """A parameter that gets a menu."""

    name: str
    label: str
    #: From the name to show to the parameter's value.
    options: Mapping[str, Any]
    restarts: bool = False
    #: Where the menu starts, if not at the learner's default. A link that is silent gets this.
    start: Any = None
    #: The value at which the menu starts on thousands of rows, if the default is slow there.
    for_many_rows: Any = None

    def admits(self, value: Any) -> bool:
        return value in list(self.options.values())

    def expected(self) -> str:
        return "one of " + ", ".join(map(str, self.options.values()))

    def option(self, value: Any) -> str:
        return next((shown for shown, held in self.options.items() if held == value), str(value))

    def phrase(self, value: Any) -> str:
        return f"{self.label.lower()} “{self.option(value)}”"

    def why_idle(self, params: Mapping[str, Any]) -> str:
        return ""


Setting = Number | Choice


def phrases(
    settings: tuple[Setting, ...],
    params: Mapping[str, Any],
    unlike: Mapping[str, Any] | None = None,
) -> list[str]:
    """The settings that have an effect, in words; with `unlike`, only those that differ from it.

    Examples
    --------
    >>> phrases((BALANCE, RANK), {"mu": 0.9, "n_components": 5}, unlike={"n_components": 5})
    ['μ = 0.9']
    """
    return [
        setting.phrase(params[setting.name])
        for setting in settings
        if not setting.why_idle(params)
        and (unlike is None or unlike.get(setting.name) != params[setting.name])
    ]


# Settings that mean the same for several learners.
RANK = Number(
    "n_components",
    "r",
    "Output size",
    "Rows of L. A change restarts training.",
    low=2,
    high=None,
    scale="whole",
    start=20,
    restarts=True,
    against_error="raise",
)
BALANCE = Number(
    "mu",
    "μ",
    "Balance",
    "Low pulls hits in; high pushes misses away.",
    low=0,
    high=1,
    against_collapse="raise",
    against_error="raise",
)
NEIGHBORS = Number(
    "n_neighbors", "k", "Neighbours", "How many each sample looks at.", 1, 20, "whole"
)
SHARPNESS = Number(
    "beta", "β", "Sharpness", "High counts only the hardest margins.", 1, 1000, "log"
)
MARGIN = Number(
    "margin", "m", "Hinge margin", "The lead that a hit needs over a miss.", 0.001, 0.2, "log"
)
RIDGE = Number(
    "ridge", "ε", "Ridge", "High distrusts directions of little variance.", 0.001, 10, "log"
)
