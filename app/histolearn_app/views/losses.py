"""Logistic against hinge (the CDML paper's Figure 9), over the margins that occur."""

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource

from histolearn.learners.losses import hinge, logistic
from histolearn_app import style
from histolearn_app.components.text import Text, span
from histolearn_app.state import Store
from histolearn_app.views.base import View, card, round_up

_BARS = 48


class Losses(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._title, self._legend = Text(), Text()
        self._reach = 0.0
        self._fig = fig = style.plot("losses", "margin ρ = χ² to a miss − χ² to a hit", "loss")
        self._bars = ColumnDataSource({"left": [], "right": [], "top": []}, name="margins")
        self._curves = ColumnDataSource({"rho": [], "logistic": [], "hinge": []}, name="loss-curves")
        fig.quad(
            "left", "right", "top", 0, source=self._bars, color=style.GREY, alpha=0.4, line_width=0
        )
        fig.vspan(x=[0], line_color=style.GREY)
        self._lines = {
            name: fig.line("rho", name, source=self._curves, color=color, line_dash=dash)
            for name, color, dash in (
                ("logistic", style.BLUE, "solid"),
                ("hinge", style.RED, "dashed"),
            )
        }
        self.follow(self._draw_curves, "beta", "margin", "loss", "method")
        self.follow(self._draw_margins, "frame")

    def __panel__(self) -> pn.Column:
        return card("losses", self._title, self._legend, self._fig)

    def _draw_curves(self) -> None:
        store = self.store
        reach = max(self._reach, round_up(1.2 * store.margin))
        rho = np.linspace(-reach, reach, 161)
        curves = {"logistic": logistic(rho, store.beta), "hinge": hinge(rho, store.margin)}
        self._curves.data = {"rho": rho, **curves}
        self._fig.x_range.update(start=-reach, end=reach)
        self._fig.y_range.end = round_up(max(curve[0] for curve in curves.values()))
        in_use = store.loss if store.owns("loss") else "hinge"
        for name, line in self._lines.items():
            line.glyph.line_width = 3 if name == in_use else 1.5
        self._legend.spans = [
            span(f"logistic, β = {store.beta:g}", "key", style.BLUE),
            span(f"hinge, m = {store.margin:g}", "key dashed", style.RED),
            span("actual ρ", "key block", style.GREY + "77"),
        ]
        self._draw_bars()

    def _draw_margins(self) -> None:
        margins = self._margins()
        needed = max(0.1, float(np.percentile(np.abs(margins), 95))) if margins.size else 0.1
        share = f"{100 * np.mean(margins < 0):.0f} % of margins below 0" if margins.size else ""
        self._title.spans = [span("Logistic against hinge", "title"), span(share, "muted")]
        if self._reach / 2.5 < needed <= self._reach:
            self._draw_bars()
        else:
            self._reach = round_up(needed)
            self._draw_curves()

    def _draw_bars(self) -> None:
        reach, top = self._fig.x_range.end, self._fig.y_range.end
        counts, edges = np.histogram(self._margins(), _BARS, (-reach, reach))
        heights = 0.9 * top * counts / max(1, counts.max())
        self._bars.data = {"left": edges[:-1], "right": edges[1:], "top": heights}

    def _margins(self) -> np.ndarray:
        margins = self.store.frame.step.margins
        return np.empty(0) if margins is None else margins
