"""The labels of one file: a summary, notes, downloads and the first rows."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import panel as pn

from histolearn_app.figures.words import counted, span
from histolearn_app.pages.predict.work import MOST_ROWS, Result
from histolearn_app.panels.base import framed
from histolearn_app.widgets.plain import button, csv_file, download, row
from histolearn_app.widgets.table import Table, TableCell, pictured
from histolearn_app.widgets.text import Text

_MOST_CLASSES = 8
_COLUMNS = [
    "Sample",
    "Predicted",
    span("Probability", "number"),
    "Familiar",
    "Nearest known samples",
]
_SHOWN = ["id", "predicted", "probability", "neighbours", "familiar"]
_FAMILIAR: dict[bool | None, TableCell] = {True: "yes", False: span("no", "warning"), None: "–"}
_NO_GALLERY = (
    "This model was saved without a gallery, so it maps samples but has no known ones to take "
    "labels from. Drop it under Files, after labelled samples, and use the model on Train."
)


def _tally(labels: pd.DataFrame) -> str:
    counts = labels["predicted"].value_counts()
    words = [f"{count:,} as {name}" for name, count in counts.head(_MOST_CLASSES).items()]
    if rest := counts.iloc[_MOST_CLASSES:].sum():
        words.append(f"{rest:,} as another class")
    return f"Labelled {', '.join(words)}." if words else "No sample could be labelled."


def _cells(result: Result, labels: pd.DataFrame) -> list[list[TableCell]]:
    rows: list[list[TableCell]] = []
    for place, cells in enumerate(labels[_SHOWN].head(MOST_ROWS).itertuples(index=False)):
        name, predicted, probability, neighbours, familiar = cells
        own, near = result.thumbnails[place] if result.thumbnails else ([], [])
        sample = pictured(str(name), own)
        if pd.isna(probability):
            rows.append([sample, "–", "–", "–", "–"])
        else:
            label = [str(predicted), f"{probability:.2f}", _FAMILIAR[familiar]]
            rows.append([sample, *label, pictured(neighbours, near)])
    return rows


class LabelResults(pn.viewable.Viewer):
    def __init__(self, result: Result, again: Callable[[], None]) -> None:
        super().__init__()
        self.result = result
        words = f"The model has changed. These results are of {result.by}."
        self._again = button("Label again", again, "filled")
        self._outdated = row(
            Text(span(words, "warning"), role="status", css_classes=["outdated"]),
            self._again,
        )
        self._outdated.visible = False

    def mark(self, is_outdated: bool, has_model: bool) -> None:
        self._outdated.visible, self._again.visible = is_outdated, has_model

    def __panel__(self) -> pn.Column:
        result, labels = self.result, self.result.labels
        stem = Path(result.name).stem
        summary = [
            span(f"{counted(result.n_samples, 'sample')} of {result.name}", "title"),
            span(f"by {result.by}", "aside"),
            span(_NO_GALLERY, "warning line") if labels is None else span(_tally(labels), "line"),
            *(span(note, "warning line") for note in result.notes),
        ]
        files = [
            download("Download mapped rows", f"{stem}-mapped.csv", lambda: csv_file(result.mapped))
        ]
        table = []
        if labels is not None:
            files.insert(
                0, download("Download labels", f"{stem}-labels.csv", lambda: csv_file(labels))
            )
            about = (
                "The probability is the chance that the label is right, for a sample like the "
                "known ones. One that is not familiar is unlike them."
            )
            if len(labels) > MOST_ROWS:
                about += f" These are the first {MOST_ROWS} rows; the download has all."
            table = [
                Text(span(about, "aside")),
                Table("Labels of the new samples", _COLUMNS, _cells(result, labels)),
            ]
        return framed(
            self._outdated, Text(*summary, css_classes=["predicted"]), row(*files), *table
        )
