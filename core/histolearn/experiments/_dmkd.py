"""The DMKD paper's experiments, all scored by 1-NN."""

from collections.abc import Iterator
from functools import partial

from histolearn.experiments._cells import Entrant, entrant
from histolearn.experiments._claims import in_each_panel
from histolearn.experiments._design import DataSource, Design, accuracies, errors, repeated
from histolearn.experiments._records import Claim

_AXES, _SHORT = 150, 20
_SIX = ("Euclidean", "Chebyshev", "MMC (Xing)", "CMM", "ITML", "LMNN")
_START = "LDA start"

_PCA = (
    f"MMC, ITML and LMNN see at most {_AXES} principal axes of the training rows; the other "
    "methods see all features."
)
_LDA = f'"{_START}" is the regularised LDA from which DMKD ascends. It is not in the paper.'
_STOP = f"With about 100 classes, DMKD stops after {_SHORT} iterations instead of the default 50."


def _methods(axes: int | None = None, **dmkd: int) -> dict[str, Entrant]:
    return {
        "Euclidean": entrant("euclidean", axes),
        "Chebyshev": entrant("chebyshev", axes),
        "MMC (Xing)": entrant("mmc", _AXES),
        "CMM": entrant("cmm", axes),
        "ITML": entrant("itml", _AXES),
        "LMNN": entrant("lmnn", _AXES),
        _START: entrant("lda", axes),
        "DMKD": entrant("dmkd", axes, **dmkd),
    }


def _judge(samples: DataSource, where: str, higher: bool = True) -> Iterator[Claim]:
    test = partial(in_each_panel, higher=higher, at="{} per person")
    yield from test(f"DMKD beats the six other metrics on {where}", samples, "DMKD", _SIX)
    text = f"DMKD beats its LDA start on {where} (the paper does not test this)"
    yield from test(text, samples, "DMKD", [_START])


def fig2(quick: bool) -> Design:
    return Design(
        cells={
            ("", label, size): repeated("orl", own, "per class", 3 if quick else 10, size, 1)
            for label, own in _methods().items()
            for size in (2, 3, 5, 7)
        },
        measure=accuracies,
        judge=partial(_judge, where="ORL"),
        notes=(
            "1-NN accuracy over 10 random splits, with each person's other images to test.",
            _PCA,
            _LDA,
        ),
        cuts=("3 splits instead of 10.",) if quick else (),
    )


def fig3(quick: bool) -> Design:
    return Design(
        cells={
            ("", label, size): repeated("ar", own, "per class", 3 if quick else 5, size, 1)
            for label, own in _methods(max_iter=_SHORT).items()
            for size in ((3, 7) if quick else (3, 5, 7))
        },
        measure=accuracies,
        judge=partial(_judge, where="AR"),
        notes=(
            "1-NN accuracy over 5 random splits, with each person's other images to test.",
            "This copy of AR has 99 people and 2580 pixels; the paper's has 120 and 2000.",
            _PCA,
            _STOP,
            _LDA,
        ),
        cuts=("3 splits instead of 5.", "5 images per person is left out.") if quick else (),
    )


def fig4(quick: bool) -> Design:
    return Design(
        cells={
            (part, label, ""): repeated(part.lower(), own, "in all", 3 if quick else 10, 400, 1)
            for part in ("Isolet1", "Isolet2")
            for label, own in _methods().items()
        },
        measure=accuracies,
        judge=partial(_judge, where="{}"),
        notes=("1-NN accuracy over 10 random splits, with 400 rows to train.", _PCA, _LDA),
        cuts=("3 splits instead of 10.",) if quick else (),
    )


def fig5(quick: bool) -> Design:
    data, runs, size = ("a quarter of Caltech-101", 3, 1250) if quick else ("Caltech-101", 5, 5000)
    return Design(
        cells={
            ("", label, ""): repeated(data, own, "in all", runs, size, 1)
            for label, own in _methods(_AXES, max_iter=_SHORT).items()
        },
        measure=errors,
        judge=partial(_judge, where="Caltech-101", higher=False),
        notes=(
            "1-NN error with 5000 images to train, over 5 random splits; the paper has 10.",
            "LLC with 200 words and 21 regions, on images shrunk to 128 pixels, which is coarser "
            "than the paper's. All splits share one codebook, learned without labels from 500 "
            "random images of the whole set.",
            f"Every method, the plain distances too, sees {_AXES} principal axes of the training "
            "rows.",
            _STOP,
            _LDA,
        ),
        cuts=("3 splits instead of 5.", "Every fourth image, with 1250 to train.") if quick else (),
    )
