"""The report's files: its page, its figures and its tables."""

import warnings
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment

from histolearn.evaluation.comparison import VERDICT_WORDS
from histolearn.evaluation.holdout import holds_counts, plain_distance
from histolearn.evaluation.methods import label_of
from histolearn.io.export import table_csv
from histolearn.models.samples import ids_of
from histolearn.study.bins import LEADERS
from histolearn.study.confounders import levels_of
from histolearn.study.findings import Findings
from histolearn_app.figures.pictures import picture_url
from histolearn_app.report import figures

MARK = b'<meta name="generator" content="histolearn report">'
_MOST_COLOURINGS, _MOST_SUSPECTS = 30, 15
_LIBRARIES = ("histolearn", "scikit-learn", "numpy", "scipy")


@dataclass(frozen=True, eq=False)
class SecondScores:
    name: str
    notes: Sequence[str]
    scores: pd.DataFrame
    sentence: str
    class_sizes: Mapping[str, int]


def report_files(
    findings: Findings, command: str, second: SecondScores | None = None, *, links: bool = True
) -> dict[str, bytes]:
    """By name. The page holds its figures itself, and `links` to the files beside it."""
    dataset, classes = findings.dataset, findings.trials.classes
    colourings = [pd.Series(classes[findings.trials.codes].astype(str), name="class")]
    for _, column in (pd.DataFrame() if dataset.about is None else dataset.about).items():
        if column.nunique() > 1 and (
            levels_of(column) is not None or column.name == findings.trials.groups_name
        ):
            colourings.append(column)
    colourings = colourings[:_MOST_COLOURINGS]
    with warnings.catch_warnings(action="ignore"):  # of letters that the default font lacks
        drawn = {
            "roc": figures.roc_of_methods(findings),
            "roc-classes": figures.roc_of_classes(findings),
            "calibration": figures.calibration(findings),
            "confusions": figures.confusions(findings),
            "bins": figures.heatmap_of_bins(findings),
        }
        for place, column in enumerate(colourings):
            drawn[f"ordination-{place}" if place else "ordination"] = figures.ordination(
                findings, column
            )
    ordination = findings.ordination
    tables = {
        "methods": _flat(findings.table.drop(columns=["retrieval", "errors", "class_errors"])),
        "predictions": findings.predictions(),
        "confusions": figures.confusion_table(findings),
        "calibration": figures.calibration_table(findings),
        "ordination": pd.DataFrame(
            {
                "id": np.array(ids_of(dataset))[ordination.rows],
                "PCo1": ordination.places[:, 0],
                "PCo2": ordination.places[:, 1],
            }
        ),
        "bins": findings.bins,
        "suspects": findings.suspects,
        "confounders": findings.confounders,
    }
    if second is not None:
        tables["test"] = _flat(second.scores)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"within": _with_interval, "p": _p_value}
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    pictures, bin_pictures = dataset.pictures, dataset.bin_pictures
    page = template.render(
        findings=findings,
        dataset=dataset,
        table=findings.table,
        trials=findings.trials,
        verdict_words=VERDICT_WORDS,
        second=second,
        links=links,
        untested=np.delete(classes, findings.shown.codes).tolist(),
        is_retested=len(findings.shown.tests[0]) > len(findings.shown.rows),
        figures={
            name: f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
            for name, svg in drawn.items()
        },
        colourings=[column.name for column in colourings],
        leaders=findings.bins.head(LEADERS),
        suspects=findings.suspects.head(_MOST_SUSPECTS),
        picture=None if pictures is None else lambda row: picture_url(pictures[row]),
        bin_picture=None
        if bin_pictures is None
        else lambda place: picture_url(bin_pictures[place]),
        calibration=_on_calibration(tables["calibration"]),
        distance=label_of(plain_distance(dataset)),
        counts=holds_counts(dataset),
        versions=", ".join(
            [*(f"{name} {version(name)}" for name in _LIBRARIES), f"Python {python_version()}"]
        ),
        command=command,
    )
    return {
        "index.html": page.encode(errors="replace"),
        **{f"{name}.svg": svg.encode(errors="replace") for name, svg in drawn.items()},
        **{
            f"{name}.csv": table_csv(table).encode("utf-8-sig", "replace")
            for name, table in tables.items()
        },
    }


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """Each interval as two columns."""
    table = table.copy()
    for name in [name for name in table if name.endswith("_interval")]:
        ends = [cell if isinstance(cell, tuple) else (np.nan, np.nan) for cell in table.pop(name)]
        stem = name.removesuffix("_interval")
        table[[f"{stem}_low", f"{stem}_high"]] = np.array(ends)
    return table


def _with_interval(row: Any, name: str, digits: int) -> str:
    if pd.isna(row.get(name)):
        return "–"
    low, high = row[f"{name}_interval"]
    return f"{row[name]:.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def _p_value(p: float) -> str:
    return f"{p:.3f}" if p >= 0.001 else f"{p:.0e}" if p > 1e-300 else "< 1e-300"


def _on_calibration(table: pd.DataFrame) -> str:
    given, right = np.average(table[["probability", "right"]], axis=0, weights=table["samples"])
    gap = np.average(abs(table["probability"] - table["right"]), weights=table["samples"])
    return (
        f"The labels' mean probability is {given:.2f}, and {right:.2f} of them are right. "
        f"The points lie {gap:.2f} from the diagonal on average."
    )
