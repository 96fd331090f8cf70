"""A run as one HTML file, painted by the dashboard's own scripts."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from histolearn_app.pages.export.storyboard import Shot
from histolearn_app.widgets.base import asset
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.standalone import standalone_page
from histolearn_app.widgets.text import Text


def replay_html(shots: Iterable[Shot]) -> bytes:
    return standalone_page(
        Path(__file__).with_suffix(".html"),
        [Plot, Text],
        css=asset("plot.css") + asset("text.css") + _own(".css"),
        script=_own(".js"),
        shots=[_as_data(shot) for shot in shots],
    )


def _as_data(shot: Shot) -> dict[str, Any]:
    cards = [
        vars(card) | {"name": name, "scene": json.dumps(card.scene)}
        for name, card in shot.cards.items()
    ]
    return vars(shot) | {"cards": cards}


def _own(suffix: str) -> str:
    return Path(__file__).with_suffix(suffix).read_text(encoding="utf-8")
