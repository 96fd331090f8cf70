"""Explains the terms in a lesson and in the panels."""

import param

from histolearn_app.state.glossary import meanings, spellings
from histolearn_app.widgets.base import Component, asset

TERM_CSS = """
.glossed { text-decoration: underline dotted #888; text-underline-offset: 0.2em; cursor: help; }
.glossed:focus-visible { outline: 2px solid var(--mui-palette-primary-main, #0072b2); }
"""


class Glossary(Component):
    """Lies unseen in the board. It serves the whole page, so each text need not carry it."""

    meanings = param.Dict()
    spellings = param.List(doc="Each is [spelling, term], the longest first.")

    _esm = asset("glossary.js")

    def __init__(self) -> None:
        forms = [list(pair) for pair in spellings().items()]
        super().__init__(meanings=meanings(), spellings=forms, styles={"position": "absolute"})
