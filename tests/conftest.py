"""Settings for the whole suite."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No deadline: an example's first call may wait for numba to compile.
settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def find_chromium():
    """The path of a Chromium or Chrome on PATH, or None."""
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


def _has_data():
    folder = os.environ.get("HISTOLEARN_DATA")
    return bool(folder) and (Path(folder).expanduser() / "office-caltech").is_dir()


def _unmet_need(item):
    if item.get_closest_marker("data") and not _has_data():
        return "needs the papers' data sets in the folder HISTOLEARN_DATA (see docs/datasets.md)"
    if item.get_closest_marker("browser") and not find_chromium():
        return "needs Chromium on PATH"
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    need = _unmet_need(item)
    if need is None:
        return
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(f"This test {need}, and CI may not skip it.", pytrace=False)
    pytest.skip(need)
