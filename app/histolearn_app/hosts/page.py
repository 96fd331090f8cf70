"""The dashboard as a served page."""

import logging
import sys
from functools import cache
from pathlib import Path

import panel as pn
import panel_material_ui as pmui
import param
from threadpoolctl import threadpool_limits
from tornado.ioloop import PeriodicCallback
from tornado.websocket import WebSocketClosedError

from histolearn.datasets import Dataset
from histolearn_app.figures import style
from histolearn_app.hosts.address import Address
from histolearn_app.hosts.dashboard import Dashboard
from histolearn_app.hosts.host_check import refuse_foreign_hosts
from histolearn_app.hosts.memory import return_memory_soon
from histolearn_app.hosts.upload_cache import UploadCache
from histolearn_app.state.store import Store
from histolearn_app.training.trainer import Trainer
from histolearn_app.training.unsorted import Unsorted
from histolearn_app.widgets.event_loop import tab_scheduler
from histolearn_app.widgets.panel_internals import link_own_stylesheets
from histolearn_app.widgets.phone import PHONE

_CONNECTION_SCRIPT = Path(__file__).with_name("connection.js").read_text(encoding="utf-8")
_HTML = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
_TEMPLATE = _HTML.replace("CONNECTION_SCRIPT", _CONNECTION_SCRIPT)
_BROWSER_COOKIE = "histolearn-browser"  # set in widgets/address.js
_RENEWAL_MS = 60_000
_SIDEBAR_WIDTHS = {False: 290, True: 330}  # by whether the type is large
_LESSON_SIDEBAR_WIDTH = 230  # a lesson's few controls leave room to its text
_NO_HEADER = {"& .MuiAppBar-root, & .MuiToolbar-root": {"display": "none"}}


def _on_phone(has_sidebar: bool) -> dict[str, object]:
    """The sidebar lies under the panels, so that a slider is on screen with what it changes."""
    in_flow = {"position": "static", "width": "100% !important", "height": "auto !important"}
    display = "block" if has_sidebar else "none"
    rules = {
        "&": {"flexDirection": "column", "height": "100dvh"},
        "& > nav": in_flow | {"order": 1, "flex": "none", "display": display},
        "& .MuiDrawer-root": in_flow,
        "& .MuiDrawer-paper": in_flow | {"maxHeight": "28dvh", "borderTop": "1px solid #8888"},
        "& .MuiDrawer-paper > .MuiToolbar-root": {"display": "none"},
        "& > main": {"width": "100%", "minHeight": 0, "margin": "0 !important"},
        "& header .MuiToolbar-root": {"overflowX": "auto", "padding": "0 4px 0 12px"},
        "& header .MuiIconButton-edgeStart": {"marginRight": 0},
        "& header .MuiBox-root:has(.title)": {"display": "none"},
    }
    return {f"@media {PHONE}": rules}


class _AlwaysFalse(param.Boolean):
    def __set__(self, owner: object, value: object) -> None:
        """Ignore the value."""


class QuietPage(pmui.Page):
    """A page that is never busy. The usual one renders again at every click in any other tab."""

    busy = _AlwaysFalse(False)


@cache
def prepare_process() -> None:
    """Set up, once, what all the pages of a server share."""
    refuse_foreign_hosts()
    # Idle BLAS threads spin, which takes cores from the kernels and from other tabs.
    threadpool_limits(1, "blas")
    # The event loop asks for the GIL at every message, and would wait 5 ms for it each time.
    sys.setswitchinterval(0.001)
    logging.getLogger("asyncio").addFilter(_is_worth_logging)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A frame that was on its way to a tab that closed deserves no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def create_page(dataset: Dataset | Unsorted | None = None) -> pmui.Page:
    """Build the page of one browser tab, as its address asks."""
    prepare_process()
    link = {k: v[-1].decode(errors="replace") for k, v in (pn.state.session_args or {}).items()}
    uploads = UploadCache(pn.state.cookies.get(_BROWSER_COOKIE, ""), dataset, link)
    dashboard = Dashboard(uploads.dataset, uploads.link)
    store, session = dashboard._store, dashboard._session
    uploads.restore(store)
    session.on_stop(uploads.renew)
    session.on_stop(return_memory_soon)
    if (doc := pn.state.curdoc) is not None:
        link_own_stylesheets(doc)
        # Not the document's own timer, which would hold a closed tab until its next tick.
        renewal = PeriodicCallback(uploads.renew, _RENEWAL_MS)
        tab_scheduler()(renewal.start)
        session.on_stop(renewal.stop)
        # A page that closes does not clean up its children, so the pacer would never know.
        doc.on_session_destroyed(lambda _: session.stop())
        doc.add_next_tick_callback(session.prepare)
    dashboard._tabs.param.update(css_classes=["tabs", "on-bar"], align="center")
    page = QuietPage(
        title="histolearn",
        template=_TEMPLATE.replace("WAITING_FOR", Trainer.waiting_for()),
        header=[dashboard._tabs, session.pacer, Address(store, uploads).toolbar],
        sidebar=[dashboard._controls],
        main=[dashboard._main],
        sidebar_variant="persistent",
        sidebar_resizable=False,
        busy_indicator=None,
        theme_config=style.THEME,
    )
    _frame(page, store)
    page.param.watch(lambda e: setattr(store, "theme", "dark" if e.new else "light"), "dark_theme")
    return page


def _frame(page: pmui.Page, store: Store) -> None:
    """Keep the theme, the header and the sidebar as the store asks."""
    folded = False

    def note_folding(event: param.parameterized.Event) -> None:
        # A sidebar that closes for want of controls was not folded by the user.
        nonlocal folded
        if store.offers_any():
            folded = not event.new

    def fit_sidebar(*_: param.parameterized.Event) -> None:
        page.sx = _on_phone(page.sidebar_open) | (_NO_HEADER if "header" in store.hide else {})
        # A closed one is only shifted by its width, so it would stick out if it grew.
        if page.sidebar_open:
            usual = _SIDEBAR_WIDTHS[store.projector]
            page.sidebar_width = usual if store.controls is None else _LESSON_SIDEBAR_WIDTH

    def show(*_: param.parameterized.Event) -> None:
        page.param.update(
            dark_theme=store.theme == "dark",
            sidebar_open=store.offers_any() and not folded,
        )
        fit_sidebar()

    show()
    page.param.watch(note_folding, "sidebar_open")
    page.param.watch(fit_sidebar, "sidebar_open")
    store.param.watch(show, ["hide", "controls", "projector", "theme", "view"])
