"""A collection's map, its question and its search results."""

import json
from collections.abc import Callable
from typing import Any

import panel as pn
import param

from histolearn_app.widgets.base import Component, asset


class Sorter(Component):
    """Its parameters are JSON, or empty; `pages/collection` writes them."""

    samples = param.String(doc="The names, and the columns to colour by.")
    places = param.String(doc="Each sample's x and y, packed.")
    answers = param.String(doc="Each sample's class, the question, and the progress.")
    colouring = param.String(doc="The colours of a chosen column.")
    search = param.String(doc="The query, its results and their marks.")
    busy = param.String(doc="What is being worked on, in plain words.")
    owns_page = param.Boolean(doc="False in a notebook, where keys count only if it has the focus.")

    _esm = asset("sorter_map.js") + asset("sorter.js")
    _stylesheets = [asset("sorter.css")]  # noqa: RUF012

    def __init__(self, handle: Callable[[dict[str, Any]], None], **params: Any) -> None:
        doc = pn.state.curdoc
        super().__init__(owns_page=doc is not None and doc.session_context is not None, **params)
        self._handle = handle

    def send_looks(self, looks: dict[int, dict[str, str]]) -> None:
        self._send_msg(json.dumps(looks))

    def _handle_msg(self, data: Any) -> None:
        self._handle(json.loads(data))
