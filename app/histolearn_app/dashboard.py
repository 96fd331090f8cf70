"""The panels of one tab or notebook cell, put together."""

import panel as pn

from histolearn.datasets import Dataset
from histolearn_app.session import Session
from histolearn_app.state import Store
from histolearn_app.views.controls import Controls
from histolearn_app.views.curves import ErrorCurves, ObjectiveCurves
from histolearn_app.views.headline import Headline
from histolearn_app.views.heatmap import Heatmap
from histolearn_app.views.losses import Losses
from histolearn_app.views.retrieval import Retrieval
from histolearn_app.views.retrieval_curve import RetrievalCurve
from histolearn_app.views.sample_map import SampleMap
from histolearn_app.views.transport import Transport

_GRID = {
    "display": "grid",
    "grid-template-columns": "repeat(3, minmax(0, 1fr))",
    "grid-template-rows": "auto auto minmax(0, 1.2fr) minmax(0, 1fr) minmax(0, 1fr)",
    "gap": "8px",
    "padding": "12px 12px 10px",
    "box-sizing": "border-box",
    "min-height": "720px",
}


class Dashboard(pn.viewable.Viewer):
    def __init__(self, dataset: Dataset | None = None) -> None:
        super().__init__()
        self.store = store = Store()
        if dataset is not None:
            store.use(dataset)
        self.session = Session(store)
        self.controls = Controls(store).__panel__()
        self.controls.margin = (10, 14)
        cells = [
            (Transport, 3),
            (Headline, 3),
            (Heatmap, 2),
            (SampleMap, 1),
            (ErrorCurves, 1),
            (ObjectiveCurves, 1),
            (Losses, 1),
            (Retrieval, 2),
            (RetrievalCurve, 1),
        ]
        self.main = pn.Column(sizing_mode="stretch_both", margin=0, styles=dict(_GRID))
        for view, columns in cells:
            panel = view(store).__panel__()
            panel.styles = {**panel.styles, "grid-column": f"span {columns}"}
            self.main.append(panel)

    def __panel__(self) -> pn.Row:
        self.controls.styles = {**self.controls.styles, "flex": "0 0 14rem"}
        parts = self.session.pacer, self.controls, self.main
        return pn.Row(*parts, height=820, sizing_mode="stretch_width")
