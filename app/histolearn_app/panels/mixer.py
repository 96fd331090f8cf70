"""What L does: a 3 × 3 one, edited by hand, moves mass and deforms the triangle."""

from functools import partial
from itertools import product

import numpy as np
import panel as pn

from histolearn.datasets import load_dataset
from histolearn.distances.neighbors import VOTERS
from histolearn.explain import triangle as maths
from histolearn_app.figures import style
from histolearn_app.figures.mixing import deformed_triangle, mass_flows
from histolearn_app.figures.simplex import BIN_COLORS
from histolearn_app.figures.words import class_keys, span
from histolearn_app.panels.base import View, card, heading
from histolearn_app.state.store import Store
from histolearn_app.widgets.drag_plot import DragPlot
from histolearn_app.widgets.panes import panes, prose
from histolearn_app.widgets.plain import button, grid, row
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.slider import share_slider, show_share
from histolearn_app.widgets.text import Text

PRESETS = {
    "Identity": (1, 0, 0, 0, 1, 0, 0, 0, 1),
    "Merge the noise": (1, 0, 0, 0, 0.5, 0.5, 0, 0.5, 0.5),
    "Blur": (0.6, 0.2, 0.2, 0.2, 0.6, 0.2, 0.2, 0.2, 0.6),
    "Collapse": (1 / 3,) * 9,
}
# The matrix's headings name an entry, so its label is for screen readers only.
_ENTRY = """.name {{ display: none; }} .top output {{ margin: auto; }}
div.slider {{ padding: 0.2rem 0.4rem 0; border-radius: 6px; background: {color}33; }}"""


class Mixer(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._toy = toy = load_dataset("toy")
        self._bins = bins = toy.feature_names or ()
        classes, self._codes = np.unique(toy.y, return_inverse=True)
        self._looks = style.class_looks(classes.tolist())
        self._plain_error = maths.mixed_error(toy.X, toy.y, PRESETS["Identity"])
        self._entries = []
        for to, source in product(range(3), repeat=2):
            entry = share_slider(partial(self._edit, to, source), f"{bins[source]} to {bins[to]}")
            entry.stylesheets = [*entry.stylesheets, _ENTRY.format(color=BIN_COLORS[source])]
            self._entries.append(entry)
        self._flows, self._map = Plot("Flows of mass"), DragPlot("Deformed triangle", self._drag)
        self._errors = prose()
        store.param.watch(self._draw_mix, "mix")  # needs no frame, so it waits for none
        store.param.watch(self._draw_plots, "point")
        self._draw_mix()

    def __panel__(self) -> pn.Column:
        cells: list[pn.viewable.Viewable] = [Text(span("L", "title"))]
        cells += [Text(span(f"from {name}", "aside")) for name in self._bins]
        for to, name in enumerate(self._bins):
            cells += [
                Text(span(f"to {name}", "aside"), align="center"),
                *self._entries[3 * to : 3 * to + 3],
            ]
        matrix = grid(*cells, gap="0.2rem")
        matrix.styles |= {
            "grid-template-columns": "4rem repeat(3, minmax(0, 1fr))",
            "align-items": "center",
        }
        presets = [
            button(name, partial(setattr, self.store, "mix", mix), "link")
            for name, mix in PRESETS.items()
        ]
        keys = class_keys(self._looks)
        legend = Text(
            span("toy classes:", "aside"), *keys, span("before L", "key circle", style.SHADE)
        )
        left = panes(
            row(*presets, gap="0.3rem", wrap=True),
            matrix,
            self._flows,
            template="auto auto 1fr / 100%",
        )
        right = panes(self._errors, self._map, legend, template="auto 1fr auto / 100%", gap="0")
        body = panes(
            left, right, template="100% / minmax(0, 1fr) minmax(0, 1fr)", phone="19.5rem 1fr / 100%"
        )
        body.margin = (6, 0, 0, 0)
        title = heading("What L does", "A column says where one bin's mass goes, so it sums to 1.")
        return card("mixer", title, body)

    def _edit(self, to: int, source: int, share: float) -> None:
        mix = np.array(self.store.mix, float).reshape(3, 3)
        mix[:, source] = maths.with_share(mix[:, source], to, share)
        self.store.mix = tuple(mix.ravel().tolist())

    def _drag(self, place: list[float]) -> None:
        self.store.point = tuple(maths.from_plane(place).tolist())

    def _draw_mix(self, *_: object) -> None:
        for entry, share in zip(self._entries, self.store.mix, strict=True):
            show_share(entry, share)
        error = maths.mixed_error(self._toy.X, self._toy.y, self.store.mix)
        self._errors.spans = [
            span(f"{VOTERS}-NN error on the toy set (χ², leave one out)", "aside line"),
            span(f"{self._plain_error:.1f} %", "big"),
            span("before L  →"),
            span(f"{error:.1f} %", "big strong"),
            span("after"),
        ]
        self._draw_plots()

    def _draw_plots(self, *_: object) -> None:
        mix, point = np.reshape(self.store.mix, (3, 3)), np.array(self.store.point, float)
        self._map.scene = deformed_triangle(
            mix, point, self._bins, self._toy.X, self._codes, self._looks
        )
        self._flows.scene = mass_flows(mix * point, self._bins)
