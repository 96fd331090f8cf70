"""Samples and colours, as the browser is given them."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh import palettes

from histolearn.datasets import Dataset
from histolearn.distances.histograms import densified
from histolearn_app.figures import style
from histolearn_app.figures.pictures import bars_url, picture_url

_CLASS_COLOURS = (
    *(style.BLUE, style.ORANGE, style.GREEN, style.RED, style.SKY, style.PINK),
    *("#7b3fbf", "#c9c11a", "#7a4a21", "#e8177d", "#1b6b5a", "#9acd6b", "#2b2f9e", "#f4a6a0"),
)
_MOST_BINS_LISTED, _MOST_FACTS, _LONGEST_TEXT = 5000, 6, 1500


def packed(numbers: Any) -> str:
    """As 32-bit integers in base 64: Bokeh would take longer over a list than the answer does."""
    return base64.b64encode(np.asarray(numbers).astype("<i4").tobytes()).decode()


def packed_places(places: np.ndarray) -> str:
    """From 0 to a million on either axis."""
    shifted = places - places.min(axis=0)
    spans = shifted.max(axis=0)
    return packed(1e6 * np.where(spans > 0, shifted / np.where(spans > 0, spans, 1), 0.5))


def legend_of(names: Sequence[str]) -> list[list[str]]:
    return [[name, _CLASS_COLOURS[i % len(_CLASS_COLOURS)]] for i, name in enumerate(names)]


def names_of(dataset: Dataset) -> list[str]:
    return list(dataset.ids or (f"sample {row + 1}" for row in range(dataset.X.shape[0])))


def look_of(dataset: Dataset, row: int, size: int = 96) -> dict[str, str]:
    """A sample's image, or its text, or else its bars."""
    if dataset.pictures is not None:
        return {"url": picture_url(dataset.pictures[row], size)}
    if dataset.raw is not None and isinstance(text := dataset.raw[row], str):
        return {"text": text[:_LONGEST_TEXT] + ("…" if len(text) > _LONGEST_TEXT else "")}
    return {"url": bars_url(densified(dataset.X[[row]])[0])}


def facts_of(dataset: Dataset, row: int) -> list[str]:
    """What there is to know a row of a table by."""
    if dataset.pictures is not None or dataset.raw is not None:
        return []
    about = {} if dataset.about is None or dataset.about.empty else dataset.about.iloc[row]
    facts = [f"{name}: {value}" for name, value in about.items() if not pd.isna(value)]
    values, bins = densified(dataset.X[[row]])[0], _bin_names(dataset)
    largest = [i for i in np.argsort(-values, kind="stable")[:_MOST_FACTS] if values[i]]
    listed = ", ".join(f"{bins[i]} ({values[i]:.4g})" for i in largest)
    return [*facts[:_MOST_FACTS], f"Largest: {listed}" if largest else "All its values are 0."]


def _bin_names(dataset: Dataset) -> Sequence[str]:
    return dataset.feature_names or [f"bin {i}" for i in range(dataset.X.shape[1])]


def _side_columns(dataset: Dataset) -> list[str]:
    return [] if dataset.about is None else list(map(str, dataset.about.columns))


def column_names(dataset: Dataset) -> list[str]:
    return [*_side_columns(dataset), *_bin_names(dataset)[:_MOST_BINS_LISTED]]


def colouring(dataset: Dataset, column: int) -> dict[str, Any]:
    """A code for each sample, or -1, and each code's name and colour. See `column_names`."""
    n_side = len(_side_columns(dataset))
    if column < n_side and dataset.about is not None:
        cells = dataset.about.iloc[:, column].astype(object).replace("", None)
    else:
        cells = pd.Series(densified(dataset.X[:, [column - n_side]]).ravel())
    numbers = pd.to_numeric(cells, errors="coerce").replace([np.inf, -np.inf], np.nan)
    if numbers.count() == cells.count() and numbers.nunique() > len(_CLASS_COLOURS):
        ranges = pd.qcut(numbers, 6, duplicates="drop")
        if len(ranges.cat.categories) < 3:  # most of a bin's values are often 0
            ranges = pd.cut(numbers, 6)
        codes = ranges.cat.remove_unused_categories().cat.codes
        ends = numbers[codes >= 0].groupby(codes).agg(["min", "max"]).to_numpy()
        names = [f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}" for low, high in ends]
        legend = [list(pair) for pair in zip(names, palettes.viridis(len(names)), strict=True)]
    else:
        is_number = numbers.count() == cells.count()
        codes, values = pd.factorize(numbers if is_number else cells.map(str, "ignore"), sort=True)
        legend = legend_of([f"{value:.10g}" if is_number else value for value in values])
    return {"column": column, "codes": packed(codes), "legend": legend}
