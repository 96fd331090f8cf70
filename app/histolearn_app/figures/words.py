"""Titles and legends as lists of styled spans, so that no text is parsed as HTML."""

from collections.abc import Iterable

Span = list[str]  # [text, CSS class, colour]

PLAIN_NAMES = {"chi2": "plain χ²", "euclidean": "Euclidean"}


def span(text: str, kind: str = "", color: str = "") -> Span:
    """A piece of text; `kind` is a class in text.css, and `color` tints its legend key."""
    return [text, kind, color]


def hint(text: str, *, works_in_site: bool = False) -> Span:
    """An invitation to click or drag. It continues the span before it, in that span's style.

    Saved figures, films and stills leave every hint out. The published site keeps only those
    marked `works_in_site`, since it replays recordings and can answer no other gesture.
    """
    return span(text, "hint recorded" if works_in_site else "hint")


def without_hints(spans: Iterable[Span], *, for_site: bool = False) -> list[Span]:
    left_out = {"hint"} if for_site else {"hint", "hint recorded"}
    return [[text, kind, color] for text, kind, color in spans if kind not in left_out]


def titled(title: str, aside: str = "") -> list[Span]:
    return [span(title, "title"), span(aside, "aside")]


def class_keys(looks: Iterable[tuple[str, str, str]]) -> list[Span]:
    """A legend for markers, each with its colour, shape and name."""
    return [span(name, f"key {shape}", color) for color, shape, name in looks]


def number(value: float, form: str = ".3g") -> str:
    """Format with a true minus sign, and never as −0."""
    return format(value, "z" + form).replace("-", "−")


def counted(count: int, one: str, several: str = "") -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {several or one + 's'}"
