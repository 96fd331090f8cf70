"""Rows of captioned thumbnails."""

import param
from panel.custom import JSComponent


class Strip(JSComponent):
    """A query and rows of results. A tile is [picture's data URL, class, "right" or "wrong"]."""

    query = param.List()
    rows = param.List(doc="Each is [title, score, tiles].")

    _esm = "strip.js"
    _stylesheets = ["strip.css"]  # noqa: RUF012
