"""Colours and plot defaults. The hues are Okabe and Ito's, which colour-blind people tell apart."""

from typing import Any

from bokeh.models import Range1d
from bokeh.plotting import figure

BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
SKY, PINK, GREY = "#56b4e9", "#cc79a7", "#8a8f98"
CLASS_COLORS = (BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY)
# Seven colours and four shapes give 28 classes a look of their own.
CLASS_MARKERS = ("circle", "triangle", "square", "diamond")

THEME = {
    "light": {
        "palette": {"primary": {"main": BLUE}, "background": {"default": "#f2f4f7"}},
        "typography": {"button": {"textTransform": "none"}},
    },
    "dark": {
        "palette": {
            "primary": {"main": SKY},
            "background": {"default": "#14171c", "paper": "#1e232b"},
        },
        "typography": {"button": {"textTransform": "none"}},
    },
}


def plot(name: str, x_label: str = "", y_label: str = "", **options: Any) -> figure:
    """A figure that fills its card. Its ranges are set by hand: each change costs a layout."""
    defaults = {"x_range": Range1d(0, 1), "y_range": Range1d(0, 1), "tools": ""}
    fig = figure(
        name=name,
        sizing_mode="stretch_both",
        toolbar_location=None,
        min_border=4,
        min_border_right=10,
        outline_line_color=None,
        background_fill_alpha=0,
        border_fill_alpha=0,
        x_axis_label=x_label or None,
        y_axis_label=y_label or None,
        context_menu=None,
        **(defaults | options),
    )
    fig.axis.minor_tick_line_color = None
    fig.axis.axis_label_text_font_style = "normal"
    fig.xgrid.visible = False
    for axis in fig.axis:
        axis.ticker.desired_num_ticks = 4
    return fig
