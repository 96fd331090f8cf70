"""Settings for the whole suite."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

_LONG_FILES = ("test_docs", "test_install", "test_notebooks")

# No deadline: an example's first call may wait for numba to compile.
settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def pytest_configure(config):
    # Workers inherit this. Idle BLAS threads spin, and would take the other worker's core.
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def answers_folder(tmp_path_factory):
    """Keep the Collection view's answers out of the developer's own folder."""
    os.environ["HISTOLEARN_ANSWERS"] = str(tmp_path_factory.mktemp("answers"))


def find_chromium():
    """The path of a Chromium or Chrome on PATH, or None."""
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


def _has_data():
    folder = os.environ.get("HISTOLEARN_DATA")
    parts = ("office-caltech", "faces", "isolet", "corel", "caltech101", "user-files")
    return bool(folder) and all((Path(folder).expanduser() / part).is_dir() for part in parts)


def skip_unless_ci(reason):
    """Skip a test whose need is not met; under CI, fail it."""
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(f"This test {reason}, and CI may not skip it.", pytrace=False)
    pytest.skip(reason)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not any(map(item.get_closest_marker, ("browser", "data", "slow"))):
            item.add_marker(pytest.mark.quick)
        # One worker gets all browser tests: they share a server, and two would starve.
        group = "browser" if item.get_closest_marker("browser") else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
    # The longest chains start first, so that both workers end together.
    items.sort(key=lambda item: item.path.stem not in _LONG_FILES)
    items.sort(key=lambda item: not item.get_closest_marker("browser"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("data") and not _has_data():
        skip_unless_ci(
            "needs the papers' data in the folder HISTOLEARN_DATA (docs/reference/datasets.md)"
        )
    if item.get_closest_marker("browser") and not find_chromium():
        skip_unless_ci("needs Chromium on PATH")
