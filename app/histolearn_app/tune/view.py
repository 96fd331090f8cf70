"""Auto-tune above the sweep."""

import panel as pn

from histolearn_app.state import Store
from histolearn_app.tune.auto import AutoTune
from histolearn_app.tune.sweep import Sweep
from histolearn_app.views.base import View, sheet


class Tune(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._parts = AutoTune(store), Sweep(store)

    def __panel__(self) -> pn.Column:
        return sheet(*(part.__panel__() for part in self._parts))

    def close(self) -> None:
        for part in self._parts:
            part.close()
