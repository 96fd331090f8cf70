"""Rows of captioned thumbnails."""

import param

from histolearn_app.components.base import Component, asset


class Strip(Component):
    """A query and rows of results. A tile is [picture's data URL, class, "right" or "wrong"]."""

    query = param.List()
    rows = param.List(doc="Each is [title, score, tiles].")

    _esm = asset("strip.js")
    _stylesheets = [asset("strip.css")]  # noqa: RUF012
