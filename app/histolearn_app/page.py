"""The dashboard as a served page."""

from functools import cache

import panel_material_ui as pmui
from threadpoolctl import threadpool_limits

from histolearn_app.dashboard import Dashboard


@cache
def _limit_blas() -> None:
    """Idle BLAS threads spin, which takes cores from the kernels and from other tabs."""
    threadpool_limits(1, "blas")


def create_page() -> pmui.Page:
    """Build the page of one browser tab."""
    _limit_blas()
    return Dashboard()._page()
