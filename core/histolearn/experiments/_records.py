"""What a run reports."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Kind = Literal["table", "lines", "bars", "boxes"]
Verdict = Literal["held", "not held", "within the noise"]

COLUMNS = ("panel", "method", "x", "mean", "std", "n", "paper", "paper_std", "min", "values")


@dataclass(frozen=True)
class Progress:
    """`done` cells of `total` have ended, and `what` names the latest."""

    done: int
    total: int
    what: str


@dataclass(frozen=True)
class Claim:
    """A paper's claim, the verdict of a paired test on it, and a sentence of evidence."""

    text: str
    verdict: Verdict
    evidence: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """One table or figure of a paper, as measured here.

    Attributes
    ----------
    name, title, paper : str
    table : DataFrame
        A row for each `panel`, `method` and `x`. `values` holds each split's figure, and `mean`,
        `std`, `min` and `n` sum them up. `paper` and `paper_std` are NaN where the paper prints
        no number. `panel` is "" if there is only one, and `x` is "" for bars and boxes.
    kind : {"table", "lines", "bars", "boxes"}
        How to show it: with `x` as the columns, or as a plot for each panel.
    x_label, y_label : str
    claims : tuple of Claim
    notes : tuple of str
        The protocol, and where the data differs from the paper's.
    cuts : tuple of str
        What a quick run left out.
    error : str
        Why the experiment failed, in which case the table is empty; otherwise "".
    """

    name: str
    title: str
    paper: str
    table: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=list(COLUMNS)), repr=False
    )
    kind: Kind = "table"
    x_label: str = ""
    y_label: str = ""
    claims: tuple[Claim, ...] = ()
    notes: tuple[str, ...] = ()
    cuts: tuple[str, ...] = ()
    error: str = ""
