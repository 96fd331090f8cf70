"""The CDML paper's experiments on corel: one split, with 50 queries."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from histolearn.experiments._cells import QUERY_PLACES, Cell, Method, method
from histolearn.experiments._claims import averaged_over_x, in_each_panel
from histolearn.experiments._plan import Outcomes, Place, Plan, Sample, Samples, repeated
from histolearn.experiments._records import Claim

_DESCRIPTORS = ("SIFT", "CSIFT")
_AXES, _TIMINGS = 200, 3
_LEARNED = {
    "ITML": method("itml", _AXES),
    "LMNN": method("lmnn", _AXES),
    "GB-LMNN": method("gblmnn", _AXES),
    "CDML": method("cdml", lam=1.0),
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


def _cells(methods: Mapping[tuple[str, Any], Method], runs: int = 1) -> dict[Place, list[Cell]]:
    return {
        (descriptor, label, x): repeated(f"corel {descriptor}", own, "queries", runs)
        for descriptor in _DESCRIPTORS
        for (label, x), own in methods.items()
    }


def _solvers(quick: bool) -> dict[tuple[str, Any], Method]:
    return {
        (label, r): method("cdml", n_components=r, solver=solver)
        for label, solver in {"projection": "projected", "soft-max": "softmax"}.items()
        for r in ((10, 40, 160) if quick else (10, 20, 40, 80, 160))
    }


def _all_methods(quick: bool) -> dict[tuple[str, Any], Method]:
    plain = {"χ²": "chi2", "QCS": "qcs", "QCN": "qcn"} | ({} if quick else {"EMD": "emd"})
    methods = {label: method(name) for label, name in plain.items()} | _LEARNED
    return {(label, ""): own for label, own in methods.items()}


def _seconds(outcomes: Outcomes) -> Samples:
    return {
        place: Sample(np.array([outcome["seconds"] for outcome in own]))
        for place, own in outcomes.items()
    }


def _query_errors(outcomes: Outcomes) -> Samples:
    return {
        place: Sample(100.0 * own[0]["wrong"], groups=len(QUERY_PLACES))
        for place, own in outcomes.items()
    }


def _retrieved(outcomes: Outcomes) -> Samples:
    return {
        (panel, label, count): Sample(correct, groups=len(QUERY_PLACES))
        for (panel, label, _), own in outcomes.items()
        for count, correct in enumerate(own[0]["correct"].cumsum(axis=1, dtype=float).T, 1)
    }


def fig2(quick: bool) -> Plan:
    text = "Projection trains faster than soft-max at every r on {}"
    return Plan(
        cells=_cells(_solvers(quick), _TIMINGS),
        measure=_seconds,
        judge=lambda samples: in_each_panel(text, samples, "projection", unit=" s", at="r = {}"),
        notes=(_DATA, _SOLVERS, _TIME),
        cuts=_FEWER_RANKS if quick else (),
    )


def fig3(quick: bool) -> Plan:
    text = "Projection errs less than soft-max on {}, on average over r"
    return Plan(
        cells=_cells(_solvers(quick)),
        measure=_query_errors,
        judge=lambda samples: in_each_panel(text, averaged_over_x(samples), "projection"),
        notes=(_DATA, _SOLVERS, _SPREAD),
        cuts=_FEWER_RANKS if quick else (),
    )


def fig4(quick: bool) -> Plan:
    def judge(samples: Samples) -> Iterator[Claim]:
        last = max(x for _, _, x in samples)
        ends = {(panel, label, ""): s for (panel, label, x), s in samples.items() if x == last}
        texts = {
            "SIFT": f"CDML finds the most correct images among {last} on SIFT",
            "CSIFT": f"CDML finds more correct images among {last} than all but GB-LMNN on CSIFT",
        }
        del ends["CSIFT", "GB-LMNN", ""]
        for panel, text in texts.items():
            own = {place: sample for place, sample in ends.items() if place[0] == panel}
            yield from in_each_panel(text, own, "CDML", higher=True, unit="")

    return Plan(
        cells=_cells(_all_methods(quick)),
        measure=_retrieved,
        judge=judge,
        notes=(_DATA, _LEARNERS, _GROUND, _SPREAD),
        cuts=_NO_EMD if quick else (),
    )


def fig5(quick: bool) -> Plan:
    text = "CDML trains faster than GB-LMNN on {}"
    return Plan(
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


def fig6(quick: bool) -> Plan:
    return Plan(
        cells=_cells(_all_methods(quick)),
        measure=_query_errors,
        judge=lambda samples: in_each_panel("CDML has the lowest error on {}", samples, "CDML"),
        notes=(_DATA, _LEARNERS, _GROUND, _SPREAD),
        cuts=_NO_EMD if quick else (),
    )
