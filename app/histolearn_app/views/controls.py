"""The choices and sliders."""

from functools import partial
from typing import Any

import panel as pn

from histolearn_app.components.slider import Slider
from histolearn_app.components.text import Text, span
from histolearn_app.components.widgets import field, grid
from histolearn_app.state import SYMBOLS, Store
from histolearn_app.views.base import View

_DECADE = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_STOPS: dict[str, list[float]] = {
    "mu": [step / 100 for step in range(101)],
    "beta": [step * scale for scale in (1, 10, 100) for step in _DECADE] + [1000],
    "lam": [0, *(round(step * scale, 3) for scale in (0.1, 1) for step in _DECADE), 10, 15, 20],
    "n_neighbors": list(range(21)),
    "n_components": [2, 20],
    "margin": [0.001, 0.002, 0.003] + [step / 200 for step in range(1, 41)],
}


def _sizes(bins: int) -> list[int]:
    """The stops of r: every small size, then round ones, then all the bins."""
    large = (round(step * 10**power) for power in range(1, 5) for step in _DECADE)
    return [size for size in (*range(2, 10), *large) if size < bins] + [bins]


class Controls(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._about = Text()
        self._sliders = {
            name: Slider(
                partial(setattr, store, name),
                stops,
                symbol=SYMBOLS[name],
                label=store.param[name].label,
            )
            for name, stops in _STOPS.items()
        }
        self._choices = {
            name: field(store.param[name])
            for name in ("dataset", "method", "loss", "penalty", "solver")
        }
        self._seed = field(store.param.seed)
        store.param.watch(self._show_settings, ["method", "loss", "split", *SYMBOLS])
        self._show_settings()
        self.follow(self._show_data, "split")
        self.follow(self._show_automatic_k, "frame", "n_neighbors")

    def __panel__(self) -> pn.Column:
        choices = self._choices
        return grid(
            grid(choices["dataset"], self._about, columns=1, gap="4px"),
            choices["method"],
            *self._sliders.values(),
            grid(choices["loss"], choices["penalty"], choices["solver"], self._seed, columns=2),
            columns=1,
            gap="12px",
        )

    def _show_settings(self, *_: Any) -> None:
        store = self.store
        for name, slider in self._sliders.items():
            reason = store.why_idle(name)
            value = getattr(store, name)
            if name == "n_components" and store.split is not None:
                value = min(value, store.split.X.shape[1])
            slider.param.update(
                value=value, disabled=bool(reason), help=reason or store.param[name].doc
            )
        for name in ("loss", "penalty", "solver"):
            self._choices[name].disabled = bool(store.why_idle(name))

    def _show_data(self) -> None:
        split = self.store.split
        rows, bins = split.X.shape
        self._sliders["n_components"].stops = _sizes(bins)
        size = f"{rows:,} samples, {bins:,} bins, {len(split.classes)} classes."
        self._about.spans = [span(f"{split.dataset.description} {size}".strip(), "aside")]

    def _show_automatic_k(self) -> None:
        model = self.store.frame.model
        k = getattr(model, "n_neighbors_", getattr(model, "n_neighbors", ""))
        automatic = self.store.n_neighbors == 0
        self._sliders["n_neighbors"].readout = f"auto ({k})" if automatic else ""
