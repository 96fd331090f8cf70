"""The dashboard as a served page."""

import logging
from functools import cache

import panel_material_ui as pmui
from panel.util import edit_readonly
from threadpoolctl import threadpool_limits
from tornado.websocket import WebSocketClosedError

from histolearn.datasets import Dataset
from histolearn_app import style
from histolearn_app.dashboard import Dashboard


@cache
def _prepare_process() -> None:
    # Idle BLAS threads spin, which takes cores from the kernels and from other tabs.
    threadpool_limits(1, "blas")
    logging.getLogger("asyncio").addFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    """A frame that was on its way to a tab that closed deserves no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def create_page(dataset: Dataset | None = None) -> pmui.Page:
    """Build the page of one browser tab."""
    _prepare_process()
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
