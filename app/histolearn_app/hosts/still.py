"""The picture that stands in for a notebook's output where that is not live."""

from base64 import b64encode
from html import escape, unescape
from io import BytesIO

from PIL import Image

from histolearn_app.figures.figure import Figure
from histolearn_app.figures.words import without_hints
from histolearn_app.training.frame import RunState
from histolearn_app.widgets.lifeline import NOT_LIVE, OLD_RUN

_NO_FRAME = "This output appears when its kernel answers. Otherwise, run this cell again."
_NOTE = "padding: 4px 10px; border-left: 4px solid #e69f00"


def still_output(
    run: str, progress: RunState | None, *, panel: object = None, is_old: bool = False
) -> dict[str, str]:
    """A MIME bundle that needs no script, and hides itself beside a live output of the run.

    It shows the whole dashboard, or else one panel, if that is a single figure.
    """
    text, picture, bundle = OLD_RUN if is_old else _NO_FRAME, "", {}
    figure = getattr(panel, "figure", None)
    if progress is not None and progress.frame is not None and (panel is None or figure):
        png, about = _paint(progress) if figure is None else _paint_figure(figure)
        of_what = "" if figure is None else f"{about}. "
        why = OLD_RUN if is_old else NOT_LIVE
        text = f"{escape(of_what)}A still picture of iteration {progress.frame.iteration}. {why}"
        source = f"data:image/png;base64,{png}"
        picture = f'<img src="{source}" alt="{escape(about)}" style="max-width: 100%">'
        bundle["image/png"] = png
    html = (
        f"<style>.live-{run} .still-{run} {{ display: none; }}</style>"
        f'<div class="still-{run}"><p style="{_NOTE}">{text}</p>{picture}</div>'
    )
    return bundle | {"text/html": html, "text/plain": unescape(text)}


def _paint_figure(figure: Figure) -> tuple[str, str]:
    import holoviews as hv

    from histolearn_app.figures.still import to_holoviews

    file = BytesIO()
    chart = to_holoviews(figure.scene, backend="matplotlib", size=(900, 300), legend=True)
    hv.save(chart, file, fmt="png", backend="matplotlib")
    title = ": ".join(text for text, _, _ in without_hints(figure.title) if text)
    return b64encode(file.getvalue()).decode(), title


def _paint(progress: RunState) -> tuple[str, str]:
    """The frame as a PNG in base 64, and in words."""
    # matplotlib is slow to import, and the dashboard should not wait for it.
    from histolearn_app.pages.export.gif import animated_gif
    from histolearn_app.pages.export.storyboard import shots

    assert progress.frame is not None
    [shot] = shots(progress, [progress.frame])
    file = BytesIO()
    Image.open(BytesIO(animated_gif([shot]))).save(file, "PNG")
    headline = " ".join(text for text, _, _ in shot.headline)
    return b64encode(file.getvalue()).decode(), f"{shot.about}, {shot.settings}: {headline}"
