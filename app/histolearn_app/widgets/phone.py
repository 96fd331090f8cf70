"""Styles that hold only on a phone. The style sheets that ask the same use the same width."""

from typing import Any

PHONE = "(max-width: 40rem)"
HIDDEN = "display: none"


def on_phone(*declarations: str) -> str:
    """A style sheet for a Panel object. It overrides the sizes that Panel sets."""
    return f"@media {PHONE} {{ {_forced(declarations)} }}"


def off_phone(*declarations: str) -> str:
    return f"@media not {PHONE} {{ {_forced(declarations)} }}"


def restyle_on_phone(part: Any, *declarations: str) -> None:
    part.stylesheets = [*part.stylesheets, on_phone(*declarations)]


def _forced(declarations: tuple[str, ...]) -> str:
    return f":host {{ {' '.join(f'{one} !important;' for one in declarations)} }}"
