"""A slider with a symbol, a line of help and an optional logarithmic scale."""

from collections.abc import Callable, Sequence
from typing import Any

import param

from histolearn_app.widgets.base import Component, asset

_SHARES = [percent / 100 for percent in range(101)]


class Slider(Component):
    """The thumb moves over `stops`, but `value` may lie between them.

    Moves arrive as messages, which skips the 50 ms that Panel holds back a changed property.
    """

    value = param.Number(0, allow_None=True, doc="None is automatic.")
    stops = param.List()
    symbol = param.String()
    label = param.String()
    help = param.String()
    readout = param.String(doc="Shown in place of the value.")
    disabled = param.Boolean(False)
    setting = param.String(doc="The learner's setting that it moves, which the equation lights.")
    scope = param.String(doc="Shared by the sliders and the equation of one dashboard.")

    _esm = asset("spotlight.js") + asset("slider.js")
    _stylesheets = [asset("slider.css")]  # noqa: RUF012

    def __init__(
        self, moved: Callable[[Any], None], stops: Sequence[float | None], **params: Any
    ) -> None:
        super().__init__(stops=list(stops), **params)
        self._moved = moved

    def _handle_msg(self, data: Any) -> None:
        if data["stop"] in self.stops:
            self._moved(data["stop"])


def share_slider(moved: Callable[[float], None], label: str) -> Slider:
    """A slider for a bin's share of a histogram."""
    return Slider(moved, _SHARES, label=label)


def show_share(slider: Slider, share: float) -> None:
    slider.param.update(value=share, readout=f"{share:.2f}")
