"""All that the app takes from Panel beyond its documented API, so that an upgrade breaks one file.

tests/app/test_panel_internals.py checks each use, and that no other module has one.
pyproject.toml bounds Panel and Bokeh at the newest minor releases that these tests have passed.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import panel as pn
import param
from bokeh.document import Document
from bokeh.events import Event
from bokeh.model import Model
from bokeh.models import UIElement
from panel.custom import JSComponent
from panel.io.notebook import patch_inline_stylesheets
from panel.io.resources import get_dist_path
from panel.io.state import set_curdoc
from tornado.websocket import WebSocketHandler

_PANEL_PARAMETERS = frozenset(JSComponent.param)


class TrackedComponent(JSComponent):
    """A component that knows where it is shown: in a tab, or in any of a notebook's outputs.

    Its own parameters flow only to the browser, which answers with messages.
    """

    @property
    def _linked_properties(self) -> tuple[str, ...]:
        return ()

    def is_shown(self) -> bool:
        return bool(self._models)

    def open_in_notebook(self, doc: Document) -> None:
        """Called while a notebook's cell makes an output that shows the component."""

    def close(self) -> None:
        """Called when the last output that shows the component has gone."""

    @contextmanager
    def changes_held(self) -> Iterator[None]:
        """Send the block's changes together, to every output that shows the component."""
        with ExitStack() as holds:
            for root_id in list(self._models):
                if root_id in pn.state._views:
                    _, _, doc, comm = pn.state._views[root_id]
                    holds.enter_context(pn.io.hold(doc, comm=comm))
            yield

    def _get_model(
        self,
        doc: Document,
        root: Model | None = None,
        parent: Model | None = None,
        comm: Any = None,
    ) -> Model:
        if comm is not None or pn.config.comms != "default":  # jupyter_bokeh brings its own comm
            self.open_in_notebook(doc)
        return super()._get_model(doc, root, parent, comm)

    # Panel's way to a model resolves the design, and looks for children, at every change. That
    # was most of a frame's cost, and the component's own parameters need none of it.
    def _update_properties(self, *events: param.parameterized.Event, doc: Document) -> Any:
        changes = {event.name: event.new for event in events}
        if changes.keys().isdisjoint(_PANEL_PARAMETERS):
            return changes
        return super()._update_properties(*events, doc=doc)

    def _update_model(
        self, events: Any, msg: dict[str, Any], root: Model, model: Any, doc: Document, comm: Any
    ) -> None:
        if msg.keys().isdisjoint(_PANEL_PARAMETERS):
            model.data.update(**msg)
        else:
            super()._update_model(events, msg, root, model, doc, comm)

    def _process_bokeh_event(self, doc: Document, event: Event) -> None:
        with set_curdoc(doc):  # without Panel's count of busy events, which no page shows
            self._process_event(event)

    def _comm_event(self, doc: Document, event: Event) -> None:
        # In a notebook, a click that came in one packet with this message is still held. Any
        # reply would take it along as if it were the kernel's, and its callback would never run.
        if doc.session_context is None and (policy := doc.callbacks.hold_value):
            doc.unhold()
            doc.hold(policy)
        super()._comm_event(doc, event)

    def _cleanup(self, root: Model | None = None) -> None:
        super()._cleanup(root)
        if not self.is_shown():
            self.close()


class Select(pn.widgets.Select):
    """Panel's, with disabled options that take effect and that never refuse a value set by code."""

    def _validate_disabled_options(self, *events: param.parameterized.Event) -> None:
        pass

    def _process_param_change(self, params: dict[str, Any]) -> dict[str, Any]:
        changes = super()._process_param_change(params)
        if "disabled_options" in changes:  # Panel 1.9 knows options by label, and 1.12 by value
            pairs = zip(self.labels, self.values, strict=True)
            barred = [pair for pair in pairs if pair[1] in self.disabled_options]
            changes["disabled_options"] = [str(name) for pair in barred for name in pair]
        return changes


def as_current(doc: Document) -> AbstractContextManager[None]:
    """Make a document Panel's current one for a block."""
    return set_curdoc(doc)


def send_without_delay(doc: Document) -> None:
    """Bokeh writes a message in three parts, and TCP would hold the later ones for up to 40 ms.

    Panel's own option for this is missing from 1.9, and `panel serve` leaves it off.
    """
    session = getattr(doc.session_context, "session", None)
    for connection in list(getattr(session, "_subscribed_connections", ())):
        socket = connection._socket
        if isinstance(socket, WebSocketHandler) and socket.ws_connection is not None:
            socket.set_nodelay(True)


def link_own_stylesheets(doc: Document) -> None:
    """A page that loads slowly outlives its session, and the next would link to Panel's CDN."""
    doc.template_variables["dist_url"] = get_dist_path()


def inline_stylesheets_from_now_on() -> None:
    """HoloViews and jupyter_bokeh link Panel's style sheets from a CDN, though told to inline."""
    hooks = pn.viewable.Viewable._preprocessing_hooks
    if _inline_stylesheets not in hooks:
        hooks.append(_inline_stylesheets)


def _inline_stylesheets(_: pn.viewable.Viewable, root: Model) -> None:
    if pn.config.inline:
        for model in root.select({"type": UIElement}):
            patch_inline_stylesheets(model)
