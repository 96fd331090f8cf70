"""The CDML paper's experiments on corel: one split, with 50 queries."""

from collections.abc import Iterator, Mapping

import numpy as np

from histolearn.evaluation.protocols import QUERY_PLACES
from histolearn.evaluation.retrieval import correct_so_far
from histolearn.experiments._cells import Cell, Entrant, entrant
from histolearn.experiments._claims import averaged_over_x, in_each_panel
from histolearn.experiments._design import DataSource, Design, Outcomes, Place, Sample, repeated
from histolearn.experiments._records import Claim

_DESCRIPTORS = ("SIFT", "CSIFT")
_AXES, _TIMINGS = 200, 3
_LEARNED = {
    "ITML": entrant("itml", _AXES),
    "LMNN": entrant("lmnn", _AXES),
    "GB-LMNN": entrant("gblmnn", _AXES),
    "CDML": entrant("cdml", lam=1.0),
}

_DATA = (
    "The paper's 773 images, with the 1st, 10th, 20th, 30th and 40th of each class as queries. "
    "Its descriptors are not published. These are computed from the images, shrunk to 128 pixels, "
    "so the figures compare methods with each other, not with the paper."
)
_SPREAD = "The spread is over five groups of ten queries; the tests pair all 50 queries."
_TIME = f"Processor time on one thread, over {_TIMINGS} fits. It depends on the machine."
_SOLVERS = "Both solvers have λ = 0, the same step rule and at most 100 iterations."
_LEARNERS = (
    f"CDML has full rank and λ = 1. The Mahalanobis learners see {_AXES} principal axes of the "
    "training rows."
)
_GROUND = "QCS, QCN and EMD use the distance between grid cells and orientations, with a threshold."
_NO_EMD = ("EMD is left out.",)
_FEWER_RANKS = ("Only r = 10, 40 and 160.",)


def _cells(
    methods: Mapping[tuple[str, str | float], Entrant], runs: int = 1
) -> dict[Place, list[Cell]]:
    return {
        (descriptor, label, x): repeated(f"corel {descriptor}", own, "queries", runs)
        for descriptor in _DESCRIPTORS
        for (label, x), own in methods.items()
    }


def _solvers(quick: bool) -> dict[tuple[str, str | float], Entrant]:
    return {
        (label, r): entrant("cdml", n_components=r, solver=solver)
        for label, solver in {"projection": "projected", "soft-max": "softmax"}.items()
        for r in ((10, 40, 160) if quick else (10, 20, 40, 80, 160))
    }


def _all_methods(quick: bool) -> dict[tuple[str, str | float], Entrant]:
    plain = {"χ²": "chi2", "QCS": "qcs", "QCN": "qcn"}
    if not quick:
        plain["EMD"] = "emd"
    methods = {label: entrant(name) for label, name in plain.items()} | _LEARNED
    return {(label, ""): own for label, own in methods.items()}


def _seconds(outcomes: Outcomes) -> DataSource:
    return {
        place: Sample(np.array([outcome["seconds"] for outcome in own]))
        for place, own in outcomes.items()
    }


def _query_errors(outcomes: Outcomes) -> DataSource:
    return {
        place: Sample(100.0 * own[0]["wrong"], groups=len(QUERY_PLACES))
        for place, own in outcomes.items()
    }


def _retrieved(outcomes: Outcomes) -> DataSource:
    return {
        (panel, label, count): Sample(correct.astype(float), groups=len(QUERY_PLACES))
        for (panel, label, _), own in outcomes.items()
        for count, correct in enumerate(correct_so_far(own[0]["correct"]).T, 1)
    }


def fig2(quick: bool) -> Design:
    text = "Projection trains faster than soft-max at every r on {}"
    return Design(
        cells=_cells(_solvers(quick), _TIMINGS),
        measure=_seconds,
        judge=lambda samples: in_each_panel(text, samples, "projection", unit=" s", at="r = {}"),
        notes=(_DATA, _SOLVERS, _TIME),
        cuts=_FEWER_RANKS if quick else (),
    )


def fig3(quick: bool) -> Design:
    text = "Projection errs less than soft-max on {}, on average over r"
    return Design(
        cells=_cells(_solvers(quick)),
        measure=_query_errors,
        judge=lambda samples: in_each_panel(text, averaged_over_x(samples), "projection"),
        notes=(_DATA, _SOLVERS, _SPREAD),
        cuts=_FEWER_RANKS if quick else (),
    )


def fig4(quick: bool) -> Design:
    def judge(samples: DataSource) -> Iterator[Claim]:
        last = max(x for _, _, x in samples)
        ends = {(panel, label, ""): s for (panel, label, x), s in samples.items() if x == last}
        texts = {
            "SIFT": f"CDML finds the most correct images among {last} on SIFT",
            "CSIFT": f"CDML finds more correct images among {last} than all but GB-LMNN on CSIFT",
        }
        del ends["CSIFT", "GB-LMNN", ""]
        for panel, text in texts.items():
            own: DataSource = {place: sample for place, sample in ends.items() if place[0] == panel}
            yield from in_each_panel(text, own, "CDML", higher=True, unit="")

    return Design(
        cells=_cells(_all_methods(quick)),
        measure=_retrieved,
        judge=judge,
        notes=(_DATA, _LEARNERS, _GROUND, _SPREAD),
        cuts=_NO_EMD if quick else (),
    )


def fig5(quick: bool) -> Design:
    text = "CDML trains faster than GB-LMNN on {}"
    return Design(
        cells=_cells({(label, ""): own for label, own in _LEARNED.items()}, _TIMINGS),
        measure=_seconds,
        judge=lambda samples: in_each_panel(text, samples, "CDML", ["GB-LMNN"], unit=" s"),
        notes=(
            _DATA,
            _LEARNERS,
            _TIME,
            "The times leave out the PCA, and are of this library's code, not of the authors'.",
        ),
    )


def fig6(quick: bool) -> Design:
    return Design(
        cells=_cells(_all_methods(quick)),
        measure=_query_errors,
        judge=lambda samples: in_each_panel("CDML has the lowest error on {}", samples, "CDML"),
        notes=(_DATA, _LEARNERS, _GROUND, _SPREAD),
        cuts=_NO_EMD if quick else (),
    )
