"""Entry point for `panel serve app`."""

from histolearn_app.page import create_page

create_page().servable()
