"""What the commands say beside their results: progress, notes and complaints, all on stderr."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unicodedata import category

ProgressCallback = Callable[[int, int | None, str], None]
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
    print(printable(with_flags(text)), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[ProgressCallback]:
    """A callback ``(done, total, what)`` that draws on a terminal, and nowhere else."""
    from tqdm import tqdm

    shown, bar = None, None

    def advance(done: int, total: int | None, what: str) -> None:
        nonlocal shown, bar
        if bar is None or shown != (what, total):
            if bar is not None:
                bar.close()
            shown = what, total
            bar = tqdm(total=total, desc=printable(what), leave=False, disable=None)
        bar.update(done - bar.n)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


class Questions(ValueError):
    """What a command must be told before it can go on. It takes several lines to ask."""

    def __init__(self, lines: list[str]) -> None:
        super().__init__(lines[0])
        self.further_lines = lines[1:]
