"""What the browser components share."""

from pathlib import Path
from typing import Any

from histolearn_app.widgets.panel_internals import TrackedComponent

# An inherited colour would be that of the theme in which the page was opened.
_INK = ":host { color: var(--mui-palette-text-primary, var(--jp-ui-font-color1)); }"


def asset(name: str) -> str:
    """A script or style sheet of this folder. Inlined, it saves the page a request."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def scope_of(owner: object) -> str:
    """A name by which one dashboard's components know each other, as a page may hold several."""
    return f"{id(owner):x}"


class Component(TrackedComponent):
    def __init__(self, **params: Any) -> None:
        # Panel resolves a component's design again at each update, which is a third of its cost.
        defaults = {
            "design": None,
            "stylesheets": [_INK],
            "margin": 0,
            "sizing_mode": "stretch_width",
        }
        super().__init__(**(defaults | params))

    def __setattr__(self, name: str, value: Any) -> None:
        # Most titles, legends and stops are set to what they are, which param is slow to find out.
        if name.startswith("_") or type(value) is not list or value != getattr(self, name, None):
            super().__setattr__(name, value)
