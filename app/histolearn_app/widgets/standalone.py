"""What the replay and the site share: an HTML page that runs our components with no server."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment

from histolearn_app.figures import style
from histolearn_app.widgets.base import Component, asset


def standalone_page(
    template: Path, components: Iterable[type[Component]], css: str, script: str, **context: Any
) -> bytes:
    """Fill in a Jinja template, which places `css` and `script`.

    The theme's colours are put in front of `css`. The components' scripts and standalone.js are
    put in front of `script`.
    """
    renders = "".join(f"{kind.__name__}: {_render_function(kind)},\n" for kind in components)
    script = f"const RENDERS = {{\n{renders}}}\n{asset('standalone.js')}\n{script}"
    page = Environment(autoescape=True).from_string(template.read_text(encoding="utf-8"))
    return page.render(css=_theme_css() + css, script=script, **context).encode()


def _render_function(kind: type[Component]) -> str:
    """A component's JavaScript module, as an expression whose value is its `render`."""
    module = str(kind._esm)
    source = module.replace("export function", "function").replace("export default", "return")
    return f"(() => {{\n{source}\nreturn {{ render }}\n}})().render"


def _theme_css() -> str:
    """The dashboard's colours for a page that stands alone; the class `dark` switches them."""
    themes: dict[str, Any] = style.THEME
    dark = themes["dark"]["palette"]
    return f"""
:root {{ --accent: {style.BLUE}; --page: white; --paper: white; color-scheme: light; }}
:root.dark {{
  --accent: {dark["primary"]["main"]};
  --page: {dark["background"]["default"]};
  --paper: {dark["background"]["paper"]};
  color-scheme: dark;
}}
"""
