"""Panel's undocumented names still work as panel_internals.py expects, and only it uses them."""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path

import panel as pn
import panel_material_ui as pmui
import pytest
from bokeh.document import Document
from bokeh.models import ImportedStyleSheet
from panel.custom import JSComponent
from panel.models.esm import DataEvent
from panel.util import edit_readonly
from pyviz_comms import Comm

from histolearn_app.hosts.page import QuietPage
from histolearn_app.widgets import panel_internals
from histolearn_app.widgets.text import Text

INTERNALS = Path(panel_internals.__file__)
APP = INTERNALS.parents[1]
LIBRARIES = {"bokeh", "panel", "panel_material_ui"}
UNDOCUMENTED_MODULES = (
    "panel.io.document",
    "panel.io.notebook",
    "panel.io.resources",
    "panel.io.state",
    "panel.util",
)
DOCUMENTED_HOOKS = {"_esm", "_stylesheets", "_handle_msg", "_send_msg"}
CHANGED = "Panel has changed: adapt widgets/panel_internals.py"


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (JSComponent(), "_models"),
        (JSComponent, "_cleanup"),
        (JSComponent, "_get_model"),
        (JSComponent, "_linked_properties"),
        (JSComponent, "_process_bokeh_event"),
        (JSComponent, "_update_model"),
        (JSComponent, "_update_properties"),
        (pn.state, "_views"),
        (pn.viewable.Viewable, "_preprocessing_hooks"),
        (pn.widgets.Select, "_process_param_change"),
        (pn.widgets.Select, "_validate_disabled_options"),
    ],
)
def test_panel_still_has(owner, name):
    assert hasattr(owner, name), f"{name} is gone. {CHANGED}"


def test_a_component_is_closed_when_its_last_output_goes(monkeypatch):
    closed = []
    monkeypatch.setattr(Text, "close", lambda self: closed.append(self))
    text = Text()
    outputs = [pn.Column(text), pn.Column(text)]
    for output in outputs:
        output.get_root(Document())
    outputs[0].clear()
    assert text.is_shown() and not closed, CHANGED
    outputs[1].clear()
    assert not text.is_shown() and closed == [text], CHANGED


def test_own_parameters_and_panels_both_reach_the_model():
    text = Text()
    model = text.get_root(Document())
    text.role = "status"
    assert model.data.role == "status", CHANGED
    text.param.update(role="alert", visible=False)
    assert (model.data.role, model.visible) == ("alert", False), CHANGED


def test_changes_are_held_in_every_output():
    text, docs = Text(), [Document(), Document()]
    for doc in docs:
        text.get_root(doc)
    with text.changes_held():
        assert all(doc.callbacks.hold_value for doc in docs), CHANGED


def test_a_click_is_not_lost_to_the_reply_to_a_message_in_its_packet(monkeypatch):
    monkeypatch.setattr(Text, "_handle_msg", lambda self, data: setattr(self, "role", data))
    box, text, doc, comm = pn.widgets.Checkbox(), Text(), Document(), Comm()
    comm._comm = "open"
    root = pn.Column(box, text).get_root(doc, comm)
    doc.add_root(root)
    doc.hold()  # as Panel does while it applies a packet
    checkbox, message_source = (part._models[root.id][0] for part in (box, text))
    checkbox.active = True
    doc.callbacks.trigger_event(DataEvent(message_source, "status"))
    doc.unhold()
    assert (box.value, text.role) == (True, "status"), CHANGED


def test_a_disabled_option_is_sent_by_label_and_value_and_can_be_set_by_code():
    select = panel_internals.Select(options={"One": 1, "Two": 2}, disabled_options=[2])
    assert select.get_root(Document()).disabled_options == ["Two", "2"], CHANGED
    select.value = 2
    assert select.value == 2, CHANGED


def test_a_page_does_not_follow_the_busy_state():
    usual, quiet = pmui.Page(), QuietPage()
    with edit_readonly(pn.state):
        pn.state.busy = True
        seen = usual.busy, quiet.busy
        pn.state.busy = False
    assert seen == (True, False), CHANGED


def test_no_stylesheet_is_linked_once_they_are_inlined(monkeypatch):
    def links():
        root = pn.widgets.Button().get_root(Document())
        return [sheet for sheet in root.stylesheets if isinstance(sheet, ImportedStyleSheet)]

    monkeypatch.setattr(pn.viewable.Viewable, "_preprocessing_hooks", [])
    with pn.config.set(inline=True):
        assert links()
        panel_internals.inline_stylesheets_from_now_on()
        assert not links(), CHANGED


def is_private(name):
    return name.startswith("_") and not name.startswith("__") and name not in DOCUMENTED_HOOKS


@cache
def private_names():
    samples = [JSComponent(), pn.Column(), pn.widgets.Select(), pn.pane.HTML(), pmui.Page()]
    samples += [pn.state, pn.config, Document()]
    return {name for sample in samples for name in dir(sample) if is_private(name)}


def library_imports(tree):
    """The dotted name of each thing imported from the libraries, by its name in the module."""
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
    return {name: dotted for name, dotted in found.items() if dotted.split(".")[0] in LIBRARIES}


def undocumented_uses(path):
    module = import_module(".".join(path.relative_to(APP.parent).with_suffix("").parts))
    tree = ast.parse(path.read_text(encoding="utf-8"))
    imports = library_imports(tree)
    uses = {d for d in imports.values() if "._" in d or d.startswith(UNDOCUMENTED_MODULES)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and is_private(node.attr):
            owner = ast.unparse(node.value)
            if owner.split(".")[0] in imports or (owner != "self" and node.attr in private_names()):
                uses.add(node.attr)
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            subclass = getattr(module, node.name)
            if issubclass(subclass, pn.viewable.Viewable):
                # Attributes that it reads, methods that it overrides, and variables that it sets.
                parts = list(ast.walk(node))
                names = {getattr(part, key, "") for part in parts for key in ("attr", "name", "id")}
                uses |= names & private_names()
    return uses


def test_every_kind_of_use_is_seen():
    kinds = {"panel.io.state.set_curdoc", "_views", "_models", "_validate_disabled_options"}
    assert kinds <= undocumented_uses(INTERNALS)


@pytest.mark.slow
def test_no_other_module_uses_undocumented_names():
    paths = [path for path in APP.rglob("*.py") if path != INTERNALS and path.stem != "__main__"]
    uses = {path.relative_to(APP).as_posix(): undocumented_uses(path) for path in paths}
    assert {path: names for path, names in uses.items() if names} == {}
