"""What the commands say beside their results: progress, notes and complaints, all on stderr."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from unicodedata import category

ProgressCallback = Callable[[int, int | None, str], None]
PATIENCE_SECONDS = 4.0
# The library words these ways out for someone who passes arguments.
_FLAGS = {
    r"\bset groups to \(none\)\.$": "pass --groups '(none)'.",
    r"\bTry (n_components=\d+)": r"Try histolearn fit with --set \1",
}


def with_flags(text: object) -> str:
    """A message of the library's, with its advice as a shell can follow it."""
    message = str(text)
    for argument, flag in _FLAGS.items():
        message = re.sub(argument, flag, message)
    return message


def printable(text: object) -> str:
    """One line, in which text from a file cannot move the cursor or recolour the terminal."""
    line = " ".join(str(text).splitlines())
    return "".join(
        char if char.isprintable() or category(char) == "Zs" else repr(char)[1:-1] for char in line
    )


def say(text: object) -> None:
    from tqdm import tqdm

    tqdm.write(printable(with_flags(text)), file=sys.stderr)  # above any progress bar


@contextmanager
def progress_bar(first: str = "Reading") -> Iterator[ProgressCallback]:
    """A callback ``(done, total, what)`` that draws a bar on a terminal.

    A pipe or a log gets a line every few seconds instead, as does work that has not yet called it.
    """
    from tqdm import tqdm

    shown, bar, line = None, None, first
    start, ended = monotonic(), threading.Event()

    def advance(done: int, total: int | None, what: str) -> None:
        nonlocal shown, bar, line
        line = f"{what}: {done:,} of {total:,}" if total and done <= total else what
        if bar is None or shown != (what, total):
            if bar is not None:
                bar.close()
            shown = what, total
            bar = tqdm(total=total, desc=printable(what), leave=False, disable=None)
        bar.update(done - bar.n)

    def keep_saying() -> None:
        while not ended.wait(max(PATIENCE_SECONDS, (monotonic() - start) / 10)):
            if bar is None or bar.disable:
                say(f"{line} ({monotonic() - start:.0f} s)")

    threading.Thread(target=keep_saying, daemon=True).start()
    try:
        yield advance
    finally:
        ended.set()
        if bar is not None:
            bar.close()


class Questions(ValueError):
    """What a command must be told before it can go on. It takes several lines to ask."""

    def __init__(self, lines: list[str]) -> None:
        super().__init__(lines[0])
        self.further_lines = lines[1:]
