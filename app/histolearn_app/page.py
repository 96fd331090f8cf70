"""The dashboard as a served page."""

from pathlib import Path

import panel as pn
import panel_material_ui as pmui
from panel.util import edit_readonly

from histolearn.datasets import Dataset
from histolearn_app import style
from histolearn_app.dashboard import Dashboard
from histolearn_app.memory import return_memory_soon
from histolearn_app.training.trainer import Trainer
from histolearn_app.warm_up import prepare_process

_TEMPLATE = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")


def create_page(dataset: Dataset | None = None) -> pmui.Page:
    """Build the page of one browser tab."""
    prepare_process()
    dashboard = Dashboard(dataset)
    session = dashboard._session
    for name, values in (pn.state.session_args or {}).items():
        text = values[-1].decode()
        dashboard._store.try_setting(
            name, {"true": True, "false": False}.get(text, int(text) if text.isdigit() else text)
        )
    session.on_stop(return_memory_soon)
    if (doc := pn.state.curdoc) is not None:
        # A page that closes does not clean up its children, so the pacer would never know.
        doc.on_session_destroyed(lambda _: session.stop())
        if Trainer.kernels_loaded:
            doc.add_next_tick_callback(session.prepare)
    dashboard._tabs.param.update(
        css_classes=["tabs", "on-bar"], align="center", margin=(0, 0, 0, 116)
    )
    page = pmui.Page(
        title="histolearn",
        template=_TEMPLATE.replace("WAITING_FOR", Trainer.waiting_for()),
        header=[dashboard._tabs, session.pacer],
        sidebar=[dashboard._controls],
        main=[dashboard._main],
        sidebar_width=300,
        sidebar_resizable=False,
        busy_indicator=None,
        theme_config=style.THEME,
    )
    # Unlinked, since every message from any tab would make React render this page again.
    with edit_readonly(page):
        page.busy = False
    return page
