"""What the teaching panels are laid out with."""

import panel as pn

from histolearn_app.widgets.phone import on_phone
from histolearn_app.widgets.text import Text

_PROSE_CSS = """
div.text { font-size: 0.9375rem; }
@container card (max-width: 44rem) { div.text { font-size: 0.8125rem; line-height: 1.25; } }
"""


def prose() -> Text:
    """Text that is large enough to be read out in a lecture."""
    text = Text()
    text.stylesheets = [*text.stylesheets, _PROSE_CSS]
    return text


def panes(
    *parts: pn.viewable.Viewable, template: str, gap: str = "0.4rem 1rem", phone: str = ""
) -> pn.Column:
    """Parts that fill a CSS grid. `template`, and `phone` on a phone, is "rows / columns"."""
    sheets = [on_phone(f"grid-template: {phone}", "gap: 0.3rem 0.8rem")] if phone else []
    styles = {"display": "grid", "grid-template": template, "gap": gap}
    return pn.Column(
        *parts,
        styles=styles | {"min-width": "0", "min-height": "0"},
        margin=0,
        sizing_mode="stretch_both",
        stylesheets=sheets,
    )
