"""Makes a film of the run in the background, and then offers it."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from io import BytesIO

import panel as pn

from histolearn_app.figures.words import span
from histolearn_app.pages.export.storyboard import Shot, chosen_frames, shots
from histolearn_app.training.frame import RunState
from histolearn_app.training.threads import exiting
from histolearn_app.training.turns import turns
from histolearn_app.widgets.background import Background
from histolearn_app.widgets.plain import button, download, grid, row
from histolearn_app.widgets.text import Text

FilmEncoder = Callable[[Iterable[Shot]], bytes]


class Recording(pn.viewable.Viewer):
    def __init__(
        self, kind: str, filename: str, about: str, encode: FilmEncoder, run: Callable[[], RunState]
    ) -> None:
        super().__init__()
        self._encode, self._run = encode, run
        self._job: Background[str] | None = None
        self._file = b""
        self._make = button(f"Make {kind}", self._start, "filled")
        self._take = download(f"Download {kind}", filename, lambda: BytesIO(self._file))
        self._take.visible = False
        self._status = Text(span(about, "aside"), role="status", css_classes=["recording-status"])

    def __panel__(self) -> pn.Column:
        return grid(row(self._make, self._take), self._status, gap="4px")

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()

    def _start(self) -> None:
        if self._job is None and (progress := self._run()) is not None:
            self._make.disabled, self._take.visible = True, False
            self._report(["Starting…"])
            self._job = Background(self._work(progress), self._report, self._finish)

    def _work(self, progress: RunState) -> Iterator[str]:
        frames = chosen_frames(progress)

        def in_turns() -> Generator[Shot, None, None]:
            series = shots(progress, frames)
            for number in range(1, len(frames) + 1):
                Background.report(f"Drawing frame {number} of {len(frames)}…")
                # The turn lasts while the encoder draws, so that other tabs train in between.
                with turns.take(self, exiting.is_set):
                    yield next(series)

        with closing(in_turns()) as series:
            self._file = self._encode(series)
        last = frames[-1]
        yield (
            f"Ready: {last.model.label} on {last.split.dataset.name}, to iteration "
            f"{last.iteration} ({max(0.1, len(self._file) / 1e6):.1f} MB)."
        )

    def _report(self, lines: list[str]) -> None:
        self._status.spans = [span(lines[-1], "aside")]

    def _finish(self, error: Exception | None) -> None:
        self._job, self._make.disabled, self._take.visible = None, False, error is None
        if error is not None:
            self._status.spans = [span(f"The run could not be drawn: {error}", "warning")]
