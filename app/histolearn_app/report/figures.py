"""The report's figures. Each returns SVG whose words are text."""

from collections.abc import Sequence
from io import StringIO
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import rankdata
from sklearn.metrics import confusion_matrix, roc_curve

from histolearn.distances.histograms import densified
from histolearn.evaluation.holdout import comparable_rows
from histolearn.study.bins import LEADERS
from histolearn.study.findings import Findings
from histolearn_app.figures import style
from histolearn_app.figures.samples import shortened

MOST_CLASSES = 28  # that colours and shapes tell apart
_LONGEST_NAME, _LONGEST_BIN, _MOST_CURVES, _CALIBRATION_BINS = 28, 48, 6, 8
# Users' names are no formulas.
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "svg.hashsalt": "1",
}


def _svg(figure: Figure) -> str:
    text = StringIO()
    figure.savefig(
        text,
        format="svg",
        bbox_inches="tight",
        metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"]),
    )
    return text.getvalue()


def _name(name: object, most: int = _LONGEST_NAME) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return shortened(printable, most)


def _axes(width: float, height: float, **labels: str) -> Any:
    axes = Figure((width, height)).add_subplot(**labels)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _legend(axes: Any, handles: Sequence[Any], names: Sequence[object], **options: Any) -> None:
    axes.legend(handles, list(map(_name, names)), frameon=False, fontsize=8, **options)


def _diagonal(**labels: str) -> Any:
    axes = _axes(3.7, 3.5, **labels)
    axes.plot([0, 1], [0, 1], color=style.GREY, linestyle=":", linewidth=1)
    return axes


@mpl.rc_context(_SETTINGS)
def roc_of_methods(findings: Findings) -> str:
    """The mean of the classes' curves or, of two classes, the second one's."""
    axes = _diagonal(xlabel="false positive rate", ylabel="true positive rate")
    grid, results, lines = np.linspace(0, 1, 401), findings.results[:7], []
    for result, (color, _, _) in zip(
        results, style.class_looks([r.label for r in results]), strict=True
    ):
        present, (truth, chances) = np.unique(result.codes), result.tests
        curves = [
            np.interp(grid, *roc_curve(truth == code, chances[:, code])[:2])
            for code in (present[1:] if len(present) == 2 else present)
        ]
        lines += axes.plot([0, *grid], [0, *np.mean(curves, axis=0)], color=color)
    names = [f"{r.label} ({findings.table.loc[r.label, 'auc']:.2f})" for r in results]
    _legend(axes, lines, names, loc="lower right", title="AUC")
    return _svg(axes.figure)


@mpl.rc_context(_SETTINGS)
def roc_of_classes(findings: Findings) -> str:
    """The largest classes, each against the rest."""
    axes = _diagonal(xlabel="false positive rate", ylabel="true positive rate")
    truth, chances = findings.shown.tests
    largest = pd.Series(truth).value_counts().index[:_MOST_CURVES]
    names, lines = findings.trials.classes[largest], []
    for code, (color, _, _) in zip(largest, style.class_looks(list(names)), strict=True):
        lines += axes.plot(*roc_curve(truth == code, chances[:, code])[:2], color=color)
    _legend(axes, lines, list(names), loc="lower right")
    return _svg(axes.figure)


def calibration_table(findings: Findings) -> pd.DataFrame:
    shown = findings.shown
    samples = pd.DataFrame(
        {
            "probability": shown.probabilities.max(axis=1),
            "right": shown.probabilities.argmax(axis=1) == shown.codes,
        }
    )
    n_bins = max(1, min(_CALIBRATION_BINS, len(samples) // 20))
    bins = (rankdata(samples["probability"], "min") - 1) * n_bins // len(samples)
    grouped = samples.groupby(bins)
    return grouped.mean().round(3).assign(samples=grouped.size())


@mpl.rc_context(_SETTINGS)
def calibration(findings: Findings) -> str:
    table = calibration_table(findings)
    axes = _diagonal(xlabel="probability given to the label", ylabel="share that is right")
    smoothed = (table["right"] * table["samples"] + 1) / (table["samples"] + 2)
    reach = 1.96 * np.sqrt(smoothed * (1 - smoothed) / table["samples"])
    bars = [np.minimum(reach, table["right"]), np.minimum(reach, 1 - table["right"])]
    axes.errorbar(
        table["probability"],
        table["right"],
        bars,
        fmt="o-",
        color=style.BLUE,
        markersize=4,
        linewidth=1,
    )
    return _svg(axes.figure)


def confusion_table(findings: Findings) -> pd.DataFrame:
    shown, classes = findings.shown, findings.trials.classes
    counts = confusion_matrix(
        shown.codes, shown.probabilities.argmax(axis=1), labels=range(len(classes))
    )
    return pd.DataFrame(counts, pd.Index(classes, name="label"), classes)


@mpl.rc_context(_SETTINGS)
def confusions(findings: Findings) -> str:
    table = confusion_table(findings)
    largest = np.sort(np.argsort(-table.sum(axis=1).to_numpy(), kind="stable")[:40])
    counts, names = (
        table.to_numpy()[np.ix_(largest, largest)],
        list(map(_name, table.index[largest])),
    )
    side = min(8, 1.8 + 0.27 * len(names))
    axes = _axes(side, side, xlabel="predicted", ylabel="label")
    shares = counts / np.maximum(table.sum(axis=1).to_numpy()[largest, None], 1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.55 else "black"
        axes.text(
            column + 0.5,
            row + 0.5,
            counts[row, column],
            ha="center",
            va="center",
            color=ink,
            size=7 if len(names) > 10 else 9,
        )
    axes.set_xticks(
        np.arange(len(names)) + 0.5, names, rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.invert_yaxis()
    return _svg(axes.figure)


@mpl.rc_context(_SETTINGS)
def ordination(findings: Findings, column: pd.Series) -> str:
    """`column` colours the points. It has a value for each row of the data set."""
    places, shares = findings.ordination.places, findings.ordination.shares
    first, second = (f"PCo {axis + 1} ({100 * shares[axis]:.1f} %)" for axis in (0, 1))
    axes, values = (
        _axes(5.4, 4.4, xlabel=first, ylabel=second),
        column.iloc[findings.ordination.rows],
    )
    dots = {"s": 22 if len(places) < 400 else 9, "linewidths": 0, "alpha": 0.8}
    if pd.api.types.is_float_dtype(values) and values.nunique() > 6:
        points = axes.scatter(*places[:, :2].T, c=values, **dots)
        axes.figure.colorbar(points, label=_name(column.name)).solids.set_rasterized(False)
        return _svg(axes.figure)
    levels = sorted(values.value_counts().index[:MOST_CLASSES], key=str)
    is_other = ~values.isin(levels)
    others = axes.scatter(*places[is_other, :2].T, color="#cccccc", **dots)
    groups = [
        axes.scatter(
            *places[values == level, :2].T,
            color=color,
            marker=style.MATPLOTLIB_MARKERS[shape],
            **dots,
        )
        for color, shape, level in style.class_looks(levels)
    ]
    if is_other.any():
        groups.append(others)
        levels.append("(other or unknown)" if values.isna().any() else "(others)")
    _legend(
        axes,
        groups,
        levels,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        title=_name(column.name),
        ncols=1 + len(levels) // 20,
    )
    return _svg(axes.figure)


@mpl.rc_context(_SETTINGS)
def heatmap_of_bins(findings: Findings) -> str:
    """Each class's mean rank in each of the leading bins, among all samples."""
    leaders, trials = findings.bins.head(LEADERS), findings.trials
    values = densified(comparable_rows(trials.dataset)[:, leaders.index.to_numpy()])
    percentiles = pd.DataFrame(100 * (rankdata(values, axis=0) - 0.5) / len(values))
    largest = np.sort(np.argsort(-trials.class_sizes, kind="stable")[:40])
    means = percentiles.groupby(trials.codes).mean().iloc[largest].to_numpy().T
    order = np.argsort(means.argmax(axis=1), kind="stable")
    axes = _axes(min(9, 2 + 0.3 * len(largest)), 1 + 0.22 * len(leaders))
    cells = axes.pcolormesh(means[order], cmap="RdBu_r", vmin=0, vmax=100)
    axes.figure.colorbar(cells, label="mean percentile").solids.set_rasterized(False)
    axes.set_xticks(
        np.arange(len(largest)) + 0.5,
        list(map(_name, trials.classes[largest])),
        rotation=45,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set_yticks(
        np.arange(len(leaders)) + 0.5,
        [_name(name, _LONGEST_BIN) for name in leaders["short_name"].iloc[order]],
    )
    axes.invert_yaxis()
    return _svg(axes.figure)
