"""A plot in which a finger drags a point, and does not scroll the page."""

from histolearn_app.widgets.plot import Plot


class DragPlot(Plot):
    _stylesheets = [*Plot._stylesheets, "canvas { touch-action: none; }"]  # noqa: RUF012
