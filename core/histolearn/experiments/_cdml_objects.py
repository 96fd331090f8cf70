"""The CDML paper's experiments on the four sets of office objects, and its plot of the losses."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from histolearn.experiments._cells import Entrant, entrant
from histolearn.experiments._claims import averaged_over_x, beats, in_each_panel
from histolearn.experiments._design import (
    DataSource,
    Design,
    Outcomes,
    Place,
    Sample,
    errors,
    repeated,
)
from histolearn.experiments._records import Claim
from histolearn.learners.simplex.losses import hinge_and_slope, logistic_and_slope

_SETS = ("dslr", "webcam", "amazon", "caltech")
_SIZES = (5, 10, 15, 20)
_MARGINS = (0.01, 0.02, 0.03, 0.04, 0.05, 0.1, 0.15, 0.2)
_AXES, _SWEEP_ITERATIONS = 200, 60
_QUICK_MARGIN = 0.05

# The paper's means and ± figures, a pair for each column.
_TABLE_2 = {
    "χ²": ((22.2, 1.8), (13.0, 1.2), (34.3, 1.0), (58.8, 1.1)),
    "QCS": ((25.6, 2.7), (19.4, 1.1), (33.9, 2.0), (57.2, 1.2)),
    "QCN": ((27.8, 4.1), (17.5, 2.1), (34.5, 1.5), (56.1, 1.2)),
    "ITML": ((25.0, 3.0), (12.4, 1.6), (31.6, 1.2), (52.2, 2.1)),
    "LMNN": ((28.9, 1.6), (15.8, 3.0), (31.8, 1.4), (50.9, 1.4)),
    "GB-LMNN": ((22.9, 2.7), (12.4, 0.9), (29.6, 1.7), (49.8, 1.0)),
    "χ²-LMNN": ((20.6, 1.1), (8.3, 0.9), (23.7, 0.8), (46.5, 1.1)),
    "CDML": ((16.7, 4.2), (5.9, 2.3), (20.8, 3.2), (42.2, 2.4)),
}
_TABLE_3 = {
    "Euclidean": ((52.8, 1.6), (38.4, 3.0), (31.2, 2.8), (27.4, 1.5)),
    "χ²": ((37.6, 3.2), (23.3, 3.1), (14.1, 3.4), (10.3, 3.6)),
    "χ²-LMNN": ((31.9, 2.4), (23.2, 1.4), (19.7, 3.2), (19.0, 1.9)),
    "CDML": ((24.8, 2.2), (14.5, 2.1), (10.1, 2.6), (6.3, 3.2)),
}

_SPLITS = (
    "3-NN error over 5 random splits, each of which trains on 80 % of every class. The features "
    "are the paper's, but not the splits."
)
_LAMBDA = "CDML has μ = 0.5, β = 50 and λ = 0."
_PCA = f"The Mahalanobis learners see at most {_AXES} principal axes of the training rows."
_MARGIN = (
    "χ²-LMNN chooses among eight margins from 0.01 to 0.2, by the error on a held-out fifth of "
    "its training rows."
)
_FIXED_MARGIN = f"χ²-LMNN does not choose its margin, which is {_QUICK_MARGIN}."
_FEWER_SPLITS = "3 splits instead of 5."


def _runs(quick: bool) -> int:
    return 3 if quick else 5


def _learners(r: int | None, quick: bool) -> dict[str, Entrant]:
    return {
        "LMNN": entrant("lmnn", _AXES, n_components=r),
        "GB-LMNN": entrant("gblmnn", _AXES, n_components=r),
        "χ²-LMNN": entrant("chi2lmnn", n_components=r, margin=_QUICK_MARGIN if quick else "auto"),
        "CDML": entrant("cdml", n_components=r),
    }


def _printed(table: dict[str, tuple], columns: tuple[str, ...]) -> dict[Place, tuple[float, float]]:
    return {
        ("", label, column): pair
        for label, row in table.items()
        for column, pair in zip(columns, row, strict=True)
    }


def _wins_each_column(text: str, samples: DataSource) -> Iterator[Claim]:
    by_column: DataSource = {
        (str(x), label, ""): sample for (_, label, x), sample in samples.items()
    }
    return in_each_panel(text, by_column, "CDML")


def table2(quick: bool) -> Design:
    learners = _learners(None, quick)
    methods = {
        "χ²": entrant("chi2"),
        "QCS": entrant("qcs", ground_distance="intersection"),
        "QCN": entrant("qcn", ground_distance="intersection"),
        "ITML": entrant("itml", _AXES),
        **{label: learners[label] for label in ("LMNN", "GB-LMNN", "χ²-LMNN")},
        "χ²-LMNN (projection)": entrant("chi2lmnn", solver="projected", margin=_QUICK_MARGIN),
        "CDML": learners["CDML"],
    }

    def judge(samples: DataSource) -> Iterator[Claim]:
        papers_rows = {at: sample for at, sample in samples.items() if at[1] in _TABLE_2}
        return _wins_each_column("CDML has the lowest error on {}", papers_rows)

    return Design(
        cells={
            ("", label, data): repeated(data, own, "80/20", _runs(quick))
            for label, own in methods.items()
            for data in _SETS[: 3 if quick else 4]
        },
        measure=errors,
        judge=judge,
        printed=_printed(_TABLE_2, _SETS),
        notes=(
            _SPLITS,
            "The paper quotes all rows but CDML's from Kedem et al. 2012, whose ± figures are "
            "standard errors. Here all rows are measured, and ± is the standard deviation, which "
            "over 5 splits is 2.2 times the standard error.",
            _LAMBDA,
            _MARGIN,
            f"The projected variant of χ²-LMNN, at the margin {_QUICK_MARGIN}, is not in the "
            "paper's table, and so not in its claims.",
            _PCA,
            "As in Kedem et al., QCS and QCN take the similarity of two bins from histogram "
            "intersection, read here as that of their columns in the training rows.",
        ),
        cuts=(_FEWER_SPLITS, "caltech is left out.", _FIXED_MARGIN) if quick else (),
    )


def table3(quick: bool) -> Design:
    learned = {label: _learners(80, quick)[label] for label in ("χ²-LMNN", "CDML")}
    methods = {"Euclidean": entrant("euclidean"), "χ²": entrant("chi2")} | learned
    return Design(
        cells={
            ("", label, f"{size}-train"): repeated("webcam", own, "per class", _runs(quick), size)
            for label, own in methods.items()
            for size in _SIZES
        },
        measure=errors,
        judge=partial(_wins_each_column, "CDML has the lowest error in the column {}"),
        printed=_printed(_TABLE_3, tuple(f"{size}-train" for size in _SIZES)),
        notes=(
            "3-NN error on webcam at r = 80, with 5 to 20 random rows of each class to train and "
            "the rest to test, over 5 splits. The features are the paper's, but not the splits.",
            _LAMBDA,
            _MARGIN,
        ),
        cuts=(_FEWER_SPLITS, _FIXED_MARGIN) if quick else (),
    )


def fig7(quick: bool) -> Design:
    text = "CDML has the lowest error at every r on {}"
    return Design(
        cells={
            (data, label, r): repeated(data, own, "80/20", _runs(quick))
            for data in _SETS[: 3 if quick else 4]
            for r in (10, 20, 40, 80)
            for label, own in _learners(r, quick).items()
        },
        measure=errors,
        judge=lambda samples: in_each_panel(text, samples, "CDML", at="r = {}"),
        notes=(_SPLITS, _LAMBDA, _MARGIN, _PCA),
        cuts=(_FEWER_SPLITS, "caltech is left out.", _FIXED_MARGIN) if quick else (),
    )


def fig8(quick: bool) -> Design:
    def methods(margin: float) -> dict[str, Entrant]:
        short = partial(entrant, axes=None, n_components=20, max_iter=_SWEEP_ITERATIONS)
        lmnn = partial(short, "chi2lmnn", margin=margin)
        return {
            "χ²-LMNN (soft-max)": lmnn(),
            "χ²-LMNN (projection)": lmnn(solver="projected"),
            "χ²-LMNN (dynamic)": lmnn(solver="projected", targets="dynamic"),
            "CDML-Margin": short("cdml", loss="hinge", margin=margin),
            "CDML": short("cdml"),
        }

    def judge(samples: DataSource) -> Iterator[Claim]:
        mean = averaged_over_x(samples)
        text = "The logistic loss beats the hinge on {}, on average over the margins"
        yield from in_each_panel(text, mean, "CDML", ["CDML-Margin"])
        text = "CDML beats the four methods with a margin, at every margin and on every set"
        placed: DataSource = {
            (data, label, f"{x} on {data}"): s for (data, label, x), s in samples.items()
        }
        yield beats(text, placed, "CDML", at="margin {}")
        text = "χ²-LMNN errs less by projection than by soft-max on {}, on average over the margins"
        yield from in_each_panel(text, mean, "χ²-LMNN (projection)", ["χ²-LMNN (soft-max)"])

    cuts = (_FEWER_SPLITS, "caltech is left out.", "Only the margins 0.01, 0.05 and 0.2.")
    return Design(
        cells={
            (data, label, margin): repeated(data, own, "80/20", _runs(quick))
            for data in _SETS[: 3 if quick else 4]
            for margin in ((0.01, 0.05, 0.2) if quick else _MARGINS)
            for label, own in methods(margin).items()
        },
        measure=errors,
        judge=judge,
        notes=(
            _SPLITS,
            _LAMBDA,
            f"r = 20, and every method stops after {_SWEEP_ITERATIONS} iterations instead of the "
            "default 100. CDML has no margin, so its line is level.",
        ),
        cuts=cuts if quick else (),
    )


def fig9(quick: bool) -> Design:
    def curves(_: Outcomes) -> DataSource:
        rho = np.linspace(-0.1, 0.1, 41).round(3)
        losses = {"logistic, β = 50": logistic_and_slope(rho, beta=50.0)[0]}
        for margin in (0.01, 0.05):
            losses[f"hinge, margin {margin}"] = hinge_and_slope(rho, margin=margin)[0]
        return {
            ("", label, float(x)): Sample(np.array([value], float))
            for label, values in losses.items()
            for x, value in zip(rho, values, strict=True)
        }

    return Design(
        cells={},
        measure=curves,
        judge=lambda _: (),
        notes=("The loss functions that training uses. Figure 8 tests which is better.",),
    )
