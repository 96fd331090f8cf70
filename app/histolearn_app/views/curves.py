"""Quantities against the iteration: the kNN error, and the objective's terms."""

from itertools import pairwise

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource, HoverTool

from histolearn_app import style
from histolearn_app.components.text import Text, span
from histolearn_app.state import SYMBOLS, Store
from histolearn_app.training.frame import Leg
from histolearn_app.views.base import PLAIN_NAMES, View, card, heading, round_up

_BASELINE_DASHES = {"chi2": "dashed", "euclidean": "dotted"}
_TERM_LOOKS = ((style.GREEN, "dashed"), (style.ORANGE, "solid"), (style.PINK, "dotted"))


def marks(legs: tuple[Leg, ...], spacing: float) -> list[tuple[int, str]]:
    """Where settings changed, and to what. Of a burst of changes, the last bears the text."""
    found: list[tuple[int, str]] = []
    burst: dict[str, object] = {}
    for before, leg in pairwise(legs):
        changed = {k: v for k, v in leg.params.items() if before.params.get(k) != v}
        if not changed:
            continue
        if found and leg.start - found[-1][0] < spacing:
            found[-1] = (found[-1][0], "")
        else:
            burst = {}
        burst |= changed
        words = (f"{SYMBOLS[k]} = {v}" if k in SYMBOLS else str(v) for k, v in burst.items())
        found.append((leg.start, ", ".join(words)))
    return found


class _Curves(View):
    """A plot over iterations, with a mark at each change and a cursor at the frame shown."""

    def __init__(self, store: Store, name: str, y_label: str) -> None:
        super().__init__(store)
        self.legend = Text()
        self.fig = style.plot(name, "iteration", y_label)
        self._marks = ColumnDataSource({"x": [], "top": [], "text": []}, name=f"{name}-marks")
        self._cursor = ColumnDataSource({"x": []})
        self.fig.vspan(x="x", source=self._marks, line_color=style.GREY, line_alpha=0.7)
        self.fig.text(
            x="x",
            y="top",
            text="text",
            source=self._marks,
            angle=np.pi / 2,
            text_align="right",
            text_baseline="top",
            x_offset=2,
            text_font_size="0.75rem",
            text_color=style.GREY,
        )
        self.fig.vspan(x="x", source=self._cursor, line_color=style.RED, line_width=2)

    def fit_axes(self, low: float, high: float) -> None:
        progress = self.store.progress
        last, now = progress.history[-1].iteration, progress.frame.iteration
        end, top = max(1, -(-last // 50)) * 50, round_up(high)
        self.fig.x_range.end = end
        self.fig.y_range.update(start=-round_up(-low) if low < 0 else -top / 50, end=top)
        found = marks(progress.legs, spacing=end / 15)
        for source, data in (
            (self._cursor, {"x": [now] if now < last else []}),
            (
                self._marks,
                {
                    "x": [x for x, _ in found],
                    "top": [top] * len(found),
                    "text": [text for _, text in found],
                },
            ),
        ):
            if source.data != data:
                source.data = data


class ErrorCurves(_Curves):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "error", "error, %")
        self._curves = ColumnDataSource({"x": [], "train": [], "test": []}, name="error-curves")
        self._plain = ColumnDataSource({"y": [], "dash": []}, name="error-baselines")
        fig = self.fig
        fig.hspan(y="y", line_dash="dash", source=self._plain, line_color=style.GREY, line_width=2)
        fig.line("x", "train", source=self._curves, color=style.ORANGE, line_width=1.5)
        held_out = fig.line("x", "test", source=self._curves, color=style.BLUE, line_width=3)
        tips = [("iteration", "@x"), ("held-out", "@test{0.0} %"), ("training", "@train{0.0} %")]
        fig.add_tools(HoverTool(renderers=[held_out], tooltips=tips, mode="vline"))
        self.follow(self._draw_baselines, "split")
        self.follow(self._draw, "progress")

    def __panel__(self) -> pn.Column:
        title = heading("kNN error", "training rows by leave-one-out")
        return card("errors", title, self.legend, self.fig)

    def _draw_baselines(self) -> None:
        baselines = self.store.split.baselines
        self._plain.data = {
            "y": [reading.test_error for reading in baselines.values()],
            "dash": [_BASELINE_DASHES[name] for name in baselines],
        }
        self.legend.spans = [
            span("held-out", "key", style.BLUE),
            span("training", "key", style.ORANGE),
            *(span(PLAIN_NAMES[n], f"key {_BASELINE_DASHES[n]}", style.GREY) for n in baselines),
        ]

    def _draw(self) -> None:
        if not (history := self.store.progress.history):
            return
        x, train, test = np.array(
            [(point.iteration, point.train_error, point.test_error) for point in history],
            dtype=np.float32,
        ).T.copy()
        self._curves.data = {"x": x, "train": train, "test": test}
        # A poor start would squash the part that matters, so the axis lets go of it.
        recent = slice(len(x) // 5, None)
        highest = max(train[recent].max(), test[recent].max(), *self._plain.data["y"])
        self.fit_axes(0, min(100, 1.1 * highest))


class ObjectiveCurves(_Curves):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "objective", "")
        self._columns = ["x", "total", *(f"term{i}" for i in range(len(_TERM_LOOKS)))]
        self._curves = ColumnDataSource({c: [] for c in self._columns}, name="objective-curves")
        self.fig.line("x", "total", source=self._curves, color=style.BLUE, line_width=3)
        for column, (color, dash) in zip(self._columns[2:], _TERM_LOOKS, strict=True):
            self.fig.line(
                "x", column, source=self._curves, color=color, line_dash=dash, line_width=2
            )
        self._title = heading("Objective")
        self.follow(self._draw, "progress")

    def __panel__(self) -> pn.Column:
        return card("objective", self._title, self.legend, self.fig)

    def _draw(self) -> None:
        if not (history := self.store.progress.history):
            return
        table = np.full((len(self._columns), len(history)), np.nan, dtype=np.float32)
        rows = np.array([(p.iteration, p.objective, *p.terms.values()) for p in history]).T
        table[: len(rows)] = rows
        self._curves.data = dict(zip(self._columns, table, strict=True))
        step = self.store.frame.step
        self._title.spans = [span("Objective", "title"), span(f"{step.objective:.4g}", "muted")]
        self.legend.spans = [
            span("total", "key", style.BLUE),
            *(
                span(name, f"key {dash}", color)
                for name, (color, dash) in zip(step.terms, _TERM_LOOKS, strict=False)
            ),
        ]
        self.fit_axes(float(rows[1:].min()), float(rows[1:].max()))
