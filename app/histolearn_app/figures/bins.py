"""The bins that feed a row of L, and the bins that matter."""

from collections.abc import Collection

import numpy as np

from histolearn.explain.merged import Feed
from histolearn.learners.common.base import Learner
from histolearn_app.figures import style
from histolearn_app.figures.bar_lists import LINES, Bar, BarList
from histolearn_app.figures.pictures import picture_url
from histolearn_app.figures.samples import PATCH_SIZE, bin_name
from histolearn_app.figures.words import counted, number
from histolearn_app.training.split import Split

_LEAST_SCORE = 5e-5  # less would read as 0.00 %
_ROUNDING = 1e-14


def feeding_bins(split: Split, model: Learner, fed: Feed) -> BarList:
    bars = []
    for index, weight, share in zip(fed.bins[:LINES], fed.weights, fed.shares, strict=False):
        if model.distance == "chi2":
            amount, color = _percent(share), style.BLUE
            remark = f" of this row's mass. It sends {_percent(weight)} of its own here."
        else:  # in the heatmap's colours
            amount, color = _percent(share, "+"), style.RED if share > 0 else style.BLUE
            remark = f". Its weight is {number(weight)}."
        bars.append(_bin_bar(split, index, share, amount, color, remark))
    if not bars:
        return BarList("No bin feeds it", [])
    if len(fed.bins) <= LINES:
        return BarList(counted(len(fed.bins), "bin feeds it", "bins feed it"), bars)
    listed = _percent(np.abs(fed.shares[:LINES]).sum())
    return BarList(f"{LINES} of {len(fed.bins):,} bins: {listed}", bars)


def filling_classes(split: Split, model: Learner, fed: Feed, codes: np.ndarray) -> BarList:
    """`codes` holds the class of each of the feed's levels."""
    moves_mass, looks = model.distance == "chi2", style.class_looks(split.classes)
    levels = fed.levels
    if not moves_mass:  # rounding errors would be drawn as long as real differences
        noise = _ROUNDING * np.abs(fed.weights).sum() * abs(split.X).max()
        levels = np.where(np.abs(levels) > noise, levels, 0)
    bars = []
    for place in np.sort(np.argsort(-np.abs(levels), kind="stable")[:LINES]):
        level, (color, _, name) = levels[place], looks[codes[place]]
        amount = _percent(level) if moves_mass else number(level)
        remark = " of this class's mass" if moves_mass else " from the mean of all samples"
        bars.append(Bar(f"class {name}", level, amount, color, remark=remark))
    head = "The classes that fill it" if moves_mass else "The classes along it"
    if not moves_mass and not levels.any():
        head = "The classes' means coincide along it"
    elif len(codes) > LINES:
        head += f": the {LINES} {'largest' if moves_mass else 'farthest'} of {len(codes):,}"
    return BarList(head, bars)


def feed_caption(model: Learner) -> str:
    if model.distance != "chi2":
        words = (
            "A direction adds bins (+) and subtracts them (−). A bin's share is by weight × spread;"
            " a class's place is its mean, less that of all training samples."
        )
    else:
        words = "Each bin's share of this row's mass, and how much of each class lands here."
        if (power := model.input_power()) != 1:
            words += f" Counts are first raised to the power {power:g}."
    if lacking := model.beyond_components():
        words += f" The matrix lacks {' and '.join(lacking)}."
    return words


def best_bins(scores: np.ndarray, n_lists: int) -> set[int]:
    """The bins that so many lists show."""
    best = np.argsort(-scores, kind="stable")[: n_lists * LINES]
    return set(best[scores[best] >= _LEAST_SCORE].tolist())


def ranked_bins(
    split: Split, scores: np.ndarray, fullest: np.ndarray, marked: Collection[int] = ()
) -> list[BarList]:
    """The best bins in two lists. `fullest` is the class with most of each bin."""
    best = np.argsort(-scores, kind="stable")[: 2 * LINES]
    bars = []
    for index in best[scores[best] >= _LEAST_SCORE]:
        bar = _bin_bar(split, index, scores[index], _percent(scores[index]), style.BLUE, "")
        if index in marked:
            bar = bar._replace(color=style.GREEN, is_ticked=True)
        bars.append(bar._replace(aside=f"most in {split.classes[fullest[index]]}"))
    lists = []
    for first in (0, LINES):
        part = bars[first : first + LINES]
        head = f"Ranks {first + 1} to {first + len(part)}" if len(part) > 1 else f"Rank {first + 1}"
        if first + len(part) == len(bars) < len(best):
            head += "; the rest round to 0"
        lists.append(BarList(head if part else "", part, scores.max()))
    return lists


def scores_caption(lists: list[BarList]) -> str:
    if not lists[0].bars:
        return (
            "No bin stands out: in those that this metric responds to, the classes' means differ "
            "no more than chance allows. Classes may still differ in spread, or a little in many."
        )
    return (
        "Each bin's share of the learned distance between the classes' means in the training "
        "samples, discounted where chance could explain it."
    )


def _bin_bar(split: Split, index: int, value: float, amount: str, color: str, remark: str) -> Bar:
    patches = split.dataset.bin_pictures
    patch = "" if patches is None else picture_url(patches[index], PATCH_SIZE)
    return Bar(bin_name(split, index), value, amount, color, patch, remark)


def _percent(share: float, sign: str = "") -> str:
    digits = 1 if abs(share) >= 0.01 else 2
    return f"{100 * share:{sign}z.{digits}f} %".replace("-", "−")
