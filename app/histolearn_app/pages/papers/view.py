"""Run the papers' experiments, and read their results."""

import asyncio
from functools import partial
from io import BytesIO
from typing import Any

import panel as pn

from histolearn.datasets.photographs import COLLECTIONS
from histolearn.evaluation.processes import run_in_process
from histolearn.experiments import EXPERIMENTS, Result, run
from histolearn.experiments.needs import missing_photographs
from histolearn_app.figures.experiments import looks_of
from histolearn_app.figures.words import span
from histolearn_app.pages.chart import Chart, drawing
from histolearn_app.pages.papers.figures import figures
from histolearn_app.pages.papers.tables import HOW_TO_READ, sheets
from histolearn_app.pages.photographs import Offer
from histolearn_app.panels.base import View, framed, heading, sheet
from histolearn_app.state.store import Store
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import (
    Select,
    button,
    checkbox,
    csv_file,
    download,
    grid,
    row,
    styled,
)
from histolearn_app.widgets.table import Table
from histolearn_app.widgets.text import Text

_ALL = "all"
_TONES = {"held": "good", "not held": "warning"}


def _titles(sources: list[str]) -> str:
    return " and ".join(COLLECTIONS[source].title for source in sources)


def _card(result: Result) -> pn.Column:
    title = heading(result.title, result.name)
    if error := result.error:
        if missing := missing_photographs(result.name):
            error = (
                f"The photographs of {_titles(missing)} are missing. With this experiment chosen "
                "above, press Download photographs."
            )
        return framed(title, Text(span(error, "warning")))
    parts: list[Any] = [
        row(title, download("CSV", f"{result.name}.csv", lambda: csv_file(result.table)))
    ]
    if result.claims:
        claims = [
            [c.text, span(c.verdict, _TONES.get(c.verdict, "note")), span(c.evidence, "aside")]
            for c in result.claims
        ]
        parts.append(Table("Claims", ["The paper's claim", "Verdict", "Evidence"], rows=claims))
    if plots := figures(result):
        if result.kind == "lines":
            parts.append(
                Text(*(span(n, f"key {shape}", c) for n, (c, shape) in looks_of(result).items()))
            )
        charts = [Chart() for _ in plots]
        for chart, plot in zip(charts, plots, strict=True):
            chart.show(*plot)
        parts.append(grid(*(chart.pane for chart in charts), columns=2))
    for numbers in sheets(result):
        first, *others = numbers.columns
        columns = [first, *(span(name, "number") for name in others)]
        parts += [
            Text(span(numbers.title, "strong")),
            Table(numbers.title, columns, rows=numbers.rows),
        ]
    notes = (*result.notes, *(f"Cut: {cut}" for cut in result.cuts))
    return framed(
        *parts, Text(*(span(note, "aside line") for note in notes)), css_classes=["result"]
    )


def _report(results: list[Result], quick: bool) -> BytesIO:
    with drawing:
        from histolearn_app.pages.papers.report import report_html  # slow to import

        return BytesIO(report_html(results, quick).encode())


class Papers(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._job: Background[Any] | None = None
        self._results: list[Result] = []
        self._blocked: set[str] = set()
        self._was_quick = True
        names = {f"{name}: {experiment.title}": name for name, experiment in EXPERIMENTS.items()}
        self._which = Select(
            label="Experiment", options=names | {"All of them": _ALL}, **styled(width=480)
        )
        self._quick = checkbox("Quick: fewer splits and iterations", ticked=True)
        self._run = button("Run", self._start, "filled")
        self._cancel = button("Cancel", self._stop, disabled=True)
        self._report = download("HTML report", "report.html", self._html, disabled=True)
        self._status = Text(
            span(HOW_TO_READ, "aside"), role="status", css_classes=["papers-status"]
        )
        self._cards = pn.Column(sizing_mode="stretch_width", margin=0, styles={"gap": "10px"})
        self._offer = Offer(self._offer_photographs)
        self._which.param.watch(lambda _: self._offer_photographs(), "value")
        self._offer_photographs()

    def __panel__(self) -> pn.Column:
        title = heading(
            "The papers", "their tables and figures, computed here, and whether each claim holds"
        )
        controls = row(self._which, self._run, self._cancel, self._report, align="end", wrap=True)
        return sheet(framed(title, controls, self._quick, self._offer, self._status), self._cards)

    def close(self) -> None:
        self._offer.close()
        self._cancel_run()

    def _chosen(self) -> list[str]:
        return list(EXPERIMENTS) if self._which.value == _ALL else [self._which.value]

    def _offer_photographs(self) -> None:
        needs = [missing for name in self._chosen() if (missing := missing_photographs(name))]
        sources = list(dict.fromkeys(source for missing in needs for source in missing))
        titles = _titles(sources)
        who = "This experiment"
        if self._which.value == _ALL:
            who = f"{len(needs)} of the {len(EXPERIMENTS)} experiments"
        reason = f"{who} cannot run until the photographs of {titles} are downloaded from GitHub."
        self._offer.propose(sources, reason if sources else "")
        self._drop_outdated()

    def _drop_outdated(self) -> None:
        """Remove the cards that ask for photographs which have since arrived."""
        outdated = {name for name in self._blocked if not missing_photographs(name)}
        if outdated:
            self._blocked -= outdated
            pairs = zip(self._results, self._cards.objects, strict=True)
            self._cards.objects = [card for result, card in pairs if result.name not in outdated]
            self._results = [result for result in self._results if result.name not in outdated]
            self._show("The photographs have arrived. Run the experiments that lacked them again.")

    def _cancel_run(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None

    async def _html(self) -> BytesIO:
        return await asyncio.to_thread(_report, list(self._results), self._was_quick)

    def _start(self) -> None:
        if self._job is not None:
            return
        self._blocked = set()
        self._offer_photographs()  # they may have come by another way
        self._results, self._was_quick, self._cards.objects = [], bool(self._quick.value), []
        work = partial(run, self._chosen(), quick=self._was_quick, n_jobs=1)
        self._job = Background(run_in_process(work), self._receive, self._end)
        self._show("Starting…")

    def _stop(self) -> None:
        self._cancel_run()
        self._show("Cancelled. Run goes on from here, since finished cells are kept.")

    def _receive(self, items: list[Any]) -> None:
        for item in items:
            if isinstance(item, Result):
                self._results.append(item)
                self._cards.append(_card(item))
                if item.error and missing_photographs(item.name):
                    self._blocked.add(item.name)
            else:
                self._show(f"{item.done} of {item.total} cells: {item.what}")

    def _end(self, error: Exception | None) -> None:
        self._job = None
        failed = [result.name for result in self._results if result.error]
        if error is not None:
            self._show(f"Stopped: {error}")
        elif failed:
            self._show(f"{', '.join(failed)} could not run; the reasons are below.")
        else:
            self._show(f"Finished. {HOW_TO_READ}")

    def _show(self, status: str) -> None:
        running = self._job is not None
        self._run.disabled, self._cancel.disabled = running, not running
        self._report.disabled = not self._results
        self._status.spans = [span(status)]
