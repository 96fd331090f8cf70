"""The figures of a comparison. `table` holds the methods that have a result, best first."""

import numpy as np
import pandas as pd

from histolearn_app.figures.methods import Looks, around, box_plots, error_bars, in_rows, markers
from histolearn_app.figures.scene import Line, Scene

_SHORTEST_TIME = 1e-4  # a log axis has no zero


def error_boxes(table: pd.DataFrame, looks: Looks) -> Scene:
    colors, samples = [looks[method][0] for method in table.index], list(table["errors"])
    tips = [
        {
            "method": method,
            "median": f"{np.median(errors):.1f} %",
            "range": f"{min(errors):.1f} to {max(errors):.1f} %",
        }
        for method, errors in zip(table.index, samples, strict=True)
    ]
    dots = [
        markers(errors, row, (colors[row], "circle"), 0.35) for row, errors in enumerate(samples)
    ]
    layers = [*box_plots(samples, colors, tips), *dots]
    return in_rows(list(table.index), around(np.concatenate(samples)), layers, "error, %")


def error_against_time(table: pd.DataFrame, looks: Looks) -> Scene:
    """The time axis is logarithmic: a unit of x is a decade."""
    seconds = np.maximum(table["fit_time"] + table["search_time"], _SHORTEST_TIME)
    first = int(np.floor(np.log10(seconds.min() / 1.3)))
    last = int(np.ceil(np.log10(seconds.max() * 1.3)))
    x = np.log10(seconds) - first
    error, spread = table["error"], table["error_std"].fillna(0)
    low, high = (error - spread).clip(0), error + spread
    bars, marks = [], []
    for method in table.index:
        tips = {
            "method": method,
            "error": f"{error[method]:.1f} %",
            "time": f"{seconds[method]:.3f} s",
        }
        bars.append(error_bars(x[method], low[method], high[method], looks[method][0]))
        marks.append(markers(x[method], error[method], looks[method], 0.9, tips))
    return Scene(
        (0, last - first),
        around([low, high]),
        [*bars, *marks],
        x_label="seconds to fit and search",
        y_label="error, %",
        x_ticks=[f"{10.0**decade:g}" for decade in range(first, last + 1)],
    )


def retrieval_curves(table: pd.DataFrame, looks: Looks) -> Scene:
    counts = np.arange(1, len(table["retrieval"].iloc[0]) + 1)
    lines, ends = [], []
    for method, correct in zip(table.index, table["retrieval"], strict=True):
        lines.append(Line(counts, correct, looks[method][0], tips={"method": method}))
        ends.append(markers(counts[-1], correct[-1], looks[method], 0.75))
    return Scene(
        around(counts),
        around(list(table["retrieval"])),
        [*lines, *ends],
        x_label="number retrieved",
        y_label="correct",
    )
