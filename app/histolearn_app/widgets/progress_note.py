"""How many pages of a lesson this browser has finished."""

import param

from histolearn_app.widgets.base import Component, asset


class ProgressNote(Component):
    lesson = param.String(doc="Its name in a link.")
    count = param.Integer(1, doc="How many pages it has.")

    _esm = asset("lesson_progress.js") + asset("progress_note.js")
    _stylesheets = [".progress-note { font-size: 0.75rem; font-weight: 500; }"]  # noqa: RUF012
