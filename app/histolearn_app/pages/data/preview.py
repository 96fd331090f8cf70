"""The first look at a data set."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from histolearn.datasets import Dataset
from histolearn.learners.common.groups import encode_groups
from histolearn_app.figures.pictures import picture_url
from histolearn_app.figures.words import Span, counted, span
from histolearn_app.pages.data.wording import for_the_form
from histolearn_app.widgets.strip import Strip
from histolearn_app.widgets.table import Table
from histolearn_app.widgets.text import Text

_ROWS, _COLUMNS, _TILES, _CLASSES = 6, 8, 8, 40
_LONGEST_HEADING = 38


def preview(dataset: Dataset) -> list[Any]:
    summary = Text(
        span(_size(dataset), "strong"),
        *_class_sizes(dataset),
        *_groups(dataset),
        *(span(for_the_form(note), "line") for note in dataset.notes),
        css_classes=["summary"],
    )
    if dataset.pictures is None:
        return [summary, _table(dataset)]
    return [summary, _pictures(dataset, dataset.pictures), _table(dataset)]


def _size(dataset: Dataset) -> str:
    rows, columns = dataset.X.shape
    labels = "no labels" if dataset.y is None else counted(len(set(dataset.y)), "class", "classes")
    unit = "bin" if dataset.histograms else "feature"
    return f"{counted(rows, 'sample')}, {counted(columns, unit)}, {labels}"


def _class_sizes(dataset: Dataset) -> list[Span]:
    if dataset.y is None:
        return []
    sizes = Counter(dataset.y).most_common()
    listed = ", ".join(f"{name} ({size:,})" for name, size in sizes[:_CLASSES])
    if len(sizes) > _CLASSES:
        listed += f", and {len(sizes) - _CLASSES:,} more, down to {sizes[-1][1]:,}"
    return [span(listed, "aside")]


def _groups(dataset: Dataset) -> list[Span]:
    if (codes := encode_groups(dataset.groups, dataset.X.shape[0])) is None:
        return []
    sizes = np.bincount(codes).tolist()
    least = "" if min(sizes) == max(sizes) else f"{min(sizes):,} to "
    groups = f"{counted(len(sizes), 'group')} of {least}{counted(max(sizes), 'sample')}"
    return [span(f"{groups}. Each stays on one side of every split.", "line")]


def _pictures(dataset: Dataset, pictures: Sequence[np.ndarray]) -> Strip:
    labels, names = dataset.y, dataset.ids
    rows = np.arange(len(pictures)) if labels is None else np.unique(labels, return_index=True)[1]
    tiles = [
        [
            picture_url(pictures[row]),
            "" if labels is None else str(labels[row]),
            "",
            None,
            "" if names is None else names[row],
        ]
        for row in rows[:_TILES].tolist()
    ]
    classes = "each class" if len(rows) <= _TILES else f"{_TILES} classes"
    title = ["The first", "images"] if labels is None else ["First of", classes]
    return Strip(rows=[[*title, tiles]], height=120)


def _shortened(name: str) -> str:
    """Long names, such as lineages, tend to differ at their end."""
    return name if len(name) <= _LONGEST_HEADING else f"…{name[1 - _LONGEST_HEADING :]}"


def _table(dataset: Dataset) -> Table:
    corner = sparse.csr_array(dataset.X[:_ROWS, :_COLUMNS]).toarray()
    names = dataset.feature_names or [f"bin {i}" for i in range(_COLUMNS)]
    more = ["…"] if dataset.X.shape[1] > _COLUMNS else []
    roles = {"Sample": dataset.ids, "Class": dataset.y, "Group": dataset.groups}
    known = {title: values for title, values in roles.items() if values is not None}
    return Table(
        "Preview",
        [*known, *(span(_shortened(name), "number") for name in names[: corner.shape[1]]), *more],
        rows=[
            [*(str(values[row]) for values in known.values()), *map(_cell, bins), *more]
            for row, bins in enumerate(corner)
        ],
    )


def _cell(value: float) -> str:
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def preview_of_corner(corner: Sequence[Sequence[str]]) -> list[Any]:
    header, *rows = corner
    about = Text(span("With the first choice for each question, it would be read as:", "aside"))
    return [about, Table("Preview", list(map(_shortened, header)), rows=list(map(list, rows)))]
