"""The Report step: the page that `histolearn compare --report` writes, and its files as a zip."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import panel as pn

from histolearn.datasets import Dataset
from histolearn.evaluation.processes import run_in_process
from histolearn.evaluation.trials import Trial, Trials
from histolearn_app.figures.words import span
from histolearn_app.pages.compare.comparison import Comparison, current_comparison, name_of_data
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.store import Store
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import button, download, row
from histolearn_app.widgets.text import Text

_FRAME = (
    '<iframe title="Report" sandbox="" srcdoc="{}" style="display: block; width: 100%; '
    'height: max(24rem, 100vh - 15rem); border: 0; border-radius: 10px; background: white">'
    "</iframe>"
)
_OWN_FLAGS = ("label", "metadata", "groups", "features")


class ReportFiles(NamedTuple):
    page: str
    archive: bytes


class Report(View):
    def __init__(self, store: Store, get_verdict: Callable[[], None]) -> None:
        super().__init__(store)
        self.active = self._is_restored = False
        self._job: Background[ReportFiles] | None = None
        self._tried: Comparison | None = None
        self._files: ReportFiles | None = None  # those on screen
        self._error = ""
        self._status = Text(role="status", css_classes=["report-status"])
        self._status.styles = {"flex": "1 1 16rem"}
        self._verdict = button("Get the verdict", get_verdict, "filled")
        self._retry = button("Try again", self._try_again)
        self._download = download("Download report", "report.zip", self._archive)
        self._next = button("Go on to new samples", lambda: setattr(store, "view", "predict"))
        self._page = pn.pane.HTML(sizing_mode="stretch_width", margin=0, disable_math=True)
        store.param.watch(self._follow, ["study", "dataset", "own_data", "seed"])
        self.param.watch(self._follow, "active")
        self._follow()

    def __panel__(self) -> pn.Column:
        title = heading("Report", "figures, tables and a methods paragraph for a paper")
        buttons = self._verdict, self._retry, self._download, self._next
        return sheet(framed(title, row(self._status, *buttons, wrap=True)), self._page)

    def restore(self) -> None:
        self._is_restored = True
        self._follow()

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None

    def _follow(self, *_: Any) -> None:
        comparison = current_comparison(self.store)
        if comparison is not self._tried:
            self.close()
            self._tried, self._error = None, ""
        kept_for, files = self.store.study.get("report", (None, None))
        files = files if kept_for is comparison else None
        is_due = self.active and self._is_restored and files is None and self._tried is None
        if is_due and comparison is not None and comparison.has_answer:
            self._tried = comparison
            parts = comparison.dataset, comparison.trials, comparison.done, command_for(comparison)
            self._job = Background(run_in_process(_write, *parts), self._keep, self._end)
        if files is not self._files and (self.active or files is None):
            self._files = files
            self._page.object = "" if files is None else _FRAME.format(escape(files.page))
        self._download.visible = self._next.visible = self._files is not None
        self._retry.visible = bool(self._error)
        self._verdict.visible = comparison is None or (
            bool(comparison.outcome) and not comparison.has_answer
        )
        self._status.spans = [self._message(comparison)]

    def _message(self, comparison: Comparison | None) -> list[str]:
        if self._error:
            return span(f"The report could not be written. {self._error}", "warning")
        if self._files is not None:
            return span("The download has this page, each figure as SVG and each table as CSV.")
        if comparison is not None and not comparison.outcome:
            return span("The methods are still being compared. The report follows.", "note")
        if comparison is not None and comparison.has_answer:
            return span("Writing the report…", "note")
        return span(f"There is no report until there is a verdict on {name_of_data(self.store)}.")

    def _keep(self, files: list[ReportFiles]) -> None:
        self.store.keep_study("report", (self._tried, files[0]))

    def _end(self, error: Exception | None) -> None:
        self._job, self._error = None, "" if error is None else str(error) or type(error).__name__
        self._follow()

    def _try_again(self) -> None:
        self._tried, self._error = None, ""
        self._follow()

    def _archive(self) -> BytesIO:
        return BytesIO(b"" if self._files is None else self._files.archive)


def command_for(comparison: Comparison) -> str:
    """The command that repeats the comparison, as far as one can."""
    dataset, trials = comparison.dataset, comparison.trials
    names = [method for method in trials.methods.values() if isinstance(method, str)]
    if not names or (dataset.options is None and isinstance(comparison.source, Dataset)):
        return "# Made in histolearn's dashboard."
    data = comparison.source if isinstance(comparison.source, str) else dataset.name
    words = ["histolearn", "compare", data]
    for option, value in (dataset.options or {}).items():
        text = _as_argument(value)
        words += [f"--{option}", text] if option in _OWN_FLAGS else ["--read", f"{option}={text}"]
    words += ["--methods", ",".join(names), "--splits", str(trials.n_splits)]
    words += ["--seed", str(trials.seed), "--report", "report"]
    but = "".join(f", but for {label}" for label in comparison.own_settings)
    return f"# Made in histolearn's dashboard. The same from a shell{but}:\n{shlex.join(words)}"


def _as_argument(value: object) -> str:
    if isinstance(value, Path):
        return value.name  # not the server's folder
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _write(
    dataset: Dataset, trials: Trials, done: Sequence[Trial], command: str
) -> Iterator[ReportFiles]:
    # Slow to import, and only the worker needs them.
    from histolearn.study.findings import findings_of
    from histolearn_app.report.page import report_files

    files = report_files(findings_of(dataset, trials, done), command, links=False)
    archive = BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as folder:
        for name, contents in files.items():
            folder.writestr(f"report/{name}", contents)
    yield ReportFiles(files["index.html"].decode(), archive.getvalue())
