"""Imports point one way, and each library stays in its layer."""

import ast
import importlib.util
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CORE = ROOT / "core" / "histolearn"
APP = ROOT / "app" / "histolearn_app"
# Each may import those before it.
CORE_LAYERS = [
    *("equations", "kernels", "distances", "learners", "datasets", "features"),
    *("evaluation", "explain", "io", "models", "collection", "study", "experiments"),
]
APP_LAYERS = [
    *("training", "state", "figures", "report", "widgets", "panels", "pages"),
    *("site", "hosts", "plots", "cli"),
]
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


def packages_in(top):
    return sorted(path.parent for path in top.glob("*/__init__.py"))


def test_every_kind_of_import_is_seen(tmp_path):
    folder = tmp_path / "top" / "low"
    folder.mkdir(parents=True)
    (folder / "a.py").write_text(
        "import top.high\nfrom .. import high\ndef f(): from ..high import x"
    )
    assert len(offences(folder, lambda name: name[:2] == ["top", "high"], tmp_path)) == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "package", packages_in(CORE) + packages_in(APP), ids=lambda path: path.name
)
def test_imports_point_down(package):
    top = package.parent
    layers = CORE_LAYERS if top == CORE else APP_LAYERS
    above = layers[layers.index(package.name) + 1 :]

    def points_up(name):
        is_migration = name[1:3] == ["models", "migrations"]  # which imports nothing of ours
        return name[0] == top.name and name[1:] and name[1] in above and not is_migration

    assert offences(package, points_up, top.parent) == []


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def private_imports(top):
    """Imports of a private module or name from outside the package that holds it."""
    for path in sorted(top.rglob("*.py")):
        package = path.parent.relative_to(top.parent).parts
        for name in imports_of(path, top.parent):
            parts = tuple(name.split("."))
            place = next((i for i, part in enumerate(parts) if is_private(part)), None)
            if place is None or not parts[0].startswith(top.name.partition("_")[0]):
                continue
            home = parts[:place]
            if not top.parent.joinpath(*home).is_dir():
                home = home[:-1]
            if package[: len(home)] != home:
                yield f"{path.relative_to(top.parent).as_posix()} imports {name}"


def test_a_private_import_is_seen(tmp_path):
    for package in "low", "high":
        (tmp_path / "top" / package).mkdir(parents=True)
        (tmp_path / "top" / package / "a.py").write_text(
            "from top.low.b import _x, y\nfrom top.low._c import z"
        )
    assert [line[:8] for line in private_imports(tmp_path / "top")] == ["top/high"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("top", [CORE, APP], ids=lambda top: top.name)
def test_a_private_name_stays_in_its_package(top):
    assert list(private_imports(top)) == []


@pytest.mark.slow
def test_the_core_names_no_dashboard_library():
    assert offences(CORE, lambda name: name[0] in DASHBOARD) == []


@pytest.mark.slow
def test_the_app_holds_no_kernels():
    def is_kernel(name):
        return name[0] == "numba" or name[:2] == ["histolearn", "kernels"]

    assert offences(APP, is_kernel, APP.parent) == []


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement).group().lower().replace("_", "-")


@pytest.mark.slow
def test_every_imported_library_is_a_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = set(map(canonical, project["dependencies"]))
    providers = packages_distributions()
    # IPython is imported only inside a notebook, which it runs.
    exempt = {*sys.stdlib_module_names, CORE.name, APP.name, "IPython"}

    def is_undeclared(name):
        packages = map(canonical, providers.get(name[0], [name[0]]))
        return name[0] not in exempt and declared.isdisjoint(packages)

    assert offences(CORE, is_undeclared) + offences(APP, is_undeclared, APP.parent) == []
