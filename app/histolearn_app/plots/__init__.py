"""Static plots of a fitted model, as HoloViews objects that compose with ``+``."""

from histolearn_app.plots._heatmap import heatmap
from histolearn_app.plots._history import history
from histolearn_app.plots._losses import losses
from histolearn_app.plots._retrieval import retrieval

__all__ = ["heatmap", "history", "losses", "retrieval"]
