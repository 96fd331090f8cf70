"""Seven made-up articles as counts of three words, one of which is to be labelled."""

from collections import Counter

import numpy as np

from histolearn.distances import pairwise
from histolearn.distances.neighbors import VOTERS
from histolearn_app.figures import style
from histolearn_app.figures.diagram import Node, box
from histolearn_app.figures.simplex import BIN_COLORS

_WORDS = ("the", "and", "goal")
_NEW, TRUE_LABEL = (50, 42, 8), "sport"
_KNOWN = (
    ("sport", (62, 30, 8)),
    ("sport", (38, 53, 9)),
    ("sport", (60, 33, 7)),
    ("cooking", (53, 47, 0)),
    ("cooking", (68, 32, 0)),
    ("cooking", (57, 43, 0)),
)
_TONES = {"sport": style.BLUE, "cooking": style.ORANGE}
_TALLEST = 70


def _distances(metric: str) -> np.ndarray:
    known = np.array([counts for _, counts in _KNOWN], float)
    return pairwise(np.array([_NEW], float), known, metric)[0]


def _nearest(metric: str) -> list[int]:
    return np.argsort(_distances(metric))[:VOTERS].tolist()


def votes(metric: str) -> list[tuple[str, int]]:
    """The labels of the nearest known articles, the commonest first."""
    return Counter(_KNOWN[place][0] for place in _nearest(metric)).most_common()


def articles(metric: str | None, tells_label: bool) -> Node:
    """The new article and the known ones. With a metric, the nearest are marked."""
    title = f"new: really {TRUE_LABEL}" if tells_label else "new: ?"
    tiles = [_article(_NEW, title, "", "new", style.GREY)]
    for place, (label, counts) in enumerate(_KNOWN):
        title, note, kind = label, "", ""
        if metric:
            note = f"distance {_distances(metric)[place]:.3g}"
            if place in _nearest(metric):
                title, kind = f"{label}: votes", "near"
        tiles.append(_article(counts, title, note, kind, _TONES[label]))
    return box("articles", *tiles)


def _article(counts: tuple[int, ...], title: str, note: str, kind: str, tone: str) -> Node:
    groups = []
    for word, count, color in zip(_WORDS, counts, BIN_COLORS, strict=True):
        bar = box("lane", box("bar"), box("amount", str(count)), value=count / _TALLEST, tone=color)
        groups.append(box("group", box("bars", bar), box("caption", word)))
    parts = box("caption head", title), box("groups", *groups), box("caption note", note)
    return box(f"article {kind}", *parts, tone=tone)
