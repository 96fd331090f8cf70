"""Imports point one way, and each library stays in its layer."""

import ast
import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CORE = ROOT / "core" / "histolearn"
APP = ROOT / "app" / "histolearn_app"
# Each may import those before it.
LAYERS = ["kernels", "distances", "learners", "evaluation", "experiments"]
# These feed in from the side: of the layers, only the last may import them.
FEEDERS = ["datasets", "io", "features"]
DASHBOARD = {"bokeh", "histolearn_app", "holoviews", "panel", "panel_material_ui", "param"}


def imports_of(path, source_root):
    """Every dotted name that a file imports, relative imports and those in functions too."""
    package = ".".join(path.parent.relative_to(source_root).parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def offences(folder, is_forbidden, source_root=CORE.parent):
    paths = sorted(folder.rglob("*.py"))
    assert paths
    return [
        f"{path.relative_to(source_root).as_posix()} imports {name}"
        for path in paths
        for name in imports_of(path, source_root)
        if is_forbidden(name.split("."))
    ]


def core_packages():
    return sorted(path.parent.name for path in CORE.glob("*/__init__.py"))


def test_every_kind_of_import_is_seen(tmp_path):
    folder = tmp_path / "top" / "low"
    folder.mkdir(parents=True)
    (folder / "a.py").write_text(
        "import top.high\nfrom .. import high\ndef f(): from ..high import x"
    )
    assert len(offences(folder, lambda name: name[:2] == ["top", "high"], tmp_path)) == 3


def test_every_package_has_a_place():
    assert set(core_packages()) <= {*LAYERS, *FEEDERS}


@pytest.mark.parametrize("package", core_packages())
def test_imports_point_one_way(package):
    if package == "experiments":
        allowed = LAYERS + FEEDERS
    elif package in LAYERS:
        allowed = LAYERS[: LAYERS.index(package) + 1]
    else:
        # Model files hold learners and MetricKNN.
        last = "evaluation" if package == "io" else "learners"
        allowed = FEEDERS + LAYERS[: LAYERS.index(last) + 1]

    def points_back(name):
        if name[0] != "histolearn":
            return False
        # Private modules at the top, such as validation, serve every layer.
        return len(name) == 1 or not (name[1] in allowed or name[1].startswith("_"))

    assert offences(CORE / package, points_back) == []


def test_the_core_names_no_dashboard_library():
    assert offences(CORE, lambda name: name[0] in DASHBOARD) == []


def test_the_app_holds_no_kernels():
    def is_kernel(name):
        return name[0] == "numba" or name[:2] == ["histolearn", "kernels"]

    assert offences(APP, is_kernel, APP.parent) == []
