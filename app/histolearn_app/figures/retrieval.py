"""A query and its nearest neighbours, as the tiles and rows of a `Strip`."""

from typing import NamedTuple

import numpy as np

from histolearn_app.figures.confusion import place_in_cell
from histolearn_app.figures.pictures import bars_url, picture_url
from histolearn_app.figures.samples import sample_url
from histolearn_app.figures.words import PLAIN_NAMES, Span, hint, span, titled
from histolearn_app.training.confusion_cell import ConfusionCell
from histolearn_app.training.frame import Frame
from histolearn_app.training.query import OutsideQuery
from histolearn_app.training.split import Split


class RetrievalResults(NamedTuple):
    title: list[Span]
    query: list[object]  # a tile: [picture URL, label, "right" or "wrong", row number, id]
    rows: list[list[object]]  # each is [title, score, tiles]


def sample_results(frame: Frame, query: int, cell: ConfusionCell | None = None) -> RetrievalResults:
    split = frame.split
    part = "held-out" if query >= split.n_train else "training"
    plain = split.neighbors(query, split.baselines[split.plain])
    learned = split.neighbors(query, frame.reading, frame.model)
    if cell is None:
        nearest = f"nearest to {split.name(query)} ({part})"
        title = [*titled("Retrieval", nearest), hint("; click one to see why")]
    else:
        title = [span("Retrieval", "title"), *place_in_cell(frame, cell, query)]
    label = f"query: {split.label(query)}"
    query_tile: list[object] = [sample_url(split, query), label, "", None, _id(split, query)]
    return RetrievalResults(
        title,
        query_tile,
        [
            _scored_row(split, PLAIN_NAMES[split.plain], plain, query),
            _scored_row(split, frame.metric_name, learned, query),
        ],
    )


def outside_results(frame: Frame, query: OutsideQuery) -> RetrievalResults:
    """A dropped or drawn query has no class, so no result is right or wrong."""
    split = frame.split
    rows: list[list[object]] = []
    metrics = [(PLAIN_NAMES[split.plain], None), (frame.metric_name, frame.model)]
    for title, model in metrics:
        tiles = [_tile(split, i) for i in query.neighbors(model)]
        rows.append([title, "", tiles])
    url = bars_url(query.row[0]) if query.picture is None else picture_url(query.picture)
    return RetrievalResults(
        titled("Retrieval", f"nearest to {query.name}"), [url, query.name, ""], rows
    )


def _id(split: Split, sample: int) -> str:
    return "" if split.dataset.ids is None else split.name(sample)


def _tile(split: Split, sample: int, verdict: str = "", number: int | None = None) -> list[object]:
    return [sample_url(split, sample), split.label(sample), verdict, number, _id(split, sample)]


def _scored_row(split: Split, title: str, found: np.ndarray, query: int) -> list[object]:
    right = split.codes[found] == split.codes[query]
    tiles = [
        _tile(split, i, "right" if is_right else "wrong", int(split.rows[i]))
        for i, is_right in zip(found, right, strict=True)
    ]
    return [title, f"{right.sum()} of {len(found)} right", tiles]
