"""Lists of named bars, side by side or stacked in one scene."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from histolearn_app.figures.diagram import Node
from histolearn_app.figures.scene import Boxes, Layer, Note, Scene

LINES = 10
_BAR_WIDTH, _LINE_WIDTH = 0.28, 0.9  # of a list's room
_LONGEST_NAME, _LONGEST_ASIDE = 32, 22
_PATCH_EMS = 2.4


class Bar(NamedTuple):
    name: str
    value: float
    amount: str  # the value in words
    color: str
    patch: str = ""  # a picture's URL
    remark: str = ""  # for the tooltip
    aside: str = ""  # follows the name
    is_ticked: bool = False


class BarList(NamedTuple):
    head: str
    bars: Sequence[Bar]
    longest: float = 0  # the value that fills the width, if not its own largest


def bar_scene(lists: Sequence[BarList], stacked: bool = False) -> Scene:
    """`stacked` puts the lists one below the other, for a phone."""
    layers: list[Layer] = []
    for place, (head, bars, longest) in enumerate(lists):
        low = min([0, *(bar.value for bar in bars)])
        high = max([longest, *(bar.value for bar in bars)])
        values = np.array([0, *(bar.value for bar in bars)])
        left, top, room = _corner_and_room(lists, place, stacked)
        zero, *ends = left + room * _BAR_WIDTH * (values - low) / (high - low or 1)
        layers.append(Note((left, top - 0.6), head, "left", bold=True))
        for line, (bar, end) in enumerate(zip(bars, ends, strict=True), top):
            aside = bar.aside and f"  ({_short(bar.aside, room * _LONGEST_ASIDE)})"
            words = f"{bar.amount}  {_short(bar.name, room * _LONGEST_NAME)}{aside}"
            words += "  ✓" if bar.is_ticked else ""
            layers.append(Note((left + room * _BAR_WIDTH, line + 0.5), words, "left", (0.5, 0)))
            layers.append(Boxes(min(zero, end), max(zero, end), line + 0.2, line + 0.8, bar.color))
    columns, lines = _extent(lists, stacked)
    return Scene((0, columns), (lines - 1, -1), layers, pad=(_margin(lists), 0))


def bar_overlay(lists: Sequence[BarList], stacked: bool = False) -> Node:
    """What a canvas cannot hold, to be laid over the scene: patches, and whole names as tips."""
    lines: list[Node] = []
    columns, height = _extent(lists, stacked)
    for number, (_, bars, _) in enumerate(lists):
        left, top, room = _corner_and_room(lists, number, stacked)
        for line, bar in enumerate(bars, top):
            place = (
                f"position:absolute;left:{left / columns:%};top:{(line + 1) / height:%};"
                f"width:{room * _LINE_WIDTH / columns:%};"
                f"height:{1 / height:%}"
            )
            look = (
                "position:absolute;right:calc(100% + 0.4em);top:50%;translate:0 -50%;"
                f"height:84%;max-height:{_PATCH_EMS}em;aspect-ratio:1;outline:1px solid #8888;"
                "image-rendering:pixelated"
            )
            patch = [{"src": bar.patch, "alt": bar.name, "style": look}] if bar.patch else []
            tip = f"{bar.name}: {bar.amount}{bar.remark} {bar.aside}".strip()
            lines.append({"style": place, "title": tip, "children": patch})
    margin = _margin(lists)  # beyond those that scene.js leaves
    frame = f"position:absolute;inset:0.7em {1.3 + margin}em 0.5em {0.5 + margin}em"
    return {"style": frame, "children": lines}


def _extent(lists: Sequence[BarList], stacked: bool) -> tuple[int, int]:
    """The scene's columns, and its lines, the heads included."""
    return (1, len(lists) * (LINES + 1)) if stacked else (len(lists), LINES + 1)


def _corner_and_room(lists: Sequence[BarList], place: int, stacked: bool) -> tuple[int, int, int]:
    """A list's column, first line and width. It spreads into an empty one that follows it."""
    if stacked:
        return 0, place * (LINES + 1), 1
    return place, 0, 1 + any(not one.bars for one in lists[place + 1 : place + 2])


def _margin(lists: Sequence[BarList]) -> float:
    return _PATCH_EMS if any(bar.patch for one in lists for bar in one.bars) else 0


def _short(name: str, most: int) -> str:
    """Keep the end, by which long names tend to differ."""
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[:8]}…{name[9 - most :]}"
