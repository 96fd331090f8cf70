"""The dashboard as a served page."""

import panel_material_ui as pmui

from histolearn_app.dashboard import Dashboard


def create_page() -> pmui.Page:
    """Build the page of one browser tab."""
    return Dashboard()._page()
