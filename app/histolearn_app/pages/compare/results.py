"""The answer, the tables and the plots of a comparison."""

from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from histolearn.distances.neighbors import VOTERS
from histolearn.evaluation.comparison import VERDICT_WORDS, by_class
from histolearn.evaluation.trials import Trials
from histolearn_app.figures import comparison
from histolearn_app.figures.methods import method_looks
from histolearn_app.figures.words import span
from histolearn_app.pages.chart import Chart
from histolearn_app.pages.compare.classes import Classes
from histolearn_app.panels.base import framed, heading
from histolearn_app.widgets.plain import grid, row, wrapping_grid
from histolearn_app.widgets.table import Table
from histolearn_app.widgets.text import Text

_ERRORS = ("Error, %", "Balanced error, %", "AUC")
_OTHER_NUMBERS = ("Mean average precision", "Fit time", "Test time", "Splits")
_PLOTS = {
    ("Error by split", "a dot for each split"): comparison.error_boxes,
    ("Error against time", "lower left is better"): comparison.error_against_time,
    ("Correct results", "of the distances; higher is better"): comparison.retrieval_curves,
}
_TONES = {"best": "good", "within noise": "note", "failed": "warning"}
_HOW_TO_READ = (
    "In brackets are 95 % intervals. In the balanced error and the AUC every class counts alike. "
    "“Worse”: beaten by more than noise. A distance labels a sample by the vote of its "
    f"{VOTERS} nearest, and AutoMetric by its class scores."
)


def hideable(part: Any, **options: Any) -> pn.Column:
    """A wrapper that obeys `visible`, which a grid's own `display` would override."""
    return pn.Column(part, **({"sizing_mode": "stretch_width", "margin": 0} | options))


class ComparisonResults(pn.viewable.Viewer):
    def __init__(self, download: Any, ways_on: pn.Row) -> None:
        super().__init__()
        errors = [span(name, "number") for name in _ERRORS]
        others = [span(name, "number") for name in _OTHER_NUMBERS]
        columns = ["Method", *errors, "Verdict", *others]
        self._title, self._legend, self._table = Text(), Text(), Table("Comparison", columns)
        self._charts = [Chart() for _ in _PLOTS]
        self._cards = [
            hideable(framed(heading(*title), chart.pane))
            for title, chart in zip(_PLOTS, self._charts, strict=True)
        ]
        self._answer = Text(css_classes=["comparison-answer"], margin=(6, 0))
        self._notes, self._classes = Text(), Classes()
        self._advice = Text(css_classes=["comparison-advice"])
        plots = hideable(
            wrapping_grid(*self._cards, least_rem=18), css_classes=["comparison-plots"]
        )
        self._details = hideable(grid(self._legend, plots, self._classes))
        how_to_read = Text(span(_HOW_TO_READ, "aside"))
        summary = framed(
            row(self._title, download),
            self._answer,
            self._advice,
            ways_on,
            self._table,
            self._notes,
            how_to_read,
        )
        self._legend.margin = (0, 12)
        self.layout = hideable(grid(summary, self._details), visible=False)

    def __panel__(self) -> pn.Column:
        return self.layout

    def draw(self, table: pd.DataFrame, caption: str, advice: str, permutation: str) -> None:
        self._title.spans = [span("Results", "title"), span(caption, "aside")]
        self._answer.spans = [
            span(table.attrs["answer"].replace(" %", "\N{NO-BREAK SPACE}%"), "answer")
        ]
        self._table.rows = [_cells(result) for result in table.itertuples()]
        self._advice.spans = [span(advice, "strong")] if advice else []
        notes = [f"{label}: {note}" for label, note in table["note"].items() if note]
        self._notes.spans = [span(note, "line") for note in [*notes, permutation] if note]

    def draw_details(self, table: pd.DataFrame, trials: Trials) -> None:
        """The plots and the classes, which take long to draw."""
        measured = table[table["splits"] > 0]
        self._details.visible = not measured.empty
        if measured.empty:
            for chart in self._charts:  # or the last run's would show while the next are drawn
                chart.clear()
        else:
            self._plot(measured, list(trials.methods))
            self._classes.draw(*by_class(trials, table))

    def _plot(self, measured: pd.DataFrame, methods: list[str]) -> None:
        looks, height = method_looks(methods), max(240, 60 + 20 * len(measured))
        self._legend.spans = [
            span(name, f"key {looks[name][1]}", looks[name][0]) for name in measured.index
        ]
        metrics = measured[measured["mean_average_precision"].notna()]  # a classifier ranks nothing
        for card, chart, plot in zip(self._cards, self._charts, _PLOTS.values(), strict=True):
            shown = metrics if plot is comparison.retrieval_curves else measured
            card.visible = not shown.empty
            if not shown.empty:
                chart.show(plot(shown, looks), height)


def _duration(seconds: float) -> str:
    if seconds == 0:
        return "none"
    return f"{max(1, 1000 * seconds):.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def _with_interval(value: float, interval: tuple[float, float], digits: int) -> str:
    low, high = interval
    return "–" if np.isnan(value) else f"{value:.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def _cells(result: Any) -> list[Any]:
    errors, others = ["–"] * len(_ERRORS), ["–"] * len(_OTHER_NUMBERS)
    if result.splits:
        precision = result.mean_average_precision
        errors = [
            _with_interval(result.error, result.error_interval, 1),
            _with_interval(result.balanced_error, result.balanced_error_interval, 1),
            _with_interval(result.auc, result.auc_interval, 2),
        ]
        others = [
            "–" if np.isnan(precision) else f"{precision:.3f}",
            _duration(result.fit_time),
            _duration(result.search_time),
            str(result.splits),
        ]
    verdict = span(
        VERDICT_WORDS.get(result.verdict, result.verdict), _TONES.get(result.verdict, "aside")
    )
    return [span(result.Index, "strong"), *errors, verdict, *others]
