"""The training panels, and where each stands."""

from typing import Any

import panel as pn

from histolearn_app.state import Store
from histolearn_app.views.base import View
from histolearn_app.views.curves import ErrorCurves, ObjectiveCurves
from histolearn_app.views.divergences import Divergences
from histolearn_app.views.headline import Headline
from histolearn_app.views.heatmap import Heatmap
from histolearn_app.views.losses import Losses
from histolearn_app.views.retrieval import Retrieval
from histolearn_app.views.retrieval_curve import RetrievalCurve
from histolearn_app.views.sample_map import SampleMap
from histolearn_app.views.transport import Transport

PANELS: dict[str, type[View]] = {
    "transport": Transport,
    "headline": Headline,
    "heatmap": Heatmap,
    "map": SampleMap,
    "errors": ErrorCurves,
    "objective": ObjectiveCurves,
    "losses": Losses,
    "divergences": Divergences,
    "retrieval": Retrieval,
    "correct": RetrievalCurve,
}
_ROW_HEIGHTS = {"transport": "auto", "headline": "auto", "heatmap": "minmax(13rem, 1.2fr)"}
_GRID = {
    "display": "grid",
    "grid-template-columns": "repeat(3, minmax(0, 1fr))",
    "gap": "8px",
    "padding": "6px 12px 10px",
    "box-sizing": "border-box",
    "overflow-y": "auto",
}


class Board(View):
    """Builds a panel when it is first needed, and lets the hidden ones rest."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._grid = pn.Column(sizing_mode="stretch_both", margin=0)
        self._built: dict[str, tuple[View, Any]] = {}
        self._rows: list[str] = []
        store.param.watch(self._arrange, ["frame", "view"])
        self._arrange()

    def __panel__(self) -> pn.Column:
        return self._grid

    def _layout(self) -> list[str]:
        """Rows of three cells. A name that repeats spans its cells."""
        model = self.store.frame.model if self.store.frame else self.store.learner
        if model.distance == "chi2":
            curves = "errors objective losses"
        elif hasattr(model, "divergences_"):
            curves = "errors objective divergences"
        else:
            curves = "errors errors objective"
        bars = ["transport " * 3, "headline " * 3]
        return [*bars, "heatmap heatmap map", curves, "retrieval retrieval correct"]

    def _arrange(self, *_: Any) -> None:
        rows = self._layout() if self.store.view == "train" else []
        if rows == self._rows:
            return
        self._rows, wanted = rows, " ".join(rows).split()
        for name in dict.fromkeys(wanted):
            if name not in self._built:
                view = PANELS[name](self.store)
                panel = view.__panel__()
                panel.styles = {**panel.styles, "grid-area": name}
                self._built[name] = view, panel
        for name, (view, panel) in self._built.items():
            view.active = panel.visible = name in wanted
        heights = (_ROW_HEIGHTS.get(row.split()[0], "minmax(11rem, 1fr)") for row in rows)
        self._grid.styles = _GRID | {
            "grid-template-areas": " ".join(f'"{row}"' for row in rows),
            "grid-template-rows": " ".join(heights),
        }
        if len(self._grid) < len(self._built):
            self._grid.objects = [panel for _, panel in self._built.values()]
