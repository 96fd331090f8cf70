import pytest

from histolearn.datasets import _catalogue


@pytest.fixture
def nothing_loaded(monkeypatch):
    """Empty the process's cache for one test, and keep what that test loads out of it."""
    monkeypatch.setattr(_catalogue, "_loaded", {})
