"""The dashboard as a served page."""

import panel_material_ui as pmui
from panel.util import edit_readonly

from histolearn.datasets import Dataset
from histolearn_app import style
from histolearn_app.dashboard import Dashboard
from histolearn_app.warm_up import prepare_process


def create_page(dataset: Dataset | None = None) -> pmui.Page:
    """Build the page of one browser tab."""
    prepare_process()
    dashboard = Dashboard(dataset)
    dashboard._tabs.param.update(
        css_classes=["tabs", "on-bar"], align="center", margin=(0, 0, 0, 116)
    )
    page = pmui.Page(
        title="histolearn",
        header=[dashboard._tabs, dashboard._session.pacer],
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
